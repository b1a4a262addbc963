#include "summaries.h"

#include "array.h"
#include "guard.h"
#include "recording.h"
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static pid_t responsible;
static char command[PATH_MAX + 32];

bool summaries_announce(const char *directory)
{
    GUARDED;
    int journal = open(recording_settings.journal, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (journal < 0) return false;
    bool heard = write(journal, directory, strlen(directory) + 1) > 0;
    close(journal);
    return heard;
}

/* Before the program can change its folder, since the library's path may be relative. */
__attribute__((constructor)) static void find_command(void)
{
    Dl_info self;
    if (!dladdr(command, &self) || !realpath(self.dli_fname, command)) return;
    char *name = strrchr(command, '/');
    snprintf(name, command + sizeof command - name, "/../bin/rankline");
}

/* The command must not be taken for a rank, be traced, or be seen by the application's SIGCHLD handler. */
static void run_command(const char *const *arguments)
{
    ARRAY(char *) environment = {0};
    for (char **variable = environ; variable && *variable; variable++)
        if (strncmp(*variable, "LD_PRELOAD=", 11) != 0 && strncmp(*variable, "RANKLINE_", 9) != 0 &&
            array_push(&environment))
            environment.items[environment.count - 1] = *variable;
    if (!array_push(&environment)) environment.count = 0;

    sigset_t child_signal, before, pending;
    sigemptyset(&child_signal);
    sigaddset(&child_signal, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child_signal, &before);
    sigpending(&pending);
    /* In its own session it can finish even if the launcher kills this rank, as it does when another fails.
     */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    pid_t child;
    int cause = environment.count
                    ? posix_spawn(&child, command, NULL, &attributes, (char **)arguments, environment.items)
                    : ENOMEM;
    posix_spawnattr_destroy(&attributes);
    while (!cause && waitpid(child, NULL, 0) < 0 && errno == EINTR) continue;
    if (!sigismember(&pending, SIGCHLD)) sigtimedwait(&child_signal, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (cause)
        say("cannot run %s: %s. Read the recording in %s with `rankline report`.", command, strerror(cause),
            recording_settings.directory);
    array_free(&environment);
}

void summaries_take_on(bool is_responsible)
{
    responsible = is_responsible && recording_settings.summary ? getpid() : 0;
}

void summaries_write(void)
{
    if (responsible != getpid()) return;
    GUARDED;
    responsible = 0;
    run_command((const char *[]){"rankline", "summarise", "--automatic", recording_settings.directory, NULL});
}

/* For programs that never call MPI_Finalize. MPICH's launcher may lose the exit status of a process that ends
 * while it is passing on output, so it gets time for the command's message. */
__attribute__((destructor(101))) static void write_at_exit(void)
{
    if (responsible != getpid()) return;
    summaries_write();
    nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
}

void summaries_write_interim(bool concise)
{
    GUARDED;
    static unsigned count;
    char path[PATH_MAX + 32];
    snprintf(path, sizeof path, "%s/summary-%u.txt", recording_settings.directory, ++count);
    run_command((const char *[]){"rankline", "report", recording_settings.directory,
                                 concise ? "--concise" : "--verbose", "-o", path, NULL});
}
