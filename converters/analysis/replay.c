#include "must.h"
#include "progress.h"
#include "replay_state.h"

enum {
    /* The most time between two failed polls that still counts as spinning rather than work. */
    SPIN_GAP_NS = 100,
    FIRST_DELAY_NS = 64,
    /* A repair goes a little further than it must, so that steady drift needs few of them. */
    REPAIR_MARGIN_NS = 50,
    /* Cycle counters of one host agree far better than this. */
    HOST_SKEW_NS = 100000,
    /* A host's clock may be out by this much, and by a thousandth of the run so far. */
    CLOCK_ERROR_NS = 100000000,
    /* How many calls a lane may do in one turn, and how many streams its rank may have for that. */
    LONGEST_LEAD = 16,
    MOST_STREAMS_TO_LEAD = 16,
    PROGRESS_CALLS = 65536,
    LANE_PHASE_BITS = 2
};

static const uint64_t NEVER = UINT64_MAX;

static void tournament_create(struct tournament *tournament, uint32_t count)
{
    for (tournament->size = 1; tournament->size < count;) tournament->size *= 2;
    size_t bytes = 2 * (size_t)tournament->size * sizeof *tournament->nodes;
    tournament->nodes = memset(must(malloc(bytes)), 0xFF, bytes);
}

/* The lower leaf wins a tie. */
static inline void tournament_set(struct tournament *tournament, uint32_t leaf, uint64_t key, uint32_t winner)
{
    size_t place = (size_t)tournament->size + leaf;
    struct contender *nodes = tournament->nodes;
    nodes[place] = (struct contender){key, winner};
    for (; place > 1; place /= 2) {
        struct contender rival = nodes[place ^ 1];
        uint32_t beaten = (rival.key < key) | ((rival.key == key) & (uint32_t)place);
        winner ^= (winner ^ rival.winner) & -beaten;
        key = rival.key < key ? rival.key : key;
        nodes[place / 2] = (struct contender){key, winner};
    }
}

/* At one instant calls begin before any ends, so that a send comes before its receive. */
static inline uint64_t key_of(uint64_t time, enum lane_phase phase)
{
    return (time << (LANE_PHASE_BITS + 1) >> 1) | phase;
}

static inline void schedule_host(struct replay *replay, uint32_t host, uint64_t delay)
{
    const struct host_state *state = &replay->hosts[host];
    uint64_t key = state->lanes.nodes[1].key;
    if (key != NEVER) key += key_of(state->shift + delay, 0);
    tournament_set(&replay->host_order, host, key, host);
}

static inline void schedule(struct replay *replay, struct lane *lane, uint64_t key)
{
    uint32_t host = lane->mailbox->host;
    lane->key = key;
    tournament_set(&replay->hosts[host].lanes, lane->leaf, key, lane->event.stream);
    schedule_host(replay, host, 0);
}

uint64_t replay_tolerance(const struct replay *replay, const struct lane *lane, uint32_t other_host,
                          bool sure)
{
    const struct rankline_host *hosts = replay->recording->hosts;
    uint32_t host = lane->mailbox->host;
    if (other_host == host) return sure ? HOST_SKEW_NS : 0;
    uint64_t uncertainty = hosts[host].clock_uncertainty;
    uncertainty += other_host < replay->recording->host_count ? hosts[other_host].clock_uncertainty
                                                              : replay->counts.clock_uncertainty;
    return sure ? 2 * uncertainty + CLOCK_ERROR_NS + lane->read_end / 1000 : 2 * uncertainty;
}

/* For another host's sake the whole host stands still, because a repair will move all its ranks alike. */
bool replay_postpone(struct replay *replay, struct lane *lane, uint32_t other_host, uint64_t tolerance)
{
    if (lane->phase == LANE_POSTPONED) {
        if (lane->delay >= tolerance) return false;
        lane->delay = later(2 * lane->delay, FIRST_DELAY_NS);
        if (lane->delay > tolerance) lane->delay = tolerance;
    }
    lane->phase = LANE_POSTPONED;
    if (other_host == lane->mailbox->host)
        schedule(replay, lane, key_of(lane->read_end + lane->delay, LANE_POSTPONED));
    else
        schedule_host(replay, lane->mailbox->host, lane->delay + 1);
    return true;
}

bool replay_outlasts_error(const struct replay *replay, const struct lane *lane, uint32_t other_host)
{
    return lane->call->end - lane->call->start + lane->event.polled >
           2 * replay_tolerance(replay, lane, other_host, false);
}

bool replay_may_have_waited(const struct replay *replay, const struct lane *lane,
                            const struct replay_stamp *stamp)
{
    if (stamp->time <= lane->call->end) return true;
    uint32_t host = replay->lanes[stamp->stream].mailbox->host;
    return stamp->time - lane->call->end <= replay_tolerance(replay, lane, host, false) &&
           replay_outlasts_error(replay, lane, host);
}

void replay_ends_after(const struct replay *replay, struct lane *lane, const struct replay_stamp *stamp)
{
    if (stamp->time > lane->earliest_end && replay->lanes[stamp->stream].mailbox->host != lane->mailbox->host)
        lane->earliest_end = stamp->time;
}

static void repair_clock(struct replay *replay, struct lane *lane)
{
    struct host_state *host = &replay->hosts[lane->mailbox->host];
    uint64_t step = lane->earliest_end - lane->call->end + REPAIR_MARGIN_NS;
    host->shift += step;
    lane->call->end += step;
    replay->counts.clock_repairs++;
    replay->counts.largest_repair = later(replay->counts.largest_repair, step);
    struct replay_jump jump = {lane->mailbox->host, lane->event.stream, lane->read_end, host->shift};
    NOTIFY(replay, jump, &jump);
}

/* How much of the time from the lane's last call until `time` lies in its rank's gaps. */
static uint64_t untraced_until(const struct lane *lane, uint64_t time, uint64_t shift)
{
    const struct rankline_span *gaps = lane->mailbox->gaps.items;
    size_t at = lane->mailbox->next_gap;
    while (at && gaps[at - 1].end > lane->previous_end - shift) at--;
    uint64_t untraced = 0, from = later(lane->previous_end, shift) - shift;
    for (; at < lane->mailbox->gaps.count && gaps[at].start < time; at++) {
        uint64_t start = later(gaps[at].start, from), end = earlier(gaps[at].end, time);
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
    lane->event.untraced = untraced_until(lane, end, shift);
    NOTIFY(replay, close, &lane->event);
    rankline_cursor_close(lane->cursor);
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
        lane->call = rankline_cursor_next(lane->cursor);
    lane->phase = LANE_ENTERING;
    if (!lane->call) close_lane(replay, lane);
    return lane->call;
}

static inline void follow_polls(struct lane *lane)
{
    const struct rankline_call *call = lane->call;
    struct replay_event *event = &lane->event;
    event->polled = 0;
    if (lane->poll_count && call->start > lane->previous_end)
        lane->poll_gaps += call->start - lane->previous_end;
    if (replay_polls_failed(call, event->role)) {
        uint64_t span = call->end - call->start, inside = call->operation_count ? 0 : span;
        lane->poll_count += !call->operation_count;
        for (uint32_t at = 0; at < call->operation_count; at++) {
            lane->poll_count += call->operations[at].count;
            inside += call->operations[at].inside;
        }
        inside = earlier(inside, span);
        lane->poll_inside += inside;
        lane->poll_gaps += span - inside;
    } else if (lane->poll_count && replay_is_mpi(event->role)) {
        uint64_t allowed = SPIN_GAP_NS * lane->poll_count;
        if (event->role == RANKLINE_ROLE_POLL)
            event->polled = lane->poll_inside + earlier(lane->poll_gaps, allowed);
        if (event->polled > call->start) event->polled = call->start;
        lane->poll_count = lane->poll_inside = lane->poll_gaps = 0;
    }
}

static inline bool communicates(const struct lane *lane)
{
    return lane->call->operation_count && replay_is_mpi(lane->event.role) &&
           !(lane->call->flags & RANKLINE_CALL_POLLS);
}

static inline void enter(struct replay *replay, struct lane *lane)
{
    struct rankline_call *call = lane->call;
    struct replay_event *event = &lane->event;
    struct mailbox *mailbox = lane->mailbox;
    uint64_t shift = replay->hosts[mailbox->host].shift;
    event->role = replay->roles[call->site];
    while (mailbox->next_gap < mailbox->gaps.count && replay_is_mpi(event->role) &&
           mailbox->gaps.items[mailbox->next_gap].end <= call->start)
        match_forget(replay, event->rank, mailbox->gaps.items[mailbox->next_gap++].end + shift);
    call = lane->call;
    if (mailbox->gaps.count) event->untraced = untraced_until(lane, call->start, shift);
    lane->read_end = call->end;
    call->start += shift;
    call->end += shift;
    event->call = call;
    event->first_message = replay->identities + 1;
    event->stamp = (struct replay_stamp){.time = call->start, .stream = event->stream, .site = call->site};
    event->wait.time = 0;
    event->needs = (struct replay_ideal){0};
    follow_polls(lane);
    lane->phase = LANE_LEAVING;
    NOTIFY(replay, enter, event);
    lane->follows_up = communicates(lane) && match_enter(replay, lane);
    lane->leaving = false;
}

/* False if the call cannot end yet. */
static inline bool leave(struct replay *replay, struct lane *lane)
{
    lane->call->end = lane->read_end + replay->hosts[lane->mailbox->host].shift;
    if (lane->follows_up) {
        if (!lane->leaving) match_begin_leaving(replay, lane);
        lane->leaving = true;
        if (!match_find_partners(replay, lane)) return false;
        if (lane->earliest_end > lane->call->end) {
            if (lane->early) return false;
            repair_clock(replay, lane);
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

/* Does the lane's next step, which is due, and then those that depend on nothing that is still to come. */
static void take_turn(struct replay *replay, struct lane *lane)
{
    uint64_t horizon = horizon_of(replay, lane), key = lane->key;
    lane->early = false;
    for (int calls = 0;; lane->early = true) {
        if (lane->phase == LANE_ENTERING) {
            enter(replay, lane);
            key = key_of(lane->read_end, LANE_LEAVING);
            if (key >= horizon) break;
            continue;
        }
        if (lane->phase == LANE_UNOPENED) {
            if (!lane->cursor)
                lane->cursor = must(rankline_cursor_open(replay->recording, lane->event.stream));
        } else if (!leave(replay, lane)) {
            if (!lane->early) return;
            break;
        }
        if (!advance(replay, lane)) return;
        key = key_of(lane->call->start, LANE_ENTERING);
        if (key >= horizon || ++calls == LONGEST_LEAD || enters_loose_collective(replay, lane->call)) break;
    }
    schedule(replay, lane, key);
}

static int compare_spans(const void *first, const void *second)
{
    const struct rankline_span *one = first, *other = second;
    return (one->start > other->start) - (one->start < other->start);
}

static void prepare_mailboxes(struct replay *replay)
{
    const struct rankline_recording *recording = replay->recording;
    replay->mailboxes = must(calloc(recording->rank_count + 1, sizeof *replay->mailboxes));
    for (uint32_t at = 0; at < recording->damage_count; at++)
        if (recording->damages[at].rank < recording->rank_count)
            *must(array_push(&replay->mailboxes[recording->damages[at].rank].gaps)) =
                recording->damages[at].lost;
    for (uint32_t at = 0; at < recording->rank_count; at++) {
        const struct rankline_rank *rank = &recording->ranks[at];
        struct mailbox *mailbox = &replay->mailboxes[at];
        for (size_t pause = 0; pause < rank->pause_count; pause++)
            *must(array_push(&mailbox->gaps)) = rank->pauses[pause];
        if (mailbox->gaps.count)
            qsort(mailbox->gaps.items, mailbox->gaps.count, sizeof *mailbox->gaps.items, compare_spans);
        mailbox->host = rank->host;
        mailbox->filtered = (rank->has_untraced && rank->trace_end == NEVER) ||
                            (rank->troubles & RANKLINE_TROUBLE_LOST_CALLS);
        mailbox->interrupted = mailbox->gaps.count || mailbox->filtered || recording->selection.from;
        mailbox->cut = rank->trace_end != NEVER || recording->selection.to < recording->end;
        replay->interrupted |= mailbox->interrupted;
    }
}

static bool is_replayed(const struct rankline_recording *recording, uint32_t stream)
{
    const struct rankline_stream *definition = &recording->streams[stream];
    return recording->ranks[definition->rank].selected && (definition->row_count || definition->position);
}

static uint64_t rows_of(const struct rankline_recording *recording)
{
    uint64_t rows = 0;
    for (uint32_t stream = 0; stream < recording->stream_count; stream++)
        if (is_replayed(recording, stream)) rows += recording->streams[stream].row_count;
    return rows;
}

static void prepare_lanes(struct replay *replay)
{
    const struct rankline_recording *recording = replay->recording;
    replay->lanes = must(calloc(recording->stream_count + 1, sizeof *replay->lanes));
    replay->hosts = must(calloc(recording->host_count + 1, sizeof *replay->hosts));
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        struct lane *lane = &replay->lanes[stream];
        lane->key = NEVER;
        if (!is_replayed(recording, stream)) continue;
        uint32_t rank = recording->streams[stream].rank;
        lane->event = (struct replay_event){.replay = replay, .stream = stream, .rank = rank};
        lane->mailbox = &replay->mailboxes[rank];
        lane->previous_end = recording->selection.from;
        lane->leaf = replay->hosts[lane->mailbox->host].lanes.size++;
        if (recording->streams[stream].kind != RANKLINE_STREAM_CALLS) continue;
        lane->may_lead = replay->observers->roughly_in_order && !replay->interrupted &&
                         recording->ranks[rank].stream_count <= MOST_STREAMS_TO_LEAD;
        lane->mailbox->present = true;
        lane->mailbox->open_lanes++;
    }
    tournament_create(&replay->host_order, recording->host_count);
    for (uint32_t host = 0; host < recording->host_count; host++) {
        tournament_create(&replay->hosts[host].lanes, replay->hosts[host].lanes.size);
        replay->counts.clock_uncertainty =
            later(replay->counts.clock_uncertainty, recording->hosts[host].clock_uncertainty);
    }
    /* A stream gets its cursor only when its time comes, for the sake of many short-lived threads. */
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        uint64_t start = recording->streams[stream].thread ? recording->streams[stream].start : 0;
        if (is_replayed(recording, stream))
            schedule(replay, &replay->lanes[stream], key_of(start, LANE_UNOPENED));
    }
}

static void prepare_sites(struct replay *replay)
{
    const struct rankline_recording *recording = replay->recording;
    replay->roles = must(calloc(recording->site_count + 1, 1));
    for (uint32_t site = 0; site < recording->site_count; site++) {
        const struct rankline_function *function = &recording->functions[recording->sites[site].function];
        replay->roles[site] = (uint8_t)function->role;
        replay->may_cancel |= !strcmp(function->name, "MPI_Cancel");
    }
}

static void free_replay(struct replay *replay)
{
    for (uint32_t rank = 0; rank < replay->recording->rank_count; rank++)
        array_free(&replay->mailboxes[rank].gaps);
    for (uint32_t host = 0; host < replay->recording->host_count; host++)
        free(replay->hosts[host].lanes.nodes);
    ARRAY_EACH(block, &replay->side_blocks) free(*block);
    array_free(&replay->side_blocks);
    free(replay->host_order.nodes);
    free(replay->hosts);
    free(replay->lanes);
    free(replay->mailboxes);
    free(replay->memberships);
    free(replay->roles);
}

struct replay_counts replay_run(const struct rankline_recording *recording,
                                const struct replay_observer *observers, size_t observer_count)
{
    static const struct replay_observer nobody;
    struct replay replay = {.recording = recording,
                            .observers = observer_count ? observers : &nobody,
                            .observer_count = observer_count};
    replay.memberships = must(calloc(recording->object_count + 1, sizeof *replay.memberships));
    prepare_sites(&replay);
    prepare_mailboxes(&replay);
    prepare_lanes(&replay);
    window_prepare(&replay);
    progress_begin("Matching messages", rows_of(recording));
    while (replay.host_order.nodes[1].key != NEVER) {
        const struct host_state *host = &replay.hosts[replay.host_order.nodes[1].winner];
        take_turn(&replay, &replay.lanes[host->lanes.nodes[1].winner]);
    }
    progress_end();
    collective_finish(&replay);
    free_replay(&replay);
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
