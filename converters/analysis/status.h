/* Where the ranks of a live or dead job are, who waits for whom, and why it hangs. Every `text` is a finished
 * phrase for people, without markup or a final newline, and may hold users' names and paths. Lists of ranks
 * are written as users type them: "0-6,8". */
#ifndef STATUS_H
#define STATUS_H

#include "array.h"
#include "ledger.h"

enum { STATUS_WAITS_LIMIT = 64, STATUS_DETAIL_LIMIT = 4 };

enum status_activity { STATUS_IN_CALL, STATUS_POLLING, STATUS_OUTSIDE };

/* Ranks that ended in the same way. */
struct status_ending {
    enum rankline_ending ending;
    int status;
    uint32_t rank_count;
    char *ranks;
    char *text; /* "rank 2 called MPI_Abort with code 7" */
};

/* A thread of a rank that has not ended cleanly. */
struct status_thread {
    uint32_t rank, thread;
    enum status_activity activity;
    const struct rankline_position *position; /* its site and intents */
    uint64_t duration;                        /* nanoseconds for which it is known to have been there */
    uint32_t waits_for_count;                 /* `waits_for` has the first STATUS_WAITS_LIMIT of them */
    int32_t waits_for[STATUS_WAITS_LIMIT];    /* world ranks, ascending */
};

/* Threads that are in the same place. */
struct status_place {
    enum status_activity activity;
    uint32_t site;
    uint32_t rank_count;
    char *ranks;
    char *text; /* "ranks 0-6,8: MPI_Allreduce at solver.c:88 for 312 s" */
    uint32_t detail_count;
    char *details[STATUS_DETAIL_LIMIT + 1]; /* "rank 0 receives from rank 1, tag 5, on MPI_COMM_WORLD" */
};

enum status_cause {
    STATUS_DEADLOCK,
    STATUS_POLLING_CIRCLE, /* a cycle through ranks that poll, and so may yet go on by themselves */
    STATUS_WRONG_COLLECTIVE,
    STATUS_WRONG_TAG,
    STATUS_UNRECEIVED, /* a receive waits although its peer sent messages, whose tags are not known */
    STATUS_PEER_ENDED,
    STATUS_MISSING_RANK
};

struct status_diagnosis {
    enum status_cause cause;
    bool certain; /* else the text says what could make it wrong */
    char *ranks;  /* those to look at first */
    char *text;   /* whole sentences */
};

/* The arrays are empty if every rank ended cleanly, but for `endings`. */
struct status {
    bool live;       /* some rank is running, or may be */
    char *headline;  /* "The run is incomplete: 2 of 4 ranks did not end cleanly." */
    char *freshness; /* how old the view of other hosts may be; NULL if no rank is in doubt */
    ARRAY(struct status_ending) endings;
    ARRAY(struct status_thread) threads;      /* by rank */
    ARRAY(struct status_place) places;        /* by lowest rank */
    ARRAY(struct status_diagnosis) diagnoses; /* the most telling first */
};

/* Takes time linear in the ranks. The result points into `recording`, but not into the settled `ledger`. */
void status_find(struct status *status, const struct rankline_recording *recording,
                 const struct ledger *ledger);
void status_free(struct status *status);

static inline bool status_is_clean(const struct status *status)
{
    return status->endings.count == 1 && status->endings.items[0].ending == RANKLINE_ENDED_CLEANLY;
}

/* The length of a thread's `waits_for`. */
static inline uint32_t status_listed_waits(const struct status_thread *thread)
{
    return thread->waits_for_count < STATUS_WAITS_LIMIT ? thread->waits_for_count : STATUS_WAITS_LIMIT;
}

/* Names for machine-readable outputs: "in_call", "deadlock", "killed". */
const char *status_activity_name(enum status_activity activity);
const char *status_cause_name(enum status_cause cause);
const char *status_ending_name(enum rankline_ending ending);

#endif
