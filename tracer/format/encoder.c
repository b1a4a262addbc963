#include "columns.h"

#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

/* The odd size keeps the columns out of each other's cache sets. */
enum { TIME_COLUMN_BYTES = ROW_LIMIT + 64, COLUMN_LIMIT = COLUMN_FIXED_COUNT + 2 * OWN_COLUMN_LIMIT };

enum { PREFETCH_BYTES = 1024 };

/* A site's place, in the form that costs a row least. */
struct shortcut {
    uint64_t not_head; /* the complement of the head that needs only a control byte, so that 0 fits no row */
    uint8_t **symbols;
    struct rankline_operation *guess;
    uint32_t place;
};

/* Sized for the worst chunk. Only the pages that real chunks reach are ever touched. */
struct encoder {
    ZSTD_CCtx *zstd;
    struct guesses guesses;
    ARRAY(struct shortcut) shortcuts; /* by site */
    struct bytes frame;
    uint8_t *ends[COLUMN_LIMIT]; /* how far each column is filled; for durations, as far as for gaps */
    uint64_t extra_bits, differences[FIELD_COUNT];
    uint64_t origin, inverse;
    struct latest latest;
    uint8_t control[ROW_LIMIT];
    uint8_t rows[ROW_LIMIT * 3 * 5];
    uint8_t fields[FIELD_COUNT][OPERATION_LIMIT * VARINT_LIMIT + 64];
    uint8_t extras[ROW_LIMIT * 2 * 8 + 8];
    uint8_t times[COLUMN_LIMIT - COLUMN_SHARED_GAPS][TIME_COLUMN_BYTES];
};

struct encoder *encoder_create(void)
{
    struct encoder *encoder = calloc(1, sizeof *encoder);
    if (!encoder) return NULL;
    /* Shortcuts point to guesses, so those must never move. No chunk has more of them than operations. */
    if ((encoder->zstd = ZSTD_createCCtx()) &&
        array_reserve(&encoder->guesses.operations, OPERATION_LIMIT + 2))
        return encoder;
    encoder_destroy(encoder);
    return NULL;
}

void encoder_destroy(struct encoder *encoder)
{
    if (!encoder) return;
    ZSTD_freeCCtx(encoder->zstd);
    array_free(&encoder->guesses.places);
    array_free(&encoder->guesses.operations);
    array_free(&encoder->shortcuts);
    array_free(&encoder->frame);
    free(encoder);
}

static inline uint8_t *put_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) *to++ = (uint8_t)value | 0x80;
    *to++ = (uint8_t)value;
    return to;
}

static inline uint64_t word_at(const void *bytes, size_t index)
{
    uint64_t word;
    memcpy(&word, (const char *)bytes + index * sizeof word, sizeof word);
    return word;
}

static inline unsigned put_field(struct encoder *encoder, unsigned field, int64_t difference)
{
    if (!difference) return 0;
    if (field >= FIRST_WIDE_FIELD) {
        if (encoder->differences[field] == (uint64_t)difference) return 1U << (field + REPEAT_SHIFT);
        encoder->differences[field] = difference;
    }
    uint8_t **end = &encoder->ends[COLUMN_FIRST_FIELD + field];
    uint64_t folded = (uint64_t)difference << 1 ^ (uint64_t)(difference >> 63);
    if (folded < 1U << 14) {
        /* With no branch, because irregular sizes take one byte as often as two. */
        unsigned is_long = folded >= 0x80;
        uint16_t bytes = (folded & 0x7F) | is_long << 7 | (folded >> 7) << 8;
        uint8_t *to = *end;
        *end = to + 1 + is_long;
        memcpy(to, &bytes, sizeof bytes);
    } else {
        *end = put_varint(*end, folded);
    }
    return 1U << field;
}

/* Writes how an operation, with `second` for its second word, differs from the guess. Returns the fields. */
__attribute__((noinline)) static uint8_t put_changes(struct encoder *encoder, void *guess,
                                                     const void *operation, uint64_t second)
{
    unsigned changed = 0;
#pragma GCC unroll 4
    for (unsigned index = 0; index < 4; index++) {
        uint64_t now = index == 1 ? second : word_at(operation, index), before = word_at(guess, index);
        if (now == before) continue;
        memcpy((char *)guess + index * sizeof now, &now, sizeof now);
        if (index < 2)
            changed |= put_field(encoder, 2 * index, (int32_t)(now - before)) |
                       put_field(encoder, 2 * index + 1, (int32_t)((now >> 32) - (before >> 32)));
        else
            changed |= put_field(encoder, 2 + index, (int64_t)(now - before));
    }
    return changed;
}

static inline uint8_t put_time(struct encoder *encoder, uint64_t ticks)
{
    if (ticks < 1U << DIRECT_BITS) return ticks;
    unsigned bits = 63 - LEADING_BITS - __builtin_clzll(ticks);
    uint64_t filled = encoder->extra_bits;
    uint8_t *at = encoder->extras + filled / 8;
    uint64_t word = *at | (ticks & ((UINT64_C(1) << bits) - 1)) << filled % 8;
    memcpy(at, &word, sizeof word);
    encoder->extra_bits = filled + bits;
    return (1U << DIRECT_BITS) + ((bits + LEADING_BITS - DIRECT_BITS - 1) << LEADING_BITS) + (ticks >> bits);
}

/* For a row with a new site, a far one or another shape. NULL if there is no memory. */
__attribute__((noinline)) static const struct shortcut *put_surprise(struct encoder *encoder, uint64_t head,
                                                                     uint8_t *control)
{
    struct guesses *guesses = &encoder->guesses;
    uint8_t **end = &encoder->ends[COLUMN_ROWS];
    uint32_t site = head, known = encoder->shortcuts.count;
    if (site >= known && !array_extend(&encoder->shortcuts, site + 1 - known)) return NULL;
    struct shortcut *shortcut = &encoder->shortcuts.items[site];
    uint32_t index = shortcut->place;
    *control = index < ROW_FAR_PLACE ? index : ROW_FAR_PLACE;
    if (index == ROW_NEW_SITE || index >= ROW_FAR_PLACE) *end = put_varint(*end, index ? index : site);
    if (!index && !(index = place_add(guesses, site))) return NULL;
    struct place *place = &guesses->places.items[index];
    if (place->head != head) {
        *control |= ROW_OTHER_SHAPE;
        *end = put_varint(*end, head >> 32);
        place_reshape(guesses, place, head >> 32);
    }
    *shortcut = (struct shortcut){index < ROW_FAR_PLACE ? ~head : 0, &encoder->ends[place->column],
                                  guesses->operations.items + place->first_guess, index};
    return shortcut;
}

static inline uint8_t put_operation(struct encoder *encoder, struct rankline_operation *guess,
                                    const struct rankline_operation *operation)
{
    uint64_t second = (uint32_t)operation->peer |
                      (uint64_t)number_to_step(&encoder->latest, operation->kind, operation->request) << 32;
    uint64_t differs = (word_at(operation, 0) ^ word_at(guess, 0)) | (second ^ word_at(guess, 1)) |
                       (word_at(operation, 2) ^ word_at(guess, 2)) |
                       (word_at(operation, 3) ^ word_at(guess, 3));
    return __builtin_expect(differs != 0, 0) ? put_changes(encoder, guess, operation, second) : 0;
}

/* Multiplying by the inverse divides by the tick. Times are rounded on one grid, so no error accumulates. */
static inline uint64_t ticks_at(const struct encoder *encoder, uint64_t count)
{
    return (unsigned __int128)(count - encoder->origin) * encoder->inverse >> 64;
}

/* Writes a row's gap after `now` and its duration, and returns when it ends. */
static inline uint64_t put_times(struct encoder *encoder, const struct rankline_call *row, uint8_t *symbols,
                                 uint64_t now)
{
    uint64_t start = ticks_at(encoder, row->start), stop = ticks_at(encoder, row->end);
    uint64_t gap = start - now, duration = stop - start;
    if (__builtin_expect((gap | duration) >= 1U << DIRECT_BITS, 0)) {
        /* Two cores' counters may differ by a few cycles; times must not go back. */
        if (row->start < encoder->origin + 1 || gap > TICKS_LIMIT) gap = 0;
        duration = stop - (now + gap);
        if (row->end < encoder->origin + 1 || duration > TICKS_LIMIT) duration = 0;
        stop = now + gap + duration;
        gap = put_time(encoder, gap);
        duration = put_time(encoder, duration);
    }
    symbols[0] = gap;
    symbols[TIME_COLUMN_BYTES] = duration;
    return stop;
}

/* Fills the columns. Returns the ticks that the rows span, or UINT64_MAX if there is no memory. */
__attribute__((noinline)) static uint64_t put_rows(struct encoder *encoder, struct piece rows)
{
    uint64_t now = 0;
    uint8_t *control = encoder->control;
    for (const char *at = rows.bytes, *end = at + rows.size; at < end;) {
        const struct rankline_call *row = (const void *)at;
        const uint64_t head = word_at(row, 2), count = head >> 40;
        const struct shortcut *shortcut;
        __builtin_prefetch(at + PREFETCH_BYTES);
        if (__builtin_expect((uint32_t)head < encoder->shortcuts.count, 1) &&
            __builtin_expect((shortcut = &encoder->shortcuts.items[(uint32_t)head])->not_head == ~head, 1)) {
            *control = shortcut->place;
        } else if (row->flags & RANKLINE_CALL_UNTRACED) {
            at += row_size(row);
            continue;
        } else if (!(shortcut = put_surprise(encoder, head, control))) {
            return UINT64_MAX;
        }
        control++;
        now = put_times(encoder, row, (*shortcut->symbols)++, now);

        struct rankline_operation *guess = shortcut->guess;
        const struct rankline_operation *operation = row->operations;
        if (__builtin_expect(count == 1, 1)) {
            *control++ = put_operation(encoder, guess, operation++);
        } else {
            const struct rankline_operation *last_guess = guess + GUESS_LIMIT - 1;
            for (const void *stop = operation + count; operation != stop; guess += guess < last_guess)
                *control++ = put_operation(encoder, guess, operation++);
        }
        at = (const char *)operation;
    }
    encoder->ends[COLUMN_CONTROL] = control;
    return now;
}

/* Appends a zstd frame of the columns, a block for each so that each gets its own Huffman table. */
static bool compress(struct encoder *encoder, const struct piece *columns, size_t count, bool repeats)
{
    size_t total = 0;
    for (size_t column = 0; column < count; column++) total += columns[column].size;
    struct bytes *frame = &encoder->frame;
    if (!array_reserve(frame, frame->count + ZSTD_compressBound(total) + 8 * count)) return false;
    ZSTD_CCtx *zstd = encoder->zstd;
    ZSTD_CCtx_reset(zstd, ZSTD_reset_session_and_parameters);
    ZSTD_CCtx_setPledgedSrcSize(zstd, total);
    /* Times are noise: matches in them cost time and bytes, so search next to nothing and keep Huffman on. */
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_compressionLevel, repeats ? 1 : -10000);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_literalCompressionMode, 1);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_hashLog, repeats ? 12 : 6);
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, 7);
    ZSTD_outBuffer output = {frame->items, frame->capacity, frame->count};
    for (size_t column = 0, left = total; column < count; column++) {
        ZSTD_inBuffer input = {columns[column].bytes, columns[column].size, 0};
        left -= input.size;
        /* A short column shares a block with the next. */
        ZSTD_EndDirective end = !left ? ZSTD_e_end : input.size < 64 ? ZSTD_e_continue : ZSTD_e_flush;
        size_t pending = ZSTD_compressStream2(zstd, &output, &input, end);
        if (ZSTD_isError(pending) || (pending && end != ZSTD_e_continue)) return false;
        if (!left) break;
    }
    frame->count = output.pos;
    return true;
}

static uint8_t *column_start(struct encoder *encoder, size_t column)
{
    if (column < COLUMN_FIRST_FIELD) return column == COLUMN_CONTROL ? encoder->control : encoder->rows;
    return column < COLUMN_SHARED_GAPS ? encoder->fields[column - COLUMN_FIRST_FIELD]
                                       : encoder->times[column - COLUMN_SHARED_GAPS];
}

void encoder_warm_up(struct encoder *encoder)
{
    for (size_t column = 0; column < COLUMN_LIMIT; column++) *column_start(encoder, column) = 0;
    memset(encoder->control, 0, sizeof encoder->control);
    compress(encoder, &PIECE(encoder->control), 1, true);
}

struct piece encoder_encode(struct encoder *encoder, struct frame_header header, struct piece rows,
                            uint32_t tick)
{
    const struct piece failure = {0};
    for (size_t column = 0; column < COLUMN_LIMIT; column++)
        encoder->ends[column] = column_start(encoder, column);
    encoder->extra_bits = encoder->extras[0] = 0;
    memset(encoder->differences, 0, sizeof encoder->differences);
    header.start = rows.size ? ((const struct rankline_call *)rows.bytes)->start : 0;
    for (size_t index = 1; index < encoder->guesses.places.count; index++)
        encoder->shortcuts.items[(uint32_t)encoder->guesses.places.items[index].head] = (struct shortcut){0};
    encoder->origin = header.start - 1;
    encoder->inverse = UINT64_MAX / tick;
    encoder->latest = LATEST_AT_FIRST;
    uint64_t ticks = guesses_reset(&encoder->guesses) ? put_rows(encoder, rows) : UINT64_MAX;
    if (ticks == UINT64_MAX) return failure;
    header.end = header.start + ticks * tick;

    size_t site_count = encoder->guesses.places.count - 1, extra_size = (encoder->extra_bits + 7) / 8;
    size_t own_count = site_count < OWN_COLUMN_LIMIT ? site_count : OWN_COLUMN_LIMIT,
           count = COLUMN_FIXED_COUNT + 2 * own_count;
    struct bytes *frame = &encoder->frame;
    if (!array_reserve(frame, sizeof header + (size_t)COLUMN_LIMIT * VARINT_LIMIT + extra_size))
        return failure;
    uint8_t *preface = put_varint(put_varint(frame->items + sizeof header, tick), own_count);
    struct piece columns[COLUMN_LIMIT];
    header.row_count = 0;
    for (size_t column = 0; column < count; column++) {
        uint8_t *start = column_start(encoder, column);
        columns[column] =
            (struct piece){start, holds_durations(column) ? columns[column - 1].size
                                                          : (size_t)(encoder->ends[column] - start)};
        if (holds_durations(column))
            header.row_count += columns[column].size;
        else
            preface = put_varint(preface, columns[column].size);
    }
    preface = put_varint(preface, extra_size);
    frame->count = (uint8_t *)mempcpy(preface, encoder->extras, extra_size) - frame->items;
    if (!compress(encoder, columns, COLUMN_SHARED_GAPS, true) ||
        !compress(encoder, columns + COLUMN_SHARED_GAPS, count - COLUMN_SHARED_GAPS, false))
        return failure;

    header.kind = FRAME_CHUNK;
    header.size = frame->count - sizeof header;
    frame_finish(&header, frame->items + sizeof header);
    memcpy(frame->items, &header, sizeof header);
    return (struct piece){frame->items, frame->count};
}
