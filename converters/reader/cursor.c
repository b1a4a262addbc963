/* Cursors, and the totals of what they walk. */
#include "codec.h"
#include "fold.h"
#include "log_scan.h"
#include "renumber.h"

enum { OPERATION_LIMIT = (1 << 24) - 1, PUBLIC_FLAGS = RANKLINE_CALL_POLLS | RANKLINE_CALL_CONTINUED };

struct rankline_cursor {
    struct decoder *decoder; /* NULL between chunks, so that an idle cursor is small */
    struct rankline_span window;
    uint64_t time, chunk_end; /* no later row starts before the one or ends after the other */
    struct renumbering renumbering;
    struct rankline_call *held; /* a row that was decoded while joining, and belongs to the next call */
    bool counting, on_thread_0, done;
    uint64_t reset;
    struct fold fold;

    const struct reading *reading;
    uint32_t stream;
    size_t next_chunk, chunk_limit;
    const struct last_sight *unfinished; /* until it has been handed out */
    struct bytes joined;
};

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
    if (cursor->decoder) decoder_destroy(cursor->decoder);
    cursor->decoder = NULL;
}

void rankline_cursor_close(struct rankline_cursor *cursor)
{
    if (!cursor) return;
    drop_decoder(cursor);
    table_free(&cursor->fold.totals);
    array_free(&cursor->joined);
    free(cursor);
}

static bool start_chunk(struct rankline_cursor *cursor, const struct stored_frame *chunk)
{
    struct raw_file log = {.descriptor = -1};
    struct bytes buffer = {0};
    if (!chunk->memory)
        log = raw_open_rank(cursor->reading, cursor->reading->streams.items[cursor->stream].rank, "log");
    const void *payload = log_payload(&log, chunk, &buffer);
    raw_close(&log);
    if (!cursor->decoder) cursor->decoder = must(decoder_create());
    bool started = payload && decoder_start(cursor->decoder, &chunk->header, payload);
    array_free(&buffer);
    cursor->time = later(cursor->time, chunk->span.start);
    cursor->chunk_end = chunk->span.end;
    return started;
}

/* The first row of the next sound chunk that starts before `limit`. */
static struct rankline_call *row_of_next_chunk(struct rankline_cursor *cursor, uint64_t limit)
{
    while (cursor->next_chunk < cursor->chunk_limit) {
        const struct stored_frame *chunk = &chunks_of(cursor)[cursor->next_chunk++];
        if (chunk->span.start >= limit) break;
        struct rankline_call *row = start_chunk(cursor, chunk) ? decoder_next(cursor->decoder) : NULL;
        if (row) return row;
    }
    cursor->next_chunk = cursor->chunk_limit;
    drop_decoder(cursor);
    return NULL;
}

/* The next row, with its times converted. */
static inline struct rankline_call *next_row(struct rankline_cursor *cursor, uint64_t limit)
{
    struct rankline_call *row = cursor->decoder ? decoder_next(cursor->decoder) : NULL;
    if (!row && !(row = row_of_next_chunk(cursor, limit))) return NULL;
    const struct clock_line *clock = &cursor->renumbering.clock;
    uint64_t start = later(cursor->time, earlier(clock_line_time(clock, row->start), cursor->chunk_end));
    uint64_t end = later(start, earlier(clock_line_time(clock, row->end), cursor->chunk_end));
    row->start = start;
    row->end = cursor->time = end;
    return row;
}

static struct rankline_call *append_joined(struct rankline_cursor *cursor, const void *bytes, size_t size)
{
    memcpy(must(array_extend(&cursor->joined, size)), bytes, size);
    return (struct rankline_call *)cursor->joined.items;
}

static struct rankline_call *join_rows(struct rankline_cursor *cursor, struct rankline_call *row)
{
    cursor->joined.count = 0;
    struct rankline_call *call = append_joined(cursor, row, row_size(row));
    while (row->flags & RANKLINE_CALL_SPLIT && (row = next_row(cursor, UINT64_MAX))) {
        if (!(row->flags & RANKLINE_CALL_CONTINUED) || row->site != call->site ||
            call->operation_count + row->operation_count > OPERATION_LIMIT) {
            cursor->held = row;
            break;
        }
        call = append_joined(cursor, row->operations, row->operation_count * sizeof *row->operations);
        call->operation_count += row->operation_count;
        call->end = row->end;
    }
    return call;
}

static bool before_window(const struct rankline_cursor *cursor, const struct rankline_call *call)
{
    return call->start < cursor->window.start && call->end <= cursor->window.start;
}

static struct rankline_call *last_call(struct rankline_cursor *cursor)
{
    const struct last_sight *sight = cursor->unfinished;
    cursor->done = true;
    drop_decoder(cursor);
    if (!sight) return NULL;
    struct rankline_call call = {.start = later(cursor->time, sight->call_start),
                                 .end = cursor->reading->streams.items[cursor->stream].end,
                                 .site = sight->position.site,
                                 .flags = RANKLINE_CALL_UNFINISHED};
    if (before_window(cursor, &call) || call.start >= cursor->window.end) return NULL;
    cursor->joined.count = 0;
    return append_joined(cursor, &call, sizeof call);
}

/* Counts the part of a call that lies in the window. Of a run of polls that is a share of them. */
static void count_cut_call(struct rankline_cursor *cursor, const struct rankline_call *call)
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

struct rankline_call *rankline_cursor_next(struct rankline_cursor *cursor)
{
    if (cursor->done) return NULL;
    struct rankline_call *call;
    do {
        call = cursor->held ? cursor->held : next_row(cursor, cursor->window.end);
        cursor->held = NULL;
        if (!call || call->start >= cursor->window.end) return last_call(cursor);
        if (call->flags & RANKLINE_CALL_SPLIT) call = join_rows(cursor, call);
    } while (before_window(cursor, call));
    if (call->flags & ~PUBLIC_FLAGS) call->flags &= PUBLIC_FLAGS;
    renumber_call(&cursor->renumbering, call);
    if (!cursor->counting || call->start < cursor->reset) return call;
    if (call->start < cursor->window.start || call->end > cursor->window.end)
        count_cut_call(cursor, call);
    else
        fold_call(&cursor->fold, call, cursor->on_thread_0);
    return call;
}

static void add_counted(struct fold *fold, struct rankline_cursor *cursor)
{
    while (rankline_cursor_next(cursor)) continue;
    TABLE_EACH(total, &cursor->fold.totals) fold_total(fold, total);
    fold->failed |= cursor->fold.failed;
}

/* What the tracer folded has no times, so it is in no window but the whole run. */
static void add_folded(struct fold *fold, const struct reading *reading, uint32_t rank)
{
    const struct rank_source *source = &reading->rank_sources[rank];
    if (!source->has_totals || !reading->ranks[rank].selected || reading_has_window(reading)) return;
    const struct renumbering renumbering = renumbering_of(reading, rank);
    struct raw_file log = raw_open_rank(reading, rank, "log");
    struct bytes content = {0};
    const struct totals_image *image =
        log_unpack(&log, &source->totals, &content) ? log_totals_image(&content) : NULL;
    for (uint32_t i = 0; image && i < image->count; i++) {
        struct rankline_total total = image->totals[i];
        if (renumber_total(&renumbering, &total)) fold_total(fold, &total);
    }
    array_free(&content);
    raw_close(&log);
}

static int compare_totals(const void *one, const void *other)
{
    const struct rankline_total *a = one, *b = other;
    if (a->family != b->family) return a->family < b->family ? -1 : 1;
    if (a->subject != b->subject) return a->subject < b->subject ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

static struct rankline_total *sorted_totals(struct fold *fold, size_t *count)
{
    struct rankline_total *totals =
        must(fold->failed ? NULL : calloc(fold->totals.count + 1, sizeof *totals));
    *count = 0;
    TABLE_EACH(total, &fold->totals) totals[(*count)++] = *total;
    qsort(totals, *count, sizeof *totals, compare_totals);
    table_free(&fold->totals);
    return totals;
}

struct rankline_total *rankline_totals_counted(const struct rankline_recording *recording, uint32_t rank,
                                               struct rankline_cursor *const *cursors, size_t cursor_count,
                                               size_t *count)
{
    struct fold fold = {0};
    if (rank >= recording->rank_count) return sorted_totals(&fold, count);
    uint32_t first = recording->ranks[rank].first_stream, stream_count = recording->ranks[rank].stream_count;
    bool *counted = must(calloc(stream_count, sizeof *counted));
    for (size_t i = 0; i < cursor_count; i++) {
        uint32_t stream = cursors[i] && cursors[i]->counting ? cursors[i]->stream - first : UINT32_MAX;
        if (stream >= stream_count || counted[stream]) continue;
        counted[stream] = true;
        add_counted(&fold, cursors[i]);
    }
    for (uint32_t stream = 0; stream < stream_count; stream++) {
        if (counted[stream]) continue;
        struct rankline_cursor *cursor = rankline_cursor_open_counting(recording, first + stream);
        add_counted(&fold, cursor);
        rankline_cursor_close(cursor);
    }
    free(counted);
    add_folded(&fold, reading_of(recording), rank);
    return sorted_totals(&fold, count);
}

struct rankline_total *rankline_totals(const struct rankline_recording *recording, uint32_t rank,
                                       size_t *count)
{
    return rankline_totals_counted(recording, rank, NULL, 0, count);
}
