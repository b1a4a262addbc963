/* Pairs sends with receives as MPI does: in posting order on each channel. Pairing is put off until a call
 * ends that needs it, when most wildcards and cancellations have sorted themselves out. */
#include "must.h"
#include "replay_state.h"

enum {
    /* A rank whose receives are filtered out would otherwise collect sends for ever. */
    FILTERED_BACKLOG = 4096,
    FORESIGHT = 64
};

void match_add_free_sides(struct replay *replay)
{
    struct side *block = must(calloc(SIDES_IN_BLOCK, sizeof *block));
    *must(array_push(&replay->side_blocks)) = block;
    for (size_t at = 1; at < SIDES_IN_BLOCK; at++) block[at - 1].next = &block[at];
    replay->free_sides = block;
}

static void free_side(struct replay *replay, struct side *side)
{
    side->in_use = false;
    side->next = replay->free_sides;
    replay->free_sides = side;
}

static bool is_whole(const struct replay *replay, int32_t rank)
{
    if ((uint32_t)rank >= replay->recording->rank_count)
        return rank == RANKLINE_PEER_ANY && !replay->interrupted;
    const struct mailbox *mailbox = &replay->mailboxes[rank];
    return mailbox->present && !mailbox->interrupted && !mailbox->cut;
}

static void tell_lone(struct replay *replay, const struct side *side)
{
    if (side->stand_in) return;
    enum rankline_operation_kind receive = side->completed ? RANKLINE_OP_RECEIVE : RANKLINE_OP_RECEIVE_POST;
    struct replay_lone lone = {.kind = side->sends ? RANKLINE_OP_SEND : receive,
                               .stream = side->stamp.stream,
                               .site = side->stamp.site,
                               .index = side->index,
                               .operation = side->operation,
                               .time = side->stamp.time,
                               .object = side->envelope.object,
                               .peer = side->sends ? (int32_t)side->receiver : side->sender,
                               .tag = side->tag,
                               .bytes = side->bytes,
                               .met = side->partner && !side->partner->stand_in,
                               .certain = is_whole(replay, side->sender) &&
                                          is_whole(replay, (int32_t)side->receiver)};
    ++*(side->sends ? &replay->counts.unmatched_sends : &replay->counts.unmatched_receives);
    NOTIFY(replay, lone, &lone);
}

__attribute__((noinline)) static void free_undelivered(struct replay *replay, struct side *side)
{
    struct side *partner = side->partner;
    if (!side->cancelled) tell_lone(replay, side);
    free_side(replay, side);
    if (!partner) return;
    tell_lone(replay, partner);
    free_side(replay, partner);
}

static inline void free_if_finished(struct replay *replay, struct side *side)
{
    struct side *partner = side->partner;
    if (!side->done || side->queued || (partner && !partner->done)) return;
    if (partner && (side->completed || partner->completed) && !side->stand_in && !partner->stand_in) {
        free_side(replay, side);
        free_side(replay, partner);
    } else {
        free_undelivered(replay, side);
    }
}

void match_release(struct replay *replay, struct side *side)
{
    side->done = true;
    free_if_finished(replay, side);
}

static bool is_pattern(struct envelope envelope)
{
    return envelope.sender == RANKLINE_PEER_ANY || envelope.tag == RANKLINE_TAG_ANY;
}

/* Ranks that pause equally often do so at the same places in the program, though not at the same time. What
 * is sent after a pause is then received after it too. */
static bool follows_gap(const struct replay *replay, const struct side *send, size_t gap)
{
    size_t pauses = replay->recording->ranks[send->sender].pause_count;
    return send->gaps_passed > gap && replay->recording->ranks[send->receiver].pause_count == pauses &&
           replay->mailboxes[send->sender].gaps.count == pauses &&
           replay->mailboxes[send->receiver].gaps.count == pauses;
}

__attribute__((noinline)) static bool falls_in_gap(const struct replay *replay, const struct side *send)
{
    const struct mailbox *mailbox = &replay->mailboxes[send->receiver];
    uint64_t shift = replay->hosts[mailbox->host].shift;
    for (size_t at = mailbox->next_gap; at < mailbox->gaps.count; at++) {
        if (send->stamp.time < mailbox->gaps.items[at].start + shift) break;
        if (send->stamp.time < mailbox->gaps.items[at].end + shift && !follows_gap(replay, send, at))
            return true;
    }
    return false;
}

static bool can_be_received(const struct replay *replay, const struct side *send)
{
    if (send->receiver >= replay->recording->rank_count) return false;
    const struct mailbox *mailbox = &replay->mailboxes[send->receiver];
    return mailbox->open_lanes && (mailbox->next_gap >= mailbox->gaps.count || !falls_in_gap(replay, send));
}

static inline void insert_in_order(struct side_queue *queue, struct side *side)
{
    struct side *before = queue->last;
    if (before && side->order < queue->first->order) before = NULL;
    while (before && before->order > side->order) before = before->previous;
    side->previous = before;
    side->next = before ? before->next : queue->first;
    *(side->next ? &side->next->previous : &queue->last) = side;
    *(before ? &before->next : &queue->first) = side;
    side->queued = true;
}

void match_enqueue(struct replay *replay, struct side *side)
{
    if (side->sends && !can_be_received(replay, side)) return;
    struct mailbox *mailbox = &replay->mailboxes[side->receiver];
    struct channel *channel = must(table_put(&mailbox->channels, &side->envelope));
    if (side->sends) {
        insert_in_order(&channel->sends, side);
        mailbox->unpaired_sends++;
    } else {
        insert_in_order(&channel->receives, side);
        if (is_pattern(side->envelope)) mailbox->wildcards++;
    }
}

static inline void unlink_side(struct side_queue *queue, struct side *side)
{
    *(side->previous ? &side->previous->next : &queue->first) = side->next;
    *(side->next ? &side->next->previous : &queue->last) = side->previous;
    side->queued = false;
}

static inline void remove_if_empty(struct mailbox *mailbox, struct channel *channel)
{
    if (!channel->sends.first && !channel->receives.first) table_remove(&mailbox->channels, channel);
}

void match_dequeue(struct replay *replay, struct side *side)
{
    if (!side->queued) return;
    struct mailbox *mailbox = &replay->mailboxes[side->receiver];
    struct channel *channel = table_find(&mailbox->channels, &side->envelope);
    unlink_side(side->sends ? &channel->sends : &channel->receives, side);
    mailbox->unpaired_sends -= side->sends;
    mailbox->wildcards -= !side->sends && is_pattern(side->envelope);
    remove_if_empty(mailbox, channel);
}

static void drop(struct replay *replay, struct side *side)
{
    match_dequeue(replay, side);
    free_if_finished(replay, side);
}

void match_cancel(struct replay *replay, struct side *side)
{
    struct side *partner = side->partner;
    match_dequeue(replay, side);
    side->cancelled = side->decided = true;
    if (!partner || partner->completed) return;
    side->partner = partner->partner = NULL;
    if (replay->mailboxes[partner->receiver].open_lanes) match_enqueue(replay, partner);
    free_if_finished(replay, partner);
}

/* The wildcard receive that was posted first among those that fit `envelope`. */
static struct side *first_wildcard(const struct mailbox *mailbox, struct envelope envelope)
{
    const struct envelope patterns[] = {{envelope.object, RANKLINE_PEER_ANY, envelope.tag, 0},
                                        {envelope.object, envelope.sender, RANKLINE_TAG_ANY, 0},
                                        {envelope.object, RANKLINE_PEER_ANY, RANKLINE_TAG_ANY, 0}};
    struct side *first = NULL;
    for (size_t at = 0; at < LENGTH(patterns); at++) {
        const struct channel *channel = table_find(&mailbox->channels, &patterns[at]);
        struct side *head = channel ? channel->receives.first : NULL;
        if (head && (!first || head->order < first->order)) first = head;
    }
    return first;
}

/* Moves a wildcard receive to the channel of its message. If that stays unknown it is set aside. */
static void place_wildcard(struct replay *replay, struct side *side)
{
    if (!side->decided) ahead_decide(replay, side->receiver, side);
    match_dequeue(replay, side);
    struct envelope real = envelope_of(side->envelope.object, side->sender, side->tag);
    if (side->cancelled || is_pattern(real)) {
        free_if_finished(replay, side);
        return;
    }
    side->envelope = real;
    match_enqueue(replay, side);
}

static bool turns_out_cancelled(struct replay *replay, struct side *side)
{
    if (replay->may_cancel && !side->decided) {
        ahead_decide(replay, side->sends ? (uint32_t)side->sender : side->receiver, side);
        side->decided = true;
    }
    return side->cancelled;
}

/* Where sends are missing from the trace, a receive may meet a later one. Its size can give that away. */
static bool misfits(const struct replay *replay, const struct side *send, const struct side *receive)
{
    if (!replay->interrupted || !receive->completed || send->stand_in || send->bytes == receive->bytes)
        return false;
    return replay->mailboxes[send->sender].interrupted || replay->mailboxes[send->receiver].interrupted;
}

/* Takes one side out of the way of pairing the first two of a channel, which may be NULL. False if none is in
 * the way, and then the channel has not moved. */
__attribute__((noinline)) static bool clear_obstacle(struct replay *replay, struct mailbox *mailbox,
                                                     const struct channel *channel, struct envelope envelope)
{
    struct side *receive = channel ? channel->receives.first : NULL,
                *send = channel ? channel->sends.first : NULL;
    struct side *wildcard = mailbox->wildcards ? first_wildcard(mailbox, envelope) : NULL;
    if (wildcard && (!receive || wildcard->order < receive->order) && (send || wildcard->decided)) {
        place_wildcard(replay, wildcard);
        return true;
    }
    if (!receive || !send) return false;
    if (turns_out_cancelled(replay, receive))
        drop(replay, receive);
    else if (turns_out_cancelled(replay, send))
        drop(replay, send);
    else if (misfits(replay, send, receive))
        drop(replay, mailbox->filtered && send->next ? send : receive);
    else
        return false;
    return true;
}

void match_settle(struct replay *replay, uint32_t receiver, struct envelope envelope,
                  const struct side *target)
{
    if (is_pattern(envelope)) return;
    struct mailbox *mailbox = &replay->mailboxes[receiver];
    while (!target || target->queued) {
        struct channel *channel = table_find(&mailbox->channels, &envelope);
        if ((mailbox->wildcards || replay->may_cancel || replay->interrupted) &&
            clear_obstacle(replay, mailbox, channel, envelope))
            continue;
        if (!channel || !channel->sends.first || !channel->receives.first) return;
        struct side *send = channel->sends.first, *receive = channel->receives.first;
        unlink_side(&channel->sends, send);
        unlink_side(&channel->receives, receive);
        mailbox->unpaired_sends--;
        remove_if_empty(mailbox, channel);
        send->partner = receive;
        receive->partner = send;
        free_if_finished(replay, send);
    }
}

const struct side *match_foresee(const struct replay *replay, const struct side *send)
{
    const struct channel *channel = table_find(&replay->mailboxes[send->receiver].channels, &send->envelope);
    const struct side *other = channel->sends.first, *receive = channel->receives.first;
    for (int steps = 0; receive && other != send; steps++) {
        if (steps == FORESIGHT) return NULL;
        other = other->next;
        receive = receive->next;
    }
    return receive;
}

const struct side *match_peek(struct replay *replay, uint32_t receiver, struct envelope envelope)
{
    match_settle(replay, receiver, envelope, NULL);
    const struct channel *channel = table_find(&replay->mailboxes[receiver].channels, &envelope);
    struct side *send = channel ? channel->sends.first : NULL;
    while (send && send->next && turns_out_cancelled(replay, send)) send = send->next;
    return send;
}

void match_flush(struct replay *replay, uint32_t rank, uint64_t time)
{
    struct mailbox *mailbox = &replay->mailboxes[rank];
    ARRAY(struct envelope) envelopes = {0};
    TABLE_EACH(channel, &mailbox->channels) *must(array_push(&envelopes)) = channel->key;
    if (time == UINT64_MAX)
        ARRAY_EACH(envelope, &envelopes) match_settle(replay, rank, *envelope, NULL);
    envelopes.count = 0;
    TABLE_EACH(channel, &mailbox->channels) *must(array_push(&envelopes)) = channel->key;
    ARRAY_EACH(envelope, &envelopes) {
        for (const struct channel *channel; (channel = table_find(&mailbox->channels, envelope));) {
            struct side *side = channel->receives.first ? channel->receives.first : channel->sends.first;
            if (side->sends && time != UINT64_MAX &&
                (side->stamp.time >= time || follows_gap(replay, side, mailbox->next_gap - 1)))
                break;
            drop(replay, side);
        }
    }
    array_free(&envelopes);
    if (!mailbox->channels.count) table_free(&mailbox->channels);
}

void match_limit_backlog(struct replay *replay, const struct side *send)
{
    struct mailbox *mailbox = &replay->mailboxes[send->receiver];
    if (!mailbox->filtered || mailbox->unpaired_sends <= FILTERED_BACKLOG) return;
    ARRAY(struct side *) stale = {0};
    TABLE_EACH(channel, &mailbox->channels)
        for (struct side *side = channel->sends.first; side; side = side->next)
            if (side->order + FILTERED_BACKLOG / 2 < send->order) *must(array_push(&stale)) = side;
    ARRAY_EACH(side, &stale) drop(replay, *side);
    array_free(&stale);
}
