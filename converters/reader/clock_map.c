#include "clock_map.h"

#include "digest.h"
#include <math.h>

enum {
    ANCHOR_NOISE_NS = 2000,              /* between the clock readings of one anchor */
    WALL_CLOCK_UNCERTAINTY_NS = 10000000 /* between hosts that keep time over a network */
};
/* No quartz is this far off: a larger difference is a wall clock that was set. */
static const long double DRIFT_LIMIT = 1e-3L;
/* What is assumed to remain where the drift could not be measured directly. */
static const long double UNMEASURED_DRIFT = 1e-6L;
/* Nanoseconds a count, from a counter of 1 THz to one of 250 kHz. */
static const long double SLOPE_MINIMUM = 1e-3L, SLOPE_MAXIMUM = 4000;

/* A long double holds every 64-bit reading exactly. */
struct line {
    long double from, to, slope;
};

static long double along(struct line line, long double value)
{
    return line.to + (value - line.from) * line.slope;
}

static struct line compose(struct line first, struct line second)
{
    return (struct line){first.from, along(second, first.to), first.slope * second.slope};
}

static long double difference(uint64_t to, uint64_t from)
{
    return (long double)to - (long double)from;
}

static long double within(long double value, long double lowest, long double highest)
{
    return value >= highest ? highest : value >= lowest ? value : lowest;
}

uint32_t clock_map_join(struct reading *reading, const struct note_rank *note)
{
    uint64_t digest = digest_bytes(&note->cycle_counter, sizeof note->cycle_counter, note->clock_identity);
    uint32_t number = reading_number(reading, NUMBERED_CLOCK, digest, reading->clocks.count);
    if (number == reading->clocks.count)
        *must(array_push(&reading->clocks)) =
            (struct shared_clock){.cycle_counter = note->cycle_counter, .earliest = UINT64_MAX};
    return number;
}

void clock_map_add_anchor(struct shared_clock *clock, const struct note_anchor *anchor)
{
    if (!clock->anchor_count || anchor->count < clock->first_anchor.count) clock->first_anchor = *anchor;
    if (!clock->anchor_count || anchor->count > clock->last_anchor.count) clock->last_anchor = *anchor;
    clock->anchor_count++;
    clock->earliest = earlier(clock->earliest, anchor->count);
}

void clock_map_add_offset(struct shared_clock *clock, const struct note_offset *offset)
{
    if (!clock->offset_count) clock->first_offset = *offset;
    if (offset->reference_rank != clock->first_offset.reference_rank) return;
    clock->last_offset = *offset;
    clock->offset_count++;
}

static struct line counts_to_monotonic(const struct shared_clock *clock)
{
    const struct note_anchor *first = &clock->first_anchor, *last = &clock->last_anchor;
    if (!clock->cycle_counter) return (struct line){0, 0, 1};
    long double counts = difference(last->count, first->count);
    long double slope = counts > 0 ? difference(last->monotonic_ns, first->monotonic_ns) / counts : 1;
    return (struct line){first->count, first->monotonic_ns, slope};
}

/* The hosts' wall clocks are kept together, so they show how fast each monotonic clock runs. */
static struct line monotonic_to_unix(const struct shared_clock *clock)
{
    const struct note_anchor *first = &clock->first_anchor, *last = &clock->last_anchor;
    long double span = difference(last->monotonic_ns, first->monotonic_ns);
    long double gain = difference(last->unix_ns, first->unix_ns) - span;
    bool drifts = fabsl(gain) > ANCHOR_NOISE_NS && fabsl(gain) < span * DRIFT_LIMIT;
    return (struct line){first->monotonic_ns, first->unix_ns, drifts ? 1 + gain / span : 1};
}

static struct line by_wall_clocks(const struct shared_clock *clock, const struct shared_clock *reference)
{
    struct line back = monotonic_to_unix(reference);
    return compose(monotonic_to_unix(clock), (struct line){back.to, back.from, 1 / back.slope});
}

/* From a clock's monotonic time to its reference's, by the comparisons that the tracer made. */
static struct line by_offsets(struct shared_clock *clock, const struct shared_clock *reference)
{
    const struct note_offset *first = &clock->first_offset, *last = &clock->last_offset;
    struct line line = {first->monotonic_ns, first->reference_ns, 1};
    long double span = difference(last->monotonic_ns, first->monotonic_ns);
    long double gain = difference(last->reference_ns, first->reference_ns) - span;
    long double uncertainty = (long double)later(first->round_trip_ns, last->round_trip_ns) / 2;
    if (span > 0 && fabsl(gain) < span / 2) {
        line.slope += gain / span;
    } else {
        line.slope = by_wall_clocks(clock, reference).slope;
        uncertainty +=
            fabsl(difference(clock->last_anchor.monotonic_ns, first->monotonic_ns)) * UNMEASURED_DRIFT;
    }
    clock->uncertainty = within(uncertainty + reference->uncertainty, 0, TIME_LIMIT);
    return line;
}

/* From a clock's monotonic time to that of clock 0. `solved` has the same for all lower clocks. */
static struct line to_first_clock(struct reading *reading, uint32_t number, const struct line *solved)
{
    struct shared_clock *clocks = reading->clocks.items, *clock = &clocks[number];
    if (number == 0) return (struct line){0, 0, 1};
    const struct rank_source *reference = &reading->rank_sources[clock->first_offset.reference_rank];
    if (clock->offset_count && reference->readable && reference->clock < number)
        return compose(by_offsets(clock, &clocks[reference->clock]), solved[reference->clock]);
    clock->uncertainty = WALL_CLOCK_UNCERTAINTY_NS;
    return by_wall_clocks(clock, &clocks[0]);
}

void clock_map_solve(struct reading *reading)
{
    struct shared_clock *clocks = reading->clocks.items;
    size_t count = reading->clocks.count;
    struct line *lines = must(calloc(count, sizeof *lines));
    for (size_t i = 0; i < count; i++) lines[i] = to_first_clock(reading, i, lines);
    long double origin = INFINITY;
    for (size_t i = 0; i < count; i++) {
        lines[i] = compose(counts_to_monotonic(&clocks[i]), lines[i]);
        long double began = along(lines[i], clocks[i].earliest);
        if (clocks[i].earliest != UINT64_MAX && began < origin) origin = began;
    }
    for (size_t i = 0; i < count; i++) {
        long double slope = within(lines[i].slope, SLOPE_MINIMUM, SLOPE_MAXIMUM);
        long double time = within(along(lines[i], clocks[i].earliest) - origin, 0, TIME_LIMIT);
        clocks[i].line = (struct clock_line){clocks[i].earliest, (int64_t)(time + 0.5L),
                                             (int64_t)(slope * ((int64_t)1 << SLOPE_BITS))};
    }
    reading->public.began_unix_ns = within(along(monotonic_to_unix(&clocks[0]), origin), 0, TIME_LIMIT);
    free(lines);
}

uint64_t clock_map_unix_time(const struct reading *reading, uint64_t unix_ns)
{
    /* From the latest anchor, so that a wall clock that was set during the run does no harm. */
    const struct shared_clock *clock = &reading->clocks.items[0];
    long double time = clock_line_time(&clock->line, clock->last_anchor.count);
    return clock->anchor_count ? within(time + difference(unix_ns, clock->last_anchor.unix_ns), 0, TIME_LIMIT)
                               : 0;
}
