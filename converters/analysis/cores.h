/* How many threads can run at once. */
#ifndef CORES_H
#define CORES_H

#include <sched.h>
#include <stdint.h>

static inline uint32_t usable_cores(void)
{
    cpu_set_t cores;
    /* This fails on a machine with more cores than the set holds. */
    return sched_getaffinity(0, sizeof cores, &cores) ? CPU_SETSIZE : CPU_COUNT(&cores);
}

#endif
