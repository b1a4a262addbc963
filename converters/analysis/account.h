/* What the diagnosis keeps during the replay. account.c follows each thread, critical.c keeps the paths,
 * causes.c charges the waits and causes_samples.c names functions. Each also makes its part of the result. */
#ifndef ACCOUNT_H
#define ACCOUNT_H

#include "diagnosis.h"
#include "replay.h"
#include "table.h"

/* What is charged to some time that one rank spent. */
struct charges {
    double caused; /* waiting */
    uint64_t on_path;
};

/* One rank at one MPI call site. */
struct spot {
    uint32_t rank, site;
    struct wait_split split;
    struct charges charges;   /* for its transfer time */
    uint64_t messages, bytes; /* that it received */
};

/* The `to_site` of time that is the tracer's or is not in the trace. */
enum { UNTRACED = UINT32_MAX };

/* One rank between two call sites. */
struct stretch {
    uint32_t rank, to_site;
    uint32_t from_spot, to_spot;
    uint32_t code;             /* the same on all ranks */
    uint32_t next;             /* the stretch that followed it last time */
    uint32_t chain, kept_step; /* while paths are compacted */
    uint64_t time;
    struct charges charges;
};

/* The time in one activity on two paths, while they are compared. */
struct comparison_of_paths {
    uint64_t late, own;
    uint64_t wait; /* which comparison that is for */
};

/* Between two call sites, on any rank. */
struct code {
    uint32_t from_site, to_site;
    struct comparison_of_paths comparison;
    /* Of the waiting that it caused: that for messages, and of this the part where the waiting rank had not
     * been running the same code. */
    double message_waits, serial_waits;
};

/* A step of a path, free of waiting: the end of an MPI call, then a stretch. Paths share their older steps,
 * and a step's number is higher than its parent's. Step 0 is the start of the run. */
struct step {
    uint32_t parent;
    uint32_t stretch; /* 0 for a marker: then the path is on stream `transfer` from time `compute` */
    uint64_t transfer, compute;
    uint32_t origin; /* the stretch most to blame for the last wait before it, or 0 */
    uint32_t marked; /* the stream of the last marker before it */
};

struct sampled {
    uint32_t site; /* the first sample site seen in the function */
    uint64_t count;
};

/* The time of one thread in one part of the run. */
struct usage {
    uint64_t traced, useful, ideal;
};

struct thread {
    bool started, ended, is_main, in_call;
    struct thread *sampled; /* of a stream of samples: whose they are */
    uint32_t rank, stream;
    uint64_t from, to;
    uint32_t path, origin;
    uint32_t spot, stretch; /* of its latest MPI call, and the one that led there */
    struct replay_ideal ideal;

    /* Since the end of its last MPI call, and not yet on its path: */
    uint64_t last_end;
    uint64_t transfer; /* of that call */
    uint64_t tracer, lost;
    uint64_t polls; /* inside those that failed */
    uint32_t poll_site;
    ARRAY(struct sampled) samples;

    uint64_t useful, spinning;
    uint64_t clock, interval_end;
    size_t interval;
    struct usage usage; /* in that interval */
};

struct interval {
    uint64_t useful_sum;
    struct usage most;
    uint32_t ranks, busiest_rank;
};

struct numbered {
    struct {
        uint64_t first, second;
    } key;
    uint64_t number;
};

typedef TABLE(struct numbered) numbers;

/* The number kept for a pair, which starts as 0. Stale once another pair is added. */
uint64_t *number_of(numbers *table, uint64_t first, uint64_t second);
uint64_t number_or_zero(const numbers *table, uint64_t first, uint64_t second);

struct account {
    const struct rankline_recording *recording;
    uint64_t start, end; /* of the run, as far as it is looked at */
    uint32_t traced_ranks;
    struct thread *threads; /* by stream */

    /* Entry 0 of these four is unused. */
    ARRAY(struct spot) spots;
    ARRAY(struct stretch) stretches;
    ARRAY(struct code) codes;
    ARRAY(struct step) steps;
    numbers spot_numbers, stretch_numbers, code_numbers;

    size_t step_limit;
    uint32_t chains;
    unsigned marker_bits; /* paths are marked at most once in 2^this nanoseconds */

    struct comparison_of_paths *site_comparisons;
    ARRAY(uint32_t) late_steps;
    uint64_t waits; /* those that were charged */
    uint64_t waiting, uncharged;
    uint64_t effort; /* how many steps comparisons may still take */

    uint32_t *sampled_functions; /* by site: the first sample site with its function, or 0 */
    numbers function_numbers;    /* by the digest of a name */
    numbers sample_counts;       /* by stretch and function */
    numbers code_sample_counts;  /* by code and function */
    uint32_t *stretch_functions; /* by stretch: the function where it most exceeds the other ranks */

    const struct replay *replay; /* while it runs */
    uint64_t interval_length;
    ARRAY(struct interval) intervals;
    numbers region_starts, region_times; /* ideal ones, by stream and region */
    struct replay_ideal ideal_end;
};

/* account.c */

struct account *account_create(const struct rankline_recording *recording);
struct replay_observer account_observer(struct account *account);
void account_free(struct account *account);

/* critical.c */

void path_mark(struct account *account, struct thread *thread, uint64_t time);
void paths_compact(struct account *account, struct replay *replay);
void critical_path_find(struct account *account, struct critical_path *path);

/* causes.c */

/* Charges a wait of `thread` to what made the path `late` longer than its own. */
void causes_charge(struct account *account, struct thread *thread, uint32_t late, uint64_t wait,
                   enum wait_kind kind);
void causes_collect(const struct account *account, struct causes *causes);
/* Lists by activity and rank, and sums over ranks, the waiting caused or else the time on the critical path.
 */
void activities_collect(const struct account *account, bool caused, activities *by_rank,
                        activities *by_activity, uint64_t **rank_times);

/* causes_samples.c */

void samples_note(struct account *account, const struct replay_event *event);
/* Gives the thread's samples since its last MPI call to `stretch`. */
void samples_assign(struct account *account, struct thread *thread, uint32_t stretch);
void samples_conclude(struct account *account);

/* waits.c */

void waits_collect(const struct account *account, struct waits *waits);

/* efficiency.c */

/* Spreads `usage` over the recorded time from the thread's clock to `until`, which is past its interval. */
void intervals_cross(struct account *account, struct thread *thread, uint64_t until, struct usage usage);
void intervals_flush(struct account *account, struct thread *thread);
/* Whether the trace has the calls of all ranks, but for windows, pauses and damage. */
bool account_is_representative(const struct account *account);
/* `account` is NULL without a trace. */
void efficiencies_find(struct account *account, const struct rankline_recording *recording,
                       const struct totals *totals, struct efficiencies *efficiencies);

/* findings_work.c and findings_mpi.c */

struct evidence {
    const struct rankline_recording *recording;
    const struct totals *totals;
    const struct account *account; /* NULL unless there is a representative trace */
    struct diagnosis *diagnosis;
};

/* Findings that share out the time by which the longest chain of work exceeds the mean. */
void findings_of_work(const struct evidence *evidence);
/* Findings that share out the MPI time on that chain. */
void findings_of_mpi(const struct evidence *evidence);
/* What barriers cost by holding ranks in step, apart from their own time. */
uint64_t barriers_lockstep(const struct evidence *evidence);

/* Time outside MPI, less the tracer's and that between the polls of a spinning loop. */
uint64_t useful_time(const struct account *account, const struct rankline_recording *recording,
                     const struct totals *totals, uint32_t rank);

#endif
