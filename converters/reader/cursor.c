/* Cursors. They decode a batch of calls at a time: an analysis takes turns among thousands of them, and each
 * turn at a decoder starts with all of its state out of the cache. */
#include "codec.h"
#include "cursor_count.h"
#include "log_scan.h"
#include "renumber.h"
#include <stdatomic.h>

enum {
    BATCH_BYTES = 8 << 10,
    CACHE_LINE = 64,
    PREFETCH_BYTES = 128,
    /* A chunk's columns take up to 100 kB. Past this many at once, a decoder keeps only a slice. That would
       add a quarter to the time of a replay with few ranks, but is lost in the cache misses of one with many.
     */
    MANY_DECODERS = 1024,
    SLICE_ROWS = 2048,
    OPERATION_LIMIT = (1 << 24) - 1,
    PUBLIC_FLAGS = RANKLINE_CALL_POLLS | RANKLINE_CALL_CONTINUED
};

struct rankline_cursor {
    uint8_t *next, *end; /* the calls of the batch that are still to be handed out */
    struct bytes batch;
    struct decoder *decoder;    /* NULL before the first chunk and after the last */
    struct rankline_call *held; /* a row that was decoded while joining, and starts the next call */
    uint32_t rows_left;         /* that the chunk's header promises */
    struct rankline_span window;
    struct rankline_span chunk; /* no row of this chunk is earlier or later */
    bool chunk_in_order;        /* its rows are in that span as they come */
    bool counting, has_calls, on_thread_0, done;
    struct renumbering renumbering;
    uint64_t reset;
    struct fold fold;

    const struct reading *reading;
    uint32_t stream;
    size_t next_chunk, chunk_limit;
    const struct last_sight *unfinished;
};

static atomic_uint decoder_count;

static const struct stored_frame *chunks_of(const struct rankline_cursor *cursor)
{
    const struct reading *reading = cursor->reading;
    return reading->rank_sources[reading->streams.items[cursor->stream].rank].chunks.items;
}

static void skip_to_window(struct rankline_cursor *cursor)
{
    const struct stored_frame *chunks = chunks_of(cursor);
    for (size_t high = cursor->chunk_limit; cursor->next_chunk < high;) {
        size_t middle = (cursor->next_chunk + high) / 2;
        if (chunks[middle].span.end < cursor->window.start)
            cursor->next_chunk = middle + 1;
        else
            high = middle;
    }
}

struct rankline_cursor *rankline_cursor_open_span(const struct rankline_recording *recording, uint32_t stream,
                                                  uint64_t from, uint64_t to)
{
    const struct reading *reading = reading_of(recording);
    struct rankline_cursor *cursor = must(calloc(1, sizeof *cursor));
    cursor->done =
        stream >= recording->stream_count || !recording->ranks[recording->streams[stream].rank].selected;
    cursor->stream = stream;
    if (cursor->done) return cursor;
    const struct stream_source *source = &reading->stream_sources.items[stream];
    uint32_t rank = recording->streams[stream].rank;
    cursor->reading = reading;
    cursor->window = (struct rankline_span){from, to};
    cursor->renumbering = renumbering_of(reading, rank);
    cursor->has_calls = recording->streams[stream].kind == RANKLINE_STREAM_CALLS;
    cursor->on_thread_0 = recording->streams[stream].thread == 0;
    cursor->reset = recording->ranks[rank].reset;
    cursor->next_chunk = source->first_chunk;
    cursor->chunk_limit = source->first_chunk + source->chunk_count;
    if (recording->traced && source->sight && source->sight->position.in_call)
        cursor->unfinished = source->sight;
    skip_to_window(cursor);
    return cursor;
}

struct rankline_cursor *rankline_cursor_open(const struct rankline_recording *recording, uint32_t stream)
{
    return rankline_cursor_open_span(recording, stream, recording->selection.from, recording->selection.to);
}

struct rankline_cursor *rankline_cursor_open_counting(const struct rankline_recording *recording,
                                                      uint32_t stream)
{
    struct rankline_cursor *cursor = rankline_cursor_open(recording, stream);
    cursor->counting = true;
    return cursor;
}

static void drop_decoder(struct rankline_cursor *cursor)
{
    if (cursor->decoder) decoder_count--;
    decoder_destroy(cursor->decoder);
    cursor->decoder = NULL;
}

void rankline_cursor_close(struct rankline_cursor *cursor)
{
    if (!cursor) return;
    drop_decoder(cursor);
    table_free(&cursor->fold.totals);
    array_free(&cursor->batch);
    free(cursor);
}

/* Hands the chunk to `take`, which is decoder_start or decoder_resume. */
static bool load_chunk(struct rankline_cursor *cursor, const struct stored_frame *chunk,
                       __typeof__(decoder_start) *take)
{
    struct raw_file log =
        log_reopen(cursor->reading, cursor->reading->streams.items[cursor->stream].rank, chunk);
    struct bytes buffer = {0};

    const void *payload = log_payload(&log, chunk, &buffer);
    raw_close(&log);
    bool loaded = payload && take(cursor->decoder, &chunk->header, payload);
    array_free(&buffer);
    if (loaded && decoder_count > MANY_DECODERS && chunk->header.row_count > SLICE_ROWS)
        must_exist(decoder_trim(cursor->decoder, SLICE_ROWS) ? cursor : NULL);
    return loaded;
}

static bool start_chunk(struct rankline_cursor *cursor, const struct stored_frame *chunk)
{
    const struct clock_line *clock = &cursor->renumbering.clock;
    if (!cursor->decoder) {
        cursor->decoder = must(decoder_create());
        decoder_count++;
    }
    cursor->chunk = chunk->span;
    cursor->chunk_in_order = chunk->header.end - chunk->header.start < TIME_LIMIT &&
                             clock_line_unbounded(clock, chunk->header.start) == chunk->span.start &&
                             clock_line_unbounded(clock, chunk->header.end) == chunk->span.end;
    return load_chunk(cursor, chunk, decoder_start);
}

static inline struct rankline_call *decode_row(struct rankline_cursor *cursor)
{
    struct rankline_call *row = decoder_next(cursor->decoder);
    if (row) cursor->rows_left--;
    return row;
}

/* Opening decodes nothing, so only a cursor can find that a chunk has fewer rows than it promises. */
static void end_chunk(struct rankline_cursor *cursor)
{
    if (!cursor->rows_left) return;
    const struct stored_frame *chunk = &chunks_of(cursor)[cursor->next_chunk - 1];
    if (chunk->checked)
        log_fail_on_chunk(cursor->reading, cursor->reading->streams.items[cursor->stream].rank, chunk);
    cursor->rows_left = 0;
}

/* The first row of the chunk's next slice, or else of the next sound chunk that starts before `limit`. */
__attribute__((noinline)) static struct rankline_call *row_of_next_chunk(struct rankline_cursor *cursor,
                                                                         uint64_t limit)
{
    if (cursor->decoder && decoder_is_trimmed(cursor->decoder) &&
        load_chunk(cursor, &chunks_of(cursor)[cursor->next_chunk - 1], decoder_resume)) {
        struct rankline_call *row = decode_row(cursor);
        if (row) return row;
    }
    for (end_chunk(cursor); cursor->next_chunk < cursor->chunk_limit; end_chunk(cursor)) {
        const struct stored_frame *chunk = &chunks_of(cursor)[cursor->next_chunk++];
        if (chunk->span.start >= limit) break;
        cursor->rows_left = chunk->header.row_count;
        struct rankline_call *row = start_chunk(cursor, chunk) ? decode_row(cursor) : NULL;
        if (row) return row;
    }
    cursor->next_chunk = cursor->chunk_limit;
    drop_decoder(cursor);
    return NULL;
}

static inline struct rankline_call *next_row(struct rankline_cursor *cursor, uint64_t limit)
{
    struct rankline_call *row = cursor->decoder ? decode_row(cursor) : NULL;
    return row ? row : row_of_next_chunk(cursor, limit);
}

/* Takes the times of the latest row, in order. */
static inline uint64_t time_of(struct rankline_cursor *cursor, uint64_t count)
{
    const struct clock_line *clock = &cursor->renumbering.clock;
    if (__builtin_expect(cursor->chunk_in_order, 1)) return (uint64_t)clock_line_unbounded(clock, count);
    return cursor->chunk.start =
               later(cursor->chunk.start, earlier(clock_line_time(clock, count), cursor->chunk.end));
}

/* Room for a call at the end of the batch, which may move. */
static inline struct rankline_call *room_for(struct rankline_cursor *cursor, size_t operation_count)
{
    size_t size = sizeof(struct rankline_call) + operation_count * sizeof(struct rankline_operation);
    must_exist(array_reserve(&cursor->batch, cursor->batch.count + size) ? cursor : NULL);
    return (struct rankline_call *)(cursor->batch.items + cursor->batch.count);
}

/* Adds the operations of the rows that continue `row` to its call, at the end of the batch. */
__attribute__((noinline)) static struct rankline_call *join_rows(struct rankline_cursor *cursor,
                                                                 struct rankline_call *row)
{
    struct rankline_call *call = room_for(cursor, 0);
    const uint32_t site = row->site;
    while (row->flags & RANKLINE_CALL_SPLIT && (row = next_row(cursor, UINT64_MAX))) {
        size_t count = call->operation_count;
        if (!(row->flags & RANKLINE_CALL_CONTINUED) || row->site != site ||
            count + row->operation_count > OPERATION_LIMIT) {
            cursor->held = row;
            break;
        }
        call = room_for(cursor, count + row->operation_count);
        call->operation_count += renumber_any_operations(
            &cursor->renumbering, row, call->flags & RANKLINE_CALL_POLLS, call->operations + count);
        call->end = time_of(cursor, row->end);
    }
    return call;
}

/* Puts the call that `row` starts at the end of the batch, without yet making it a part of it. */
static inline struct rankline_call *convert(struct rankline_cursor *cursor, struct rankline_call *row)
{
    struct rankline_call *call = room_for(cursor, row->operation_count);
    unsigned flags = row->flags, count = renumber_operations(&cursor->renumbering, row, call->operations);
    call->start = time_of(cursor, row->start);
    call->end = time_of(cursor, row->end);
    call->site = numbering_get(&cursor->renumbering.sites, row->site);
    call->flags = flags & PUBLIC_FLAGS;
    call->operation_count = count;
    return flags & RANKLINE_CALL_SPLIT ? join_rows(cursor, row) : call;
}

/* Whatever the file says, a stream of samples or metrics does not communicate. */
static void keep_only_metrics(struct rankline_call *call)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < call->operation_count; i++)
        if (call->operations[i].kind == RANKLINE_OP_METRIC) call->operations[kept++] = call->operations[i];
    call->operation_count = kept;
    call->flags = 0;
}

static inline bool before_window(const struct rankline_cursor *cursor, const struct rankline_call *call)
{
    return call->start < cursor->window.start && call->end <= cursor->window.start;
}

static void add_unfinished_call(struct rankline_cursor *cursor)
{
    const struct last_sight *sight = cursor->unfinished;
    struct rankline_call *call = room_for(cursor, 0);
    *call = (struct rankline_call){.start = sight->call_start,
                                   .end = cursor->reading->streams.items[cursor->stream].end,
                                   .site = sight->position.site,
                                   .flags = RANKLINE_CALL_UNFINISHED};
    if (!before_window(cursor, call) && call->start < cursor->window.end) cursor->batch.count += sizeof *call;
}

/* Counts the part of a call that lies in the window. Of a run of polls that is a share of them. */
__attribute__((noinline)) static void count_cut_call(struct rankline_cursor *cursor,
                                                     const struct rankline_call *call)
{
    struct rankline_call *cut = memcpy(must(malloc(row_size(call))), call, row_size(call));
    cut->start = later(call->start, cursor->window.start);
    cut->end = later(cut->start, earlier(call->end, cursor->window.end));
    for (uint32_t i = 0; cut->flags & RANKLINE_CALL_POLLS && i < cut->operation_count; i++) {
        struct rankline_operation *polls = &cut->operations[i];
        unsigned __int128 part = cut->end - cut->start, whole = later(call->end - call->start, 1);
        polls->count = later(polls->count * part / whole, 1);
        polls->inside = polls->inside * part / whole;
    }
    fold_call(&cursor->fold, cut, cursor->on_thread_0);
    free(cut);
}

static inline void count_call(struct rankline_cursor *cursor, const struct rankline_call *call)
{
    if (call->start < cursor->window.start || call->end > cursor->window.end)
        count_cut_call(cursor, call);
    else
        fold_call(&cursor->fold, call, cursor->on_thread_0);
}

static void fill_batch(struct rankline_cursor *cursor)
{
    /* The last eighth is for the call that fills it, so that it seldom has to grow. */
    must_exist(array_reserve(&cursor->batch, BATCH_BYTES) ? cursor : NULL);
    while (cursor->batch.count < BATCH_BYTES - BATCH_BYTES / 8) {
        struct rankline_call *row = cursor->held ? cursor->held : next_row(cursor, cursor->window.end);
        cursor->held = NULL;
        struct rankline_call *call = row ? convert(cursor, row) : NULL;
        if (!call || call->start >= cursor->window.end) {
            cursor->done = true;
            drop_decoder(cursor);
            if (cursor->unfinished) add_unfinished_call(cursor);
            return;
        }
        if (before_window(cursor, call)) continue;
        if (!cursor->has_calls) keep_only_metrics(call);
        if (cursor->counting && call->start >= cursor->reset) count_call(cursor, call);
        cursor->batch.count += row_size(call);
    }
}

/* False at the end. */
__attribute__((noinline)) static bool next_batch(struct rankline_cursor *cursor)
{
    cursor->batch.count = 0;
    if (!cursor->done) fill_batch(cursor);
    if (!cursor->batch.count) array_free(&cursor->batch);
    cursor->next = cursor->batch.items;
    cursor->end = cursor->next ? cursor->next + cursor->batch.count : NULL;
    return cursor->next != NULL;
}

struct rankline_call *rankline_cursor_next(struct rankline_cursor *cursor)
{
    if (cursor->next == cursor->end && !next_batch(cursor)) return NULL;
    struct rankline_call *call = (struct rankline_call *)cursor->next;
    cursor->next += row_size(call);
    __builtin_prefetch(cursor->next + PREFETCH_BYTES);
    __builtin_prefetch(cursor->next + PREFETCH_BYTES + CACHE_LINE);
    return call;
}

uint32_t cursor_counted_stream(const struct rankline_cursor *cursor)
{
    return cursor && cursor->counting ? cursor->stream : UINT32_MAX;
}

void cursor_count_rest(struct rankline_cursor *cursor, struct fold *fold)
{
    while (next_batch(cursor)) continue;
    TABLE_EACH(total, &cursor->fold.totals) fold_total(fold, total);
    fold->failed |= cursor->fold.failed;
}
