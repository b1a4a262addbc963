/* Keeps one signal for the tracer without the program noticing. It is SIGURG, which programs hardly use,
 * debuggers pass in silence, and which is ignored by default, so that a stray one does no harm.
 *
 * The signal is blocked only while one of the program's handlers runs. So it is never left pending for a
 * later sigwait or ppoll to find, and the mask tells whether a thread is in a handler. */
#ifndef SIGNALS_H
#define SIGNALS_H

#include "guard.h"
#include <signal.h>

enum { OUR_SIGNAL = SIGURG };

/* Whether the program has asked for this thread to block the signal, and is told that it does. */
extern THREAD_LOCAL bool signals_seem_blocked __attribute__((visibility("hidden")));

/* Starts to keep the signal unblocked, on the calling thread and on later ones. */
void signals_reserve(void);
/* For a new thread, whose mask may have been set at its creation. */
void signals_begin_thread(void);

/* From now on signals_in_handler is right. */
void signals_watch_handlers(void);
/* Costs a system call. */
bool signals_in_handler(void);
/* Whether the program has ever had a handler for a signal other than those of a crash. */
extern bool signals_may_interrupt __attribute__((visibility("hidden")));

/* Installs `handler`, unless the program has one. If it installs one later, `on_loss` is called first, and
 * must stop all that sends the signal. */
bool signals_take(void (*handler)(int, siginfo_t *, void *), void (*on_loss)(void));

/* Sets the calling thread's mask as it is given. */
void signals_set_mask(const sigset_t *mask, sigset_t *before);

#endif
