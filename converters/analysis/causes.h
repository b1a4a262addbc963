/* Who made others wait, and the critical path. Times are nanoseconds. */
#ifndef CAUSES_H
#define CAUSES_H

#include "array.h"
#include <stdint.h>

enum activity_kind {
    ACTIVITY_CODE,  /* the application, from the end of a call at `from_site` to a call at `to_site` */
    ACTIVITY_MPI,   /* inside MPI at `from_site`, and not waiting; `to_site` is 0 */
    ACTIVITY_TRACER /* the tracer's own time, and time that is not in the trace; both sites are 0 */
};

/* Something that ranks spend time on. A site of 0 stands for the start or the end of the trace. */
struct activity {
    enum activity_kind kind;
    uint32_t from_site, to_site;
    uint32_t rank; /* the rank with the largest part of `time` */
    uint32_t rank_count;
    uint64_t time; /* the waiting that it caused, summed over those who waited; or its time on the path */
    uint64_t rank_time; /* the part of `rank` */
    uint64_t mean;      /* what a rank spends on it, on average */
    /* From CPU samples, else 0: a sample site in the function where `rank` most exceeds the other ranks. */
    uint32_t sample_site;
};

typedef ARRAY(struct activity) activities;

struct causes {
    activities by_rank;     /* one for each activity and rank that caused waiting, by time, descending */
    activities by_activity; /* the same, summed over ranks */
    uint64_t *rank_times;   /* the waiting that each world rank caused, the tracer's part left out */
    uint64_t tracer;        /* the waiting that ACTIVITY_TRACER caused */
};

struct critical_segment {
    uint32_t stream;
    uint64_t start, end;
};

/* The chain of activities, free of waiting, that ends last. */
struct critical_path {
    uint64_t length, code, mpi, tracer; /* the last three add up to the first */
    activities by_activity;             /* by time, descending */
    uint64_t *rank_times;               /* each world rank's part of `length` */
    /* Where it runs, in order. Visits to a stream that are shorter than `resolution` may be left out. */
    ARRAY(struct critical_segment) segments;
    uint64_t resolution;
};

#endif
