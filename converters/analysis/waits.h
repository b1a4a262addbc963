/* Wait states by call site and rank. Times are nanoseconds, summed over threads. */
#ifndef WAITS_H
#define WAITS_H

#include "array.h"
#include "replay.h"

/* "late_sender", as in JSON, and "late sender". */
const char *wait_kind_key(enum wait_kind kind);
const char *wait_kind_name(enum wait_kind kind);

struct wait_split {
    uint64_t time[WAIT_KIND_COUNT];
    uint64_t count[WAIT_KIND_COUNT]; /* calls that waited */
    uint64_t waiting;                /* the sum of `time` */
    /* The rest of the time in MPI. A polling loop's wait counts at the poll that ends it. */
    uint64_t transfer;
};

struct wait_row {
    uint32_t site; /* 0 in `ranks` */
    uint32_t rank; /* in `sites`, the rank that waited longest */
    struct wait_split split;
};

typedef ARRAY(struct wait_row) wait_rows;

struct waits {
    struct wait_split total;
    wait_rows sites;      /* sites with any MPI time, by waiting, descending */
    wait_rows ranks;      /* traced ranks, in order */
    wait_rows site_ranks; /* those that waited, in the order of `sites`, then by rank */
};

#endif
