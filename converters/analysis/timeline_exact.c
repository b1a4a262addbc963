#include "timeline_exact.h"
#include "must.h"
#include "order.h"
#include <sys/param.h>

enum {
    WHOLE_EVENTS = 120000,
    MOMENT_EVENTS = 1 << 14,
    NEIGHBOURS = 32,       /* lanes that are kept around the one that waits, and around the late one */
    RING_EVENTS = 1 << 19, /* of all lanes, unless that leaves each less than SMALLEST_RING */
    SMALLEST_RING = 32,
    LAST_COPY = TIMELINE_MOMENTS,
    COPIES
};

/* Consecutive events of a lane. */
struct copy {
    uint64_t due;   /* when the lane has had this many, its ring is copied; 0 if that is not pending */
    uint64_t first; /* how many events came before these */
    timeline_events events;
};

struct lane {
    uint64_t count, next_due;
    timeline_events all; /* while the run is short */
    struct copy copies[COPIES];
};

struct timeline_exact {
    uint32_t lane_count;
    uint32_t ring_size; /* a power of two */
    uint64_t count;
    uint64_t to_beat; /* a wait no longer than this cannot become a moment */
    struct timeline_event moments[TIMELINE_MOMENTS];
    struct timeline_event *rings; /* interleaved, since lanes mostly advance together */
    struct lane *lanes;
};

struct timeline_exact *exact_create(uint32_t lane_count)
{
    struct timeline_exact *exact = must(calloc(1, sizeof *exact));
    exact->lane_count = lane_count;
    uint32_t wanted = MIN(MOMENT_EVENTS / MIN(lane_count, 2 * NEIGHBOURS), RING_EVENTS / lane_count);
    for (exact->ring_size = SMALLEST_RING; 2 * exact->ring_size <= wanted;) exact->ring_size *= 2;
    exact->rings = must(calloc((size_t)lane_count * exact->ring_size, sizeof *exact->rings));
    exact->lanes = must(calloc(lane_count, sizeof *exact->lanes));
    return exact;
}

static struct timeline_event *in_ring(const struct timeline_exact *exact, uint32_t lane, uint64_t number)
{
    return &exact->rings[(number & (exact->ring_size - 1)) * exact->lane_count + lane];
}

static void copy_latest(const struct timeline_exact *exact, uint32_t lane, struct copy *copy, uint64_t wanted)
{
    uint64_t end = exact->lanes[lane].count, count = MIN(end, MIN(wanted, exact->ring_size));
    copy->due = 0;
    copy->first = end - count;
    struct timeline_event *events = must(array_extend(&copy->events, count));
    for (uint64_t i = 0; i < count; i++) events[i] = *in_ring(exact, lane, copy->first + i);
}

/* Makes the copies that are due by the time that the lane has had `count` events. */
static void make_copies(const struct timeline_exact *exact, uint32_t number, uint64_t count)
{
    struct lane *lane = &exact->lanes[number];
    lane->next_due = 0;
    for (struct copy *copy = lane->copies; copy < lane->copies + COPIES; copy++) {
        if (copy->due && copy->due <= count) copy_latest(exact, number, copy, exact->ring_size);
        if (copy->due && (!lane->next_due || copy->due < lane->next_due)) lane->next_due = copy->due;
    }
}

/* Drops what the lanes near `centre` hold for a moment, and if `wanted`, orders it anew. */
static void reset_near(struct timeline_exact *exact, size_t moment, uint32_t centre, bool wanted)
{
    if (centre == TIMELINE_NO_LANE) return;
    uint32_t count = exact->lane_count <= 2 * NEIGHBOURS ? exact->lane_count : NEIGHBOURS;
    uint32_t first = MIN(MAX(centre, count / 2) - count / 2, exact->lane_count - count);
    for (uint32_t number = first; number < first + count; number++) {
        struct lane *lane = &exact->lanes[number];
        array_free(&lane->copies[moment].events);
        lane->copies[moment].due = wanted ? lane->count + exact->ring_size / 2 : 0;
        make_copies(exact, number, 0);
    }
}

static uint64_t length_of(const struct timeline_event *event)
{
    return event->end - event->start;
}

/* A newcomer must be a tenth longer, or waits that grow slowly would order copies without end. */
static uint64_t margin_over(const struct timeline_event *moment)
{
    return length_of(moment) + length_of(moment) / 10;
}

static size_t shortest_moment(const struct timeline_exact *exact)
{
    size_t shortest = 0;
    for (size_t i = 1; i < TIMELINE_MOMENTS; i++)
        if (length_of(&exact->moments[i]) < length_of(&exact->moments[shortest])) shortest = i;
    return shortest;
}

static void consider(struct timeline_exact *exact, const struct timeline_event *wait)
{
    /* Waits at the same time, as in one barrier, compete for one place. */
    size_t rival = shortest_moment(exact);
    for (size_t i = 0; i < TIMELINE_MOMENTS; i++)
        if (wait->start < exact->moments[i].end && exact->moments[i].start < wait->end) rival = i;
    struct timeline_event *moment = &exact->moments[rival];
    if (length_of(wait) <= margin_over(moment)) return;
    reset_near(exact, rival, moment->lane, false);
    reset_near(exact, rival, moment->other_lane, false);
    *moment = *wait;
    reset_near(exact, rival, moment->lane, true);
    reset_near(exact, rival, moment->other_lane, true);
    exact->to_beat = margin_over(&exact->moments[shortest_moment(exact)]);
}

void exact_add(struct timeline_exact *exact, const struct timeline_event *event)
{
    struct lane *lane = &exact->lanes[event->lane];
    *in_ring(exact, event->lane, lane->count++) = *event;
    __builtin_prefetch(in_ring(exact, event->lane, lane->count + 1), 1);
    if (lane->count == lane->next_due) make_copies(exact, event->lane, lane->count);
    if (event->type == TIMELINE_WAIT && length_of(event) > exact->to_beat) consider(exact, event);
    if (++exact->count <= WHOLE_EVENTS) *must(array_push(&lane->all)) = *event;
}

static int by_first(const void *one, const void *other)
{
    const struct copy *a = one, *b = other;
    return ASCENDING(a->first, b->first);
}

static int longest_first(const void *one, const void *other)
{
    return DESCENDING(length_of(one), length_of(other));
}

/* Extends the timeline's last exact stretch by one event. */
static void keep(struct timeline *timeline, const struct timeline_event *event)
{
    struct timeline_stretch *stretch = &timeline->exact.items[timeline->exact.count - 1];
    if (stretch->start == UINT64_MAX) {
        /* The first call of a copy may have lost its wait or messages, so the stretch begins after it. */
        if (event->type == TIMELINE_CALL) stretch->start = stretch->end = event->end;
        return;
    }
    timeline_events *lists[] = {&timeline->calls, &timeline->waits, &timeline->messages};
    *must(array_push(lists[event->type])) = *event;
    if (event->type == TIMELINE_CALL) stretch->end = event->end;
}

/* Joins a lane's copies, which may overlap, into stretches. */
static void keep_copies(struct timeline *timeline, uint32_t number, struct lane *lane)
{
    qsort(lane->copies, COPIES, sizeof *lane->copies, by_first);
    uint64_t next = 0;
    for (struct copy *copy = lane->copies; copy < lane->copies + COPIES; copy++) {
        if (copy->events.count && (!next || copy->first > next)) {
            uint64_t start = copy->first ? UINT64_MAX : 0;
            *must(array_push(&timeline->exact)) = (struct timeline_stretch){number, start, start};
            next = copy->first;
        }
        for (; copy->events.count && next < copy->first + copy->events.count; next++)
            keep(timeline, &copy->events.items[next - copy->first]);
        array_free(&copy->events);
    }
    if (next && next == lane->count) timeline->exact.items[timeline->exact.count - 1].end = timeline->end;
}

void exact_finish(struct timeline_exact *exact, struct timeline *timeline, bool keep_last)
{
    timeline->whole = exact->count <= WHOLE_EVENTS;
    for (uint32_t number = 0; number < exact->lane_count; number++) {
        struct lane *lane = &exact->lanes[number];
        struct copy *last = &lane->copies[LAST_COPY];
        make_copies(exact, number, UINT64_MAX);
        if (timeline->whole) {
            last->events = lane->all;
        } else {
            array_free(&lane->all);
            if (keep_last) copy_latest(exact, number, last, MAX(3, MOMENT_EVENTS / exact->lane_count));
        }
        keep_copies(timeline, number, lane);
    }
    /* A copy with no call in it never began its stretch. */
    size_t kept = 0;
    ARRAY_EACH(stretch, &timeline->exact)
        if (stretch->start < stretch->end) timeline->exact.items[kept++] = *stretch;
    timeline->exact.count = kept;

    qsort(exact->moments, TIMELINE_MOMENTS, sizeof *exact->moments, longest_first);
    for (size_t i = 0; i < TIMELINE_MOMENTS && length_of(&exact->moments[i]); i++)
        *must(array_push(&timeline->moments)) = exact->moments[i];
    free(exact->rings);
    free(exact->lanes);
    free(exact);
}
