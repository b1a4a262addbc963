/* What happens when the library is loaded. Under --no-mpi, that is the start of the recording, which then
 * lasts until the process exits. */
#include "array.h"
#include "clock.h"
#include "digest.h"
#include "folder.h"
#include "interpose.h"
#include "phases.h"
#include "recording.h"
#include "signals.h"
#include "summaries.h"
#include "typed.h"
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* "<process ID> <folder>", for the programs that the recorded one starts or turns into. */
static const char owner_variable[] = "_RANKLINE_OWNER";
static pid_t owner;

static void complain(const char *sentence)
{
    say("%s", sentence);
}

/* A wrapper, such as env or a script, has called exec: the new program's recording takes its place. */
static void take_over(const char *directory)
{
    static const char *const endings[] = {"log", "live"};
    char path[PATH_MAX + 16];
    snprintf(recording_settings.directory, sizeof recording_settings.directory, "%s", directory);
    for (size_t i = 0; i < LENGTH(endings); i++) {
        snprintf(path, sizeof path, "%s/raw/0.%s", recording_settings.directory, endings[i]);
        unlink(path);
    }
}

static bool claim(void)
{
    struct settings *settings = &recording_settings;
    settings_read(settings, complain);
    bool claimed = folder_claim(settings, 1, false, 0, true);
    summaries_announce(claimed ? settings->directory : "");
    char value[PATH_MAX + 16];
    snprintf(value, sizeof value, "%d %.*s", claimed ? getpid() : 0, PATH_MAX, settings->directory);
    /* The C library's own: a shell has another, which is not ready yet. */
    __typeof__(&setenv) set = (__typeof__(set))dlsym(RTLD_NEXT, "setenv");
    if (set) set(owner_variable, value, 1);
    return claimed;
}

/* Only the first process is recorded, and none of its children. */
static bool find_folder(void)
{
    char *rest, *value = getenv(owner_variable);
    if (!value) return claim();
    if (strtol(value, &rest, 10) != getpid() || !*rest) return false;
    take_over(rest + 1);
    return true;
}

static bool start_recording(void)
{
    GUARDED;
    if (!find_folder()) return false;
    clock_start(recording_settings.clock == CLOCK_CHOICE_AUTO);
    int cause =
        recording_start(digest_bytes(&(uint64_t){clock_ns(CLOCK_REALTIME)}, 8, getpid()) | 1, 0, 1, false);
    if (cause) recording_say_failure(cause, 1);
    if (!cause) recording_settle();
    return !cause;
}

static bool is_launcher(void)
{
    const char *name = program_invocation_short_name;
    return typed_is(
        strndupa(name, strcspn(name, ".")),
        "mpirun|mpiexec|orterun|orted|prterun|prte|prted|hydra_pmi_proxy|srun|aprun|jsrun|rankline");
}

__attribute__((constructor(200))) static void begin_process(void)
{
    struct settings *settings = &recording_settings;
    int saved_errno = errno;
    settings_read(settings, NULL);
    /* Now, because programs block signals first of all. */
    if (settings->mode != MODE_OFF && (settings->sample_hz || settings->io)) signals_reserve();
    if (settings->mode != MODE_OFF && settings->no_mpi && !is_launcher()) {
        if (start_recording()) owner = getpid();
        if (owner) summaries_take_on(!*settings->journal);
        if (owner)
            recording_begin(clock_now());
        else
            recording_disable();
    }
    errno = saved_errno;
}

static void mention_children(void)
{
    enum { WORTH_MENTION_US = 200000 };
    struct rusage children;
    getrusage(RUSAGE_CHILDREN, &children);
    uint64_t used = children.ru_utime.tv_sec * UINT64_C(1000000) + children.ru_utime.tv_usec;
    if (used > WORTH_MENTION_US && used > clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1000)
        say("%s did most of its work in child processes, which are not recorded. Put `rankline run --no-mpi` "
            "directly before the program that does the work.",
            program_invocation_short_name);
}

/* After the program's own destructors, and before the one that writes the summaries. */
__attribute__((destructor(200))) static void end_process(void)
{
    /* A handler may have interrupted malloc. The recording is on file as it is. */
    if (owner != getpid() || !recording_is_open() || guard_depth || signals_in_handler()) return;
    owner = 0;
    phases_end_all();
    recording_end(clock_now());
    recording_say_troubles(recording_finish(), 1);
    mention_children();
}

/* Some shells end like this. Nothing but a store is safe here. */
INTERPOSE(void, _exit, (int status))
{
    if (owner && owner == getpid()) recording_set_ending(LIVE_EXITED, status & 0xFF);
    REAL(_exit)(status);
}
