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

/* Converts a row's site and operations, but not its times, and drops operations that make no sense. */
void renumber_call(const struct renumbering *renumbering, struct rankline_call *call);
/* These two return false for what makes no sense. */
bool renumber_intent(const struct renumbering *renumbering, struct rankline_intent *intent);
bool renumber_total(const struct renumbering *renumbering, struct rankline_total *total);

#endif
