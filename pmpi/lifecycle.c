/* The wrappers of the calls that start, steer and end MPI, and with it the recording. */
#include "groups.h"
#include "notebook.h"
#include "phases.h"
#include "summaries.h"
#include "world.h"
#include "wrapper.h"

static int world_rank;
/* A recording that a session started lasts until the process ends, since another session may follow. */
static bool lasts_until_exit;
static int open_models; /* sessions, and the world */
static uint64_t last_close;
static struct record finalize_record;

struct starting {
    enum function_number function;
    uintptr_t caller;
    uint64_t monotonic_ns;
};

/* What MPI does while it starts is its own, also its I/O. */
static struct starting begin_starting(enum function_number function, uintptr_t caller)
{
    struct starting starting = {function, admission_caller(function, caller), clock_ns(CLOCK_MONOTONIC)};
    library_bind();
    guard_depth++;
    return starting;
}

static void end_starting(struct starting starting, bool is_first)
{
    guard_depth--;
    if (!is_first && !recording_is_open()) return;
    if (is_first) admission_record_early_calls();
    site_word site = record_prepare(&library_functions[starting.function], starting.caller);
    uint64_t start = clock_count_at(starting.monotonic_ns), end = clock_now();
    if (!is_first) start = end - clock_counts_in(clock_ns(CLOCK_MONOTONIC) - starting.monotonic_ns);
    if (site) record_whole(site, start, end, NULL);
    if (is_first) recording_begin(end);
}

static int copy_no_attribute(MPI_Comm comm, int key, void *state, void *value, void *copy, int *flag)
{
    (void)comm, (void)key, (void)state, (void)value, (void)copy;
    *flag = 0;
    return MPI_SUCCESS;
}

/* MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first. Ours is the oldest, so this runs
 * after the program's own callbacks, while MPI still works. */
static int finish_in_finalize(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    if (!world_is_running()) return MPI_SUCCESS;
    guard_depth++;
    world_arrive();
    groups_forget_world();
    guard_depth--;
    if (finalize_record.recorder && recording_is_open()) plain_leave(&finalize_record, MPI_SUCCESS);
    world_finish();
    return MPI_SUCCESS;
}

static void note_thread_level(void)
{
    int level;
    PMPI(Query_thread)(&level);
    requests.are_shared |= level == MPI_THREAD_MULTIPLE;
    notebook_fact(FACT_OF_RANK, "mpi.thread_level",
                  level == MPI_THREAD_MULTIPLE     ? "multiple"
                  : level == MPI_THREAD_SERIALIZED ? "serialized"
                  : level == MPI_THREAD_FUNNELED   ? "funneled"
                                                   : "single");
}

static int world_initialised(struct starting starting, int result)
{
    bool is_first = false;
    if (result == MPI_SUCCESS && recording_gate() == GATE_EARLY) {
        MPI_Group world;
        PMPI(Comm_group)(MPI_COMM_WORLD, &world);
        PMPI(Group_rank)(world, &world_rank);
        is_first = world_start(world, true);
        int key;
        if (world_is_running() &&
            PMPI(Comm_create_keyval)(copy_no_attribute, finish_in_finalize, &key, NULL) == MPI_SUCCESS) {
            PMPI(Comm_set_attr)(MPI_COMM_SELF, key, NULL);
            PMPI(Comm_free_keyval)(&key);
        }
    } else if (result == MPI_SUCCESS && recording_is_open()) {
        MPI_Group world;
        PMPI(Comm_group)(MPI_COMM_WORLD, &world);
        groups_forget_world();
        groups_set_world(world);
    }
    if (result == MPI_SUCCESS && (is_first || recording_is_open())) {
        open_models++;
        note_thread_level();
        communicators_start();
    }
    end_starting(starting, is_first);
    return result;
}

DEFINE_WRAPPER(Init, (word count, word arguments), )
{
    struct starting starting = begin_starting(FUNCTION_Init, CALLER);
    return world_initialised(starting, REAL(Init, (word, word))(count, arguments));
}

DEFINE_WRAPPER(Init_thread, (word count, word arguments, word required, word provided), )
{
    struct starting starting = begin_starting(FUNCTION_Init_thread, CALLER);
    return world_initialised(
        starting, REAL(Init_thread, (word, word, word, word))(count, arguments, required, provided));
}

/* Like plain_enter, but also during a pause: these calls say how the run went. */
static bool enter_always(struct record *record, enum function_number function, uintptr_t caller)
{
    caller = admission_caller(function, caller);
    library_bind();
    site_word site =
        recording_is_open() && !guard_depth ? record_prepare(&library_functions[function], caller) : 0;
    if (!site) return false;
    record_use(record, recorder_self, site);
    record_enter(record, false);
    return true;
}

/* Ends a session, or the world of a process that began with sessions. */
static int close_model(enum function_number function, uintptr_t caller, word session)
{
    struct record record;
    bool is_recorded = enter_always(&record, function, caller);
    if (is_recorded && __atomic_sub_fetch(&open_models, 1, __ATOMIC_RELAXED) == 0) {
        groups_forget_world();
        last_close = record.start;
    }
    int result = ((int (*)(word))library_entries[function])(session);
    if (is_recorded && recording_is_open()) plain_leave(&record, result);
    return result;
}

__attribute__((destructor(102))) static void finish_at_exit(void)
{
    if (!lasts_until_exit || open_models || !world_is_running()) return;
    phases_end_all();
    recording_end(last_close);
    world_finish();
}

DEFINE_WRAPPER(Finalize, (void), )
{
    if (lasts_until_exit) return close_model(FUNCTION_Finalize, CALLER, 0);
    if (recording_is_open()) phases_end_all();
    if (enter_always(&finalize_record, FUNCTION_Finalize, CALLER)) recording_end(finalize_record.start);
    admission_is_finalizing = true;
    int result = REAL(Finalize, (void))();
    summaries_write();
    return result;
}

#if MPI_VERSION >= 4 || defined(MPI_SESSION_NULL)
DEFINE_WRAPPER(Session_init, (word info, word handler, word session), )
{
    struct starting starting = begin_starting(FUNCTION_Session_init, CALLER);
    int result = REAL(Session_init, (word, word, word))(info, handler, session);
    bool is_first = false;
    MPI_Group world;
    if (result == MPI_SUCCESS && recording_gate() != GATE_CLOSED &&
        __atomic_fetch_add(&open_models, 1, __ATOMIC_RELAXED) == 0 &&
        PMPI(Group_from_session_pset)(*(MPI_Session *)session, "mpi://WORLD", &world) == MPI_SUCCESS) {
        PMPI(Group_rank)(world, &world_rank);
        /* Starting a session is local: the other ranks may never do it. */
        if (recording_gate() == GATE_EARLY)
            lasts_until_exit = is_first = world_start(world, false);
        else
            groups_set_world(world);
    }
    requests.are_shared = true;
    end_starting(starting, is_first);
    return result;
}

DEFINE_WRAPPER(Session_finalize, (word session), )
{
    return close_model(FUNCTION_Session_finalize, CALLER, session);
}
#endif

DEFINE_WRAPPER(Abort, (word comm, word code), )
{
    struct record record;
    if (enter_always(&record, FUNCTION_Abort, CALLER)) {
        recording_set_ending(LIVE_ABORTED, (int)code);
        notebook_flush();
    }
    /* The others are about to be killed, and nothing may hold that up. */
    summaries_take_on(false);
    return REAL(Abort, (word, word))(comm, code);
}

DEFINE_WRAPPER(Pcontrol, (word level), )
{
    enum { PAUSE, RESUME, RESET, VERBOSE_REPORT, CONCISE_REPORT };
    uintptr_t caller = admission_caller(FUNCTION_Pcontrol, CALLER);
    if ((int)level == RESUME) recording_set_paused(false);
    struct record record;
    bool is_recorded = plain_enter(&record, FUNCTION_Pcontrol, caller);
    int result = PMPI(Pcontrol)((int)level);
    if (is_recorded) plain_leave(&record, result);
    if (!recording_is_open()) return result;
    if ((int)level == PAUSE) {
        requests_prepare_pause();
        recording_set_paused(true);
    } else if ((int)level == RESET) {
        streams_reset(clock_now());
    } else if (((int)level == VERBOSE_REPORT || (int)level == CONCISE_REPORT) && world_rank == 0) {
        uint64_t start = clock_now();
        summaries_write_interim((int)level == CONCISE_REPORT);
        if (is_recorded) record_own_time(start);
    }
    return result;
}
