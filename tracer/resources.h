/* What the recorder of calls tells those of the time outside MPI (resources/). */
#ifndef RESOURCES_H
#define RESOURCES_H

#include <stdint.h>

/* Each comes on the thread that it concerns. */
enum resources_event {
    RESOURCES_START, /* just before the application's time begins, and before the gate opens */
    RESOURCES_FINISH,
    RESOURCES_PAUSE,         /* also when the application's time ends */
    RESOURCES_RESUME,        /* also when it begins */
    RESOURCES_THREAD_BEGINS, /* at its first recorded call, with the lock held; thread 0's precedes START */
    RESOURCES_SEALED,        /* a thread has sealed a chunk; time spent now counts as the tracer's */
    RESOURCES_BEFORE_UNLOAD, /* addresses that are not yet sites may be about to lose their meaning */
    RESOURCES_REGION_BEGINS,
    RESOURCES_REGION_ENDS,
    RESOURCES_FORKED /* in the child, which must record nothing */
};

/* `number` is the region's, or at the start the rank; else 0. */
void resources_notify(enum resources_event event, uint32_t number);

#endif
