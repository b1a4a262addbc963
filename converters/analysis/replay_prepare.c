/* Sets up the state of a replay, and frees it. */
#include "must.h"
#include "replay_order.h"

/* A lane that runs ahead must look at all the others of its rank. */
enum { MOST_STREAMS_TO_LEAD = 16 };

static void tournament_create(struct tournament *tournament, uint32_t count)
{
    for (tournament->size = 1; tournament->size < count;) tournament->size *= 2;
    size_t bytes = 2 * (size_t)tournament->size * sizeof *tournament->nodes;
    tournament->nodes = memset(must(malloc(bytes)), 0xFF, bytes);
}

static int compare_spans(const void *first, const void *second)
{
    const struct rankline_span *one = first, *other = second;
    return ASCENDING(one->start, other->start);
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
        ARRAY_SORT(&mailbox->gaps, compare_spans);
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
        replay->rows += recording->streams[stream].row_count;
        lane->previous_end = recording->selection.from;
        lane->leaf = replay->hosts[lane->mailbox->host].lanes.size++;
        if (recording->streams[stream].kind != RANKLINE_STREAM_CALLS) continue;
        lane->may_lead = replay->may_lead && recording->ranks[rank].stream_count <= MOST_STREAMS_TO_LEAD;
        lane->mailbox->present = true;
        lane->mailbox->open_lanes++;
    }
    tournament_create(&replay->host_order, recording->host_count);
    for (uint32_t host = 0; host < recording->host_count; host++) {
        tournament_create(&replay->hosts[host].lanes, replay->hosts[host].lanes.size);
        replay->counts.clock_uncertainty =
            later(replay->counts.clock_uncertainty, recording->hosts[host].clock_uncertainty);
    }
}

/* A stream gets its cursor only when its time comes, for the sake of many short-lived threads. */
static void schedule_lanes(struct replay *replay)
{
    const struct rankline_recording *recording = replay->recording;
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        uint64_t start = recording->streams[stream].thread ? recording->streams[stream].start : 0;
        if (replay->lanes[stream].mailbox)
            schedule(replay, &replay->lanes[stream], key_of(start, LANE_UNOPENED));
    }
}

static void prepare_sites(struct replay *replay)
{
    const struct rankline_recording *recording = replay->recording;
    replay->persistence = must(calloc(recording->site_count + 1, 1));
    replay->roles = must(calloc(recording->site_count + 1, 1));
    for (uint32_t site = 0; site < recording->site_count; site++) {
        const struct rankline_function *function = site_function(recording, site);
        replay->roles[site] = (uint8_t)function->role;
        replay->may_cancel |= !strcmp(function->name, "MPI_Cancel");
    }
}

void replay_prepare(struct replay *replay)
{
    const struct rankline_recording *recording = replay->recording;
    replay->memberships = must(calloc(recording->object_count + 1, sizeof *replay->memberships));
    prepare_sites(replay);
    prepare_mailboxes(replay);
    /* Where calls are missing, only the order of time keeps a receive from taking a much later send. */
    replay->may_lead = replay->observers->roughly_in_order && !replay->interrupted;
    prepare_lanes(replay);
    schedule_lanes(replay);
    replay->call_interval = recording->end / (replay->rows / later(recording->rank_count, 1) + 1) + 1;
}

void replay_free(struct replay *replay)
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
    free(replay->persistence);
}
