#include "renumber.h"

enum { SIZE_CLASS_LIMIT = 32, BYTES_CLASS_LIMIT = 64, COLLECTIVE_LIMIT = RANKLINE_COLLECTIVE_COUNT - 1 };

/* The highest variant of each kind of operation. */
static const uint8_t variant_limits[RANKLINE_OP_COUNT] = {
    [RANKLINE_OP_CANCELLED] = RANKLINE_OP_COUNT - 1,  [RANKLINE_OP_COLLECTIVE] = COLLECTIVE_LIMIT,
    [RANKLINE_OP_COLLECTIVE_POST] = COLLECTIVE_LIMIT, [RANKLINE_OP_COLLECTIVE_DONE] = COLLECTIVE_LIMIT,
    [RANKLINE_OP_ACCESS] = RANKLINE_COMPARE_AND_SWAP, [RANKLINE_OP_ACCESS_DONE] = RANKLINE_COMPARE_AND_SWAP,
    [RANKLINE_OP_SYNCHRONISE] = RANKLINE_WAIT,        [RANKLINE_OP_IO] = RANKLINE_IO_METADATA,
    [RANKLINE_OP_IO_DONE] = RANKLINE_IO_METADATA};

/* The kinds whose last eight bytes are `received`, and not a tag and a site. */
enum {
    KINDS_WITH_RECEIVED =
        1 << RANKLINE_OP_COLLECTIVE | 1 << RANKLINE_OP_COLLECTIVE_DONE | 1 << RANKLINE_OP_ACCESS
};

struct renumbering renumbering_of(const struct reading *reading, uint32_t rank)
{
    const struct rank_source *source = &reading->rank_sources[rank];
    return (struct renumbering){source->sites,
                                source->objects,
                                source->regions,
                                source->metrics,
                                *reading_clock(reading, rank),
                                (int32_t)reading->public.rank_count};
}

static inline int32_t valid_peer(const struct renumbering *renumbering, int32_t peer)
{
    return peer >= RANKLINE_PEER_THIS_GROUP && peer < renumbering->rank_count ? peer : RANKLINE_PEER_OUTSIDE;
}

static void renumber_measurement(const struct renumbering *renumbering, struct rankline_operation *operation)
{
    const struct clock_line *clock = &renumbering->clock;
    if (operation->kind == RANKLINE_OP_METRIC) {
        operation->object = numbering_get(&renumbering->metrics, operation->object);
        return;
    }
    operation->inside = clock_line_duration(clock, operation->inside);
    if (operation->kind == RANKLINE_OP_POLLS) {
        operation->site = numbering_get(&renumbering->sites, operation->site);
        operation->shortest = earlier(clock_line_duration(clock, operation->shortest), UINT32_MAX);
        operation->longest = earlier(clock_line_duration(clock, operation->longest), UINT32_MAX);
    } else {
        operation->object = numbering_get(&renumbering->regions, operation->object);
        operation->elapsed = clock_line_duration(clock, operation->elapsed);
    }
}

static inline bool renumber_operation(const struct renumbering *renumbering,
                                      struct rankline_operation *operation, bool in_polls)
{
    unsigned kind = operation->kind;
    if (kind >= RANKLINE_OP_COUNT || (kind == RANKLINE_OP_POLLS) != in_polls) return false;
    if (operation->variant > variant_limits[kind]) operation->variant = 0;
    if (operation->size_class > SIZE_CLASS_LIMIT) operation->size_class = 0;
    if (kind >= RANKLINE_OP_POLLS) {
        renumber_measurement(renumbering, operation);
        return true;
    }
    operation->object = numbering_get(&renumbering->objects, operation->object);
    operation->peer = valid_peer(renumbering, operation->peer);
    if (!(KINDS_WITH_RECEIVED >> kind & 1))
        operation->posted_site = numbering_get(&renumbering->sites, operation->posted_site);
    return true;
}

/* Whether a non-blocking collective lacks the post that is promised to follow it. */
static inline bool lacks_post(const struct rankline_operation *operation,
                              const struct rankline_operation *end)
{
    return operation->kind == RANKLINE_OP_COLLECTIVE && operation->flags & RANKLINE_FLAG_NONBLOCKING &&
           (operation + 1 == end || operation[1].kind != RANKLINE_OP_COLLECTIVE_POST);
}

void renumber_call(const struct renumbering *renumbering, struct rankline_call *call)
{
    struct rankline_operation *kept = call->operations, *end = kept + call->operation_count;
    bool in_polls = call->flags & RANKLINE_CALL_POLLS;
    call->site = numbering_get(&renumbering->sites, call->site);
    for (struct rankline_operation *operation = kept; operation < end; operation++) {
        if (!renumber_operation(renumbering, operation, in_polls) || lacks_post(operation, end)) continue;
        if (kept != operation) *kept = *operation;
        kept++;
    }
    if (kept != end) call->operation_count = kept - call->operations;
}

bool renumber_intent(const struct renumbering *renumbering, struct rankline_intent *intent)
{
    if (intent->kind >= RANKLINE_OP_ERROR) return false;
    if (intent->variant > variant_limits[intent->kind]) intent->variant = 0;
    intent->object = numbering_get(&renumbering->objects, intent->object);
    intent->peer = valid_peer(renumbering, intent->peer);
    return true;
}

static bool valid_variant(const struct rankline_total *total)
{
    if (total->family == RANKLINE_TOTAL_FILE) return total->variant <= RANKLINE_IO_METADATA;
    if (total->kind == RANKLINE_OP_RECEIVE) return total->variant <= 1;
    return total->kind == RANKLINE_OP_ERROR || total->variant <= variant_limits[total->kind];
}

bool renumber_total(const struct renumbering *renumbering, struct rankline_total *total)
{
    const struct numbering *subjects[] = {[RANKLINE_TOTAL_CALLS] = &renumbering->sites,
                                          [RANKLINE_TOTAL_OPERATIONS] = &renumbering->sites,
                                          [RANKLINE_TOTAL_REGION] = &renumbering->regions,
                                          [RANKLINE_TOTAL_FILE] = &renumbering->objects,
                                          [RANKLINE_TOTAL_METRIC] = &renumbering->metrics};
    const struct clock_line *clock = &renumbering->clock;
    if (total->family >= LENGTH(subjects) || total->kind >= RANKLINE_OP_COUNT || !valid_variant(total) ||
        total->size_class > SIZE_CLASS_LIMIT || total->bytes_class > BYTES_CLASS_LIMIT)
        return false;
    if (total->family == RANKLINE_TOTAL_TRAFFIC) return total->subject < (uint32_t)renumbering->rank_count;
    total->subject = numbering_get(subjects[total->family], total->subject);
    total->other = clock_line_duration(clock, total->other);
    if (total->family == RANKLINE_TOTAL_CALLS || total->family == RANKLINE_TOTAL_REGION) {
        total->sum = clock_line_duration(clock, total->sum);
        if (total->count) total->minimum = clock_line_duration(clock, total->minimum);
        total->maximum = clock_line_duration(clock, total->maximum);
    }
    return true;
}
