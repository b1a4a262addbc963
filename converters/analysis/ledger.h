/* The books that status.h and misuse.h read: what was sent and not received, how far each rank got in its
 * collectives, and which calls failed. They come from the totals, so they exist in both modes. The trace is
 * read only for ranks whose books do not balance, to learn tags and source lines. */
#ifndef LEDGER_H
#define LEDGER_H

#include <rankline/reader.h>

struct ledger;

struct ledger *ledger_open(const struct rankline_recording *recording);
/* Enters the result of rankline_totals. Call it once for each selected rank, from one thread at a time. */
void ledger_add_rank(struct ledger *ledger, uint32_t rank, const struct rankline_total *totals, size_t count);
/* Call it after the last rank and before any question. */
void ledger_settle(struct ledger *ledger);
void ledger_close(struct ledger *ledger);

/* Messages between two ranks whose sends and receives do not cancel out. */
struct ledger_entry {
    int32_t from, to;
    bool detailed; /* `object` and `tag` are known; else the entry covers all of the pair's messages */
    uint32_t object;
    int32_t tag;
    uint32_t site;    /* of the latest send; 0 if unknown */
    int64_t messages; /* sent minus received: negative if a send that has not returned was received */
    int64_t bytes;
};

/* The entries for messages to `rank`, by sender. */
const struct ledger_entry *ledger_entries_to(const struct ledger *ledger, uint32_t rank, size_t *count);

/* Whether all that `rank` did is in the books: no pause, reset, window, damage or lost call. */
bool ledger_is_whole(const struct ledger *ledger, uint32_t rank);

/* Whether a receive from `source` with `wanted_tag`, either of which may be a wildcard, fits a message. */
static inline bool ledger_accepts(int32_t source, int32_t wanted_tag, int32_t from, int32_t tag)
{
    return (source == RANKLINE_PEER_ANY || source == from) &&
           (wanted_tag == RANKLINE_TAG_ANY || wanted_tag == tag);
}

enum ledger_answer { LEDGER_NO, LEDGER_YES, LEDGER_UNKNOWN };

/* Whether `rank` has posted, and not completed, a receive that would match this message. */
enum ledger_answer ledger_has_posted(const struct ledger *ledger, uint32_t rank, int32_t from,
                                     uint32_t object, int32_t tag);

/* Whether `rank` has returned from the call that started the collective for which `waiter` waits. */
enum ledger_answer ledger_has_passed(const struct ledger *ledger, uint32_t rank, uint32_t waiter,
                                     const struct rankline_intent *collective);

struct ledger_failure {
    uint32_t rank, site;
    uint32_t error_class;
    uint64_t count;
};

const struct ledger_failure *ledger_failures(const struct ledger *ledger, size_t *count);

#endif
