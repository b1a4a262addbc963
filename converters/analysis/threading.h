/* How the ranks use their threads and cores, and the mistakes in placing them. Times are nanoseconds.
 * docs/resources.md gives the method. */
#ifndef THREADING_H
#define THREADING_H

#include "hotspots.h"

struct rank_threading {
    bool known;
    bool openmp;
    uint32_t threads;          /* that do work */
    uint32_t cores;            /* that they may run on; 0 if unknown */
    uint64_t cpu;              /* of all threads */
    uint64_t queued;           /* the longest that a thread was ready but had no core */
    bool has_phases;           /* it has several threads, and samples for the next four */
    uint64_t serial, parallel; /* elapsed */
    uint64_t computing;        /* by all threads in the parallel time */
    uint64_t synchronising;    /* the rest of their parallel time: spinning or asleep */
};

enum placement_fault {
    PLACEMENT_FINE,
    PLACEMENT_THREADS_BOUND, /* a rank has more threads than it may use cores, on a host with enough */
    PLACEMENT_RANKS_BOUND,   /* ranks are bound to the same cores, on a host with enough */
    PLACEMENT_OVERSUBSCRIBED /* a host has more working threads than cores */
};

/* The host or rank where a fault costs most. */
struct placement {
    enum placement_fault fault;
    uint32_t host, rank;
    uint32_t threads, cores; /* of the rank for PLACEMENT_THREADS_BOUND, else of the host */
    uint64_t loss;
};

struct threading {
    struct rank_threading *ranks; /* for every rank of the recording */
    uint32_t known_ranks, threaded_ranks, most_threads;
    bool openmp;
    double busy_cores; /* CPU time over elapsed time, for a mean rank */
    double core_use;   /* the share of the hosts' cores that this keeps busy, or NAN */
    double queued;     /* of a mean rank */
    /* Means over the ranks that have phases. The losses are the elapsed time that perfect balance, and
     * running the serial part on all threads, would save. */
    double serial, parallel, computing, synchronising, imbalance_loss, serial_loss;
    struct placement placement;
};

void threading_find(struct threading *threading, const struct rankline_recording *recording,
                    const struct totals *totals, const struct hotspots *hotspots);
void threading_free(struct threading *threading);

#endif
