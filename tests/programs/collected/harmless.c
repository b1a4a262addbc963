/* Programs that sampling and the recording of I/O could disturb. Each checks that they have not. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "../cases.h"
#include "work.h"
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile sig_atomic_t handled;
static int file;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

/* Mostly in the kernel, entering calls that any signal would end. */
static void wait_briefly(double seconds)
{
    sigset_t none;
    sigemptyset(&none);
    for (double end = thread_seconds() + seconds; thread_seconds() < end;) {
        REQUIRE(nanosleep(&(struct timespec){0, 1}, NULL) == 0);
        for (int i = 0; i < 200; i++) REQUIRE(ppoll(NULL, 0, &(struct timespec){0}, &none) == 0);
    }
}

WHOLE_CASE(sleeps)
{
    wait_briefly(0.4);
}

/* As a thread does that always sleeps when the kernel looks at its timer. */
WHOLE_CASE(misses_the_last_ticks)
{
    work(0.1);
    const uintptr_t kernel_action[4] = {(uintptr_t)SIG_IGN};
    REQUIRE(syscall(SYS_rt_sigaction, SIGURG, kernel_action, NULL, sizeof(uint64_t)) == 0);
    work(0.1);
}

static void *work_blocked(void *unused)
{
    sigset_t mask;
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    REQUIRE(sigismember(&mask, SIGURG));
    work(0.1);
    REQUIRE(sigtimedwait(&mask, NULL, &(struct timespec){0}) < 0 && errno == EAGAIN);
    wait_briefly(0.05);
    return unused;
}

WHOLE_CASE(blocks_all_signals)
{
    sigset_t all;
    pthread_t thread;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    pthread_create(&thread, NULL, work_blocked, NULL);
    work_blocked(NULL);
    pthread_join(thread, NULL);
}

WHOLE_CASE(uses_sigprof)
{
    signal(SIGPROF, count_signal);
    setitimer(ITIMER_PROF, &(struct itimerval){{0, 20000}, {0, 20000}}, NULL);
    work(0.4);
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    REQUIRE(handled >= 10 && handled <= 30);
}

WHOLE_CASE(resets_signals)
{
    for (int number = 1; number < SIGSYS; number++) signal(number, SIG_DFL);
    work(0.2);
}

WHOLE_CASE(uses_sigurg)
{
    work(0.1);
    REQUIRE(signal(SIGURG, count_signal) == SIG_DFL);
    work(0.1);
    raise(SIGURG);
    REQUIRE(handled == 1);
}

WHOLE_CASE(keeps_errno)
{
    FILE *stream = fopen("data", "w");
    errno = EDOM;
    REQUIRE(write(fileno(stream), "x", 1) == 1 && errno == EDOM);
    REQUIRE(write(1000, "x", 1) < 0 && errno == EBADF);
    REQUIRE(read(fileno(stream), &(char){0}, 1) < 0 && errno == EBADF);
    REQUIRE(!fopen("absent", "r") && errno == ENOENT);
    REQUIRE(unlink("data/inner") < 0 && errno == ENOTDIR);
    errno = EDOM;
    work(0.05);
    REQUIRE(errno == EDOM);
}

static void await_success(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

WHOLE_CASE(has_children)
{
    file = open("data", O_WRONLY | O_CREAT, 0600);
    pid_t child = fork();
    if (!child) {
        work(0.05);
        exit(write(file, "child", 5) != 5);
    }
    await_success(child);
    if (!(child = vfork())) { /* NOLINT: this is what Python's subprocess does */
        dup2(open("other", O_WRONLY | O_CREAT, 0600), file); /* NOLINT */
        signal(SIGURG, count_signal);
        if (write(file, "child", 5) == 5) execl(arguments[0], arguments[0], "keeps_errno", NULL);
        _exit(1);
    }
    await_success(child);
    REQUIRE(write(file, "parent", 6) == 6);
    work(0.2);
}

static void write_in_handler(int number)
{
    char name[] = {'h', (char)('a' + handled % 26), (char)('a' + handled / 26 % 26), '\0'};
    int own = open(name, O_WRONLY | O_CREAT, 0600);
    if (write(own, &number, 1) == 1 && close(own) == 0) handled++;
}

/* The handler interrupts malloc and the tracer's own work on the other file. */
WHOLE_CASE(writes_in_handlers)
{
    file = open("data", O_WRONLY | O_CREAT, 0600);
    signal(SIGALRM, write_in_handler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 300}, {0, 300}}, NULL);
    for (size_t i = 0; i < 50000; i++) {
        void *volatile block = malloc(2000 + i);
        free(block);
        REQUIRE(pwrite(file, "x", 1, 0) == 1);
    }
    signal(SIGALRM, SIG_IGN);
    REQUIRE(handled > 0);
}

static int read_library(struct dl_phdr_info *library, size_t length, void *unused)
{
    (void)length, (void)unused;
    work(0.05);
    close(open(library->dlpi_name, O_RDONLY));
    return 0;
}

/* As backtrace libraries do. */
WHOLE_CASE(reads_under_loader_lock)
{
    dl_iterate_phdr(read_library, NULL);
}

WHOLE_CASE(main_ends_first)
{
    work(0.1);
    pthread_exit(NULL);
}
