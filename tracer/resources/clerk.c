#include "clerk.h"

#include "clock.h"
#include "watched.h"
#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { PERIOD_NS = 100000000 };

static pthread_t thread;
static void (*task)(void);
static bool started;
static uint32_t stopping;

/* Held across a fork, or the child could inherit a lock of the loader that nobody will free. */
static pthread_mutex_t working = PTHREAD_MUTEX_INITIALIZER;

static void begin_work(void)
{
    pthread_mutex_lock(&working);
}

static void end_work(void)
{
    pthread_mutex_unlock(&working);
}

static void forget_thread(void)
{
    started = false;
    end_work();
}

static void *serve(void *unused)
{
    GUARDED;
    watched_self.is_helper = true;
    prctl(PR_SET_NAME, "rankline");
    for (;;) {
        /* On whole periods of the host's clock, so that its ranks are disturbed together and not in turn. */
        struct timespec nap = {0, (long)(PERIOD_NS - clock_ns(CLOCK_MONOTONIC) % PERIOD_NS)};
        syscall(SYS_futex, &stopping, FUTEX_WAIT_PRIVATE, 0, &nap);
        if (__atomic_load_n(&stopping, __ATOMIC_ACQUIRE)) return unused;
        begin_work();
        task();
        end_work();
    }
}

bool clerk_start(void (*work)(void))
{
    task = work;
    pthread_atfork(begin_work, end_work, forget_thread);
    return started = watched_start_unseen(&thread, serve) == 0;
}

void clerk_stop(void)
{
    if (!__atomic_exchange_n(&started, false, __ATOMIC_ACQ_REL)) return;
    GUARDED;
    __atomic_store_n(&stopping, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &stopping, FUTEX_WAKE_PRIVATE, 1);
    pthread_join(thread, NULL);
}
