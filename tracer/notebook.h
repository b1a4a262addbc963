/* Where notes go: at once into the live file, and from there into the log. These functions take the lock, and
 * do nothing unless a recording is open. */
#ifndef NOTEBOOK_H
#define NOTEBOOK_H

#include "notes.h"

void notebook_add(enum note_type type, const struct piece *pieces, size_t count);
#define NOTE(type, ...) notebook_add(type, PIECES(__VA_ARGS__))

void notebook_fact(enum fact_scope scope, const char *key, const char *value);
void notebook_mark(enum mark_kind kind, uint64_t time);

/* Moves the notes into the log. False if they have to stay in the live file. */
bool notebook_flush(void);

/* Starts and stops taking notes. */
void notebook_set_open(bool open);

#endif
