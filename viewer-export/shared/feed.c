#include "feed.h"

#include "must.h"
#include "progress.h"
#include "repairs.h"
#include "request_links.h"

enum { PROGRESS_ROWS = 8192, FIRST_LOOK_BACK_NS = 1000000 };

/* One thread of the rank. */
struct lane {
    uint32_t stream;
    struct rankline_cursor *cursor; /* open only while the thread lives */
    struct repairs_place place;
    struct rankline_call *next;
    uint64_t start, end; /* of `next`, or the stream's start before it is opened */
    uint64_t now;
    uint32_t region; /* the innermost open one */
    bool begun;
};

struct walk {
    const struct feed *feed;
    const struct rankline_rank *rank;
    const struct feed_sink *sink; /* NULL while looking ahead */
    ARRAY(struct lane) lanes;     /* a heap, with the earliest next call on top */
    ARRAY(struct feed_link) links;
    ARRAY(uint32_t) path;
    struct request_links requests;
};

static uint64_t advance(const struct walk *walk, struct lane *lane, uint64_t time)
{
    time = feed_clamp(walk->feed, time);
    if (time > lane->now) lane->now = time;
    return lane->now;
}

/* A region names its whole nesting, so a begin or end that was lost is made good by the next one. */
static void move_to_region(struct walk *walk, struct lane *lane, uint32_t target)
{
    const struct rankline_region *regions = walk->feed->recording->regions;
    const struct feed_sink *sink = walk->sink;
    walk->path.count = 0;
    for (uint32_t shared = target; shared != lane->region;) {
        if (lane->region > shared) {
            sink->region(sink->context, lane->stream, lane->now, lane->region, false);
            lane->region = regions[lane->region].parent;
        } else {
            *must(array_push(&walk->path)) = shared;
            shared = regions[shared].parent;
        }
    }
    while (walk->path.count)
        sink->region(sink->context, lane->stream, lane->now, walk->path.items[--walk->path.count], true);
    lane->region = target;
}

static bool marks_region(const struct rankline_operation *operation)
{
    return operation->kind == RANKLINE_OP_REGION_BEGIN || operation->kind == RANKLINE_OP_REGION_END;
}

static uint32_t region_after(const struct rankline_recording *recording,
                             const struct rankline_operation *mark)
{
    return mark->kind == RANKLINE_OP_REGION_BEGIN ? mark->object : recording->regions[mark->object].parent;
}

static bool find_last_region(const struct rankline_recording *recording, uint32_t stream,
                             struct rankline_span span, uint32_t *region)
{
    bool found = false;
    struct rankline_cursor *cursor = rankline_cursor_open_span(recording, stream, span.start, span.end);
    for (const struct rankline_call *call; (call = rankline_cursor_next(cursor)) && call->start < span.end;)
        for (uint32_t i = 0; i < call->operation_count; i++) {
            if (!marks_region(&call->operations[i])) continue;
            *region = region_after(recording, &call->operations[i]);
            found = true;
        }
    rankline_cursor_close(cursor);
    return found;
}

/* Looks back from the window in growing steps, and so reads little more than it must. */
static uint32_t region_at_window(const struct feed *feed, uint32_t stream)
{
    if (feed->recording->region_count <= 1) return 0;
    uint32_t region = 0;
    struct rankline_span span = {feed->from, feed->from};
    for (uint64_t step = FIRST_LOOK_BACK_NS; span.start > 0; step *= 4) {
        span = (struct rankline_span){span.start > step ? span.start - step : 0, span.start};
        if (find_last_region(feed->recording, stream, span, &region)) break;
    }
    return region;
}

static void begin_lane(struct walk *walk, struct lane *lane)
{
    const struct feed *feed = walk->feed;
    const struct feed_sink *sink = walk->sink;
    const struct rankline_stream *stream = &feed->recording->streams[lane->stream];
    bool first = lane->stream == walk->rank->first_stream;
    bool overlaps = stream->start <= feed->to && stream->end >= feed->from;
    uint32_t region = overlaps || first ? region_at_window(feed, lane->stream) : 0;
    lane->begun = first || lane->next || region;
    if (!lane->begun) return;
    advance(walk, lane, lane->next && lane->next->start < stream->start ? lane->next->start : stream->start);
    sink->begin(sink->context, lane->stream, lane->now);
    if (first && walk->requests.inherited && sink->inherit)
        sink->inherit(sink->context, lane->stream, lane->now, walk->requests.inherited);
    move_to_region(walk, lane, region);
}

static void end_lane(struct walk *walk, struct lane *lane)
{
    if (lane->begun) {
        advance(walk, lane, walk->feed->recording->streams[lane->stream].end);
        if (lane->stream == walk->rank->first_stream) advance(walk, lane, walk->rank->end);
        move_to_region(walk, lane, 0);
        if (walk->sink->end) walk->sink->end(walk->sink->context, lane->stream, lane->now);
    }
    rankline_cursor_close(lane->cursor);
}

static void give_regions(struct walk *walk, struct lane *lane, const struct rankline_call *call)
{
    const struct rankline_recording *recording = walk->feed->recording;
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct rankline_operation *mark = &call->operations[i];
        if (!marks_region(mark)) continue;
        if (mark->kind == RANKLINE_OP_REGION_BEGIN)
            move_to_region(walk, lane, recording->regions[mark->object].parent);
        move_to_region(walk, lane, region_after(recording, mark));
    }
}

static void give_polls(struct walk *walk, const struct lane *lane, const struct rankline_call *run)
{
    const struct feed_sink *sink = walk->sink;
    double inside = 0, span = (double)(run->end - run->start);
    for (uint32_t i = 0; i < run->operation_count; i++) inside += (double)run->operations[i].inside;
    /* A window may have cut the run to less than its time inside. */
    double scale = inside > span ? span / inside : 1;
    union {
        struct rankline_call call;
        char room[sizeof(struct rankline_call) + sizeof(struct rankline_operation)];
    } part = {{.end = inside < span ? run->end - (uint64_t)inside : run->start,
               .flags = RANKLINE_CALL_POLLS,
               .operation_count = 1}};
    sink->region(sink->context, lane->stream, run->start, FEED_POLLING, true);
    for (uint32_t i = 0; i < run->operation_count; i++) {
        const struct rankline_operation *polls = &run->operations[i];
        if (polls->kind != RANKLINE_OP_POLLS) continue;
        double length = (double)polls->inside * scale;
        part.call.start = part.call.end;
        part.call.end =
            length < (double)(run->end - part.call.start) ? part.call.start + (uint64_t)length : run->end;
        part.call.site = polls->site;
        memcpy(part.room + sizeof part.call, polls, sizeof *polls);
        sink->call(sink->context, lane->stream, &part.call, &(struct feed_link){0});
    }
    sink->region(sink->context, lane->stream, run->end, FEED_POLLING, false);
}

static void give_call(struct walk *walk, struct lane *lane)
{
    struct rankline_call *call = lane->next;
    if (!array_reserve(&walk->links, call->operation_count + 1U)) must_exist(NULL);
    struct feed_link *links = walk->links.items;
    const struct feed *feed = walk->feed;
    if (feed->repairs) repairs_apply(feed->repairs, &lane->place, call);
    for (uint32_t i = 0; i < call->operation_count; i++)
        links[i] = (struct feed_link){.lone = feed->finds_lone &&
                                              repairs_is_lone(feed->repairs, &lane->place, call, i)};
    request_links_add(&walk->requests, call, lane->start, lane->end, links);
    if (!walk->sink) return;

    call->start = advance(walk, lane, call->start);
    if (site_function(feed->recording, call->site)->role == RANKLINE_ROLE_REGION)
        give_regions(walk, lane, call);
    call->end = advance(walk, lane, call->end);
    if (call->flags & RANKLINE_CALL_POLLS && call->operation_count == 1 && call->operations->count == 1)
        call->flags &= ~RANKLINE_CALL_POLLS;
    if (call->flags & RANKLINE_CALL_POLLS)
        give_polls(walk, lane, call);
    else
        walk->sink->call(walk->sink->context, lane->stream, call, links);
}

static void step_lane(struct walk *walk, struct lane *lane)
{
    const struct feed *feed = walk->feed;
    if (lane->cursor) {
        give_call(walk, lane);
        lane->next = rankline_cursor_next(lane->cursor);
    } else {
        lane->cursor = rankline_cursor_open(feed->recording, lane->stream);
        lane->place.stream = lane->stream;
        lane->next = rankline_cursor_next(lane->cursor);
        if (walk->sink) begin_lane(walk, lane);
    }
    if (!lane->next) return;
    lane->start = lane->next->start;
    lane->end = lane->next->end;
}

static bool precedes(const struct lane *one, const struct lane *other)
{
    if (one->start != other->start) return one->start < other->start;
    return one->end != other->end ? one->end < other->end : one->stream < other->stream;
}

static void sift_down(struct lane *lanes, size_t count, size_t at)
{
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && precedes(&lanes[child + 1], &lanes[child]);
        if (!precedes(&lanes[child], &lanes[at])) return;
        struct lane moved = lanes[at];
        lanes[at] = lanes[child];
        lanes[child] = moved;
    }
}

static void walk_lanes(struct walk *walk)
{
    const struct rankline_stream *streams = walk->feed->recording->streams;
    for (uint32_t i = 0; i < walk->rank->stream_count; i++) {
        uint32_t stream = walk->rank->first_stream + i;
        if (streams[stream].kind == RANKLINE_STREAM_CALLS)
            *must(array_push(&walk->lanes)) = (struct lane){.stream = stream, .start = streams[stream].start};
    }
    struct lane *lanes = walk->lanes.items;
    for (size_t at = walk->lanes.count / 2; at-- > 0;) sift_down(lanes, walk->lanes.count, at);

    uint64_t rows = 0;
    while (walk->lanes.count) {
        step_lane(walk, lanes);
        if (!lanes->next) {
            end_lane(walk, lanes);
            *lanes = lanes[--walk->lanes.count];
        } else if (++rows % PROGRESS_ROWS == 0 && walk->sink) {
            progress_advance(PROGRESS_ROWS);
        }
        if (walk->lanes.count > 1) sift_down(lanes, walk->lanes.count, 0);
    }
    if (walk->sink) progress_advance(rows % PROGRESS_ROWS);
}

void feed_rank(const struct feed *feed, uint32_t rank, const struct feed_sink *sink)
{
    struct walk walk = {.feed = feed, .rank = &feed->recording->ranks[rank]};
    walk.requests.inherits = feed->from > 0;
    if (feed->looks_ahead) {
        walk_lanes(&walk);
        request_links_rewind(&walk.requests);
    }
    walk.sink = sink;
    walk_lanes(&walk);
    request_links_free(&walk.requests);
    array_free(&walk.lanes);
    array_free(&walk.links);
    array_free(&walk.path);
}

uint64_t feed_rows(const struct feed *feed, uint32_t rank)
{
    const struct rankline_rank *about = &feed->recording->ranks[rank];
    uint64_t rows = 0;
    for (uint32_t i = 0; about->selected && i < about->stream_count; i++) {
        const struct rankline_stream *stream = &feed->recording->streams[about->first_stream + i];
        if (stream->kind != RANKLINE_STREAM_CALLS) continue;
        uint64_t shown = feed_clamp(feed, stream->end) - feed_clamp(feed, stream->start);
        uint64_t whole = stream->end - stream->start;
        rows += shown < whole ? (uint64_t)((double)stream->row_count * (double)shown / (double)whole)
                              : stream->row_count;
    }
    return rows;
}

bool recording_calls(const struct rankline_recording *recording, const char *function)
{
    for (uint32_t i = 0; i < recording->function_count; i++)
        if (strcmp(recording->functions[i].name, function) == 0) return true;
    return false;
}

/* A killed rank's trace has no gap: it only ends early. */
static bool has_gaps(const struct rankline_recording *recording)
{
    if (recording->all_calls_traced) return false;
    if (recording->damage_count || recording->selection.from > 0 || recording->selection.to < recording->end)
        return true;
    for (uint32_t i = 0; i < recording->rank_count; i++) {
        const struct rankline_rank *rank = &recording->ranks[i];
        if (!rank->selected || rank->ending == RANKLINE_MISSING || rank->pause_count || rank->has_untraced ||
            rank->trace_end != UINT64_MAX || rank->troubles & RANKLINE_TROUBLE_LOST_CALLS)
            return true;
    }
    return false;
}

static bool stream_frees_receive(const struct rankline_recording *recording, uint32_t stream)
{
    bool found = false;
    struct rankline_cursor *cursor = rankline_cursor_open(recording, stream);
    for (const struct rankline_call *call; !found && (call = rankline_cursor_next(cursor));)
        for (uint32_t i = 0; i < call->operation_count; i++) found |= is_freed_receive(&call->operations[i]);
    rankline_cursor_close(cursor);
    return found;
}

/* The send that such a receive took must be found, or viewers would pair it with the next receive. */
static bool frees_receives(const struct rankline_recording *recording)
{
    if (!recording_calls(recording, "MPI_Request_free")) return false;
    for (uint32_t i = 0; i < recording->stream_count; i++)
        if (recording->streams[i].kind == RANKLINE_STREAM_CALLS && stream_frees_receive(recording, i))
            return true;
    return false;
}

struct feed *feed_open(const struct rankline_recording *recording, enum feed_judgement judgement)
{
    struct feed *feed = must(calloc(1, sizeof *feed));
    feed->recording = recording;
    feed->from = recording->selection.from;
    feed->to = recording->selection.to;
    feed->has_gaps = has_gaps(recording);
    feed->finds_lone = judgement == FEED_ALWAYS ||
                       (judgement == FEED_AT_GAPS && (feed->has_gaps || frees_receives(recording)));
    feed->looks_ahead =
        feed->finds_lone || (judgement != FEED_UNJUDGED && recording_calls(recording, "MPI_Cancel"));
    if (feed->finds_lone || recording->host_count > 1) feed->repairs = repairs_find(recording);
    return feed;
}

void feed_close(struct feed *feed)
{
    repairs_free(feed->repairs);
    free(feed);
}
