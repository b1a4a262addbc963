/* PAPI's counters by rank and by user region, and the rates that follow from them. */
#ifndef COUNTERS_H
#define COUNTERS_H

#include "totals.h"

/* Each is NAN unless its counters were there. */
struct counter_rates {
    double instructions_per_cycle, operations_per_cycle;
    double cpu_mflops, wall_mflops;
    double l1_miss_ratio, l2_miss_ratio, l3_miss_ratio, branch_miss_ratio;
};

struct counter {
    char *name;           /* "PAPI_TOT_INS" */
    const char *region;   /* its path, "solve/halo"; NULL for the whole run */
    struct spread events; /* over the ranks that counted it */
};

struct rank_counter {
    uint32_t rank;
    const char *name;
    uint64_t events;
};

struct region_rates {
    const char *region; /* NULL for the whole run */
    struct counter_rates rates;
};

struct counters {
    ARRAY(struct counter) list;         /* those of the whole run first, then by region */
    ARRAY(struct rank_counter) by_rank; /* of the whole run */
    ARRAY(struct region_rates) rates;   /* in the same order, where there are any */
    struct spread *by_metric;           /* until they are finished */
};

void counters_begin(struct counters *counters, const struct rankline_recording *recording);
void counters_add_rank(struct counters *counters, const struct rankline_recording *recording, uint32_t rank,
                       const struct rankline_total *lines, size_t count);
/* `cpu_time` is that of all ranks, in nanoseconds; 0 if unknown. */
void counters_finish(struct counters *counters, const struct rankline_recording *recording,
                     const struct totals *totals, uint64_t cpu_time);
void counters_free(struct counters *counters);

#endif
