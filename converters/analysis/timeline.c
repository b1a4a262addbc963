#include "timeline.h"
#include "digest.h"
#include "must.h"
#include "order.h"
#include "phrase.h"
#include "site_function.h"
#include "table.h"
#include "timeline_exact.h"
#include "timeline_grid.h"
#include "vocabulary.h"
#include <sys/param.h>

/* A rank keeps its share of LANE_LIMIT threads, but may always have the fewest and never more than the most.
 */
enum { LANE_LIMIT = 4096, FEWEST_THREADS = 2, MOST_THREADS = 256, GAP_LIMIT = 4096 };
enum { SAMPLE_REACH = 4 }; /* in periods */

struct lane_state {
    uint8_t polls_inside;                /* the percent_inside of its latest run of polls */
    uint64_t last_sample, sample_before; /* two different times */
};

struct site_facts {
    enum rankline_role role;
    enum timeline_layer layer;
    uint32_t first_in_function; /* of a sample in the program's code: the first site in the same function */
};

struct timeline_work {
    const struct rankline_recording *recording;
    struct timeline_grid *grid;
    struct timeline_exact *exact;
    struct lane_state *lanes;
    struct site_facts *sites;
    uint64_t sample_period;
    uint32_t memory_metric, memory_slice;
    uint64_t *memory; /* each rank's latest reading */
};

static enum rankline_role role_of(const struct rankline_recording *recording, uint32_t site)
{
    return site_function(recording, site)->role;
}

enum timeline_layer timeline_layer_of(const struct rankline_recording *recording, uint32_t site)
{
    switch (role_of(recording, site)) {
    case RANKLINE_ROLE_FILE_IO:
    case RANKLINE_ROLE_FILE_METADATA:
    case RANKLINE_ROLE_POSIX_IO:
    case RANKLINE_ROLE_POSIX_METADATA: return TIMELINE_IO;
    case RANKLINE_ROLE_TRACER: return TIMELINE_RECORDED;
    default: return TIMELINE_MPI;
    }
}

/* Lanes. */

struct thread {
    uint32_t number, lane;
    uint64_t calls, samples;
    uint64_t start, end;
};

static int by_number(const void *one, const void *other)
{
    const struct thread *a = one, *b = other;
    return ASCENDING(a->number, b->number);
}

static int main_then_busiest(const void *one, const void *other)
{
    const struct thread *a = one, *b = other;
    if (!a->number || !b->number) return by_number(a, b);
    if (a->calls != b->calls) return DESCENDING(a->calls, b->calls);
    if (a->samples != b->samples) return DESCENDING(a->samples, b->samples);
    return by_number(a, b);
}

static bool deserves_lane(const struct rankline_recording *recording, uint32_t number)
{
    const struct rankline_stream *stream = &recording->streams[number];
    if (stream->kind == RANKLINE_STREAM_CALLS)
        return stream->row_count || (stream->position && stream->position->in_call);
    if (stream->kind != RANKLINE_STREAM_SAMPLES || !stream->thread) return false;
    /* The MPI library's own threads are not the program's. */
    struct rankline_cursor *cursor = rankline_cursor_open(recording, number);
    const struct rankline_call *first = rankline_cursor_next(cursor);
    bool deserves = first && strcmp(site_function_name(recording, first->site), SAMPLE_HELPER) != 0;
    rankline_cursor_close(cursor);
    return deserves;
}

/* The threads of a rank that did anything, and its main one. The caller frees them. */
static struct thread *list_threads(const struct rankline_recording *recording,
                                   const struct rankline_rank *rank, size_t *count)
{
    TABLE(struct entry {
        uint64_t key;
        size_t place;
    })
    places = {0};
    struct thread *threads = must(calloc(rank->stream_count + 1, sizeof *threads));
    threads[0] = (struct thread){.start = rank->start, .end = rank->end};
    *count = 1;
    for (uint32_t i = 0; i < rank->stream_count; i++) {
        const struct rankline_stream *stream = &recording->streams[rank->first_stream + i];
        if (!deserves_lane(recording, rank->first_stream + i)) continue;
        struct entry *entry = must(table_put(&places, &(uint64_t){stream->thread}));
        if (stream->thread && !entry->place) {
            entry->place = (*count)++;
            threads[entry->place] = (struct thread){.number = stream->thread, .start = stream->start};
        }
        struct thread *thread = &threads[entry->place];
        *(stream->kind == RANKLINE_STREAM_CALLS ? &thread->calls : &thread->samples) +=
            MAX(1, stream->row_count);
        thread->start = MIN(thread->start, stream->start);
        thread->end = MAX(thread->end, stream->end);
    }
    table_free(&places);
    return threads;
}

static void add_lanes(struct timeline *timeline, uint32_t number, size_t limit)
{
    const struct rankline_recording *recording = timeline->work->recording;
    const struct rankline_rank *rank = &recording->ranks[number];
    size_t found;
    struct thread *threads = list_threads(recording, rank, &found);
    size_t count = MIN(found, limit);
    timeline->threads_left_out += found - count;
    timeline->has_untraced |= rank->has_untraced;
    qsort(threads, found, sizeof *threads, main_then_busiest);
    qsort(threads, count, sizeof *threads, by_number);
    for (struct thread *thread = threads; thread < threads + count; thread++) {
        thread->lane = timeline->lanes.count;
        /* A rank that was left out of the trace must not seem to compute throughout. */
        if (rank->has_untraced && !thread->calls) thread->end = thread->start;
        *must(array_push(&timeline->lanes)) =
            (struct timeline_lane){number, thread->number, thread->start, MIN(thread->end, rank->trace_end),
                                   .sampled = thread->number && !thread->calls};
    }
    for (uint32_t stream = rank->first_stream; stream < rank->first_stream + rank->stream_count; stream++) {
        struct thread wanted = {.number = recording->streams[stream].thread};
        const struct thread *thread = bsearch(&wanted, threads, count, sizeof *threads, by_number);
        if (thread) timeline->stream_lanes[stream] = thread->lane;
    }
    free(threads);
}

/* Shows the application's time, and what follows it only if the run may be stuck there. */
static void lay_out(struct timeline *timeline)
{
    const struct rankline_recording *recording = timeline->work->recording;
    timeline->stream_lanes = must(calloc(recording->stream_count + 1, sizeof *timeline->stream_lanes));
    for (uint32_t i = 0; i < recording->stream_count; i++) timeline->stream_lanes[i] = TIMELINE_NO_LANE;
    size_t limit = MIN(MOST_THREADS, MAX(FEWEST_THREADS, LANE_LIMIT / recording->rank_count));
    timeline->start = UINT64_MAX;
    for (uint32_t number = 0; number < recording->rank_count; number++) {
        const struct rankline_rank *rank = &recording->ranks[number];
        if (!rank->selected) continue;
        add_lanes(timeline, number, limit);
        if (rank->ending == RANKLINE_MISSING) continue;
        timeline->start = MIN(timeline->start, rank->start);
        timeline->end = MAX(timeline->end, recording->complete ? rank->end : recording->end);
    }
    timeline->start = MAX(timeline->start, recording->selection.from);
    timeline->end = MIN(timeline->end, recording->selection.to);
}

static void add_gap(struct timeline *timeline, uint32_t number, struct rankline_span span)
{
    const struct rankline_rank *rank = &timeline->work->recording->ranks[number];
    uint32_t lane = rank->stream_count ? timeline->stream_lanes[rank->first_stream] : TIMELINE_NO_LANE;
    for (; lane < timeline->lanes.count && timeline->lanes.items[lane].rank == number; lane++) {
        if (timeline->lanes.items[lane].sampled) continue;
        struct timeline_stretch gap = {lane, MIN(span.start, timeline->end), MIN(span.end, timeline->end)};
        if (gap.start >= gap.end) continue;
        grid_add(timeline->work->grid, gap, TIMELINE_RECORDED, -1, 0);
        if (timeline->gaps.count < GAP_LIMIT) *must(array_push(&timeline->gaps)) = gap;
    }
}

static void mark_recorded(struct timeline *timeline)
{
    const struct rankline_recording *recording = timeline->work->recording;
    ARRAY_EACH(lane, &timeline->lanes) {
        struct timeline_stretch life = {lane - timeline->lanes.items, lane->start, lane->end};
        if (!lane->sampled) grid_add(timeline->work->grid, life, TIMELINE_RECORDED, 1, 0);
    }
    for (uint32_t i = 0; i < recording->damage_count; i++)
        if (recording->damages[i].rank < recording->rank_count)
            add_gap(timeline, recording->damages[i].rank, recording->damages[i].lost);
    for (uint32_t rank = 0; rank < recording->rank_count; rank++)
        for (size_t i = 0; i < recording->ranks[rank].pause_count; i++)
            add_gap(timeline, rank, recording->ranks[rank].pauses[i]);
}

static struct site_facts *describe_sites(const struct rankline_recording *recording)
{
    TABLE(struct first {
        uint64_t key;
        uint32_t site;
    })
    firsts = {0};
    struct site_facts *sites = must(calloc(recording->site_count, sizeof *sites));
    for (uint32_t site = 0; site < recording->site_count; site++) {
        sites[site] = (struct site_facts){role_of(recording, site), timeline_layer_of(recording, site), 0};
        const char *name = site_function_name(recording, site);
        if (strcmp(name, SAMPLE_SERIAL) != 0 && strcmp(name, SAMPLE_PARALLEL) != 0 &&
            strcmp(name, SAMPLE_WORKER) != 0)
            continue;
        uint64_t key = digest_text(recording->sites[site].frames->outer_function, 0);
        struct first *first = must(table_put(&firsts, &key));
        if (!first->site) first->site = site;
        sites[site].first_in_function = first->site;
    }
    table_free(&firsts);
    return sites;
}

struct timeline *timeline_begin(const struct rankline_recording *recording)
{
    if (!recording->traced || !recording->rank_count) return NULL;
    struct timeline *timeline = must(calloc(1, sizeof *timeline));
    struct timeline_work *work = timeline->work = must(calloc(1, sizeof *work));
    work->recording = recording;
    lay_out(timeline);
    if (timeline->start >= timeline->end) {
        timeline_free(timeline);
        return NULL;
    }
    uint64_t rows = 0;
    for (uint32_t i = 0; i < recording->stream_count; i++)
        if (timeline->stream_lanes[i] != TIMELINE_NO_LANE) rows += recording->streams[i].row_count;
    work->grid = grid_create(timeline, rows);
    work->exact = exact_create(timeline->lanes.count);
    work->lanes = must(calloc(timeline->lanes.count, sizeof *work->lanes));
    work->sites = describe_sites(recording);
    work->memory = must(calloc(recording->rank_count, sizeof *work->memory));
    for (uint32_t i = 1; i < recording->metric_count; i++)
        if (strcmp(recording->metrics[i].name, METRIC_RESIDENT) == 0) work->memory_metric = i;
    const char *period = rankline_find_fact(recording->facts, recording->fact_count, FACT_SAMPLE_PERIOD);
    work->sample_period = period ? strtoull(period, NULL, 10) : 0;
    mark_recorded(timeline);
    return timeline;
}

/* Memory. */

/* Ends the slices before `slice` with each rank's latest reading. */
static void advance_memory(struct timeline *timeline, uint32_t slice)
{
    struct timeline_work *work = timeline->work;
    for (; work->memory_slice < slice; work->memory_slice++) {
        uint64_t sum = 0, ranks = 0, *most = &timeline->memory_most[work->memory_slice];
        for (uint32_t rank = 0; rank < work->recording->rank_count; rank++) {
            sum += work->memory[rank];
            ranks += work->memory[rank] != 0;
            *most = MAX(*most, work->memory[rank]);
        }
        timeline->memory_mean[work->memory_slice] = ranks ? sum / ranks : 0;
    }
}

static void note_metrics(struct timeline *timeline, const struct replay_event *event)
{
    const struct rankline_call *call = event->call;
    uint64_t width = (timeline->end - timeline->start) / TIMELINE_MEMORY_SLICES + 1;
    uint64_t slice =
        MIN((MAX(call->end, timeline->start) - timeline->start) / width, TIMELINE_MEMORY_SLICES - 1);
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct rankline_operation *reading = &call->operations[i];
        if (reading->kind != RANKLINE_OP_METRIC || !reading->object) continue;
        if (reading->object != timeline->work->memory_metric) continue;
        advance_memory(timeline, slice);
        timeline->has_memory = true;
        timeline->work->memory[event->rank] = reading->value;
        timeline->memory_most[slice] = MAX(timeline->memory_most[slice], reading->value);
    }
}

/* Observing the replay. */

static struct timeline_stretch stretch_of(const struct timeline_event *event)
{
    return (struct timeline_stretch){event->lane, event->start, event->end};
}

static void note_wait(struct timeline *timeline, const struct replay_event *event, uint32_t lane)
{
    struct timeline_work *work = timeline->work;
    const struct replay_stamp *cause = event->wait.cause;
    struct timeline_event wait = {.type = TIMELINE_WAIT,
                                  .start = cause->time - event->wait.time,
                                  .end = cause->time,
                                  .lane = lane,
                                  .other_lane = timeline->stream_lanes[cause->stream],
                                  .site = event->call->site,
                                  .wait_kind = event->wait.kind};
    wait.percent_inside = wait.start < event->call->start ? work->lanes[lane].polls_inside : 100;
    grid_add(work->grid, stretch_of(&wait), TIMELINE_WAITING, 1, 0);
    grid_add(work->grid, stretch_of(&wait), work->sites[wait.site].layer, -0.01F * (float)wait.percent_inside,
             0);
    exact_add(work->exact, &wait);
}

static void count_polls(struct timeline_event *event, const struct rankline_call *call)
{
    double inside = 0;
    for (uint32_t i = 0; i < call->operation_count; i++) {
        event->amount += call->operations[i].count;
        inside += (double)call->operations[i].inside;
    }
    event->percent_inside = (uint8_t)MIN(100, 0.5 + 100 * inside / (double)MAX(1, call->end - call->start));
}

static void note_call(struct timeline *timeline, const struct replay_event *event, uint32_t lane)
{
    struct timeline_work *work = timeline->work;
    const struct rankline_call *call = event->call;
    struct timeline_event kept = {.type = TIMELINE_CALL,
                                  .start = call->start,
                                  .end = call->end,
                                  .lane = lane,
                                  .site = call->site,
                                  .percent_inside = 100,
                                  .unfinished = call->flags & RANKLINE_CALL_UNFINISHED};
    if (call->flags & RANKLINE_CALL_POLLS) {
        count_polls(&kept, call);
        work->lanes[lane].polls_inside = kept.percent_inside;
    }
    if (event->wait.time) note_wait(timeline, event, lane);
    enum timeline_layer layer = work->sites[call->site].layer;
    float weight = layer == TIMELINE_RECORDED ? -1 : 0.01F * (float)kept.percent_inside;
    grid_add(work->grid, stretch_of(&kept), layer, weight, call->site);
    exact_add(work->exact, &kept);
}

/* A sample stands for a period of CPU time since the one before, if that is recent. */
static void note_sample(struct timeline *timeline, const struct rankline_call *sample, uint32_t lane)
{
    struct timeline_work *work = timeline->work;
    struct lane_state *state = &work->lanes[lane];
    if (sample->end > state->last_sample) state->sample_before = state->last_sample;
    state->last_sample = sample->end;
    uint64_t length = MIN(sample->end - state->sample_before, SAMPLE_REACH * work->sample_period);
    if (!length) return;
    struct timeline_stretch stretch = {lane, sample->end - length, sample->end};
    uint32_t site = work->sites[sample->site].first_in_function;
    if (site) grid_add_sample(work->grid, stretch, site);
    if (timeline->lanes.items[lane].sampled)
        grid_add(work->grid, stretch, TIMELINE_RECORDED, (float)work->sample_period / (float)length, 0);
}

static void on_leave(void *context, const struct replay_event *event)
{
    struct timeline *timeline = context;
    enum rankline_role role = timeline->work->sites[event->call->site].role;
    uint32_t lane = timeline->stream_lanes[event->stream];
    if (role == RANKLINE_ROLE_METRIC)
        note_metrics(timeline, event);
    else if (lane != TIMELINE_NO_LANE && role == RANKLINE_ROLE_SAMPLE)
        note_sample(timeline, event->call, lane);
    else if (lane != TIMELINE_NO_LANE && role != RANKLINE_ROLE_REGION)
        note_call(timeline, event, lane);
}

static void on_message(void *context, const struct replay_message *message)
{
    struct timeline *timeline = context;
    const struct rankline_call *call = message->received->call;
    struct timeline_event kept = {.type = TIMELINE_MESSAGE,
                                  .start = message->sent->time,
                                  .end = call->end,
                                  .amount = call->operations[message->operation].bytes,
                                  .lane = timeline->stream_lanes[message->received->stream],
                                  .other_lane = timeline->stream_lanes[message->sent->stream],
                                  .tag = call->operations[message->operation].tag};
    if (kept.lane != TIMELINE_NO_LANE && kept.other_lane != TIMELINE_NO_LANE)
        exact_add(timeline->work->exact, &kept);
}

struct replay_observer timeline_observer(struct timeline *timeline)
{
    return (struct replay_observer){timeline, .message = on_message, .leave = on_leave};
}

void timeline_finish(struct timeline *timeline)
{
    struct timeline_work *work = timeline->work;
    if (!work->grid) return;
    if (timeline->has_memory) advance_memory(timeline, TIMELINE_MEMORY_SLICES);
    exact_finish(work->exact, timeline, !work->recording->complete);
    grid_finish(work->grid, timeline);
    work->grid = NULL;
}

void timeline_free(struct timeline *timeline)
{
    if (!timeline) return;
    timeline_finish(timeline);
    free(timeline->work->lanes);
    free(timeline->work->sites);
    free(timeline->work->memory);
    free(timeline->work);
    array_free(&timeline->lanes);
    free(timeline->stream_lanes);
    array_free(&timeline->gaps);
    free(timeline->overall.cells);
    free(timeline->overview.cells);
    ARRAY_EACH(close_up, &timeline->close_ups) free(close_up->cells);
    array_free(&timeline->close_ups);
    array_free(&timeline->exact);
    array_free(&timeline->calls);
    array_free(&timeline->waits);
    array_free(&timeline->messages);
    array_free(&timeline->moments);
    free(timeline);
}
