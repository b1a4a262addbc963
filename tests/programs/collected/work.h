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

/* The time goes to the function that this is inlined into. The clock is seldom read, because on a busy
 * machine that is where the thread loses its core, and where its samples then fall. */
static inline __attribute__((always_inline)) void work(double seconds)
{
    double end = thread_seconds() + seconds;
    while ((seconds = end - thread_seconds()) > 0)
        for (volatile long i = 100000 + (long)(seconds * 1e8); i; i--) continue;
}

#endif
