/* A rank's two files. No failure here reaches the application: each is kept as a trouble in the rank's state.
 * All functions need the lock. */
#ifndef STORE_H
#define STORE_H

#include "frame.h"

/* Creates raw/<rank>.log and raw/<rank>.live. Returns 0 or an errno. */
int store_open(const char *directory, uint32_t rank);

/* The live file's first extent, from store_open on. */
extern struct live_header *store_header;

/* A new zeroed extent, in the live file if it can be, else in private memory. NULL if there is neither. */
void *store_add_extent(enum extent_kind kind, size_t size);
bool store_holds(const struct extent *extent);

/* Appends a frame, `copies` times, whole or not at all. */
bool store_append(struct piece frame, int copies);
uint64_t store_log_size(void);

void store_add_trouble(enum rankline_trouble trouble, int cause);

/* If the folder has been removed, writes the log into it again. */
void store_restore(void);

/* Closes the files, and removes the live one if the log has all that it held. Extents stay writable. */
void store_close(bool log_is_whole);

#endif
