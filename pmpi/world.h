/* Starts and ends the recording of this rank, together with the others. */
#ifndef WORLD_H
#define WORLD_H

#include "library.h"

/* Opens the recording, or closes the gate. `world` is taken over. With `may_talk`, MPI_COMM_WORLD exists and
 * all its ranks are here. False if this rank records nothing. */
bool world_start(MPI_Group world, bool may_talk);

/* Whether world_arrive and world_finish are due, which they can be on a rank that records nothing. */
bool world_is_running(void);

/* Waits, where ranks may talk, until all have come to their end. */
void world_arrive(void);

/* Notes what was never freed and closes the recording. The summaries are then for summaries_write. */
void world_finish(void);

#endif
