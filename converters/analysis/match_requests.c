/* Follows sends, receives and their requests through the entry and the end of each call. */
#include "must.h"
#include "replay_order.h"

/* For steps that every message takes, which cost little more than a call of them would. */
#define MATCH_INLINE static inline __attribute__((always_inline))

static void forget_request(struct replay *replay, const struct request *request)
{
    if (request->side) match_release(replay, request->side);
    if (request->ordinal) collective_abandon(replay, request->object, request->ordinal);
}

void match_forget(struct replay *replay, uint32_t rank, uint64_t time)
{
    struct mailbox *mailbox = &replay->mailboxes[rank];
    TABLE_EACH(request, &mailbox->requests) forget_request(replay, request);
    table_free(&mailbox->requests);
    match_flush(replay, rank, time);
}

static inline struct request *open_request(struct replay *replay, struct lane *lane, uint64_t number)
{
    struct request *request = must(table_put(&lane->mailbox->requests, &number));
    /* The number is in use only if the end of its last request is not in the trace. */
    forget_request(replay, request);
    request->side = NULL;
    request->ordinal = 0;
    return request;
}

static void open_collective(struct replay *replay, struct lane *lane, const struct rankline_operation *post)
{
    struct request *request = open_request(replay, lane, post->request);
    request->object = post[-1].object;
    request->ordinal = post[-1].ordinal;
}

/* Returns the side of a request, or NULL. */
MATCH_INLINE struct side *close_request(struct replay *replay, struct lane *lane, uint64_t number)
{
    const struct request *request = table_find(&lane->mailbox->requests, &number);
    if (!request) return NULL;
    struct side *side = request->side;
    if (!side) forget_request(replay, request);
    table_remove(&lane->mailbox->requests, request);
    return side;
}

/* Returns the ordinal of a non-blocking collective, or 0. */
static uint32_t close_collective(struct replay *replay, struct lane *lane,
                                 const struct rankline_operation *done)
{
    const struct request *request = table_find(&lane->mailbox->requests, &(uint64_t){done->request});
    if (!request) return 0;
    uint32_t ordinal = request->object == done->object ? request->ordinal : 0;
    if (!ordinal) forget_request(replay, request);
    table_remove(&lane->mailbox->requests, request);
    return ordinal;
}

MATCH_INLINE struct side *new_side(struct replay *replay, const struct lane *lane, uint32_t at, bool sends)
{
    const struct rankline_operation *operation = &lane->call->operations[at];
    int32_t sender = sends ? (int32_t)lane->event.rank : operation->peer;
    struct side *side = match_new_side(replay);
    side->partner = NULL;
    side->envelope = envelope_of(operation->object, sender, operation->tag);
    side->sender = sender;
    side->tag = operation->tag;
    side->receiver = sends ? (uint32_t)operation->peer : lane->event.rank;
    side->gaps_passed = (uint32_t)lane->mailbox->next_gap;
    side->operation = at;
    side->index = lane->event.index;
    side->bytes = operation->bytes;
    side->order = ++replay->orders;
    side->identity = sends ? ++replay->identities : 0;
    side->in_use = true;
    side->sends = sends;
    side->flags = operation->flags;
    side->decided = !operation->request;
    side->queued = side->stand_in = side->cancelled = side->completed = side->done = false;
    side->stamp = lane->event.stamp;
    return side;
}

MATCH_INLINE struct side *post(struct replay *replay, struct lane *lane, uint32_t at, bool sends)
{
    struct side *side = new_side(replay, lane, at, sends);
    uint32_t request = lane->call->operations[at].request;
    if (request) open_request(replay, lane, request)->side = side;
    match_enqueue(replay, side);
    if (!sends)
        lane->mailbox->last_post = side->stamp.time;
    else if (replay->interrupted && side->queued)
        match_limit_backlog(replay, side);
    return request ? NULL : side;
}

bool match_enter(struct replay *replay, struct lane *lane)
{
    const struct rankline_call *call = lane->call;
    if (!array_reserve(&lane->subjects, call->operation_count)) must(NULL);
    bool follows_up = lane->event.role != RANKLINE_ROLE_POINT_TO_POINT;
    for (uint32_t at = 0; at < call->operation_count; at++) {
        const struct rankline_operation *operation = &call->operations[at];
        struct side *side = NULL;
        if (operation->kind == RANKLINE_OP_SEND)
            side = post(replay, lane, at, true);
        else if (operation->kind == (operation->request ? RANKLINE_OP_RECEIVE_POST : RANKLINE_OP_RECEIVE))
            side = post(replay, lane, at, false);
        else if (operation->kind == RANKLINE_OP_COLLECTIVE)
            collective_enter(replay, lane, operation);
        else if (operation->kind == RANKLINE_OP_COLLECTIVE_POST && at &&
                 operation[-1].kind == RANKLINE_OP_COLLECTIVE)
            open_collective(replay, lane, operation);
        lane->subjects.items[at] = (struct subject){.side = side};
        follows_up |=
            side || (operation->kind != RANKLINE_OP_SEND && operation->kind != RANKLINE_OP_RECEIVE_POST);
    }
    return follows_up;
}

static bool can_have_posted(const struct side *side, const struct rankline_operation *receive)
{
    const struct envelope *posted = &side->envelope;
    return !side->sends && posted->object == receive->object &&
           (posted->sender == receive->peer || posted->sender == RANKLINE_PEER_ANY) &&
           (posted->tag == receive->tag || posted->tag == RANKLINE_TAG_ANY);
}

/* Returns the side of a receive that gave the program a message. */
static struct side *end_receive(struct replay *replay, struct lane *lane, uint32_t at)
{
    const struct rankline_operation *operation = &lane->call->operations[at];
    struct side *side =
        operation->request ? close_request(replay, lane, operation->request) : lane->subjects.items[at].side;
    if (side && operation->request && (operation->flags & RANKLINE_FLAG_RELEASED)) {
        match_release(replay, side);
        return NULL;
    }
    if (side && !can_have_posted(side, operation)) {
        match_release(replay, side);
        side = NULL;
    }
    if (!side) {
        if (operation->flags & RANKLINE_FLAG_RELEASED) return NULL;
        /* Its post was lost, and so came before those that are known. */
        side = new_side(replay, lane, at, false);
        side->order = 0;
        side->stamp.time = 0;
    }
    side->sender = operation->peer;
    side->tag = operation->tag;
    side->bytes = operation->bytes;
    side->decided = side->completed = true;
    side->cancelled = false;
    if (!side->queued && !side->partner) {
        side->envelope = envelope_of(operation->object, side->sender, side->tag);
        match_enqueue(replay, side);
    }
    return side;
}

/* Returns the side of a send that the call may have waited for. */
static struct side *end_request(struct replay *replay, struct lane *lane,
                                const struct rankline_operation *operation)
{
    struct side *side = close_request(replay, lane, operation->request);
    if (!side) return NULL;
    if (operation->kind == RANKLINE_OP_CANCELLED) match_cancel(replay, side);
    side->decided = true;
    if (side->sends && !side->cancelled && !(operation->flags & RANKLINE_FLAG_RELEASED)) return side;
    match_release(replay, side);
    return NULL;
}

/* All requests of the call end before any is paired, since it lists them in any order. */
void match_begin_leaving(struct replay *replay, struct lane *lane)
{
    lane->resume = 0;
    lane->delay = lane->earliest_end = 0;
    for (uint32_t at = 0; at < lane->call->operation_count; at++) {
        const struct rankline_operation *operation = &lane->call->operations[at];
        struct subject *subject = &lane->subjects.items[at];
        switch (operation->kind) {
        case RANKLINE_OP_RECEIVE: subject->side = end_receive(replay, lane, at); break;
        case RANKLINE_OP_SEND_DONE:
        case RANKLINE_OP_CANCELLED: subject->side = end_request(replay, lane, operation); break;
        case RANKLINE_OP_COLLECTIVE:
            if (!(operation->flags & RANKLINE_FLAG_NONBLOCKING)) subject->ordinal = operation->ordinal;
            break;
        case RANKLINE_OP_COLLECTIVE_DONE: subject->ordinal = close_collective(replay, lane, operation); break;
        default: break;
        }
    }
}

static uint64_t wait_start(const struct lane *lane)
{
    return lane->call->start - lane->event.polled;
}

/* Postpones the call if `peer` may yet be seen to do its part. */
static bool await_peer(struct replay *replay, struct lane *lane, int32_t peer, bool required)
{
    if ((uint32_t)peer >= replay->recording->rank_count || !replay->mailboxes[peer].open_lanes) return false;
    if (lane->early) return true;
    const struct mailbox *other = &replay->mailboxes[peer];
    bool sure = required && !other->interrupted && !lane->mailbox->interrupted;
    return replay_postpone(replay, lane, other->host, replay_tolerance(replay, lane, other->host, sure));
}

/* Keeps what the end of the call needs to know of the other side, which may be gone by then. */
MATCH_INLINE void note_other(struct replay *replay, struct lane *lane, const struct side *other,
                             bool required)
{
    struct holdups *holdups = &lane->holdups;
    if (required) {
        replay_ends_after(replay, lane, &other->stamp);
        raise_ideal(&lane->event.needs, other->stamp.ideal);
    }
    if (other->stamp.time <= wait_start(lane)) return;
    if (other->sends)
        holdups_note(holdups, &other->stamp, WAIT_LATE_SENDER);
    else if (other->stamp.time > holdups->receiver.time &&
             (required || replay_may_have_waited(replay, lane, &other->stamp)))
        holdups->receiver = other->stamp;
}

MATCH_INLINE bool find_send(struct replay *replay, struct lane *lane, struct side *receive, bool keep)
{
    struct envelope envelope = envelope_of(receive->envelope.object, receive->sender, receive->tag);
    if (receive->queued) match_settle(replay, receive->receiver, envelope, receive);
    if (receive->partner) {
        note_other(replay, lane, receive->partner, true);
        return true;
    }
    if (receive->queued && await_peer(replay, lane, receive->sender, true)) return false;
    if (!keep) match_dequeue(replay, receive);
    return true;
}

/* Whether all that `rank` does until `time` has been seen. */
static bool has_passed(const struct replay *replay, uint32_t rank, uint64_t time)
{
    const struct lane *lane = &replay->lanes[replay->recording->ranks[rank].first_stream];
    const struct mailbox *mailbox = &replay->mailboxes[rank];
    return mailbox->open_lanes == 1 && lane->key != NEVER &&
           (lane->key >> LANE_PHASE_BITS) + replay->hosts[mailbox->host].shift > time;
}

static bool find_receive(struct replay *replay, struct lane *lane, struct side *send)
{
    if (send->flags & RANKLINE_FLAG_BUFFERED) return true;
    bool synchronous = send->flags & RANKLINE_FLAG_SYNCHRONOUS;
    const struct side *receive = send->partner;
    if (send->queued) {
        const struct mailbox *receiver = &replay->mailboxes[send->receiver];
        /* A receive whose post was lost may still turn up and come first. */
        if (receiver->interrupted) {
            receive = match_foresee(replay, send);
        } else if (synchronous || receiver->last_post > wait_start(lane) ||
                   (lane->early && !receiver->wildcards && !replay->may_cancel)) {
            match_settle(replay, send->receiver, send->envelope, send);
            receive = send->partner;
        }
        /* A long send may have waited for a receive that the error of the clocks puts just after it. */
        if (!receive &&
            (synchronous || (lane->early && !has_passed(replay, send->receiver, lane->call->end)) ||
             (receiver->host != lane->mailbox->host && replay_outlasts_error(replay, lane, receiver->host))))
            return !await_peer(replay, lane, (int32_t)send->receiver, synchronous);
    }
    if (receive) note_other(replay, lane, receive, synchronous);
    return true;
}

static bool find_probed(struct replay *replay, struct lane *lane, const struct rankline_operation *operation)
{
    struct envelope envelope = envelope_of(operation->object, operation->peer, operation->tag);
    const struct side *send = match_peek(replay, lane->event.rank, envelope);
    if (send) note_other(replay, lane, send, true);
    return send || !await_peer(replay, lane, envelope.sender, true);
}

/* A matched probe posts a receive and waits for its message at once. */
static bool find_matched_probe(struct replay *replay, struct lane *lane, uint64_t number)
{
    if (lane->event.role != RANKLINE_ROLE_PROBE && lane->event.role != RANKLINE_ROLE_POLL) return true;
    const struct request *request = table_find(&lane->mailbox->requests, &number);
    struct side *side = request ? request->side : NULL;
    if (!side || side->sends) return true;
    if (!side->decided && (side->sender == RANKLINE_PEER_ANY || side->tag == RANKLINE_TAG_ANY))
        ahead_decide(replay, lane->event.rank, side);
    side->decided = true;
    return find_send(replay, lane, side, !replay->interrupted);
}

static bool find_partner(struct replay *replay, struct lane *lane, uint32_t at)
{
    const struct rankline_operation *operation = &lane->call->operations[at];
    struct subject subject = lane->subjects.items[at];
    if (subject.side)
        return subject.side->sends ? find_receive(replay, lane, subject.side)
                                   : find_send(replay, lane, subject.side, false);
    if (subject.ordinal) return collective_leave(replay, lane, operation, subject.ordinal);
    if (operation->kind == RANKLINE_OP_PROBE) return find_probed(replay, lane, operation);
    if (operation->kind == RANKLINE_OP_RECEIVE_POST)
        return find_matched_probe(replay, lane, operation->request);
    return true;
}

bool match_find_partners(struct replay *replay, struct lane *lane)
{
    for (; lane->resume < lane->call->operation_count; lane->resume++)
        if (!find_partner(replay, lane, lane->resume)) return false;
    return true;
}

static uint64_t waited_for(const struct lane *lane, const struct replay_stamp *stamp)
{
    uint64_t start = wait_start(lane), until = stamp->time < lane->call->end ? stamp->time : lane->call->end;
    return until > start ? until - start : 0;
}

static void find_wait(struct lane *lane)
{
    const struct holdups *holdups = &lane->holdups;
    uint64_t arrival = waited_for(lane, &holdups->arrival), receiver = waited_for(lane, &holdups->receiver);
    if (receiver <= arrival)
        lane->event.wait = (struct replay_wait){arrival, holdups->kind, 0, &holdups->arrival};
    else if (arrival)
        lane->event.wait =
            (struct replay_wait){receiver, holdups->kind, receiver - arrival, &holdups->receiver};
    else
        lane->event.wait = (struct replay_wait){receiver, WAIT_LATE_RECEIVER, 0, &holdups->receiver};
}

void match_leave(struct replay *replay, struct lane *lane)
{
    if (lane->holdups.arrival.time | lane->holdups.receiver.time) find_wait(lane);
    for (uint32_t at = 0; at < lane->call->operation_count; at++) {
        struct side *side = lane->subjects.items[at].side;
        if (!side) continue;
        const struct side *send = side->sends ? NULL : side->partner;
        if (send && !send->stand_in) {
            struct replay_message message = {.identity = send->identity,
                                             .sent = &send->stamp,
                                             .sent_index = send->index,
                                             .received = &lane->event,
                                             .operation = at};
            replay->counts.messages++;
            NOTIFY(replay, message, &message);
        } else if (!side->sends) {
            side->stamp = lane->event.stamp;
            side->index = lane->event.index;
            side->operation = at;
        }
        match_release(replay, side);
    }
    NOTIFY(replay, leave, &lane->event);
    lane->holdups.arrival.time = lane->holdups.receiver.time = 0;
}
