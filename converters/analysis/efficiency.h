/* POP's efficiencies, and what the run would take under better conditions. Times are nanoseconds. */
#ifndef EFFICIENCY_H
#define EFFICIENCY_H

#include "array.h"
#include <stdint.h>

/* Ratios are from 0 to 1. */
struct efficiency {
    bool known;     /* else nothing here was measured */
    bool has_ideal; /* serialization, transfer and ideal_network need a trace */
    double parallel, load_balance, communication, serialization, transfer;
    uint64_t elapsed;
    uint64_t useful_mean, useful_maximum; /* time outside MPI */
    uint32_t busiest_rank;
    /* What if: the elapsed time on an ideal network, and with the work spread evenly on the real one. With
     * both it is `useful_mean`. */
    uint64_t ideal_network, perfect_balance;
};

struct efficiency_of_region {
    uint32_t region;
    struct efficiency efficiency;
};

struct efficiency_of_interval {
    uint64_t start, end;
    struct efficiency efficiency;
};

struct efficiencies {
    struct efficiency run;
    ARRAY(struct efficiency_of_region) regions;     /* by region number */
    ARRAY(struct efficiency_of_interval) intervals; /* equal parts of a traced run, in order */
};

#endif
