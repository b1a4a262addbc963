/* Tells loops that poll until they succeed, which wait as a blocking call does, from polls made in passing.
 */
#include "replay_state.h"

enum {
    /* The most time between two failed polls that still counts as spinning rather than work. */
    SPIN_GAP_NS = 100,
    MOST_PERSISTENCE = 16
};

static void note_site(struct failed_polls *polls, uint32_t site)
{
    uint32_t *place = polls->sites;
    while (place < polls->sites + POLL_SITES - 1 && *place && *place != site) place++;
    *place = site;
}

void polls_add(struct lane *lane)
{
    const struct rankline_call *call = lane->call;
    struct failed_polls *polls = &lane->polls;
    uint64_t span = call->end - call->start, inside = call->operation_count ? 0 : span;
    if (polls->count) polls->gaps += beyond(call->start, lane->previous_end);
    polls->count += !call->operation_count;
    note_site(polls, call->site);
    for (uint32_t at = 0; at < call->operation_count; at++) {
        if (call->operations[at].kind != RANKLINE_OP_POLLS) continue;
        polls->count += call->operations[at].count;
        inside += call->operations[at].inside;
        note_site(polls, call->operations[at].site);
    }
    polls->inside += earlier(inside, span);
    polls->gaps += beyond(span, inside);
}

void polls_end(struct replay *replay, struct lane *lane)
{
    const struct rankline_call *call = lane->call;
    struct failed_polls *polls = &lane->polls;
    polls->gaps += beyond(call->start, lane->previous_end);
    if (!role_is_mpi(lane->event.role)) return;
    bool succeeded = false;
    for (size_t at = 0; at < POLL_SITES; at++) succeeded |= polls->sites[at] == call->site;
    if (succeeded && replay->persistence[call->site] >= 0)
        lane->event.polled =
            earlier(polls->inside + earlier(polls->gaps, SPIN_GAP_NS * polls->count), call->start);
    for (size_t at = 0; at < POLL_SITES && polls->sites[at]; at++) {
        int8_t *persistence = &replay->persistence[polls->sites[at]];
        if (succeeded ? *persistence < MOST_PERSISTENCE : *persistence > -MOST_PERSISTENCE)
            *persistence += succeeded ? 1 : -1;
    }
    *polls = (struct failed_polls){0};
}
