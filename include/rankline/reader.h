/* Reads a recording, whole, killed, damaged or still being written, as one set of definitions and a stream of
 * calls for each thread. Ranks are world ranks, times are nanoseconds since the run began on one timeline,
 * and sites, objects, regions and metrics are numbered across all ranks. Entry 0 of those four tables stands
 * for "unknown" or "none", so every number that the reader hands out is a valid index. No string is NULL.
 *
 * An open recording is read-only: any number of threads may each use their own cursors. */
#ifndef RANKLINE_READER_H
#define RANKLINE_READER_H

#include <rankline/call.h>
#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Why something failed, as one sentence that names the cause. */
struct rankline_error {
    char text[1024];
};

struct rankline_fact {
    const char *key, *value;
};

struct rankline_function {
    const char *name; /* "MPI_Send" */
    enum rankline_role role;
};

struct rankline_module {
    const char *path;
    const char *build_id; /* hexadecimal, or empty */
    bool usable;          /* the file at `path` is still the one that ran */
    bool named;           /* its names are known: it is usable, or was when the recording was first read */
};

enum { RANKLINE_CODE_BYTES = 16, RANKLINE_BEFORE_BYTES = 48 };

struct rankline_frame {
    uint32_t module;
    uint64_t offset;            /* an address as the ELF file numbers them */
    const char *function;       /* demangled, or "module+0x1234" where no symbol covers the address */
    const char *file;           /* empty if unknown */
    uint32_t line;              /* 0 if unknown */
    const char *outer_function; /* the one that `function` was inlined into, at any depth; else the same */
    /* For the first frame of a sample: the bytes from the sampled instruction on, and those that lead up to
     * it. Else, or if they are not known, the sizes are 0. */
    uint16_t machine; /* as in ELF: EM_X86_64, EM_AARCH64 */
    uint8_t code_size, before_size;
    uint8_t code[RANKLINE_CODE_BYTES], before[RANKLINE_BEFORE_BYTES];
};

/* One function called from one place. Copies of a source line that the compiler made are one site, but
 * each sampled instruction is its own. */
struct rankline_site {
    uint32_t function;
    uint32_t frame_count;                /* at least 1 */
    const struct rankline_frame *frames; /* the caller first */
};

/* World ranks in the order of their ranks in the group. Equal groups are one entry. */
struct rankline_group {
    uint32_t size;
    const int32_t *members; /* RANKLINE_PEER_OUTSIDE for processes of other jobs */
};

/* A communicator, window or file: one entry for all its members. Each MPI_COMM_SELF is its own. */
struct rankline_object {
    enum rankline_object_kind kind;
    const char *name; /* the user's name, "MPI_COMM_WORLD", a file's path, or empty */
    uint32_t parent;  /* the communicator that it was made from, always a lower number; or 0 */
    uint32_t site;    /* where it was made, or 0 */
    uint32_t group;
    uint32_t other_group;     /* the second side of an inter-communicator */
    uint32_t dimension_count; /* of a Cartesian topology, or 0 */
    const uint32_t *dimensions;
    const bool *periodic;
    bool is_series; /* not the program's: a copy of the parent, on which one persistent collective runs */
};

/* A user region at one place in the nesting. */
struct rankline_region {
    const char *name;
    uint32_t parent; /* a lower number, or 0 */
};

struct rankline_metric {
    const char *name, *unit;
    bool accumulates; /* its values count up from the start of the run */
};

struct rankline_host {
    const char *name;
    uint64_t clock_uncertainty; /* against the run's timeline; 0 on the reference host */
    size_t fact_count;
    const struct rankline_fact *facts;
};

struct rankline_open_region {
    uint32_t region;
    uint64_t start;
    uint64_t inside; /* MPI time in it so far */
};

/* Where a thread was last seen, if its rank did not end cleanly. */
struct rankline_position {
    bool in_call;
    bool polling;   /* its latest calls are a run of failed polls */
    uint32_t site;  /* the call that it is in, else the last one that it left; 0 if none */
    uint64_t since; /* when that call or run of polls began, else when the last call ended */
    uint32_t intent_count;
    bool intents_cut; /* it waits for more than is listed */
    const struct rankline_intent *intents;
    uint32_t region_count;
    const struct rankline_open_region *regions; /* outermost first */
};

struct rankline_stream {
    enum rankline_stream_kind kind;
    uint32_t rank;
    uint32_t thread; /* dense within the rank; 0 started the recording */
    uint64_t start, end;
    uint64_t row_count;                       /* in the trace; 0 in profile mode */
    const struct rankline_position *position; /* or NULL */
};

enum rankline_ending {
    RANKLINE_ENDED_CLEANLY, /* reached MPI_Finalize, or the end of a program without MPI */
    RANKLINE_EXITED,        /* called exit with no MPI_Finalize; `status` */
    RANKLINE_ABORTED,       /* called MPI_Abort; `status` */
    RANKLINE_KILLED,        /* gone with no word: a signal, or its node */
    RANKLINE_RUNNING,
    RANKLINE_UNKNOWN, /* on another host: running or killed */
    RANKLINE_MISSING  /* no readable file */
};

struct rankline_span {
    uint64_t start, end;
};

struct rankline_leaked {
    enum rankline_leak kind;
    uint32_t site;
    uint64_t count;
};

struct rankline_rank {
    bool selected;
    uint32_t host;
    uint32_t process_id;
    enum rankline_ending ending;
    int status;
    uint64_t start, end; /* from the end of MPI_Init to the start of MPI_Finalize, or as far as is known */
    uint64_t reset;      /* the last MPI_Pcontrol(2), or 0: totals count from here */
    uint64_t trace_end;  /* from here on only totals were kept; UINT64_MAX if the trace is whole */
    bool has_untraced;   /* some of its calls are only in the totals */
    uint32_t troubles;   /* rankline_trouble bits */
    int trouble_errno;
    uint32_t first_stream, stream_count; /* the first is thread 0's calls */
    size_t pause_count;
    const struct rankline_span *pauses;
    size_t leak_count;
    const struct rankline_leaked *leaks;
    size_t fact_count;
    const struct rankline_fact *facts;
};

struct rankline_damage {
    uint32_t rank;
    struct rankline_span lost; /* as near as the neighbouring chunks tell */
    const char *text;          /* one sentence that names the file */
};

/* A part of a recording. Ranks outside it have no calls and no totals. A recording in profile mode refuses a
 * time window. */
struct rankline_selection {
    uint64_t from, to; /* 0 and UINT64_MAX for all of it */
    const char *ranks; /* as users type them, "0-3,8"; NULL for all */
};

struct rankline_recording {
    const char *directory;
    bool traced;   /* mode trace */
    bool uses_mpi; /* false under --no-mpi */
    bool complete; /* every rank ended cleanly, and nothing is damaged or lost */
    /* Every MPI call of every rank is in the selected trace: complete, and no pause, filter or window. */
    bool all_calls_traced;
    uint64_t began_unix_ns; /* time 0 */
    uint64_t end;
    struct rankline_selection selection;
    bool launcher_ended; /* `rankline run` saw the job end, with this status or signal */
    int launcher_status, launcher_signal;

    size_t argument_count;
    const char *const *arguments;
    size_t fact_count;
    const struct rankline_fact *facts; /* of the run; docs/format.md lists the keys */

    uint32_t rank_count, host_count, stream_count, function_count, module_count, site_count;
    uint32_t group_count, object_count, region_count, metric_count, damage_count;
    const struct rankline_rank *ranks;
    const struct rankline_host *hosts;
    const struct rankline_stream *streams; /* by rank */
    const struct rankline_function *functions;
    const struct rankline_module *modules;
    const struct rankline_site *sites;
    const struct rankline_group *groups;
    const struct rankline_object *objects;
    const struct rankline_region *regions;
    const struct rankline_metric *metrics;
    const struct rankline_damage *damages;
};

/* Opens `directory` or its raw/ folder. `selection` may be NULL. Returns NULL and sets `error` if nothing
 * can be read. Damage is known on return: cursors skip it silently. If a selected chunk
 * passes its checksum and then does not decode, the cursor ends the process with a message and status 1. */
struct rankline_recording *rankline_open(const char *directory, const struct rankline_selection *selection,
                                         struct rankline_error *error);
void rankline_close(struct rankline_recording *recording);

/* The value of `key`, or NULL. */
const char *rankline_find_fact(const struct rankline_fact *facts, size_t count, const char *key);

/* A world rank's rank in `group`, or -1. Constant or logarithmic time. */
int32_t rankline_rank_in_group(const struct rankline_recording *recording, uint32_t group,
                               int32_t world_rank);

/* Walks the calls of one stream that overlap the selection, uncut and in order. It holds one chunk and no
 * file descriptor of its own, so that every stream can have one at once. */
struct rankline_cursor;
struct rankline_cursor *rankline_cursor_open(const struct rankline_recording *recording, uint32_t stream);
/* Likewise for another stretch of time than the selection's. Damage outside the selection is not reported. */
struct rankline_cursor *rankline_cursor_open_span(const struct rankline_recording *recording, uint32_t stream,
                                                  uint64_t from, uint64_t to);
/* The next call, which the caller may change and which lasts until the next one; NULL at the end. */
struct rankline_call *rankline_cursor_next(struct rankline_cursor *cursor);
void rankline_cursor_close(struct rankline_cursor *cursor);

/* A rank's totals over the selection, in either mode: what the tracer folded plus what is in the trace,
 * from the rank's last reset. An unfinished call is not in them. A time window has only the trace, with
 * durations cut at its edges. The caller frees the result, which is sorted by family and subject. */
struct rankline_total *rankline_totals(const struct rankline_recording *recording, uint32_t rank,
                                       size_t *count);

/* For those who walk a rank's calls anyway: a cursor that also folds each call before it hands it out. */
struct rankline_cursor *rankline_cursor_open_counting(const struct rankline_recording *recording,
                                                      uint32_t stream);
/* The same as rankline_totals, without decoding again what `cursors` have seen. They are counting cursors on
 * different streams of `rank`, and are walked to their ends and left open. Streams without one are read. */
struct rankline_total *rankline_totals_counted(const struct rankline_recording *recording, uint32_t rank,
                                               struct rankline_cursor *const *cursors, size_t cursor_count,
                                               size_t *count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
