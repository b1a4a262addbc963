/* Messages that are in flight where a window begins would shift the pairing of later ones. Counting both ends
 * on each channel up to there tells how many there are, and stand-ins take their places. */
#include "must.h"
#include "replay_state.h"

/* A window is meant to be quick to read, so more rows than this before it are not counted. */
enum { MOST_ROWS_BEFORE = 4000000, ROWS_BEFORE_PER_ROW_INSIDE = 4 };

struct balance {
    struct route {
        struct envelope envelope;
        uint64_t receiver;
    } key;
    int64_t in_flight;
};

typedef TABLE(struct balance) balances;

static bool is_countable(const struct replay *replay, uint32_t rank)
{
    if (rank >= replay->recording->rank_count) return false;
    const struct mailbox *mailbox = &replay->mailboxes[rank];
    return mailbox->present && !mailbox->filtered &&
           (!mailbox->gaps.count || mailbox->gaps.items[0].start >= replay->recording->selection.from);
}

static bool is_affordable(const struct rankline_recording *recording)
{
    double before = 0, inside = 0;
    for (const struct rankline_stream *stream = recording->streams;
         stream < recording->streams + recording->stream_count; stream++) {
        if (!recording->ranks[stream->rank].selected || stream->end <= stream->start) continue;
        double rate = (double)stream->row_count / (double)(stream->end - stream->start);
        before += rate * (double)beyond(earlier(recording->selection.from, stream->end), stream->start);
        inside += rate * (double)beyond(earlier(recording->selection.to, stream->end),
                                        later(recording->selection.from, stream->start));
    }
    return before <= MOST_ROWS_BEFORE + ROWS_BEFORE_PER_ROW_INSIDE * inside;
}

/* False for a cancelled send, which does not tell its channel. */
static bool count_operation(const struct replay *replay, balances *counts, uint32_t rank,
                            const struct rankline_operation *operation)
{
    if (operation->kind == RANKLINE_OP_CANCELLED) return operation->variant != RANKLINE_OP_SEND;
    bool sends = operation->kind == RANKLINE_OP_SEND;
    if ((!sends && operation->kind != RANKLINE_OP_RECEIVE) ||
        !is_countable(replay, (uint32_t)operation->peer) || operation->tag == RANKLINE_TAG_ANY)
        return true;
    struct route route = {{operation->object, sends ? (int32_t)rank : operation->peer, operation->tag, 0},
                          sends ? (uint32_t)operation->peer : rank};
    must(table_put(counts, &route))->in_flight += sends ? 1 : -1;
    return true;
}

static bool count_stream(const struct replay *replay, balances *counts, uint32_t stream)
{
    uint64_t from = replay->recording->selection.from;
    struct rankline_cursor *cursor = rankline_cursor_open_span(replay->recording, stream, 0, from);
    bool sound = true;
    for (const struct rankline_call *call;
         sound && (call = rankline_cursor_next(cursor)) && call->end <= from;)
        for (uint32_t at = 0; at < call->operation_count; at++)
            sound &= count_operation(replay, counts, replay->recording->streams[stream].rank,
                                     &call->operations[at]);
    rankline_cursor_close(cursor);
    return sound;
}

static void add_stand_ins(struct replay *replay, const struct balance *balance)
{
    for (int64_t left = llabs(balance->in_flight); left > 0; left--) {
        struct side *side = match_new_side(replay);
        *side = (struct side){.envelope = balance->key.envelope,
                              .sender = balance->key.envelope.sender,
                              .receiver = (uint32_t)balance->key.receiver,
                              .in_use = true,
                              .sends = balance->in_flight > 0,
                              .stand_in = true,
                              .decided = true,
                              .done = true};
        match_enqueue(replay, side);
    }
}

void window_prepare(struct replay *replay)
{
    const struct rankline_recording *recording = replay->recording;
    if (!recording->selection.from || !is_affordable(recording)) return;
    balances counts = {0};
    bool sound = true;
    for (uint32_t stream = 0; sound && stream < recording->stream_count; stream++)
        if (recording->streams[stream].kind == RANKLINE_STREAM_CALLS &&
            is_countable(replay, recording->streams[stream].rank))
            sound = count_stream(replay, &counts, stream);
    if (sound)
        TABLE_EACH(balance, &counts) add_stand_ins(replay, balance);
    table_free(&counts);
}
