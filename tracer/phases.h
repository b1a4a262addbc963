/* User regions (rankline/regions.h), as the rest of the tracer needs them. */
#ifndef PHASES_H
#define PHASES_H

#include <stdint.h>

/* Begins the regions that the calling thread opened before the recording started. */
void phases_start(void);

/* Ends the calling thread's open regions. */
void phases_end_all(void);

/* The names from the outermost region to this one, joined by "/". Kept only with counters. Needs the lock. */
const char *phases_path(uint32_t region);

#endif
