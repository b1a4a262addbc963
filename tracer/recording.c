#include "recording.h"

#include "notebook.h"
#include "phases.h"
#include "process.h"
#include "record.h"
#include "resources.h"
#include "stacks.h"
#include "store.h"
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { POLL_GAP_NS = 50000, COMMAND_LIMIT = 32 << 10 };

uint8_t recording_gate_now = GATE_EARLY;
struct settings recording_settings;
static uint32_t own_rank;

static void set_gate(enum gate gate)
{
    __atomic_store_n(&recording_gate_now, gate, __ATOMIC_RELEASE);
}

void recording_disable(void)
{
    set_gate(GATE_CLOSED);
    notebook_set_open(false);
}

static void leave_to_parent(void)
{
    guard_after_fork();
    recording_disable();
    resources_notify(RESOURCES_FORKED, 0);
}

/* Static destructors run later than this, and may yet call MPI_Finalize. */
static void note_exit(int status, void *unused)
{
    (void)unused;
    recording_set_ending(LIVE_EXITED, status & 0xFF);
}

static void note_command(void)
{
    char *command = calloc(1, COMMAND_LIMIT + 1);
    int file = open("/proc/self/cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = command && file >= 0 ? read(file, command, COMMAND_LIMIT) : 0;
    if (length > 0) NOTE(NOTE_COMMAND, {command, length + (command[length - 1] != '\0')});
    if (file >= 0) close(file);
    free(command);
}

/* Every rank has these, so that the loss of rank 0's files loses none of them. */
static void note_run(void)
{
    const struct settings *settings = &recording_settings;
    char text[PATH_MAX];
    note_command();
    notebook_fact(FACT_OF_RUN, "rankline_version", RANKLINE_VERSION);
    notebook_fact(FACT_OF_RUN, "working_directory", getcwd(text, sizeof text));
    notebook_fact(FACT_OF_RUN, "note", settings->note);
    notebook_fact(FACT_OF_RUN, "mpip", settings->mpip);
    notebook_fact(FACT_OF_RUN, "exclude", settings->exclude);
    notebook_fact(FACT_OF_RUN, "trace_ranks", settings->trace_ranks);
    snprintf(text, sizeof text, "%u", settings->stack_depth);
    notebook_fact(FACT_OF_RUN, "stack_depth", text);
    static const char *const job_variables[] = {"JOB_ID", "FLUX_JOB_ID", "LSB_JOBID", "PBS_JOBID",
                                                "SLURM_JOB_ID"};
    for (size_t i = 0; i < LENGTH(job_variables); i++)
        notebook_fact(FACT_OF_RUN, "job_id", getenv(job_variables[i]));
}

int recording_start(uint64_t run, uint32_t rank, uint32_t rank_count, bool uses_mpi)
{
    LOCKED;
    const struct settings *settings = &recording_settings;
    int cause = store_open(settings->directory, own_rank = rank);
    if (cause) return cause;
    bool traced = settings->mode == MODE_TRACE, rank_traces = traced && settings_trace_rank(settings, rank);
    if (!streams_start((struct stream_policy){rank_traces, *settings->exclude, settings->max_size}))
        return ENOMEM;

    struct utsname system;
    uname(&system);
    struct note_rank note = {.run = run,
                             .clock_identity = clock_identity(),
                             .boot_identity = process_boot_identity(),
                             .process_start = process_start_time(getpid()),
                             .rank = rank,
                             .rank_count = rank_count,
                             .process_id = getpid(),
                             .traced = traced,
                             .uses_mpi = uses_mpi,
                             .cycle_counter = clock_uses_cycles,
                             .filtered = traced && (!rank_traces || *settings->exclude)};
    notebook_set_open(true);
    NOTE(NOTE_RANK, PIECE(note), piece_text(system.nodename));
    NOTE(NOTE_ANCHOR, PIECE(clock_first_anchors[0]));
    NOTE(NOTE_ANCHOR, PIECE(clock_first_anchors[1]));
    note_run();
    sites_start(settings, traced && !rank_traces);
    stacks_start(settings->stack_depth);
    record_poll_gap = clock_counts_in(POLL_GAP_NS);
    if (!recorder_get()) return ENOMEM;
    pthread_atfork(NULL, NULL, leave_to_parent);
    on_exit(note_exit, NULL);
    return 0;
}

void recording_settle(void)
{
    resources_notify(RESOURCES_START, own_rank);
    notebook_flush();
}

void recording_begin(uint64_t time)
{
    notebook_mark(MARK_BEGIN, time);
    if (recording_settings.paused) notebook_mark(MARK_PAUSE, time);
    if (!recording_settings.paused) resources_notify(RESOURCES_RESUME, 0);
    set_gate(recording_settings.paused ? GATE_PAUSED : GATE_OPEN);
    phases_start();
}

void recording_set_paused(bool paused)
{
    {
        LOCKED;
        if (recording_gate() != (paused ? GATE_OPEN : GATE_PAUSED)) return;
        notebook_mark(paused ? MARK_PAUSE : MARK_RESUME, clock_now());
        set_gate(paused ? GATE_PAUSED : GATE_OPEN);
    }
    resources_notify(paused ? RESOURCES_PAUSE : RESOURCES_RESUME, 0);
}

uint32_t recording_new_object(void)
{
    static uint32_t count;
    return __atomic_add_fetch(&count, 1, __ATOMIC_RELAXED);
}

void recording_set_ending(enum live_ending ending, int status)
{
    /* No lock: exit may be called from a signal handler that interrupted its holder. */
    if (!recording_is_open() || store_header->state.ending != LIVE_RUNNING) return;
    store_header->state.status = status;
    store_header->state.ended = clock_now();
    __atomic_store_n(&store_header->state.ending, ending, __ATOMIC_RELEASE);
}

void recording_end(uint64_t time)
{
    notebook_mark(MARK_END, time);
    resources_notify(RESOURCES_PAUSE, 0);
}

struct rank_state recording_finish(void)
{
    resources_notify(RESOURCES_FINISH, 0);
    LOCKED;
    set_gate(GATE_CLOSED);
    store_restore();
    bool whole = streams_finish();
    struct rank_state *state = &store_header->state;
    state->status = 0;
    state->ended = clock_now();
    state->ending = LIVE_ENDED;
    /* The state goes into the log only with everything else: a reader takes it as the mark of a whole log. */
    if (whole && (whole = notebook_flush())) NOTE(NOTE_STATE, PIECE(*state));
    whole = whole && notebook_flush();
    if (!whole && !store_holds(&store_header->extent)) store_add_trouble(RANKLINE_TROUBLE_LOST_CALLS, 0);
    struct rank_state last = *state;
    recording_disable();
    store_close(whole);
    return last;
}

void recording_say_failure(int cause, uint32_t rank_count)
{
    say("%u rank%s cannot record into %s: %s. The program runs on.", rank_count, rank_count == 1 ? "" : "s",
        recording_settings.directory, strerror(cause));
}

void recording_say_troubles(struct rank_state state, uint32_t rank_count)
{
    /* The worst first. */
    static const struct {
        enum rankline_trouble trouble;
        const char *what, *result;
    } meanings[] = {
        {RANKLINE_TROUBLE_LOST_CALLS | RANKLINE_TROUBLE_LOST_NOTES, "could not write to",
         "Part of the recording is lost"},
        {RANKLINE_TROUBLE_WRITE, "could not write to", "Later calls are only in the totals, which are exact"},
        {RANKLINE_TROUBLE_SIZE_LIMIT, "reached RANKLINE_MAX_SIZE in",
         "Later calls are only in the totals, which are exact"},
        {RANKLINE_TROUBLE_REMOVED, "had files removed during the run from",
         "They were written again, and nothing is lost"},
        {RANKLINE_TROUBLE_NO_MAPPING, "could not preallocate and map a file in",
         "Nothing is lost, but a kill would have lost the latest calls"}};
    for (size_t i = 0; i < LENGTH(meanings); i++) {
        if (!(state.troubles & meanings[i].trouble)) continue;
        say("%u rank%s %s %s%s%s. %s.", rank_count, rank_count == 1 ? "" : "s", meanings[i].what,
            recording_settings.directory, state.trouble_errno ? ": " : "",
            state.trouble_errno ? strerror(state.trouble_errno) : "", meanings[i].result);
        return;
    }
}
