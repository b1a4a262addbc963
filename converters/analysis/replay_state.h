/* What the parts of the replay share. replay.c merges the streams, match.c pairs messages, match_requests.c
 * follows them through calls, and match_collectives.c gathers collectives. */
#ifndef REPLAY_STATE_H
#define REPLAY_STATE_H

#include "array.h"
#include "read_ahead.h"
#include "replay.h"
#include "table.h"

/* With the receiver, what MPI matches on. */
struct envelope {
    uint32_t object;
    int32_t sender, tag;
    uint32_t unused;
};

/* Stored as whole words, because hashing it would stall on fields that were just stored one by one. */
static inline struct envelope envelope_of(uint32_t object, int32_t sender, int32_t tag)
{
    const uint64_t words[] = {object | (uint64_t)sender << 32, (uint32_t)tag};
    struct envelope envelope;
    memcpy(&envelope, words, sizeof envelope);
    return envelope;
}

/* One end of a message. */
struct side {
    struct side *next, *previous; /* in its channel */
    struct side *partner;
    struct envelope envelope; /* of the channel that it is in, or will be put in */
    int32_t sender, tag;      /* the real ones, once `decided` */
    uint32_t receiver, operation;
    uint32_t gaps_passed; /* by its rank */
    uint64_t index, bytes;
    uint64_t order; /* among all sides, by posting; 0 if its post is not in the trace */
    uint64_t identity;
    uint8_t flags; /* of its operation */
    bool sends, in_use;
    bool queued;
    bool stand_in; /* for one before the window */
    bool decided;  /* it is known whether it is cancelled, and which sender and tag it gets */
    bool cancelled;
    bool completed; /* a receive that gave the program a message */
    bool done;      /* no later call refers to it */
    struct replay_stamp stamp;
};

struct side_queue {
    struct side *first, *last;
};

/* The sides that wait for a partner, each kind in posting order. Wildcards have channels of their own. */
struct channel {
    struct envelope key;
    struct side_queue sends, receives;
};

struct request {
    uint64_t key;
    struct side *side; /* NULL for a collective */
    uint32_t object, ordinal;
};

/* The matching state of one rank. */
struct mailbox {
    TABLE(struct channel) channels; /* of messages to it */
    TABLE(struct request) requests;
    size_t wildcards, unpaired_sends;
    uint64_t last_post;   /* the time of its latest receive */
    uint64_t blind_order; /* reading ahead did not find the end of its requests up to here */
    uint32_t host;
    uint32_t open_lanes; /* 0 once it can make no more calls */
    bool present;        /* it has calls in the trace */
    bool interrupted;    /* calls may be missing before or between those */
    bool filtered;       /* and nothing tells where */
    bool cut;            /* calls may be missing after them */
    size_t next_gap;
    ARRAY(struct rankline_span) gaps; /* by start */
};

/* A collective that some member has entered. */
struct gathering {
    struct {
        uint32_t object, ordinal;
    } key;
    uint32_t entered, left;
    uint8_t variant;
    bool has_root;
    bool closed;  /* a member has left who needed all to have entered */
    bool spoiled; /* its members disagree on what it is, or one never completes it */
    struct replay_stamp last, root;
    struct replay_ideal ideal; /* the latest of the entries */
};

struct membership {
    bool known, two_sided;
    bool astray; /* a member was awaited in vain, so a pause may have put the ordinals out of step */
    uint32_t members, present;
};

/* A call that was read before its turn. */
struct early_call {
    struct early_call *next;
    struct rankline_call *call;
};

/* What an operation of the current call refers to. */
struct subject {
    struct side *side;
    uint32_t ordinal; /* of a collective that it ends */
};

/* The latest entries of other calls that the current one depends on. A time of 0 means none. */
struct holdups {
    struct replay_stamp arrival, receiver;
    enum wait_kind kind; /* of `arrival` */
};

enum { POLL_SITES = 4 };

/* The polls that have failed since a thread's last other MPI call. */
struct failed_polls {
    uint64_t count, inside, gaps;
    uint32_t sites[POLL_SITES]; /* a few of them; 0 after the last */
};

enum lane_phase { LANE_UNOPENED, LANE_ENTERING, LANE_LEAVING, LANE_POSTPONED };

/* One stream in the merge. */
struct lane {
    struct replay_event event;
    struct rankline_call *call; /* reading ahead moves it */
    enum lane_phase phase;
    uint32_t leaf;
    uint64_t key;    /* its place in the merge */
    bool may_lead;   /* it may run ahead of other ranks */
    bool early;      /* it is doing so */
    bool follows_up; /* its call has operations to see to at its end */
    bool leaving;    /* that has begun */
    struct mailbox *mailbox;
    struct ahead_cursor *cursor;
    uint64_t read_end; /* call->end as it was read */
    ARRAY(struct subject) subjects;

    /* While the end of the call is postponed until its other side has been seen. */
    uint32_t resume; /* the operations before this one have theirs */
    uint64_t delay;
    struct holdups holdups;
    uint64_t earliest_end; /* as other hosts' clocks have it */

    uint64_t previous_end;
    struct failed_polls polls;

    struct early_call *own, *ahead_first, *ahead_last; /* `own` holds `call` if that is a copy */
    size_t ahead_count;
    bool drained;
};

/* Finds the least of `size` keys. nodes[1] has the least, and the leaves start at nodes[size]. */
struct tournament {
    uint32_t size;
    struct contender {
        uint64_t key;
        uint32_t winner;
    } * nodes;
};

struct host_state {
    struct tournament lanes;
    uint64_t shift;
};

struct replay {
    const struct rankline_recording *recording;
    const struct replay_observer *observers, *observers_end;
    struct read_ahead *read_ahead;
    struct replay_counts counts;
    uint8_t *roles;      /* by site */
    int8_t *persistence; /* by site: rises when polls there go on until one succeeds, and falls when not */
    struct lane *lanes;
    struct mailbox *mailboxes;
    struct host_state *hosts;
    struct tournament host_order;
    bool may_cancel, may_lead, interrupted;
    uint64_t rows;
    uint64_t call_interval; /* from one call of a rank to its next, on average */

    ARRAY(struct side *) side_blocks;
    struct side *free_sides;
    uint64_t orders, identities;
    size_t ahead_bytes;

    TABLE(struct gathering) gatherings;
    struct membership *memberships; /* by object */
    size_t gathering_limit;
};

enum { SIDES_IN_BLOCK = 256 };

#define NOTIFY(replay, function, argument)                                                                   \
    for (const struct replay_observer *observer = (replay)->observers; observer != (replay)->observers_end;  \
         observer++)                                                                                         \
        if (observer->function) observer->function(observer->context, argument)

static inline void holdups_note(struct holdups *holdups, const struct replay_stamp *stamp,
                                enum wait_kind kind)
{
    if (stamp->time <= holdups->arrival.time) return;
    holdups->arrival = *stamp;
    holdups->kind = kind;
}

/* replay_prepare.c */

/* `replay` has its recording and observers. */
void replay_prepare(struct replay *replay);
void replay_free(struct replay *replay);

/* replay_clocks.c */

/* How long after the lane's call ends its other side may seem to begin on `other_host`, or on any other
 * host if that is UINT32_MAX. `sure` says
 * that there must be one; otherwise too long a wait would find the next one instead. */
uint64_t replay_tolerance(const struct replay *replay, const struct lane *lane, uint32_t other_host,
                          bool sure);
/* Puts off the end of the lane's call, unless it has already waited for `tolerance`. */
bool replay_postpone(struct replay *replay, struct lane *lane, uint32_t other_host, uint64_t tolerance);
/* Whether the lane's call is much longer than the error between its clock and that of `other_host`. */
bool replay_outlasts_error(const struct replay *replay, const struct lane *lane, uint32_t other_host);
/* Whether a call that need not wait for `stamp` was still under way then, or long enough to be given the
 * benefit of the error of the clocks. */
bool replay_may_have_waited(const struct replay *replay, const struct lane *lane,
                            const struct replay_stamp *stamp);
/* Notes that the lane's call cannot have ended before `stamp`. */
static inline void replay_ends_after(const struct replay *replay, struct lane *lane,
                                     const struct replay_stamp *stamp)
{
    if (stamp->time > lane->earliest_end && replay->lanes[stamp->stream].mailbox->host != lane->mailbox->host)
        lane->earliest_end = stamp->time;
}
/* Puts the lane's host forward, so that the call ends after its `earliest_end`. */
void replay_repair_clock(struct replay *replay, struct lane *lane);

/* replay_polls.c */

/* For a call that is failed polls, and for any other while the lane has some. The second sets event.polled.
 */
void polls_add(struct lane *lane);
void polls_end(struct replay *replay, struct lane *lane);

/* replay_ahead.c */

/* Moves lane->call to the next call, or NULL. */
void ahead_advance(struct replay *replay, struct lane *lane);
/* Decides an open request of `rank`, by reading ahead to its end. False if that is too far. */
bool ahead_decide(struct replay *replay, uint32_t rank, struct side *side);

/* replay_window.c */

/* Fills the channels with what is in flight where the selection begins, if that is cheap to find. */
void window_prepare(struct replay *replay);

/* match.c */

void match_add_free_sides(struct replay *replay);

static inline struct side *match_new_side(struct replay *replay)
{
    if (!replay->free_sides) match_add_free_sides(replay);
    struct side *side = replay->free_sides;
    replay->free_sides = side->next;
    return side;
}

/* Puts a side in its channel. A send that no traced receive can get stays out. */
void match_enqueue(struct replay *replay, struct side *side);
/* Takes a side out of its channel, if it is in one. */
void match_dequeue(struct replay *replay, struct side *side);
/* Pairs the sides of a channel in order, until `target`, which may be NULL, has its partner. */
void match_settle(struct replay *replay, uint32_t receiver, struct envelope envelope,
                  const struct side *target);
/* The receive that a send seems to get, with nothing paired for good. */
const struct side *match_foresee(const struct replay *replay, const struct side *send);
/* The first send of a channel that no posted receive takes. */
const struct side *match_peek(struct replay *replay, uint32_t receiver, struct envelope envelope);
void match_cancel(struct replay *replay, struct side *side);
/* Says that no later call refers to `side`, which may be freed. */
void match_release(struct replay *replay, struct side *side);
/* Gives up on all unpaired receives of a rank, and on sends to it from before `time`. */
void match_flush(struct replay *replay, uint32_t rank, uint64_t time);
/* Gives up on the older sends to the receiver of a queued send, if it is filtered and has too many. */
void match_limit_backlog(struct replay *replay, const struct side *send);

/* match_requests.c: the steps of a call that has operations. */

/* Returns whether the other three are needed. */
bool match_enter(struct replay *replay, struct lane *lane);
void match_begin_leaving(struct replay *replay, struct lane *lane);
/* False if the call was postponed. */
bool match_find_partners(struct replay *replay, struct lane *lane);
/* Finds the wait, and tells observers of messages and of the end of the call. */
void match_leave(struct replay *replay, struct lane *lane);
/* Forgets what a rank has open, at a gap that ends at `time` or at its end. */
void match_forget(struct replay *replay, uint32_t rank, uint64_t time);

/* match_collectives.c */

/* Whether it matters who else has entered a collective by the time that one of its members leaves. */
bool collective_is_loose(const struct replay *replay, const struct rankline_operation *operation);
void collective_enter(struct replay *replay, struct lane *lane, const struct rankline_operation *operation);
/* False if the call was postponed. */
bool collective_leave(struct replay *replay, struct lane *lane, const struct rankline_operation *operation,
                      uint32_t ordinal);
/* For a member whose request is not seen to end. */
void collective_abandon(struct replay *replay, uint32_t object, uint32_t ordinal);
void collective_finish(struct replay *replay);

#endif
