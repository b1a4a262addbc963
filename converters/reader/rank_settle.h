/* Finishes a loaded rank once sites have their numbers and clocks their lines: its times become nanoseconds,
 * its ending is judged, and those of its chunks that the selection needs are checked. */
#ifndef RANK_SETTLE_H
#define RANK_SETTLE_H

#include "reading.h"

/* Also converts the times of the damage noted so far. */
void rank_settle_all(struct reading *reading);

#endif
