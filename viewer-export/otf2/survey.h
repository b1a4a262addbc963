/* Finds the two things that OTF2 must define and only the calls tell: which inter-communicators carry
 * traffic, and the groups of post-start-complete-wait synchronisation. Programs with neither are not read. */
#ifndef SURVEY_H
#define SURVEY_H

#include "catalogue.h"

struct rank_list {
    uint64_t *items;
    size_t count, capacity;
};

struct survey {
    uint64_t *carries;       /* by object: not 0 if it does */
    struct rank_list groups; /* each as its size and then its members, in the order of the ranks */
};

/* Collective: each process reads its share, and all get the whole result. */
struct survey survey_make(const struct rankline_recording *recording, const struct team *team,
                          struct share share);
void survey_free(struct survey *survey);

/* If the call synchronises with a group, replaces `members` with that group and returns an operation of it.
 */
const struct rankline_operation *find_synchronised_group(const struct rankline_call *call,
                                                         struct rank_list *members);

#endif
