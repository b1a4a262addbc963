#include "signals.h"

#include "interpose.h"
#include <errno.h>
#include <unistd.h>

THREAD_LOCAL bool signals_seem_blocked;
bool signals_may_interrupt;
static bool reserved, lost, watching;
static pid_t taker; /* the process whose handler is ours, else 0 */
static struct sigaction programs_action;
static void (*tell_loss)(void);

INTERPOSE(int, pthread_sigmask, (int how, const sigset_t *set, sigset_t *before))
{
    if (!reserved) return REAL(pthread_sigmask)(how, set, before);
    bool seemed_blocked = signals_seem_blocked, named = set && sigismember(set, OUR_SIGNAL);
    sigset_t ours;
    if (named && how != SIG_UNBLOCK) {
        ours = *set;
        set = &ours;
        if (how != SIG_SETMASK || !signals_in_handler()) sigdelset(&ours, OUR_SIGNAL);
    }
    int cause = REAL(pthread_sigmask)(how, set, before);
    if (cause) return cause;
    if (set && (named || how == SIG_SETMASK))
        signals_seem_blocked =
            named && how != SIG_UNBLOCK && (seemed_blocked || !sigismember(set, OUR_SIGNAL));
    if (before && seemed_blocked) sigaddset(before, OUR_SIGNAL);
    return 0;
}

INTERPOSE(int, sigprocmask, (int how, const sigset_t *set, sigset_t *before))
{
    int cause = our_pthread_sigmask(how, set, before);
    if (cause) errno = cause;
    return cause ? -1 : 0;
}

void signals_set_mask(const sigset_t *mask, sigset_t *before)
{
    REAL(pthread_sigmask)(SIG_SETMASK, mask, before);
}

bool signals_in_handler(void)
{
    sigset_t mask;
    signals_set_mask(NULL, &mask);
    return sigismember(&mask, OUR_SIGNAL);
}

void signals_begin_thread(void)
{
    if (!reserved) return;
    sigset_t ours, before;
    sigemptyset(&ours);
    sigaddset(&ours, OUR_SIGNAL);
    REAL(pthread_sigmask)(SIG_UNBLOCK, &ours, &before);
    if (sigismember(&before, OUR_SIGNAL)) signals_seem_blocked = true;
}

void signals_reserve(void)
{
    reserved = !lost;
    signals_begin_thread();
}

static bool is_function(sighandler_t handler)
{
    return handler != SIG_DFL && handler != SIG_IGN;
}

static void mark_handler(int number);
static void give_back(void);

INTERPOSE(int, sigaction, (int number, const struct sigaction *action, struct sigaction *before))
{
    bool installs = action && is_function(action->sa_handler);
    if (number == OUR_SIGNAL && installs) give_back();
    if (number == OUR_SIGNAL && taker == getpid()) {
        struct sigaction old = programs_action;
        if (action) programs_action = *action;
        if (before) *before = old;
        return 0;
    }
    int result = REAL(sigaction)(number, action, before);
    if (result == 0 && installs) mark_handler(number);
    return result;
}

static bool is_crash(int number)
{
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL || number == SIGABRT;
}

static void mark_handler(int number)
{
    struct sigaction action;
    if (!watching || REAL(sigaction)(number, NULL, &action) != 0 || !is_function(action.sa_handler)) return;
    if (!is_crash(number)) signals_may_interrupt = true;
    if (number != OUR_SIGNAL && sigaddset(&action.sa_mask, OUR_SIGNAL) == 0)
        REAL(sigaction)(number, &action, NULL);
}

static void give_back(void)
{
    if (taker && taker != getpid()) return;
    reserved = false;
    lost = true;
    if (taker) {
        taker = 0;
        tell_loss();
        /* Ignoring a signal discards those that are pending. */
        REAL(sigaction)(OUR_SIGNAL, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        REAL(sigaction)(OUR_SIGNAL, &programs_action, NULL);
    }
    sigset_t ours;
    sigemptyset(&ours);
    sigaddset(&ours, OUR_SIGNAL);
    if (signals_seem_blocked) REAL(pthread_sigmask)(SIG_BLOCK, &ours, NULL);
}

static sighandler_t install(sighandler_t (*real)(int, sighandler_t), int number, sighandler_t handler)
{
    if (number == OUR_SIGNAL && is_function(handler)) give_back();
    if (number == OUR_SIGNAL && taker == getpid())
        return __atomic_exchange_n(&programs_action.sa_handler, handler, __ATOMIC_RELAXED);
    sighandler_t before = real(number, handler);
    if (before != SIG_ERR) mark_handler(number);
    return before;
}

#define INSTALLER(name)                                                                                      \
    INTERPOSE(sighandler_t, name, (int number, sighandler_t handler))                                        \
    {                                                                                                        \
        return install(REAL(name), number, handler);                                                         \
    }
INSTALLER(signal)
INSTALLER(bsd_signal)
INSTALLER(sysv_signal)
INSTALLER(__sysv_signal)

void signals_watch_handlers(void)
{
    watching = true;
    for (int number = 1; number < NSIG; number++) mark_handler(number);
}

bool signals_take(void (*handler)(int, siginfo_t *, void *), void (*on_loss)(void))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_RESTART};
    /* No other handler may interrupt ours, and then never return to it. */
    sigfillset(&action.sa_mask);
    REAL(sigaction)(OUR_SIGNAL, NULL, &programs_action);
    if (lost || is_function(programs_action.sa_handler)) return false;
    tell_loss = on_loss;
    taker = getpid();
    return REAL(sigaction)(OUR_SIGNAL, &action, NULL) == 0;
}
