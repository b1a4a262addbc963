/* A trace reduced to what a page can draw, in bounded memory, by observing the replay: summaries of the
 * threads by time at several resolutions, exact calls where they matter most, and memory over time. Times are
 * nanoseconds since the run began. */
#ifndef TIMELINE_H
#define TIMELINE_H

#include "array.h"
#include "replay.h"

/* What time is spent on. Compute is what the others leave of TIMELINE_RECORDED. */
enum timeline_layer { TIMELINE_RECORDED, TIMELINE_MPI, TIMELINE_WAITING, TIMELINE_IO, TIMELINE_LAYERS };

enum { TIMELINE_MOMENTS = 6, TIMELINE_MEMORY_SLICES = 512 };
#define TIMELINE_NO_LANE UINT32_MAX

/* One thread. */
struct timeline_lane {
    uint32_t rank, thread;
    uint64_t start, end;
    bool sampled; /* it made no calls: only the CPU time that samples show counts as recorded */
};

struct timeline_cell {
    uint8_t percent[TIMELINE_LAYERS];
    uint32_t
        site; /* the call that took most of the time in calls, if any took most; else one of them, or 0 */
    uint32_t sample_site; /* likewise among CPU samples outside calls, by function */
};

/* Equal slices of time for rows of neighbouring lanes. */
struct timeline_summary {
    uint64_t start, slice;
    uint32_t slice_count, row_count, lanes_per_row;
    struct timeline_cell *cells; /* row by row */
};

struct timeline_stretch {
    uint32_t lane;
    uint64_t start, end;
};

/* A call, a wait, or a message that `lane` received. */
struct timeline_event {
    uint64_t start, end;
    uint64_t amount; /* a message's bytes; the count of a run of failed polls */
    uint32_t lane;
    uint32_t other_lane; /* the sender, or the one waited for; may be TIMELINE_NO_LANE */
    union {
        uint32_t site;
        int32_t tag;
    };
    enum { TIMELINE_CALL, TIMELINE_WAIT, TIMELINE_MESSAGE } type : 8;
    enum wait_kind wait_kind : 8;
    uint8_t percent_inside; /* of a call or wait, inside MPI or I/O: less than 100 in a polling loop */
    bool unfinished;
};

typedef ARRAY(struct timeline_event) timeline_events;
typedef ARRAY(struct timeline_stretch) timeline_stretches;

struct timeline {
    uint64_t start, end;
    ARRAY(struct timeline_lane) lanes; /* by rank, then thread */
    uint32_t threads_left_out;         /* a rank with very many keeps only its busiest */
    bool has_untraced;                 /* settings left calls out of the trace, so they look like compute */
    uint32_t *stream_lanes;            /* for each of the reader's streams; may be TIMELINE_NO_LANE */
    timeline_stretches gaps;           /* within lanes: paused, or lost to damage */

    struct timeline_summary overall;          /* one row for all lanes */
    struct timeline_summary overview;         /* all of the run */
    ARRAY(struct timeline_summary) close_ups; /* finer, at the worst waits */

    bool whole;               /* every call is among `calls` */
    timeline_stretches exact; /* where every call is; by lane, then time, as are the next three */
    timeline_events calls, waits, messages;
    timeline_events moments; /* the longest waits that differ in time, to within a tenth; longest first */

    /* Resident bytes of a rank in equal slices of the run; 0 where there is no reading. */
    bool has_memory;
    uint64_t memory_mean[TIMELINE_MEMORY_SLICES], memory_most[TIMELINE_MEMORY_SLICES];

    struct timeline_work *work;
};

/* NULL if the recording has no trace. Give the observer to the replay, then finish. */
struct timeline *timeline_begin(const struct rankline_recording *recording);
struct replay_observer timeline_observer(struct timeline *timeline);
void timeline_finish(struct timeline *timeline);
/* Accepts NULL. */
void timeline_free(struct timeline *timeline);

/* The layer that a site's calls count in. For the tracer's own time that is TIMELINE_RECORDED, which it is
 * taken out of. */
enum timeline_layer timeline_layer_of(const struct rankline_recording *recording, uint32_t site);

#endif
