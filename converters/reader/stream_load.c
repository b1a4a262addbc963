#include "stream_load.h"

#include "codec.h"
#include "fold.h"

enum { TOTALS_COPIES = 2 }; /* in a log */

/* A stream of the rank in hand. */
struct own_stream {
    uint64_t key;    /* the rank's own number for it */
    uint64_t thread; /* above any real one if its note was lost */
    uint32_t kind;
    uint32_t next_sequence;
    uint64_t end; /* of its latest row */
    struct stored_frames chunks;
    struct last_sight *sight;
};

struct gathering {
    struct reading *reading;
    struct rank_files *files;
    struct rank_source *source;
    TABLE(struct own_stream) streams;
    struct bytes totals; /* the newest image */
    bool totals_outran;  /* it was written after the live file was copied */
    struct fold open;    /* of the open chunks' rows that are not traced */
};

static struct own_stream *stream_of(struct gathering *gathering, uint64_t number, unsigned kind)
{
    struct own_stream *stream = table_find(&gathering->streams, &number);
    if (stream) return stream;
    stream = must(table_put(&gathering->streams, &number));
    stream->thread = ((uint64_t)1 << 32) + number;
    stream->kind = kind <= RANKLINE_STREAM_METRICS ? kind : RANKLINE_STREAM_CALLS;
    return stream;
}

/* Chunks before `sequence` should all have been seen by now. */
static void expect_sequence(struct gathering *gathering, const struct own_stream *stream, uint32_t sequence,
                            uint64_t time)
{
    const struct rank_state *state = &gathering->source->state;
    /* A chunk with nothing to trace is folded, and leaves no frame. */
    if (sequence <= stream->next_sequence || gathering->reading->ranks[gathering->files->rank].has_untraced ||
        (state->trace_end && time > state->trace_end))
        return;
    uint32_t lost = sequence - stream->next_sequence;
    reading_damage(gathering->reading, gathering->files->rank, "log",
                   (struct rankline_span){stream->end, time}, "has lost %u chunk%s of calls.", lost,
                   lost == 1 ? "" : "s");
}

static void add_chunk(struct gathering *gathering, struct own_stream *stream, struct stored_frame chunk)
{
    struct shared_clock *clock = &gathering->reading->clocks.items[gathering->source->clock];
    stream->next_sequence = chunk.header.sequence + 1;
    if (!chunk.header.row_count) return;
    clock->earliest = earlier(clock->earliest, chunk.header.start);
    stream->end = later(stream->end, chunk.header.end);
    *must(array_push(&stream->chunks)) = chunk;
}

static void gather_sealed(struct gathering *gathering)
{
    ARRAY_EACH(frame, &gathering->files->scan.frames) {
        if (frame->header.kind != FRAME_CHUNK) continue;
        struct own_stream *stream = stream_of(gathering, frame->header.stream, frame->header.stream_kind);
        if (frame->header.sequence < stream->next_sequence) continue;
        expect_sequence(gathering, stream, frame->header.sequence, frame->header.start);
        add_chunk(gathering, stream, *frame);
    }
}

static void find_newest_totals(struct gathering *gathering)
{
    struct rank_files *files = gathering->files;
    struct bytes content = {0};
    bool damaged = false;
    unsigned copies = 0;
    gathering->totals = files->live.totals;
    files->live.totals = content;
    ARRAY_EACH(frame, &files->scan.frames) {
        if (frame->header.kind != FRAME_TOTALS || copies++ >= TOTALS_COPIES) continue;
        const struct totals_image *held = log_totals_image(&gathering->totals);
        const struct totals_image *image =
            log_unpack(&files->log, frame, &content) ? log_totals_image(&content) : NULL;
        damaged |= !image;
        if (!image || (held && image->generation < held->generation)) continue;
        gathering->totals_outran |= !held || image->generation > held->generation;
        struct bytes spare = gathering->totals;
        gathering->totals = content;
        content = spare;
        gathering->source->totals = *frame;
        gathering->source->has_totals = true;
    }
    if (damaged && gathering->source->has_totals)
        reading_damage(gathering->reading, files->rank, "log", NO_TIME, "has a damaged copy of its totals.");
    else if (damaged)
        reading_damage(gathering->reading, files->rank, "log", WHOLE_RUN, "has damaged totals.");
    array_free(&content);
}

static bool is_poll_site(const struct gathering *gathering, uint32_t own_site)
{
    const struct reading *reading = gathering->reading;
    uint32_t site = numbering_get(&gathering->source->sites, own_site);
    return reading->functions.items[reading->address_sites.items[site].function].role == RANKLINE_ROLE_POLL;
}

static void copy_open_regions(struct reading *reading, struct last_sight *sight, const struct live_slot *slot)
{
    uint32_t count = sight->position.region_count = earlier(slot->region_count, LIVE_REGIONS);
    sight->regions = reading_keep(reading, NULL, count * sizeof *sight->regions);
    for (uint32_t i = 0; i < count; i++) {
        const struct live_region *region = &slot->regions[i];
        sight->regions[i] = (struct rankline_open_region){
            region->region, region->start, slot->inside - earlier(region->inside, slot->inside)};
    }
}

/* When the thread left its latest MPI call. Rows of file access or of regions may follow that call's. */
static uint64_t left_at(const struct slot_copy *copy, uint64_t last_end)
{
    const struct live_slot *slot = copy->slot;
    uint64_t time = slot->start;
    if (!slot->site || !copy->rows.count) return later(time, last_end);
    for (size_t at = 0; at < copy->rows.count;) {
        const struct rankline_call *row = (void *)(copy->rows.items + at);
        if (row->start <= slot->start || row->site == slot->site) time = later(time, row->end);
        at += row_size(row);
    }
    return time;
}

static struct last_sight *sight_of(struct gathering *gathering, const struct slot_copy *copy,
                                   uint64_t last_end)
{
    const struct live_slot *slot = copy->slot;
    const struct rankline_call *last = copy->rows.count ? (void *)(copy->rows.items + copy->last_row) : NULL;
    struct last_sight *sight = reading_keep(gathering->reading, NULL, sizeof *sight);
    struct rankline_position *position = &sight->position;
    bool at_poll = is_poll_site(gathering, slot->site);
    sight->call_start = slot->start;
    position->in_call = slot->in_call && last_end <= slot->start;
    position->polling = last && last->flags & RANKLINE_CALL_POLLS && (at_poll || !position->in_call);
    position->site = slot->site || !last ? slot->site : last->site;
    position->since = position->polling ? copy->polls_start : left_at(copy, last_end);
    if (position->polling || (position->in_call && !at_poll)) {
        position->intent_count = earlier(slot->intent_count, LIVE_INTENTS);
        position->intents_cut = slot->intent_count > LIVE_INTENTS;
    }
    sight->intents =
        reading_keep(gathering->reading, slot->intents, position->intent_count * sizeof *slot->intents);
    copy_open_regions(gathering->reading, sight, slot);
    return sight;
}

static void fold_open_rows(struct gathering *gathering, const struct slot_copy *copy, unsigned flags,
                           bool on_thread_0)
{
    uint64_t reset = gathering->reading->ranks[gathering->files->rank].reset;
    for (size_t at = 0; at < copy->rows.count;) {
        const struct rankline_call *row = (void *)(copy->rows.items + at);
        if ((row->flags & flags) == flags && row->start >= reset)
            fold_call(&gathering->open, row, on_thread_0);
        at += row_size(row);
    }
}

/* Encoded as the tracer would have, they take little memory and are read like any other chunk. */
static void seal_open_rows(struct gathering *gathering, struct own_stream *stream,
                           const struct slot_copy *copy)
{
    struct reading *reading = gathering->reading;
    /* The encoder has a table by site, which a damaged number must not blow up. */
    for (size_t at = 0; at < copy->rows.count;) {
        struct rankline_call *row = (void *)(copy->rows.items + at);
        row->site = earlier(row->site, gathering->source->sites.count + 1);
        at += row_size(row);
    }
    if (!reading->encoder) reading->encoder = must(encoder_create());
    struct frame_header header = {
        .stream = stream->key, .stream_kind = stream->kind, .sequence = copy->slot->commit >> 32};
    struct piece frame =
        encoder_encode(reading->encoder, header, (struct piece){copy->rows.items, copy->rows.count}, 1);
    if (frame.size) add_chunk(gathering, stream, log_keep_frame(reading, frame.bytes));
}

/* layout.h says which rows of an open chunk are stale. */
static void gather_open(struct gathering *gathering, const struct slot_copy *copy)
{
    const struct live_slot *slot = copy->slot;
    struct own_stream *stream = stream_of(gathering, slot->stream, slot->stream_kind);
    uint32_t sequence = slot->commit >> 32;
    const struct totals_image *image = log_totals_image(&gathering->totals);
    bool noted = image && image->stream == slot->stream && image->sequence >= sequence;
    bool folded = noted || gathering->totals_outran;
    bool traces = gathering->reading->public.traced && !gathering->source->state.trace_end;
    bool taken = sequence < stream->next_sequence || (noted && image->whole);
    const struct rankline_call *first = copy->rows.count ? (void *)copy->rows.items : NULL;

    expect_sequence(gathering, stream, sequence, first ? first->start : UINT64_MAX);
    if (first && (traces || noted) && !taken) seal_open_rows(gathering, stream, copy);
    if (first && !folded)
        fold_open_rows(gathering, copy, traces || taken ? RANKLINE_CALL_UNTRACED : 0, stream->thread == 0);
    if (first)
        stream->end = later(stream->end, ((struct rankline_call *)(copy->rows.items + copy->last_row))->end);
    if (stream->kind == RANKLINE_STREAM_CALLS) stream->sight = sight_of(gathering, copy, stream->end);
    if (slot->start <= TIME_LIMIT)
        gathering->source->last_seen = later(gathering->source->last_seen, slot->start);
}

/* Keeps the totals that are in no frame of the log packed, since there may be thousands of such ranks. */
static void keep_totals(struct gathering *gathering)
{
    const struct totals_image *image = log_totals_image(&gathering->totals);
    if (!gathering->open.totals.count && (!image || gathering->source->has_totals)) return;
    for (uint32_t i = 0; image && i < image->count; i++) fold_total(&gathering->open, &image->totals[i]);
    must_exist(gathering->open.failed ? NULL : gathering);
    size_t size = sizeof *image + gathering->open.totals.count * sizeof *image->totals;
    struct totals_image *whole = must(calloc(1, size));
    TABLE_EACH(total, &gathering->open.totals) whole->totals[whole->count++] = *total;
    struct bytes frame = {0};
    gathering->source->has_totals = frame_pack(&frame, FRAME_TOTALS, 0, (struct piece){whole, size});
    if (gathering->source->has_totals)
        gathering->source->totals = log_keep_frame(gathering->reading, frame.items);
    array_free(&frame);
    free(whole);
}

static int compare_streams(const void *one, const void *other)
{
    const struct own_stream *a = one, *b = other;
    if (a->thread != b->thread) return ASCENDING(a->thread, b->thread);
    if (a->kind != b->kind) return ASCENDING(a->kind, b->kind);
    return ASCENDING(a->key, b->key);
}

static void add_stream(struct reading *reading, uint32_t rank, uint32_t thread, const struct own_stream *own)
{
    struct rank_source *source = &reading->rank_sources[rank];
    if (reading->ranks[rank].stream_count++ == 0) reading->ranks[rank].first_stream = reading->streams.count;
    *must(array_push(&reading->streams)) =
        (struct rankline_stream){.kind = own->kind, .rank = rank, .thread = thread, .end = own->end};
    *must(array_push(&reading->stream_sources)) =
        (struct stream_source){source->chunks.count, own->chunks.count, own->sight};
    ARRAY_EACH(chunk, &own->chunks) *must(array_push(&source->chunks)) = *chunk;
    source->last_seen = later(source->last_seen, own->end);
}

void stream_load_missing(struct reading *reading, uint32_t rank)
{
    add_stream(reading, rank, 0, &(struct own_stream){.kind = RANKLINE_STREAM_CALLS});
}

static void add_streams(struct gathering *gathering)
{
    uint32_t rank = gathering->files->rank, thread = 0;
    ARRAY(struct own_stream) sorted = {0};
    TABLE_EACH(stream, &gathering->streams) *must(array_push(&sorted)) = *stream;
    ARRAY_SORT(&sorted, compare_streams);
    if (!sorted.count || sorted.items->thread != 0 || sorted.items->kind != RANKLINE_STREAM_CALLS)
        stream_load_missing(gathering->reading, rank);
    uint64_t own_thread = 0;
    ARRAY_EACH(stream, &sorted) {
        thread += stream->thread != own_thread;
        own_thread = stream->thread;
        add_stream(gathering->reading, rank, thread, stream);
        array_free(&stream->chunks);
    }
    array_free(&sorted);
}

void stream_load(struct reading *reading, struct rank_files *files, const struct note_stream *declared,
                 size_t declared_count)
{
    struct gathering gathering = {reading, files, .source = &reading->rank_sources[files->rank]};
    for (size_t i = 0; i < declared_count; i++)
        stream_of(&gathering, declared[i].stream, declared[i].kind)->thread = declared[i].thread;
    gather_sealed(&gathering);
    find_newest_totals(&gathering);
    ARRAY_EACH(copy, &files->live.slots) gather_open(&gathering, copy);
    keep_totals(&gathering);
    add_streams(&gathering);
    table_free(&gathering.streams);
    table_free(&gathering.open.totals);
    array_free(&gathering.totals);
}
