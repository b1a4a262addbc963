/* The place of a receive in its channel depends on earlier requests that are still open: which message a
 * wildcard got, and whether one was cancelled. MPI has settled that by then, so their ends are near. */
#include "layout.h"
#include "must.h"
#include "replay_state.h"

enum { AHEAD_CALLS = 4096, AHEAD_CALLS_PER_REQUEST = 4, AHEAD_BYTES = 256 << 20 };

static size_t size_of(const struct rankline_call *call)
{
    return call ? row_size(call) : 0;
}

static struct early_call *copy_call(struct replay *replay, const struct rankline_call *call)
{
    struct early_call *copy = must(malloc(sizeof *copy + size_of(call)));
    *copy = (struct early_call){.call = call ? memcpy(copy + 1, call, size_of(call)) : NULL};
    replay->ahead_bytes += size_of(call);
    return copy;
}

void ahead_advance(struct replay *replay, struct lane *lane)
{
    replay->ahead_bytes -= size_of(lane->own->call);
    free(lane->own);
    lane->own = lane->ahead_first;
    if (lane->own) {
        lane->ahead_first = lane->own->next;
        lane->ahead_count--;
        lane->call = lane->own->call;
    } else {
        lane->call = lane->drained ? NULL : ahead_cursor_next(lane->cursor);
    }
}

static struct early_call *read_one_more(struct replay *replay, struct lane *lane)
{
    size_t limit = AHEAD_CALLS + AHEAD_CALLS_PER_REQUEST * lane->mailbox->requests.count;
    if (lane->drained || lane->ahead_count >= limit || replay->ahead_bytes >= AHEAD_BYTES) return NULL;
    if (!lane->cursor) lane->cursor = ahead_cursor_open(replay->read_ahead, lane->event.stream);
    if (!lane->own) {
        lane->own = copy_call(replay, lane->call);
        lane->event.call = lane->call = lane->own->call;
    }
    const struct rankline_call *call = ahead_cursor_next(lane->cursor);
    lane->drained = !call;
    if (!call) return NULL;
    struct early_call *copy = copy_call(replay, call);
    *(lane->ahead_count++ ? &lane->ahead_last->next : &lane->ahead_first) = copy;
    return lane->ahead_last = copy;
}

struct search {
    struct side *target;
    uint64_t found; /* when the target ended; of several threads, the first has it and the rest a successor */
    bool alone;     /* the rank has one thread, so other requests can be decided on the way */
};

static void search_call(struct search *search, const struct mailbox *mailbox,
                        const struct rankline_call *call, uint64_t end)
{
    for (uint32_t at = 0; at < call->operation_count; at++) {
        const struct rankline_operation *operation = &call->operations[at];
        bool cancelled = operation->kind == RANKLINE_OP_CANCELLED;
        bool received = operation->kind == RANKLINE_OP_RECEIVE;
        if (!cancelled && !received && operation->kind != RANKLINE_OP_SEND_DONE) continue;
        const struct request *request = table_find(&mailbox->requests, &(uint64_t){operation->request});
        struct side *side = request ? request->side : NULL;
        if (side == search->target ? end >= search->found : !side || side->decided || !search->alone)
            continue;
        if (side == search->target) search->found = end;
        side->decided = true;
        side->cancelled = cancelled;
        if (!received || side->sends) continue;
        side->sender = operation->peer;
        side->tag = operation->tag;
    }
}

static void search_lane(struct replay *replay, struct search *search, struct lane *lane)
{
    if (lane->call)
        search_call(search, lane->mailbox, lane->call,
                    lane->phase == LANE_ENTERING ? lane->call->end : lane->read_end);
    if (search->alone && search->found != UINT64_MAX) return;
    for (struct early_call *next = lane->ahead_first ? lane->ahead_first : read_one_more(replay, lane); next;
         next = next->next ? next->next : read_one_more(replay, lane)) {
        search_call(search, lane->mailbox, next->call, next->call->end);
        if (next->call->end >= search->found) return;
    }
}

bool ahead_decide(struct replay *replay, uint32_t rank, struct side *side)
{
    const struct rankline_rank *definition = &replay->recording->ranks[rank];
    struct mailbox *mailbox = &replay->mailboxes[rank];
    if (side->done) return false;
    struct search search = {.target = side, .found = UINT64_MAX, .alone = mailbox->open_lanes == 1};
    bool exhausted = side->order > mailbox->blind_order;
    for (uint32_t at = 0; side->order > mailbox->blind_order && at < definition->stream_count; at++) {
        uint32_t stream = definition->first_stream + at;
        struct lane *lane = &replay->lanes[stream];
        if (!lane->mailbox || replay->recording->streams[stream].kind != RANKLINE_STREAM_CALLS) continue;
        if (lane->phase == LANE_UNOPENED ? replay->recording->streams[stream].start > search.found
                                         : !lane->call)
            continue;
        search_lane(replay, &search, lane);
        exhausted &= lane->drained;
    }
    if (side->decided) return true;
    /* Searching again for each of the other open requests would take quadratic time. */
    if (side->order > mailbox->blind_order) mailbox->blind_order = replay->orders;
    replay->counts.guessed += !exhausted;
    return false;
}
