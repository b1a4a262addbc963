/* Uses a known amount of CPU time. */
#ifndef WORK_H
#define WORK_H

#include <time.h>

static inline double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The time goes to the function that this is inlined into. */
static inline __attribute__((always_inline)) void work(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        for (volatile int i = 0; i < 100000; i++) continue;
}

#endif
