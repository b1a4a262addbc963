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

/* False once the program's own threads have all ended: this one must not keep the process alive. */
static bool work_once(void)
{
    LOCKED;
    task();
    return watched_threads;
}

static void *serve(void *unused)
{
    GUARDED;
    watched_self.is_helper = true;
    prctl(PR_SET_NAME, "rankline");
    do {
        /* On whole periods of the host's clock, so that its ranks are disturbed together and not in turn. */
        struct timespec nap = {0, (long)(PERIOD_NS - clock_ns(CLOCK_MONOTONIC) % PERIOD_NS)};
        syscall(SYS_futex, &stopping, FUTEX_WAIT_PRIVATE, 0, &nap);
    } while (!__atomic_load_n(&stopping, __ATOMIC_ACQUIRE) && work_once());
    return unused;
}

bool clerk_start(void (*work)(void))
{
    task = work;
    return started = watched_start_unseen(&thread, serve) == 0;
}

void clerk_stop(void)
{
    if (!started) return;
    started = false;
    __atomic_store_n(&stopping, 1, __ATOMIC_RELEASE);
    syscall(SYS_futex, &stopping, FUTEX_WAKE_PRIVATE, 1);
    pthread_join(thread, NULL);
}
