/* Keeps the tracer's slow paths from showing in the application, and from racing each other. */
#ifndef GUARD_H
#define GUARD_H

#include <stdbool.h>

#define EXPORT __attribute__((visibility("default")))
/* The library is there from the start of the process, so its variables can take the one-instruction model. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

struct guard {
    int saved_errno, cancel_state;
    bool locked;
};

struct guard guard_enter(bool lock);
void guard_leave(const struct guard *guard);

/* Until the end of the block, errno is kept, the thread cannot be cancelled and guard_depth is not 0. */
#define GUARDED __attribute__((cleanup(guard_leave), unused)) const struct guard guard = guard_enter(false)
/* Likewise, and holds the one lock on all that threads share. A thread may take it again. */
#define LOCKED __attribute__((cleanup(guard_leave), unused)) const struct guard guard = guard_enter(true)

/* Not 0 while this thread does the tracer's own work, which must not be recorded. */
extern THREAD_LOCAL unsigned guard_depth;

/* Frees the lock in the child of a fork, where its holder may be gone. */
void guard_after_fork(void);

/* Writes "rankline: " and one line to standard error. */
void say(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
