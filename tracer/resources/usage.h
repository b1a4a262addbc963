/* What the process uses: memory, CPU time, page faults and context switches. These need the lock. */
#ifndef USAGE_H
#define USAGE_H

#include <stdbool.h>

void usage_start(void);

/* Brings the tallies up to now; `counts` as for tally_update. */
void usage_update(bool counts);

/* Reads the memory, and adds all to the present reading. */
void usage_put(void);

/* Notes FACT_RESIDENT_HISTORY. */
void usage_note_history(void);

#endif
