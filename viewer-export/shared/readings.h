/* The metric readings of one rank inside a feed's window, in order of time, whatever streams hold them. */
#ifndef READINGS_H
#define READINGS_H

#include "feed.h"

struct reading {
    uint64_t time; /* UINT64_MAX after the last */
    uint32_t metric;
    uint64_t value;
};

struct readings *readings_open(const struct feed *feed, uint32_t rank);
struct reading readings_next(struct readings *readings);
void readings_close(struct readings *readings);

#endif
