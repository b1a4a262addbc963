/* The PAPI counters that the settings name, for the rank and for each user region of thread 0. */
#ifndef COUNTERS_H
#define COUNTERS_H

#include <stdbool.h>
#include <stdint.h>

/* Counts the calling thread and all that it starts from now on. Notes what is missing, and if `speak` says it
 * too. Not under the lock. */
void counters_start(bool speak);

/* The rest need the lock. This one brings the counts up to now; `counts` as for tally_update. */
void counters_update(bool counts);

/* Adds the rank's counts to the present reading, and those of regions that have changed, or of `all`. */
void counters_put(bool all);

/* After counters_update. */
void counters_begin_region(void);
void counters_end_region(uint32_t region);

void counters_finish(void);

#endif
