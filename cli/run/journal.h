/* How `rankline run` learns of the recordings that its command makes, however that ends: each job's rank 0
 * appends its folder's path and a NUL to a file. */
#ifndef JOURNAL_H
#define JOURNAL_H

#include "words.h"

/* Makes an empty journal where the ranks of `command` can reach it, and returns its path; or NULL.
 * `directory` is where the user wants the recording, or empty. */
char *journal_create(const struct words *command, const char *directory);

/* Removes the journal and returns its entries. An empty one stands for a job that could not record. */
struct words journal_take(const char *path);

/* Tells the recording in `directory` the wait status with which its launcher ended. */
void journal_note_ending(const char *directory, int status);

#endif
