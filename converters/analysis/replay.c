#include "must.h"
#include "progress.h"
#include "replay_order.h"

enum {
    LONGEST_TURN = 16, /* calls */
    FEWEST_TURNS_BETWEEN_SWEEPS = 32,
    PROGRESS_CALLS = 65536
};

uint64_t replay_untraced(const struct replay *replay, uint32_t rank, struct rankline_span span)
{
    const struct mailbox *mailbox = &replay->mailboxes[rank];
    const struct rankline_span *gaps = mailbox->gaps.items;
    uint64_t shift = replay->hosts[mailbox->host].shift;
    uint64_t untraced = 0, from = beyond(span.start, shift), to = beyond(span.end, shift);
    size_t at = mailbox->next_gap;
    while (at && gaps[at - 1].end > from) at--;
    for (; at < mailbox->gaps.count && gaps[at].start < to; at++) {
        uint64_t start = later(gaps[at].start, from), end = earlier(gaps[at].end, to);
        if (end <= start) continue;
        untraced += end - start;
        from = end;
    }
    return untraced;
}

static void close_lane(struct replay *replay, struct lane *lane)
{
    const struct rankline_recording *recording = replay->recording;
    uint64_t shift = replay->hosts[lane->mailbox->host].shift;
    uint64_t end = earlier(recording->ranks[lane->event.rank].end, recording->selection.to);
    lane->event.call = NULL;
    lane->event.stamp = (struct replay_stamp){.time = end + shift, .stream = lane->event.stream};
    lane->event.untraced =
        replay_untraced(replay, lane->event.rank, (struct rankline_span){lane->previous_end, end + shift});
    NOTIFY(replay, close, &lane->event);
    ahead_cursor_close(lane->cursor);
    lane->cursor = NULL;
    array_free(&lane->subjects);
    bool calls = recording->streams[lane->event.stream].kind == RANKLINE_STREAM_CALLS;
    if (calls && !--lane->mailbox->open_lanes) match_forget(replay, lane->event.rank, NEVER);
    schedule(replay, lane, NEVER);
}

/* False at the end of the stream. */
static inline bool advance(struct replay *replay, struct lane *lane)
{
    if (lane->own)
        ahead_advance(replay, lane);
    else
        lane->call = ahead_cursor_next(lane->cursor);
    lane->phase = LANE_ENTERING;
    if (!lane->call) close_lane(replay, lane);
    return lane->call;
}

static inline bool communicates(const struct lane *lane)
{
    return lane->call->operation_count && role_is_mpi(lane->event.role) &&
           !(lane->call->flags & RANKLINE_CALL_POLLS);
}

/* This may read ahead, which moves lane->call. */
static void pass_gaps(struct replay *replay, struct lane *lane, uint64_t shift)
{
    struct mailbox *mailbox = lane->mailbox;
    uint64_t start = lane->call->start;
    while (mailbox->next_gap < mailbox->gaps.count && role_is_mpi(lane->event.role) &&
           mailbox->gaps.items[mailbox->next_gap].end <= start)
        match_forget(replay, lane->event.rank, mailbox->gaps.items[mailbox->next_gap++].end + shift);
    lane->event.untraced =
        replay_untraced(replay, lane->event.rank, (struct rankline_span){lane->previous_end, start + shift});
}

static inline void enter(struct replay *replay, struct lane *lane)
{
    struct rankline_call *call = lane->call;
    struct replay_event *event = &lane->event;
    struct mailbox *mailbox = lane->mailbox;
    uint64_t shift = replay->hosts[mailbox->host].shift;
    event->role = replay->roles[call->site];
    if (mailbox->gaps.count) {
        pass_gaps(replay, lane, shift);
        call = lane->call;
    }
    lane->read_end = call->end;
    /* A store would take the cache line from the core that decoded the call. */
    if (shift) {
        call->start += shift;
        call->end += shift;
    }
    event->call = call;
    event->stamp = (struct replay_stamp){.time = call->start, .stream = event->stream, .site = call->site};
    event->wait.time = 0;
    event->needs = (struct replay_ideal){0};
    event->polled = 0;
    if (replay_polls_failed(call, event->role))
        polls_add(lane);
    else if (lane->polls.count)
        polls_end(replay, lane);
    lane->phase = LANE_LEAVING;
    NOTIFY(replay, enter, event);
    lane->follows_up = communicates(lane) && match_enter(replay, lane);
    lane->leaving = false;
}

/* False if the call cannot end yet. */
static inline bool leave(struct replay *replay, struct lane *lane)
{
    uint64_t shift = replay->hosts[lane->mailbox->host].shift;
    if (shift) lane->call->end = lane->read_end + shift;
    if (lane->follows_up) {
        if (!lane->leaving) match_begin_leaving(replay, lane);
        lane->leaving = true;
        if (!match_find_partners(replay, lane)) return false;
        if (lane->earliest_end > lane->call->end) {
            if (lane->early) return false;
            replay_repair_clock(replay, lane);
        }
        match_leave(replay, lane);
    } else {
        NOTIFY(replay, leave, &lane->event);
    }
    if (!(++replay->counts.calls % PROGRESS_CALLS)) progress_advance(PROGRESS_CALLS);
    lane->previous_end = lane->call->end;
    lane->event.index++;
    return true;
}

/* The key up to which a lane may run ahead. The streams of one rank stay in order among themselves. */
static inline uint64_t horizon_of(const struct replay *replay, const struct lane *lane)
{
    if (!lane->may_lead) return 0;
    const struct rankline_rank *rank = &replay->recording->ranks[lane->event.rank];
    const struct lane *first = &replay->lanes[rank->first_stream];
    uint64_t horizon = NEVER;
    for (const struct lane *other = first; other < first + rank->stream_count; other++)
        if (other != lane) horizon = earlier(horizon, other->key);
    return horizon;
}

static inline bool enters_loose_collective(const struct replay *replay, const struct rankline_call *call)
{
    return call->operation_count && call->operations->kind == RANKLINE_OP_COLLECTIVE &&
           collective_is_loose(replay, call->operations);
}

/* Does the lane's next step if that is `due`, and then those that depend on nothing that is still to come.
 * False if the lane has ended or is postponed; otherwise it has a new key. */
static bool take_turn(struct replay *replay, struct lane *lane, bool due)
{
    uint64_t horizon = horizon_of(replay, lane);
    lane->early = !due;
    for (int calls = 0; !lane->early || (lane->key < horizon && calls < LONGEST_TURN); lane->early = true) {
        if (lane->phase == LANE_ENTERING) {
            if (lane->early && enters_loose_collective(replay, lane->call)) break;
            enter(replay, lane);
            lane->key = key_of(lane->read_end, LANE_LEAVING);
            if (lane->key >= horizon) break;
            lane->early = true;
        }
        if (lane->phase != LANE_UNOPENED && !leave(replay, lane)) return lane->early;
        if (!lane->cursor) lane->cursor = ahead_cursor_open(replay->read_ahead, lane->event.stream);
        if (!advance(replay, lane)) return false;
        lane->key = key_of(lane->call->start, LANE_ENTERING);
        calls++;
    }
    return true;
}

/* Gives a turn to each lane that is not far ahead, in the order in which they lie in memory. With many ranks
 * that is much kinder to the cache than the order of time. Returns whether it was worth while. */
static bool sweep(struct replay *replay)
{
    uint32_t count = replay->recording->stream_count;
    uint64_t calls = replay->counts.calls,
             limit = replay->host_order.nodes[1].key + key_of(LONGEST_TURN * replay->call_interval, 0);
    for (struct lane *lane = replay->lanes; lane < replay->lanes + count; lane++) {
        if (!lane->may_lead || lane->key > limit || lane->phase == LANE_UNOPENED ||
            lane->phase == LANE_POSTPONED)
            continue;
        struct host_state *host = &replay->hosts[lane->mailbox->host];
        if (lane->key + key_of(host->shift, 0) > limit) continue;
        take_turn(replay, lane, false);
        host->lanes.nodes[host->lanes.size + lane->leaf].key = lane->key;
    }
    for (uint32_t host = 0; host < replay->recording->host_count; host++) {
        struct tournament *lanes = &replay->hosts[host].lanes;
        tournament_rebuild(lanes);
        if (lanes->nodes[1].key == NEVER || replay->lanes[lanes->nodes[1].winner].phase != LANE_POSTPONED)
            schedule_host(replay, host, 0);
    }
    return replay->counts.calls - calls > count / 8;
}

static void merge(struct replay *replay)
{
    uint64_t turns = 0, between_sweeps = later(replay->recording->stream_count, FEWEST_TURNS_BETWEEN_SWEEPS);
    while (replay->host_order.nodes[1].key != NEVER) {
        if (replay->may_lead && turns >= between_sweeps) {
            if (!sweep(replay)) turns = 0;
            continue;
        }
        const struct host_state *host = &replay->hosts[replay->host_order.nodes[1].winner];
        struct lane *lane = &replay->lanes[host->lanes.nodes[1].winner];
        if (take_turn(replay, lane, true)) schedule(replay, lane, lane->key);
        turns++;
    }
}

struct replay_counts replay_run(const struct rankline_recording *recording,
                                const struct replay_observer *observers, size_t observer_count,
                                struct rankline_cursor **counted)
{
    struct replay replay = {
        .recording = recording, .observers = observers, .observers_end = observers + observer_count};
    replay.read_ahead = read_ahead_start(recording, counted);
    replay_prepare(&replay);
    window_prepare(&replay);
    progress_begin("Matching messages", replay.rows);
    merge(&replay);
    progress_end();
    collective_finish(&replay);
    replay_free(&replay);
    read_ahead_stop(replay.read_ahead);
    replay.counts.clock_uncertainty = later(replay.counts.clock_uncertainty, replay.counts.largest_repair);
    return replay.counts;
}

void replay_visit_paths(struct replay *replay, void (*visit)(void *context, uint32_t *path), void *context)
{
    ARRAY_EACH(block, &replay->side_blocks)
        for (struct side *side = *block; side < *block + SIDES_IN_BLOCK; side++)
            if (side->in_use) visit(context, &side->stamp.path);
    TABLE_EACH(gathering, &replay->gatherings) {
        visit(context, &gathering->last.path);
        visit(context, &gathering->root.path);
    }
    for (struct lane *lane = replay->lanes; lane < replay->lanes + replay->recording->stream_count; lane++) {
        if (lane->holdups.arrival.time) visit(context, &lane->holdups.arrival.path);
        if (lane->holdups.receiver.time) visit(context, &lane->holdups.receiver.path);
        visit(context, &lane->event.stamp.path);
    }
}
