#include "columns.h"

#define ZSTD_STATIC_LINKING_ONLY /* for the name of one parameter */
#include <zstd.h>

/* A site needs this many rows to repay two Huffman tables of its own. */
enum { BUSY_ROWS = 96 };

struct row_symbols {
    uint16_t place;
    uint8_t gap, duration;
};

/* Sized for the worst chunk. Only the pages that real chunks reach are ever touched. */
struct encoder {
    ZSTD_CCtx *zstd;
    struct guesses guesses;
    ARRAY(uint16_t) place_of_site;
    struct bytes frame;
    struct row_symbols symbols[ROW_LIMIT];
    uint8_t control[ROW_LIMIT];
    uint8_t rows[ROW_LIMIT * 3 * 5];
    uint8_t fields[FIELD_COUNT][OPERATION_LIMIT * VARINT_LIMIT];
    uint8_t extras[ROW_LIMIT * 2 * 8 + 8];
    uint8_t times[ROW_LIMIT * 2];
};

/* How far each column has been filled. */
struct ends {
    uint8_t *control, *rows, *fields[FIELD_COUNT];
    uint64_t extra_bits;
};

struct encoder *encoder_create(void)
{
    struct encoder *encoder = calloc(1, sizeof *encoder);
    if (encoder && !(encoder->zstd = ZSTD_createCCtx())) {
        free(encoder);
        return NULL;
    }
    return encoder;
}

void encoder_destroy(struct encoder *encoder)
{
    if (!encoder) return;
    ZSTD_freeCCtx(encoder->zstd);
    array_free(&encoder->guesses.places);
    array_free(&encoder->guesses.operations);
    array_free(&encoder->place_of_site);
    array_free(&encoder->frame);
    free(encoder);
}

static inline uint8_t *put_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) *to++ = (uint8_t)value | 0x80;
    *to++ = (uint8_t)value;
    return to;
}

static inline unsigned put_field(struct ends *ends, unsigned field, int64_t difference)
{
    if (!difference) return 0;
    ends->fields[field] =
        put_varint(ends->fields[field], (uint64_t)difference << 1 ^ (uint64_t)(difference >> 63));
    return 1U << field;
}

static inline uint8_t put_operation(struct ends *ends, uint32_t *latest, struct rankline_operation *guess,
                                    const struct rankline_operation *operation)
{
    uint64_t now[4], before[4];
    memcpy(now, operation, sizeof now);
    memcpy(before, guess, sizeof before);
    now[1] = (uint32_t)now[1] | (uint64_t)number_to_step(latest, operation->kind, operation->request) << 32;
    if (!((now[0] ^ before[0]) | (now[1] ^ before[1]) | (now[2] ^ before[2]) | (now[3] ^ before[3])))
        return 0;
    unsigned changed = 0;
#pragma GCC unroll 2
    for (unsigned word = 0; word < 2; word++) {
        if (now[word] == before[word]) continue;
        changed |= put_field(ends, 2 * word, (int32_t)(now[word] - before[word]));
        changed |= put_field(ends, 2 * word + 1, (int32_t)((now[word] >> 32) - (before[word] >> 32)));
    }
    changed |= put_field(ends, 4, (int64_t)(now[2] - before[2]));
    changed |= put_field(ends, 5, (int64_t)(now[3] - before[3]));
#pragma GCC unroll 4
    for (unsigned word = 0; word < 4; word++) memcpy((char *)guess + 8 * word, &now[word], 8);
    return changed;
}

static inline uint8_t put_time(uint8_t *extras, uint64_t *extra_bits, uint64_t ticks)
{
    if (ticks < 1U << DIRECT_BITS) return ticks;
    unsigned bits = 63 - LEADING_BITS - __builtin_clzll(ticks);
    uint8_t *at = extras + *extra_bits / 8;
    uint64_t word = *at | (ticks & ((UINT64_C(1) << bits) - 1)) << *extra_bits % 8;
    memcpy(at, &word, sizeof word);
    *extra_bits += bits;
    return (1U << DIRECT_BITS) + ((bits + LEADING_BITS - DIRECT_BITS - 1) << LEADING_BITS) + (ticks >> bits);
}

/* Announces a site that was not the guess. Returns its place, or 0 if there is no memory. */
static uint32_t put_site(struct encoder *encoder, struct ends *ends, uint32_t site)
{
    size_t known = encoder->place_of_site.count;
    if (site >= known && !array_extend(&encoder->place_of_site, site + 1 - known)) return 0;
    uint16_t *place = &encoder->place_of_site.items[site];
    size_t count = encoder->guesses.places.count;
    if (*place && *place < count && encoder->guesses.places.items[*place].site == site) {
        ends->rows = put_varint(ends->rows, *place);
        return *place;
    }
    struct place *added = array_push(&encoder->guesses.places);
    if (!added) return 0;
    added->site = site;
    ends->rows = put_varint(put_varint(ends->rows, 0), site);
    return *place = count;
}

/* Announces what the guess got wrong about a row. Returns its place, or NULL if there is no memory. */
__attribute__((noinline)) static struct place *put_surprise(struct encoder *encoder, struct ends *ends,
                                                            uint32_t previous,
                                                            const struct rankline_call *row, uint8_t *control)
{
    struct guesses *guesses = &encoder->guesses;
    uint32_t index = guesses->places.items[previous].next;
    if (!index || guesses->places.items[index].site != row->site) {
        *control |= ROW_OTHER_SITE;
        index = put_site(encoder, ends, row->site);
        if (!index) return NULL;
        guesses->places.items[previous].next = index;
    }
    struct place *place = &guesses->places.items[index];
    if (place->shape == row_shape(row)) return place;
    *control |= ROW_OTHER_SHAPE;
    ends->rows = put_varint(ends->rows, row_shape(row));
    return place_reshape(guesses, place, row_shape(row)) ? place : NULL;
}

/* Fills every column but those of time symbols, and the header's times. */
static bool put_rows(struct encoder *encoder, struct ends *ends, struct frame_header *header,
                     struct piece rows, uint32_t tick)
{
    /* Multiplying by this divides by the tick. Times are rounded on one grid, so no error accumulates. */
    const uint64_t inverse = UINT64_MAX / tick, origin = header->start - 1;
    uint64_t now = 0, extra_bits = 0;
    uint32_t latest[2] = {0}, previous = 0;
    uint8_t *control = ends->control;
    struct row_symbols *symbols = encoder->symbols;
    const char *end = (const char *)rows.bytes + rows.size;
    for (const char *at = rows.bytes; at < end;) {
        const struct rankline_call *row = (const void *)at;
        const uint32_t shape = row_shape(row);
        at += row_size(row);
        uint32_t index = encoder->guesses.places.items[previous].next;
        struct place *place = &encoder->guesses.places.items[index];
        *control = 0;
        if (__builtin_expect(place->site != row->site || place->shape != shape, 0)) {
            if (shape & RANKLINE_CALL_UNTRACED) continue;
            if (!(place = put_surprise(encoder, ends, previous, row, control))) return false;
            index = place - encoder->guesses.places.items;
        }
        control++;
        place->column++;
        previous = index;

        struct rankline_operation *guess = encoder->guesses.operations.items + place->first_guess;
        const struct rankline_operation *last_guess = guess + GUESS_LIMIT - 1;
        for (const struct rankline_operation *operation = row->operations; (const char *)operation < at;
             operation++, guess += guess != last_guess)
            *control++ = put_operation(ends, latest, guess, operation);

        uint64_t start = (unsigned __int128)(row->start - origin) * inverse >> 64;
        uint64_t stop = (unsigned __int128)(row->end - origin) * inverse >> 64;
        uint64_t gap = start - now, duration = stop - start;
        /* Two cores' counters may differ by a few cycles; times must not go back. */
        if (__builtin_expect((gap | duration) > TICKS_LIMIT || row->start <= origin, 0)) {
            if (row->start <= origin || gap > TICKS_LIMIT) gap = 0;
            duration = stop - (now + gap);
            if (row->end <= origin || duration > TICKS_LIMIT) duration = 0;
        }
        now += gap + duration;
        struct row_symbols these = {.place = index, .gap = put_time(encoder->extras, &extra_bits, gap)};
        these.duration = put_time(encoder->extras, &extra_bits, duration);
        *symbols++ = these;
    }
    ends->control = control;
    ends->extra_bits = extra_bits;
    header->row_count = symbols - encoder->symbols;
    header->end = header->start + now * tick;
    return true;
}

/* Sorts the time symbols by site, since each site has its own distribution. Adds their columns to `columns`,
 * writes the places of the busy sites at `*preface`, and returns the number of columns. */
static size_t sort_times(struct encoder *encoder, uint32_t row_count, struct piece *columns,
                         uint8_t **preface)
{
    struct place *places = encoder->guesses.places.items;
    size_t count = COLUMN_FIXED_COUNT, shared = 0;
    uint8_t *busy_count = (*preface)++;
    for (size_t index = 1; index < encoder->guesses.places.count; index++) {
        uint32_t rows = places[index].column;
        if (rows >= BUSY_ROWS && count < COLUMN_FIXED_COUNT + 2 * BUSY_SITE_LIMIT) {
            *preface = put_varint(*preface, index);
            places[index].column = count;
            columns[count].size = rows;
            count += 2;
        } else {
            places[index].column = COLUMN_SHARED_GAPS;
            shared += rows;
        }
    }
    *busy_count = (count - COLUMN_FIXED_COUNT) / 2;
    columns[COLUMN_SHARED_GAPS].size = shared;

    uint8_t *fill[COLUMN_FIXED_COUNT + 2 * BUSY_SITE_LIMIT], *next = encoder->times;
    for (size_t column = COLUMN_SHARED_GAPS; column < count; column += 2) {
        columns[column].bytes = fill[column] = next;
        columns[column + 1] = (struct piece){next + ROW_LIMIT, columns[column].size};
        next += columns[column].size;
    }
    for (const struct row_symbols *row = encoder->symbols; row < encoder->symbols + row_count; row++) {
        struct row_symbols symbols = *row;
        uint8_t *to = fill[places[symbols.place].column]++;
        to[0] = symbols.gap;
        to[ROW_LIMIT] = symbols.duration;
    }
    return count;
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
    ZSTD_CCtx_setParameter(zstd, ZSTD_c_minMatch, repeats ? 5 : 7);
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

struct piece encoder_encode(struct encoder *encoder, struct frame_header header, struct piece rows,
                            uint32_t tick)
{
    const struct piece failure = {0};
    struct guesses *guesses = &encoder->guesses;
    guesses->places.count = guesses->operations.count = 0;
    if (!array_push(&guesses->places) || !array_push(&guesses->operations)) return failure;
    guesses->places.items[0].shape = UINT32_MAX; /* so that the place before the first never fits a row */
    encoder->extras[0] = 0;

    struct ends ends = {.control = encoder->control, .rows = encoder->rows};
    for (unsigned field = 0; field < FIELD_COUNT; field++) ends.fields[field] = encoder->fields[field];
    header.start = rows.size ? ((const struct rankline_call *)rows.bytes)->start : 0;
    if (!put_rows(encoder, &ends, &header, rows, tick)) return failure;

    struct piece columns[COLUMN_FIXED_COUNT + 2 * BUSY_SITE_LIMIT] = {
        {encoder->control, ends.control - encoder->control}, {encoder->rows, ends.rows - encoder->rows}};
    for (unsigned field = 0; field < FIELD_COUNT; field++)
        columns[COLUMN_FIRST_FIELD + field] =
            (struct piece){encoder->fields[field], ends.fields[field] - encoder->fields[field]};

    size_t extra_size = (ends.extra_bits + 7) / 8;
    struct bytes *frame = &encoder->frame;
    if (!array_reserve(frame, sizeof header + 2 * LENGTH(columns) * VARINT_LIMIT + extra_size))
        return failure;
    uint8_t *preface = put_varint(frame->items + sizeof header, tick);
    size_t count = sort_times(encoder, header.row_count, columns, &preface);
    for (size_t column = 0; column < count; column += column < COLUMN_SHARED_GAPS ? 1 : 2)
        preface = put_varint(preface, columns[column].size);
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
