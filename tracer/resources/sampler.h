/* CPU samples of every thread. The signal handler only fills a ring of its thread, with no lock or
 * allocation; the clerk turns the rings into rows. */
#ifndef SAMPLER_H
#define SAMPLER_H

#include "watched.h"

/* Starts on all threads, or notes why it cannot. Not under the lock. */
void sampler_start(void);

/* The rest need the lock, and do nothing unless samples are being taken. */
void sampler_begin_thread(struct watched *thread);
void sampler_end_thread(struct watched *thread);

/* Stores the samples so far. */
void sampler_drain(void);
void sampler_finish(void);

/* In the child of a fork, which has no timers. */
void sampler_abandon(void);

#endif
