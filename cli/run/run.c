/* `rankline run`: records a program without relinking it. Inside a launcher it becomes the program. Outside,
 * it stays, so as to write the summary even of a job that was killed. */
#include "forward.h"
#include "installation.h"
#include "journal.h"
#include "must.h"
#include "preload.h"
#include "request.h"
#include "siblings.h"
#include "subcommand.h"
#include "supervise.h"
#include <fcntl.h>
#include <unistd.h>

static struct run_request request;

static struct program choose_mpi(const struct launcher *launcher)
{
    size_t skipped = launcher->kind ? launcher->place + 1 : 0;
    struct words rest = {request.command.items + skipped, request.command.count - skipped};
    struct program program = program_inspect(&rest);
    if (*request.settings.mpi) program.mpi = request.settings.mpi;
    if (!program.mpi) program.mpi = launcher->kind ? launcher->mpi : request.job.mpi;
    if (!program.mpi) program.mpi = installation_mpi(0)->name;
    return program;
}

static bool is_served(const char *mpi)
{
    for (size_t place = 0; installation_mpi(place); place++)
        if (strcmp(installation_mpi(place)->name, mpi) == 0) return true;
    return false;
}

static void redirect_input(void)
{
    int file = open(request.input, O_RDONLY);
    if (file < 0 || dup2(file, STDIN_FILENO) < 0) err(EXIT_FAILURE, "--input: cannot read %s", request.input);
    if (file != STDIN_FILENO) close(file);
}

static void forward_settings(const struct launcher *launcher)
{
    /* Misspelt names go too, so that rank 0 names them wherever it runs. */
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "RANKLINE_", strlen("RANKLINE_")) == 0 ||
            strncmp(*entry, "MPIP=", strlen("MPIP=")) == 0) {
            char *name = must(strndup(*entry, strcspn(*entry, "=")));
            if (variable_value(name)) words_add(&request.variables, name);
        }
    forward_variables(&request.variables, &request.command, launcher);
}

static void finish_recordings(const char *journal, int status)
{
    struct words recordings = journal_take(journal);
    if (!recordings.count && !supervise_never_started(status) && request.settings.no_mpi)
        warnx("nothing was recorded; a statically linked program cannot be");
    else if (!recordings.count && !supervise_never_started(status))
        warnx(
            "no MPI call was seen, so nothing was recorded; --no-mpi records a program without MPI, and one "
            "that links MPI statically cannot be recorded");
    dup2(STDERR_FILENO, STDOUT_FILENO);
    ARRAY_EACH(directory, &recordings) {
        if (!**directory) continue;
        /* It may have been removed, or be on another host's disk. */
        if (access(must_format("%s/raw", *directory), F_OK) != 0) {
            warn("no summary was written for %s", *directory);
            continue;
        }
        journal_note_ending(*directory, status);
        if (request.settings.summary)
            supervise_run(
                (char *[]){(char *)installation_command(), "summarise", "--automatic", *directory, NULL});
    }
}

static noreturn void run_outside(const struct launcher *launcher, const char *user_preload)
{
    bool records = request.settings.mode != MODE_OFF;
    char *journal = records ? journal_create(&request.command, request.settings.directory) : NULL;
    if (journal) setenv("RANKLINE_JOURNAL", journal, 1);
    forward_settings(launcher);
    if (!journal) supervise_exec(request.command.items);

    int status = supervise_run(request.command.items);
    setenv("LD_PRELOAD", user_preload ? user_preload : "", 1);
    finish_recordings(journal, status);
    supervise_end_like(status);
}

static noreturn void run_inside(void)
{
    /* With a journal, an outer `rankline run` has reached every rank. */
    bool settled = *request.settings.journal || *request.settings.job || request.settings.no_mpi;
    const char *identity = settled ? NULL : siblings_job_identity();
    if (identity) setenv("RANKLINE_JOB", identity, 1);
    supervise_exec(request.command.items);
}

static int run(int count, char **arguments)
{
    run_request_read(&request, count, arguments);
    if (request.input) redirect_input();
    struct launcher launcher = launcher_find(&request.command);
    if (request.settings.no_mpi && (launcher.kind || request.launches))
        errx(EXIT_USAGE,
             "--no-mpi would record the launcher; put 'rankline run --no-mpi' just before the program");
    struct program program = choose_mpi(&launcher);
    if (request.launches) {
        struct words command = launcher_command(&request.launch, &program);
        words_add_all(&command, (const char *const *)request.command.items);
        request.command = command;
        launcher = launcher_find(&command);
    }
    if (!is_served(program.mpi)) {
        if (request.job.rank == 0)
            warnx(
                "this installation was not built for %s, so the program runs unrecorded; build Rankline with "
                "-DRANKLINE_MPICC=<the program's mpicc>",
                program.mpi);
        supervise_exec(request.command.items);
    }

    /* It stays valid: glibc never frees the environment's strings. */
    const char *user_preload = getenv("LD_PRELOAD");
    preload_arrange(&program, &request.command, &request.variables);
    if (request.job.launched && !launcher.kind && !request.launches) run_inside();
    run_outside(&launcher, user_preload);
}

SUBCOMMAND(.name = "run", .summary = "record a program, without relinking it", .parser = &run_parser,
           .run = run)
