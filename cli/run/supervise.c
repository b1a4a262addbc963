#include "supervise.h"

#include "array.h"
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NOT_EXECUTABLE = 126, EXIT_NOT_FOUND = 127, WITNESS_WAIT_MS = 50 };

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
static sigset_t held, original_mask;

/* Terminals, `timeout` and batch systems signal a whole group, and the command must not get such a signal a
 * second time from us: mpirun takes two as an order to stop without cleaning up. A signal does not tell whom
 * else it went to, so an idle `cat` waits in the group, and its death tells. */
struct witness {
    pid_t process;
    int input, output;
};

static void forbid_core_dump(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    prctl(PR_SET_DUMPABLE, 0);
}

static struct witness witness_start(void)
{
    int input[2], output[2];
    if (pipe2(input, O_CLOEXEC) != 0 || pipe2(output, O_CLOEXEC) != 0) return (struct witness){-1, -1, -1};
    struct witness witness = {fork(), input[1], output[0]};
    if (witness.process == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        forbid_core_dump();
        for (size_t i = 0; i < LENGTH(passed_signals); i++) signal(passed_signals[i], SIG_DFL);
        sigprocmask(SIG_UNBLOCK, &held, NULL);
        unsetenv("LD_PRELOAD");
        execlp("cat", "cat", NULL);
        _exit(EXIT_NOT_FOUND);
    }
    close(input[0]);
    close(output[1]);
    return witness;
}

/* Ends the witness, having given a signal `wait_ms` to do so. True if one did. */
static bool witness_end(const struct witness *witness, int wait_ms)
{
    poll(&(struct pollfd){witness->output, POLLIN}, 1, wait_ms);
    close(witness->input);
    close(witness->output);
    int status = 0;
    if (witness->process > 0) waitpid(witness->process, &status, 0);
    return WIFSIGNALED(status);
}

static void hold_signals(void)
{
    if (sigismember(&held, SIGCHLD)) return;
    sigaddset(&held, SIGCHLD);
    for (size_t i = 0; i < LENGTH(passed_signals); i++) sigaddset(&held, passed_signals[i]);
    sigprocmask(SIG_BLOCK, &held, &original_mask);
    signal(SIGCHLD, SIG_DFL);
}

/* The next held signal that is already there, or 0. */
static int take_signal(const sigset_t *among)
{
    int number = sigtimedwait(among, NULL, &(struct timespec){0});
    return number > 0 ? number : 0;
}

static void pass_signal(int number, pid_t child, struct witness *witness)
{
    bool whole_group = witness_end(witness, WITNESS_WAIT_MS);
    *witness = witness_start();
    if (!whole_group || getpgid(child) != getpgrp()) kill(child, number);
    /* `timeout` signals its child and then the group. */
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    if (whole_group) take_signal(&same);
}

void supervise_exec(char *const *command)
{
    execvp(command[0], command);
    int status = errno == ENOENT ? EXIT_NOT_FOUND : EXIT_NOT_EXECUTABLE;
    warn("cannot run %s", command[0]);
    _exit(status);
}

int supervise_run(char *const *command)
{
    hold_signals();
    while (take_signal(&held)) continue;
    struct witness witness = witness_start();
    pid_t parent = getpid(), child = fork();
    if (child < 0) err(EXIT_FAILURE, "cannot run %s", command[0]);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent) _exit(EXIT_FAILURE);
        sigprocmask(SIG_SETMASK, &original_mask, NULL);
        supervise_exec(command);
    }
    int status;
    while (waitpid(child, &status, WNOHANG) == 0) {
        int number = sigwaitinfo(&held, NULL);
        if (number > 0 && number != SIGCHLD) pass_signal(number, child, &witness);
    }
    witness_end(&witness, 0);
    return status;
}

void supervise_end_like(int status)
{
    if (WIFEXITED(status)) _exit(WEXITSTATUS(status));
    int number = WTERMSIG(status);
    /* Ours would overwrite the program's. */
    forbid_core_dump();
    signal(number, SIG_DFL);
    raise(number);
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, number);
    sigprocmask(SIG_SETMASK, &others, NULL);
    _exit(128 + number);
}

bool supervise_never_started(int status)
{
    return WIFEXITED(status) &&
           (WEXITSTATUS(status) == EXIT_NOT_FOUND || WEXITSTATUS(status) == EXIT_NOT_EXECUTABLE);
}
