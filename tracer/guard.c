#include "guard.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

THREAD_LOCAL unsigned guard_depth;
static pthread_mutex_t mutex = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

struct guard guard_enter(bool lock)
{
    struct guard guard = {.saved_errno = errno, .locked = lock};
    guard_depth++;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    if (lock) pthread_mutex_lock(&mutex);
    return guard;
}

void guard_leave(const struct guard *guard)
{
    if (guard->locked) pthread_mutex_unlock(&mutex);
    pthread_setcancelstate(guard->cancel_state, NULL);
    guard_depth--;
    errno = guard->saved_errno;
}

void guard_after_fork(void)
{
    static const pthread_mutex_t unlocked = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    __builtin_memcpy(&mutex, &unlocked, sizeof mutex);
}

void say(const char *format, ...)
{
    GUARDED;
    char text[2 * PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    /* Standard error may be a closed pipe or a file at its size limit. Neither may kill the application. */
    sigset_t deadly, before, pending;
    sigemptyset(&deadly);
    sigaddset(&deadly, SIGPIPE);
    sigaddset(&deadly, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &deadly, &before);
    sigpending(&pending);
    if (dprintf(STDERR_FILENO, "rankline: %s\n", text) < 0 && !sigismember(&pending, SIGPIPE))
        sigtimedwait(&deadly, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
