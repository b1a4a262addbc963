/* Sends a thread our signal as it uses CPU time, and only while it runs its own code, so that no system call
 * is ever interrupted. */
#ifndef TICKER_H
#define TICKER_H

#include "watched.h"

struct ticker {
    bool running;
    int handle;
};

/* Chooses the means. Returns NULL, or why there is no safe one here. */
const char *ticker_choose(void);

/* The first signal comes after `first_ns` of the thread's CPU time, or after one period. */
bool ticker_start(struct ticker *ticker, const struct watched *thread, uint64_t first_ns, uint64_t period_ns);
void ticker_stop(struct ticker *ticker);

#endif
