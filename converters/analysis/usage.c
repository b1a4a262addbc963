#include "usage.h"

#include "must.h"
#include "vocabulary.h"
#include <math.h>

enum {
    HISTORY_LIMIT = 64,
    FEWEST_READINGS = 8,
    LEAST_GROWTH_BYTES = 16 << 20 /* buffers of MPI and of the tracer fill up too */
};

static const char *const accumulating[USAGE_KINDS] = {
    [USAGE_USER_TIME] = METRIC_USER_TIME,
    [USAGE_SYSTEM_TIME] = METRIC_SYSTEM_TIME,
    [USAGE_MINOR_FAULTS] = METRIC_MINOR_FAULTS,
    [USAGE_MAJOR_FAULTS] = METRIC_MAJOR_FAULTS,
    [USAGE_VOLUNTARY_SWITCHES] = METRIC_VOLUNTARY_SWITCHES,
    [USAGE_INVOLUNTARY_SWITCHES] = METRIC_INVOLUNTARY_SWITCHES,
    [USAGE_ENERGY] = METRIC_ENERGY,
};

void usage_begin(struct usage *usage, const struct rankline_recording *recording)
{
    *usage = (struct usage){.ranks = must(calloc(recording->rank_count + 1, sizeof *usage->ranks)),
                            .host_share = NAN};
}

uint64_t usage_rise(const struct rankline_recording *recording, uint32_t rank,
                    const struct rankline_total *line)
{
    bool from_0 = !recording->selection.from && !recording->ranks[rank].reset;
    return from_0 || line->minimum > line->maximum ? line->maximum : line->maximum - line->minimum;
}

static void note(struct rank_usage *usage, enum usage_kind kind, uint64_t value)
{
    if (value > usage->of[kind]) usage->of[kind] = value;
    usage->measured[kind] = true;
}

/* Steady growth goes on in each quarter of the run but the first, in which programs set up. */
static double growth_of(const uint64_t *sizes, size_t count, uint64_t duration)
{
    if (count < FEWEST_READINGS || !duration) return 0;
    size_t last = count - 1, first = last / 4;
    double grown = (double)sizes[last] - (double)sizes[first];
    if (grown < LEAST_GROWTH_BYTES || grown < 0.1 * (double)sizes[first]) return 0;
    for (size_t quarter = 1; quarter < 4; quarter++) {
        size_t from = last * quarter / 4, to = last * (quarter + 1) / 4;
        if ((double)sizes[to] - (double)sizes[from] < grown / 8) return 0;
    }
    return grown / ((double)duration / 1e9 * (double)(last - first) / (double)last);
}

/* The history is evenly spaced, which the readings are not. */
static void read_history(struct rank_usage *usage, const struct rankline_rank *rank)
{
    const char *text = rankline_find_fact(rank->facts, rank->fact_count, FACT_RESIDENT_HISTORY);
    uint64_t sizes[HISTORY_LIMIT], sum = 0;
    size_t count = 0;
    for (char *end; text && count < HISTORY_LIMIT; text = end) {
        sizes[count] = strtoull(text, &end, 10);
        if (end == text) break;
        sum += sizes[count++];
    }
    if (count < FEWEST_READINGS) return;
    usage->of[USAGE_MEAN_MEMORY] = sum / count;
    usage->measured[USAGE_MEAN_MEMORY] = true;
    usage->growth = growth_of(sizes, count, rank->end > rank->start ? rank->end - rank->start : 0);
}

void usage_add_rank(struct usage *usage, const struct rankline_recording *recording, uint32_t rank,
                    const struct rankline_total *lines, size_t count)
{
    struct rank_usage *own = &usage->ranks[rank];
    for (size_t index = 0; index < count; index++) {
        const struct rankline_total *line = &lines[index];
        if (line->family != RANKLINE_TOTAL_METRIC || !line->count) continue;
        const char *name = recording->metrics[line->subject].name;
        if (!strcmp(name, METRIC_RESIDENT)) {
            note(own, USAGE_MEAN_MEMORY, line->sum / line->count);
            note(own, USAGE_PEAK_MEMORY, line->maximum);
        }
        if (!strcmp(name, METRIC_PEAK) && !recording->selection.from)
            note(own, USAGE_PEAK_MEMORY, line->maximum);
        for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
            if (accumulating[kind] && !strcmp(name, accumulating[kind]))
                note(own, kind, usage_rise(recording, rank, line));
    }
    if (!is_windowed(recording)) read_history(own, &recording->ranks[rank]);
}

void usage_finish(struct usage *usage, const struct rankline_recording *recording)
{
    struct host_usage {
        uint64_t memory;
        bool has_energy;
    } *hosts = must(calloc(recording->host_count + 1, sizeof *hosts));
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        const struct rank_usage *own = &usage->ranks[rank];
        struct host_usage *host = &hosts[recording->ranks[rank].host];
        for (enum usage_kind kind = 0; kind < USAGE_KINDS; kind++)
            if (own->measured[kind] && !(kind == USAGE_ENERGY && host->has_energy))
                spread_add(&usage->spreads[kind], rank, own->of[kind]);
        host->has_energy |= own->measured[USAGE_ENERGY];
        host->memory += own->of[USAGE_PEAK_MEMORY];
        usage->growing_ranks += own->growth > 0;
        if (own->growth > usage->ranks[usage->fastest_rank].growth) usage->fastest_rank = rank;
    }
    for (uint32_t host = 0; host < recording->host_count; host++) {
        const char *memory =
            rankline_find_fact(recording->hosts[host].facts, recording->hosts[host].fact_count, FACT_MEMORY);
        double share = memory ? share_of((double)hosts[host].memory, strtod(memory, NULL)) : 0;
        if (share <= 0 || share <= usage->host_share) continue;
        usage->host_share = share;
        usage->fullest_host = host;
    }
    free(hosts);
}

void usage_free(struct usage *usage)
{
    free(usage->ranks);
}
