#include "stream.h"

#include "clock.h"
#include "fold.h"
#include "notebook.h"
#include "store.h"

enum { TICK_NS = 16, FIRST_IMAGE_BYTES = 128 << 10 };

static struct stream_policy policy;
static ARRAY(struct stream *) streams;
static uint32_t stream_count;
static bool finished;
static uint64_t reset_time, next_anchor;

static struct fold fold;
static struct totals_image folded; /* the header of the latest image */
/* Written in turn, so that a kill always leaves one whole. */
static struct extent *images[2];

bool streams_start(struct stream_policy chosen)
{
    LOCKED;
    policy = chosen;
    /* Even a trace gets them now: by the time that it needs them, the disk is full. */
    for (size_t i = 0; i < LENGTH(images); i++)
        images[i] = store_add_extent(EXTENT_TOTALS, FIRST_IMAGE_BYTES);
    return images[0] && images[1];
}

static struct piece latest_image(void)
{
    return (struct piece){images[folded.generation % 2] + 1,
                          sizeof folded + folded.count * sizeof *folded.totals};
}

static void publish_totals(void)
{
    struct extent **extent = &images[(folded.generation + 1) % 2];
    size_t size = sizeof **extent + sizeof folded + fold.totals.count * sizeof *folded.totals;
    struct extent *roomy = size <= (*extent)->size ? *extent : store_add_extent(EXTENT_TOTALS, 2 * size);
    if (!roomy || fold.failed) store_add_trouble(RANKLINE_TROUBLE_LOST_CALLS, 0);
    if (!roomy) return;
    *extent = roomy;

    struct totals_image *image = (struct totals_image *)(roomy + 1);
    __atomic_store_n(&image->generation, 0, __ATOMIC_RELAXED);
    __atomic_thread_fence(__ATOMIC_RELEASE);
    folded.count = 0;
    TABLE_EACH(total, &fold.totals) image->totals[folded.count++] = *total;
    memcpy(&image->stream, &folded.stream, sizeof folded - offsetof(struct totals_image, stream));
    __atomic_store_n(&image->generation, ++folded.generation, __ATOMIC_RELEASE);
}

static void fold_chunk(const struct stream *stream, struct piece rows, uint32_t sequence, bool whole)
{
    while (rows.size && ((const struct rankline_call *)rows.bytes)->start < reset_time)
        note_take(&rows, row_size(rows.bytes));
    fold_rows(&fold, rows.bytes, rows.size, whole ? 0 : RANKLINE_CALL_UNTRACED, stream->thread == 0);
    folded.stream = stream->slot->stream;
    folded.sequence = sequence;
    folded.whole = whole;
    publish_totals();
}

static bool append_chunk(struct piece frame, uint64_t start)
{
    if (policy.max_size && store_log_size() + frame.size > policy.max_size)
        store_add_trouble(RANKLINE_TROUBLE_SIZE_LIMIT, 0);
    else if (notebook_flush() && store_append(frame, 1))
        return true;
    store_header->state.trace_end = start;
    __atomic_store_n(&policy.trace, false, __ATOMIC_RELAXED);
    return false;
}

/* Anchors come ever more rarely, so that they take no room to speak of and a killed run has a late one. */
static void add_anchor(void)
{
    if (clock_now() < next_anchor) return;
    struct note_anchor anchor = clock_anchor();
    NOTE(NOTE_ANCHOR, PIECE(anchor));
    next_anchor = anchor.count + (anchor.count - clock_first_anchors[0].count) / 2;
}

/* Stores the rows that are committed now. `restart` is for the stream's own writer. */
static void store_chunk(const struct stream *stream, struct encoder **encoder, bool restart)
{
    struct live_slot *slot = stream->slot;
    uint64_t commit = __atomic_load_n(&slot->commit, __ATOMIC_ACQUIRE);
    struct piece rows = {slot->rows, (uint32_t)commit}, frame = {0};
    struct frame_header header = {
        .stream_kind = slot->stream_kind, .stream = slot->stream, .sequence = commit >> 32};
    if (!rows.size) return;
    uint32_t tick = clock_counts_in(TICK_NS);
    /* Threads compress side by side, and take the lock only to store. */
    if (__atomic_load_n(&policy.trace, __ATOMIC_RELAXED) && (*encoder || (*encoder = encoder_create())))
        frame = encoder_encode(*encoder, header, rows, tick ? tick : 1);

    LOCKED;
    if (!finished) {
        add_anchor();
        bool traced = policy.trace && append_chunk(frame, ((const struct rankline_call *)rows.bytes)->start);
        if (!traced || policy.filtered) fold_chunk(stream, rows, header.sequence, !traced);
    }
    if (restart) __atomic_store_n(&slot->commit, commit_word(header.sequence + 1, 0), __ATOMIC_RELEASE);
}

void stream_seal(struct stream *stream)
{
    GUARDED;
    store_chunk(stream, &stream->encoder, true);
}

bool stream_open(struct stream *stream, enum rankline_stream_kind kind, uint32_t thread,
                 uint32_t system_thread_id)
{
    LOCKED;
    if (finished) return false;
    if (!stream->slot && array_reserve(&streams, streams.count + 1) &&
        (stream->slot = store_add_extent(EXTENT_SLOT, sizeof *stream->slot)))
        *array_push(&streams) = stream;
    struct live_slot *slot = stream->slot;
    if (!slot) {
        store_add_trouble(RANKLINE_TROUBLE_LOST_CALLS, 0);
        return false;
    }
    struct note_stream note = {++stream_count, kind, thread, system_thread_id};
    NOTE(NOTE_STREAM, PIECE(note));
    stream->thread = thread;
    /* Only the first stream is sure enough to fill a chunk, and it opens while MPI starts. */
    if (note.stream == 1 && policy.trace && (stream->encoder = encoder_create()))
        encoder_warm_up(stream->encoder);
    memset(&slot->commit, 0, offsetof(struct live_slot, regions) - offsetof(struct live_slot, commit));
    slot->stream_kind = kind;
    __atomic_store_n(&slot->stream, note.stream, __ATOMIC_RELEASE);
    return true;
}

void stream_close(struct stream *stream)
{
    stream_seal(stream);
    LOCKED;
    stream->slot->stream = 0;
}

void streams_reset(uint64_t time)
{
    LOCKED;
    reset_time = time;
    table_free(&fold.totals);
    publish_totals();
    notebook_mark(MARK_RESET, time);
}

bool streams_finish(void)
{
    LOCKED;
    struct encoder *encoder = NULL;
    ARRAY_EACH(stream, &streams) {
        if ((*stream)->slot->stream) store_chunk(*stream, &encoder, false);
        (*stream)->slot->stream = 0;
    }
    encoder_destroy(encoder);
    next_anchor = 0;
    add_anchor();
    finished = true;
    if (!folded.generation) return true;

    struct bytes frame = {0};
    bool stored = frame_pack(&frame, FRAME_TOTALS, 0, latest_image()) &&
                  store_append((struct piece){frame.items, frame.count}, 2);
    array_free(&frame);
    if (!stored && !store_holds(images[folded.generation % 2]))
        store_add_trouble(RANKLINE_TROUBLE_LOST_CALLS, 0);
    return stored;
}
