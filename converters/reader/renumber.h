/* Turns a rank's own numbers and clock counts into the recording's numbers and nanoseconds. Whatever a file
 * says, each number that comes out is a valid index or a valid member of its enum. */
#ifndef RENUMBER_H
#define RENUMBER_H

#include "reading.h"

struct renumbering {
    struct numbering sites, objects, regions, metrics;
    struct clock_line clock;
    int32_t rank_count;
};

struct renumbering renumbering_of(const struct reading *reading, uint32_t rank);

enum { SIZE_CLASS_LIMIT = 32 };

/* By kind. All zero for measurements, and for what is no kind. */
extern const struct operation_rule {
    uint8_t variants;    /* how many it has */
    bool has_site;       /* its last eight bytes are a tag and a site, and not `received` */
    uint16_t rare_flags; /* with one of these it needs a closer look */
} operation_rules[UINT8_MAX + 1];

/* Writes those of a row's operations that make sense, in a run of polls or in any other call, to `to`.
 * Returns their number. */
uint32_t renumber_any_operations(const struct renumbering *renumbering, const struct rankline_call *row,
                                 bool in_polls, struct rankline_operation *to);

/* The same for a row by itself, and quick for ordinary, sound operations. */
static inline uint32_t renumber_operations(const struct renumbering *restrict renumbering,
                                           const struct rankline_call *restrict row,
                                           struct rankline_operation *restrict to)
{
    const uint32_t count = row->operation_count;
    const bool in_polls = row->flags & RANKLINE_CALL_POLLS;
    for (size_t i = 0; i < count; i++) {
        const struct rankline_operation *from = &row->operations[i];
        const struct operation_rule *rule = &operation_rules[from->kind];
        if (__builtin_expect(
                in_polls || from->variant >= rule->variants || from->flags & rule->rare_flags ||
                    from->size_class > SIZE_CLASS_LIMIT || from->object >= renumbering->objects.count ||
                    from->peer < RANKLINE_PEER_THIS_GROUP || from->peer >= renumbering->rank_count,
                0))
            return renumber_any_operations(renumbering, row, in_polls, to);
        to[i] = *from;
        to[i].object = renumbering->objects.items[from->object];
        if (from->posted_site && rule->has_site)
            to[i].posted_site = numbering_get(&renumbering->sites, from->posted_site);
    }
    return count;
}

/* These two return false for what makes no sense. */
bool renumber_intent(const struct renumbering *renumbering, struct rankline_intent *intent);
bool renumber_total(const struct renumbering *renumbering, struct rankline_total *total);

#endif
