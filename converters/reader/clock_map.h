/* Puts all clocks on one timeline. Ranks that share a clock share one line, so that nothing is corrected
 * between them. docs/reader.md explains the method. */
#ifndef CLOCK_MAP_H
#define CLOCK_MAP_H

#include "reading.h"

/* The number of a rank's clock, added if it is new. */
uint32_t clock_map_join(struct reading *reading, const struct note_rank *note);
void clock_map_add_anchor(struct shared_clock *clock, const struct note_anchor *anchor);
void clock_map_add_offset(struct shared_clock *clock, const struct note_offset *offset);

/* Once all ranks are loaded: sets each clock's line and uncertainty, and when the run began. */
void clock_map_solve(struct reading *reading);

/* A reading of the wall clock as a time of the run. */
uint64_t clock_map_unix_time(const struct reading *reading, uint64_t unix_ns);

#endif
