/* What the ranks took from their machines, from the metrics and facts that they recorded: memory, CPU time,
 * page faults, context switches and energy. Times are nanoseconds. */
#ifndef USAGE_H
#define USAGE_H

#include "totals.h"

enum usage_kind {
    USAGE_PEAK_MEMORY,
    USAGE_MEAN_MEMORY,
    USAGE_USER_TIME,
    USAGE_SYSTEM_TIME,
    USAGE_MINOR_FAULTS,
    USAGE_MAJOR_FAULTS,
    USAGE_VOLUNTARY_SWITCHES,
    USAGE_INVOLUNTARY_SWITCHES,
    USAGE_ENERGY, /* microjoules, of the rank's whole host */
    USAGE_KINDS
};

struct rank_usage {
    bool measured[USAGE_KINDS];
    uint64_t of[USAGE_KINDS];
    double growth; /* bytes a second, if its memory grew steadily to the end; else 0 */
};

struct usage {
    struct rank_usage *ranks; /* for every rank of the recording */
    struct spread
        spreads[USAGE_KINDS]; /* over the ranks that measured it; for energy, one rank of each host */
    uint32_t growing_ranks, fastest_rank; /* of those with `growth` */
    /* The largest share of a host's memory that the peaks of its ranks add up to, or NAN; and that host. */
    double host_share;
    uint32_t fullest_host;
};

void usage_begin(struct usage *usage, const struct rankline_recording *recording);
void usage_add_rank(struct usage *usage, const struct rankline_recording *recording, uint32_t rank,
                    const struct rankline_total *lines, size_t count);
void usage_finish(struct usage *usage, const struct rankline_recording *recording);
void usage_free(struct usage *usage);

/* Whether the selection leaves out some of the run's time. */
static inline bool is_windowed(const struct rankline_recording *recording)
{
    return recording->selection.from || recording->selection.to != UINT64_MAX;
}

/* By how much an accumulating metric rose over the counted time of `rank`, from its line of totals. */
uint64_t usage_rise(const struct rankline_recording *recording, uint32_t rank,
                    const struct rankline_total *line);

#endif
