/* The tracer's one thread. It sleeps, and wakes ten times a second for what a signal handler may not do, so
 * that a run that hangs or is killed has its samples and readings on file. */
#ifndef CLERK_H
#define CLERK_H

#include <stdbool.h>

/* False if there can be no thread. Neither function may be called under the lock. */
bool clerk_start(void (*work)(void));
void clerk_stop(void);

#endif
