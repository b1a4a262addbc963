/* The time outside MPI and the use of the machines: runs the analyses of samples, metrics and counters, and
 * adds their findings. */
#ifndef RESOURCES_H
#define RESOURCES_H

#include "counters.h"
#include "findings.h"
#include "hotspots.h"
#include "instructions.h"
#include "threading.h"
#include "usage.h"

struct resources {
    const struct rankline_recording *recording;
    bool has_posix_io; /* it was recorded; else its time is in `compute` */
    struct hotspots hotspots;
    /* The share of each class among the samples of the program's own code whose class is known; else NAN. */
    double instructions[INSTRUCTION_CLASS_COUNT];
    struct threading threading;
    struct usage usage;
    struct counters counters;
    uint64_t *io_site_times; /* nanoseconds in calls on files, by the reader's site number */
};

/* Add the counted ranks in order, and then finish. */
void resources_begin(struct resources *resources, const struct rankline_recording *recording);
void resources_add_rank(struct resources *resources, uint32_t rank, const struct rankline_total *lines,
                        size_t count);
void resources_finish(struct resources *resources, const struct totals *totals);
void resources_free(struct resources *resources);

/* A finding about memory has no gain, and goes last. */
void resources_add_findings(const struct resources *resources, const struct totals *totals,
                            struct findings *findings);

#endif
