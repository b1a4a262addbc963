#include "ticker.h"

#include "signals.h"
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { NS_PER_SECOND = 1000000000, SHORTEST_PERIOD_NS = 1000000 };

static bool uses_timers;

/* Newer kernels expire CPU timers on the way back to user code. Older ones do it in the clock's interrupt,
 * which may fall in a poll or a sleep that is just beginning and make it fail. */
static bool timers_are_safe(void)
{
#if defined(__x86_64__)
    static const char first_safe[] = "5.10";
#elif defined(__aarch64__)
    static const char first_safe[] = "5.16";
#else
    static const char first_safe[] = "999";
#endif
    struct utsname system;
    return uname(&system) == 0 && strverscmp(system.release, first_safe) >= 0;
}

/* An event that leaves out the kernel needs no privilege, and only ever fires in user code. */
static int open_event(pid_t thread, uint64_t period_ns)
{
    struct perf_event_attr event = {.size = sizeof event,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .sample_period = period_ns,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &event, thread, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

const char *ticker_choose(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    if (preloaded && strstr(preloaded, "vgpreload_core"))
        return "Nothing is sampled under Valgrind, where a sample could make a system call fail.";
    if ((uses_timers = timers_are_safe())) return NULL;
    int probe = open_event(0, NS_PER_SECOND);
    if (probe >= 0) close(probe);
    return probe >= 0 ? NULL
                      : "Nothing is sampled: this kernel's CPU timers could make system calls fail, and it "
                        "refuses perf events (kernel.perf_event_paranoid must be 2 or less).";
}

static struct timespec span_of(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND)};
}

/* By system calls, since older C libraries have these in a library of their own. */
static bool start_timer(int *timer, const struct watched *thread, uint64_t first_ns, uint64_t period_ns)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = OUR_SIGNAL,
                             ._sigev_un._tid = (pid_t)thread->system_id};
    if (syscall(SYS_timer_create, thread->cpu_clock, &event, timer) != 0) return false;
    syscall(SYS_timer_settime, *timer, 0, &(struct itimerspec){span_of(period_ns), span_of(first_ns)}, NULL);
    return true;
}

static bool start_event(int *event, const struct watched *thread, uint64_t period_ns)
{
    if ((*event = open_event((pid_t)thread->system_id, period_ns)) < 0) return false;
    fcntl(*event, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, (pid_t)thread->system_id});
    if (fcntl(*event, F_SETSIG, OUR_SIGNAL) == 0) fcntl(*event, F_SETFL, O_ASYNC);
    return true;
}

bool ticker_start(struct ticker *ticker, const struct watched *thread, uint64_t first_ns, uint64_t period_ns)
{
    if (period_ns < SHORTEST_PERIOD_NS) period_ns = SHORTEST_PERIOD_NS;
    return ticker->running = uses_timers ? start_timer(&ticker->handle, thread, first_ns, period_ns)
                                         : start_event(&ticker->handle, thread, period_ns);
}

void ticker_stop(struct ticker *ticker)
{
    if (!ticker->running) return;
    ticker->running = false;
    if (uses_timers) syscall(SYS_timer_delete, ticker->handle);
    /* The program may have closed the descriptor, and have a file of its own there now. */
    else if (ioctl(ticker->handle, PERF_EVENT_IOC_DISABLE, 0) == 0)
        close(ticker->handle);
}
