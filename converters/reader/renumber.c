#include "renumber.h"

enum {
    BYTES_CLASS_LIMIT = 64,
    COLLECTIVE_VARIANTS = RANKLINE_COLLECTIVE_COUNT,
    ACCESS_VARIANTS = RANKLINE_COMPARE_AND_SWAP + 1,
    IO_VARIANTS = RANKLINE_IO_METADATA + 1
};

const struct operation_rule operation_rules[UINT8_MAX + 1] = {
    [RANKLINE_OP_SEND] = {1, true, 0},
    [RANKLINE_OP_RECEIVE] = {1, true, 0},
    [RANKLINE_OP_RECEIVE_POST] = {1, true, 0},
    [RANKLINE_OP_SEND_DONE] = {1, true, 0},
    [RANKLINE_OP_CANCELLED] = {RANKLINE_OP_COUNT, true, 0},
    [RANKLINE_OP_PROBE] = {1, true, 0},
    [RANKLINE_OP_COLLECTIVE] = {COLLECTIVE_VARIANTS, false, RANKLINE_FLAG_NONBLOCKING},
    [RANKLINE_OP_COLLECTIVE_POST] = {COLLECTIVE_VARIANTS, true, 0},
    [RANKLINE_OP_COLLECTIVE_DONE] = {COLLECTIVE_VARIANTS, false, 0},
    [RANKLINE_OP_CREATE] = {1, true, 0},
    [RANKLINE_OP_DESTROY] = {1, true, 0},
    [RANKLINE_OP_ACCESS] = {ACCESS_VARIANTS, false, 0},
    [RANKLINE_OP_ACCESS_DONE] = {ACCESS_VARIANTS, true, 0},
    [RANKLINE_OP_SYNCHRONISE] = {RANKLINE_WAIT + 1, true, 0},
    [RANKLINE_OP_IO] = {IO_VARIANTS, true, 0},
    [RANKLINE_OP_IO_DONE] = {IO_VARIANTS, true, 0},
    [RANKLINE_OP_ERROR] = {1, true, 0}};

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

static int32_t valid_peer(const struct renumbering *renumbering, int32_t peer)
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

/* Whether a non-blocking collective lacks the post that is promised to follow it. */
static bool lacks_post(const struct rankline_operation *operation, const struct rankline_operation *end)
{
    return operation->kind == RANKLINE_OP_COLLECTIVE && operation->flags & RANKLINE_FLAG_NONBLOCKING &&
           (operation + 1 == end || operation[1].kind != RANKLINE_OP_COLLECTIVE_POST);
}

uint32_t renumber_any_operations(const struct renumbering *renumbering, const struct rankline_call *row,
                                 bool in_polls, struct rankline_operation *to)
{
    const struct rankline_operation *first = to, *end = row->operations + row->operation_count;
    for (const struct rankline_operation *from = row->operations; from < end; from++) {
        unsigned kind = from->kind;
        if (kind >= RANKLINE_OP_COUNT || (kind == RANKLINE_OP_POLLS) != in_polls || lacks_post(from, end))
            continue;
        *to = *from;
        if (to->variant >= operation_rules[kind].variants) to->variant = 0;
        if (to->size_class > SIZE_CLASS_LIMIT) to->size_class = 0;
        if (kind >= RANKLINE_OP_POLLS) {
            renumber_measurement(renumbering, to);
        } else {
            to->object = numbering_get(&renumbering->objects, to->object);
            to->peer = valid_peer(renumbering, to->peer);
        }
        if (operation_rules[kind].has_site)
            to->posted_site = numbering_get(&renumbering->sites, to->posted_site);
        to++;
    }
    return to - first;
}

bool renumber_intent(const struct renumbering *renumbering, struct rankline_intent *intent)
{
    if (intent->kind >= RANKLINE_OP_ERROR) return false;
    if (intent->variant >= operation_rules[intent->kind].variants) intent->variant = 0;
    intent->object = numbering_get(&renumbering->objects, intent->object);
    intent->peer = valid_peer(renumbering, intent->peer);
    return true;
}

static bool valid_variant(const struct rankline_total *total)
{
    if (total->family == RANKLINE_TOTAL_FILE) return total->variant <= RANKLINE_IO_METADATA;
    if (total->kind == RANKLINE_OP_RECEIVE) return total->variant <= 1;
    return total->kind == RANKLINE_OP_ERROR || !total->variant ||
           total->variant < operation_rules[total->kind].variants;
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
