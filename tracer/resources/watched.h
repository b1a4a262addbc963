/* Every thread of the process, also those that never call MPI. They are listed from the start of the process,
 * because thread pools are often made before MPI_Init. */
#ifndef WATCHED_H
#define WATCHED_H

#include "guard.h"
#include <pthread.h>
#include <stdint.h>
#include <time.h>

struct watched {
    struct watched *next, **link;
    uint32_t system_id;
    uint32_t number; /* see watched_number */
    clockid_t cpu_clock;
    bool is_helper;
    uintptr_t routine;
    uint64_t cpu_before, queued_before; /* ns, when the recording started */
    struct sampled *sampled;            /* the sampler's */
};

/* What the calling thread is, and is doing. */
struct watched_self {
    struct watched *thread; /* or NULL */
    bool is_first;          /* it started the recording */
    bool is_helper;         /* MPI or the tracer started it */
    bool in_io;             /* in a recorded POSIX or stdio call */
    bool in_loader;         /* it holds the dynamic loader's lock */
};
extern THREAD_LOCAL struct watched_self watched_self __attribute__((visibility("hidden")));

/* The threads that are alive. The list and what follows need the lock. */
extern struct watched *watched_threads;
#define WATCHED_EACH(thread) for (struct watched *thread = watched_threads; thread; thread = thread->next)

/* Lists the calling thread, if it was not seen being made. */
void watched_adopt(void);

/* The number by which streams name the thread. */
uint32_t watched_number(struct watched *thread);

/* Starts a thread that is not listed and takes no signals. Returns 0 or an errno. Not under the lock. */
int watched_start_unseen(pthread_t *thread, void *(*routine)(void *));

#endif
