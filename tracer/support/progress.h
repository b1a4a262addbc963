/* For the tools: one line of progress on standard error. It shows only on a terminal, and only once the work
 * has taken half a second. One piece of work is under way at a time. */
#ifndef PROGRESS_H
#define PROGRESS_H

#include <stdint.h>

/* `label` ("Writing OTF2") must last until progress_end. `total` is in any unit. */
void progress_begin(const char *label, uint64_t total);
/* From any thread. It reads the clock, so call it once in some thousands of rows. */
void progress_advance(uint64_t done);
/* Erases the line. */
void progress_end(void);

#endif
