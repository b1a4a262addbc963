#include "columns.h"

#include <zstd.h>

struct column_reader {
    const uint8_t *next, *end;
};

struct decoder {
    struct guesses guesses;
    struct bytes content; /* the columns, then the extras and 8 bytes of slack */
    struct bytes row;
    ARRAY(struct column_reader) columns;
    const uint8_t *extras;
    uint64_t extra_bits, extra_bits_end;
    uint64_t now, end, differences[FIELD_COUNT];
    uint32_t tick, rows_left;
    struct latest latest;
    bool malformed;
    /* What decoder_trim cut off the end of the chunk. */
    uint32_t rows_cut;
    uint64_t extra_bits_cut;
    ARRAY(uint32_t) bytes_cut; /* of each column */
};

struct decoder *decoder_create(void)
{
    return calloc(1, sizeof(struct decoder));
}

static void free_arrays(struct decoder *decoder)
{
    array_free(&decoder->guesses.places);
    array_free(&decoder->guesses.operations);
    array_free(&decoder->content);
    array_free(&decoder->row);
    array_free(&decoder->columns);
    array_free(&decoder->bytes_cut);
}

void decoder_destroy(struct decoder *decoder)
{
    if (decoder) free_arrays(decoder);
    free(decoder);
}

static inline uint8_t take_byte(struct decoder *decoder, struct column_reader *column)
{
    if (__builtin_expect(column->next < column->end, 1)) return *column->next++;
    decoder->malformed = true;
    return 0;
}

static inline uint64_t take_varint(struct decoder *decoder, struct column_reader *column)
{
    uint64_t value = take_byte(decoder, column);
    if (__builtin_expect(value < 0x80, 1)) return value;
    value &= 0x7F;
    for (unsigned shift = 7; shift < 64; shift += 7) {
        uint8_t byte = take_byte(decoder, column);
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80) break;
    }
    return value;
}

static bool unpack_columns(struct decoder *decoder, const struct frame_header *header, const void *payload)
{
    struct column_reader preface = {payload, (const uint8_t *)payload + header->size};
    decoder->malformed = false;
    decoder->rows_left = decoder->rows_cut = 0;
    decoder->tick = take_varint(decoder, &preface);
    uint64_t own_count = take_varint(decoder, &preface);
    if (own_count > OWN_COLUMN_LIMIT || header->row_count > ROW_LIMIT || header->end < header->start)
        return false;

    size_t sizes[COLUMN_FIXED_COUNT + 2 * OWN_COLUMN_LIMIT], count = COLUMN_FIXED_COUNT + 2 * own_count,
                                                             total = 0;
    for (size_t column = 0; column < count; column++) {
        sizes[column] = holds_durations(column) ? sizes[column - 1] : take_varint(decoder, &preface);
        if (sizes[column] > CHUNK_BYTES) return false;
        total += sizes[column];
    }
    uint64_t extra_size = take_varint(decoder, &preface);
    if (decoder->malformed || total > (size_t)2 * CHUNK_BYTES ||
        extra_size > (size_t)(preface.end - preface.next))
        return false;

    if (!array_reserve(&decoder->content, total + extra_size + 8) || !array_reserve(&decoder->columns, count))
        return false;
    uint8_t *content = decoder->content.items;
    const uint8_t *packed = preface.next + extra_size;
    if (ZSTD_decompress(content, total, packed, preface.end - packed) != total) return false;
    decoder->columns.count = count;
    for (size_t column = 0; column < count; content += sizes[column++])
        decoder->columns.items[column] = (struct column_reader){content, content + sizes[column]};
    memset(mempcpy(content, preface.next, extra_size), 0, 8);

    decoder->extras = content;
    decoder->extra_bits_end = 8 * extra_size;
    return true;
}

bool decoder_start(struct decoder *decoder, const struct frame_header *header, const void *payload)
{
    if (!unpack_columns(decoder, header, payload) || !guesses_reset(&decoder->guesses)) return false;
    decoder->extra_bits = 0;
    decoder->latest = LATEST_AT_FIRST;
    memset(decoder->differences, 0, sizeof decoder->differences);
    decoder->now = header->start;
    decoder->end = header->end;
    decoder->rows_left = header->row_count;
    return true;
}

/* Advances the clock by the next time of a column. */
static inline uint64_t take_time(struct decoder *decoder, struct column_reader *column)
{
    uint64_t ticks = take_byte(decoder, column), counts;
    if (ticks >= 1U << DIRECT_BITS) {
        unsigned bits = symbol_extra_bits(ticks);
        uint64_t at = decoder->extra_bits, word = 0;
        decoder->extra_bits += bits;
        if (decoder->extra_bits <= decoder->extra_bits_end)
            memcpy(&word, decoder->extras + at / 8, sizeof word);
        else
            decoder->malformed = true;
        uint64_t leading = 1U << LEADING_BITS | (ticks & ((1U << LEADING_BITS) - 1));
        ticks = leading << bits | (word >> at % 8 & ((UINT64_C(1) << bits) - 1));
    }
    decoder->malformed |=
        __builtin_mul_overflow(ticks, decoder->tick, &counts) || counts > decoder->end - decoder->now;
    return decoder->now += counts;
}

static inline uint64_t take_field(struct decoder *decoder, unsigned changed, unsigned field)
{
    if (!(changed >> field & 1))
        return field >= FIRST_WIDE_FIELD && changed >> (field + REPEAT_SHIFT) & 1
                   ? decoder->differences[field]
                   : 0;
    uint64_t folded = take_varint(decoder, &decoder->columns.items[COLUMN_FIRST_FIELD + field]);
    return decoder->differences[field] = folded >> 1 ^ (0 - (folded & 1));
}

/* The halves of an operation. Each is stored whole, because a load that spans several recent stores stalls.
 */
typedef uint32_t narrow_fields __attribute__((vector_size(16), aligned(8), may_alias));
typedef uint64_t wide_fields __attribute__((vector_size(16), aligned(8), may_alias));

static inline void take_operation(struct decoder *decoder, struct rankline_operation *guess,
                                  struct rankline_operation *operation)
{
    unsigned changed = take_byte(decoder, &decoder->columns.items[COLUMN_CONTROL]);
    narrow_fields *narrow = (narrow_fields *)guess;
    wide_fields *wide = (wide_fields *)&guess->bytes;
    if (changed & ((1U << FIRST_WIDE_FIELD) - 1))
        *narrow += (narrow_fields){take_field(decoder, changed, 0), take_field(decoder, changed, 1),
                                   take_field(decoder, changed, 2), take_field(decoder, changed, 3)};
    if (changed >> FIRST_WIDE_FIELD)
        *wide += (wide_fields){take_field(decoder, changed, 4), take_field(decoder, changed, 5)};
    narrow_fields first = *narrow;
    if (guess->request) first[3] = step_to_number(&decoder->latest, guess->kind, guess->request);
    *(narrow_fields *)operation = first;
    *(wide_fields *)&operation->bytes = *wide;
}

/* The place that a control byte names, or 0 if it makes no sense. */
static inline uint32_t take_place(struct decoder *decoder, uint64_t index)
{
    struct column_reader *rows = &decoder->columns.items[COLUMN_ROWS];
    struct guesses *guesses = &decoder->guesses;
    if (index == ROW_NEW_SITE)
        index = place_add(guesses, take_varint(decoder, rows));
    else if (index == ROW_FAR_PLACE)
        index = take_varint(decoder, rows);
    if (index >= guesses->places.count) return 0;
    return guesses->places.items[index].column < decoder->columns.count ? index : 0;
}

struct rankline_call *decoder_next(struct decoder *decoder)
{
    if (!decoder->rows_left) return NULL;
    uint32_t rows_left = decoder->rows_left - 1;
    decoder->rows_left = 0; /* until this row proves sound */
    struct guesses *guesses = &decoder->guesses;
    struct column_reader *columns = decoder->columns.items;
    unsigned control = take_byte(decoder, &columns[COLUMN_CONTROL]);
    uint32_t index = take_place(decoder, control & ~ROW_OTHER_SHAPE);
    if (!index) return NULL;
    struct place *place = &guesses->places.items[index];
    if (control & ROW_OTHER_SHAPE &&
        !place_reshape(guesses, place, take_varint(decoder, &columns[COLUMN_ROWS])))
        return NULL;

    uint32_t count = place->head >> 40;
    struct rankline_call *row;
    if (count > OPERATION_LIMIT ||
        !array_reserve(&decoder->row, sizeof *row + count * sizeof *row->operations))
        return NULL;
    row = (void *)decoder->row.items;
    memcpy(&row->site, &place->head, sizeof place->head);
    struct rankline_operation *guess = guesses->operations.items + place->first_guess;
    for (uint32_t i = 0; i < count; guess += ++i < GUESS_LIMIT)
        take_operation(decoder, guess, &row->operations[i]);
    row->start = take_time(decoder, &columns[place->column]);
    row->end = take_time(decoder, &columns[place->column + 1]);
    if (decoder->malformed) return NULL;
    decoder->rows_left = rows_left;
    return row;
}

static bool fill(void *room, const void *items, size_t size)
{
    if (room) memcpy(room, items, size);
    return room;
}
#define ARRAY_COPY(empty, full)                                                                              \
    fill(array_extend(empty, (full)->count), (full)->items, (full)->count * sizeof *(full)->items)

/* Moves the bytes that lie between a decoder and its scout into memory of just that size. */
static bool keep_up_to(struct decoder *decoder, const struct decoder *scout)
{
    uint64_t extra_end =
        scout->extra_bits < scout->extra_bits_end ? scout->extra_bits : scout->extra_bits_end;
    size_t extra_first = decoder->extra_bits / 8, extra_size = (extra_end + 7) / 8 - extra_first;
    size_t count = decoder->columns.count, size = extra_size + 8;
    struct column_reader *columns = decoder->columns.items;
    for (size_t i = 0; i < count; i++) size += scout->columns.items[i].next - columns[i].next;
    struct bytes kept = {.items = array_reserve(&decoder->bytes_cut, count) ? malloc(size) : NULL,
                         .capacity = size};
    if (!kept.items) return false;

    uint8_t *to = kept.items;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *first = to, *cut = scout->columns.items[i].next;
        to = mempcpy(to, columns[i].next, cut - columns[i].next);
        decoder->bytes_cut.items[i] = columns[i].end - cut;
        columns[i] = (struct column_reader){first, to};
    }
    memset(mempcpy(to, decoder->extras + extra_first, extra_size), 0, 8);
    decoder->bytes_cut.count = count;
    decoder->extra_bits_cut = decoder->extra_bits_end - extra_end;
    decoder->extras = to;
    decoder->extra_bits %= 8;
    decoder->extra_bits_end = 8 * extra_size;
    array_free(&decoder->content);
    decoder->content = kept;
    return true;
}

bool decoder_trim(struct decoder *decoder, uint32_t rows)
{
    /* Only decoding tells how far the rows reach into each column, so a scout goes ahead. */
    struct decoder scout = {.extras = decoder->extras,
                            .extra_bits = decoder->extra_bits,
                            .extra_bits_end = decoder->extra_bits_end,
                            .now = decoder->now,
                            .end = decoder->end,
                            .tick = decoder->tick,
                            .rows_left = decoder->rows_left};
    bool trimmed = ARRAY_COPY(&scout.guesses.places, &decoder->guesses.places) &&
                   ARRAY_COPY(&scout.guesses.operations, &decoder->guesses.operations) &&
                   ARRAY_COPY(&scout.columns, &decoder->columns);
    uint32_t kept = 0;
    while (trimmed && kept < rows && decoder_next(&scout)) kept++;
    trimmed = trimmed && keep_up_to(decoder, &scout);
    if (trimmed) {
        decoder->rows_left = kept;
        decoder->rows_cut = scout.rows_left;
    }
    free_arrays(&scout);
    return trimmed;
}

bool decoder_is_trimmed(const struct decoder *decoder)
{
    return decoder->rows_cut;
}

bool decoder_resume(struct decoder *decoder, const struct frame_header *header, const void *payload)
{
    uint32_t rows = decoder->rows_cut;
    if (!unpack_columns(decoder, header, payload) || decoder->columns.count != decoder->bytes_cut.count ||
        decoder->extra_bits_cut > decoder->extra_bits_end)
        return false;
    for (size_t i = 0; i < decoder->columns.count; i++) {
        struct column_reader *column = &decoder->columns.items[i];
        if (decoder->bytes_cut.items[i] > column->end - column->next) return false;
        column->next = column->end - decoder->bytes_cut.items[i];
    }
    decoder->extra_bits = decoder->extra_bits_end - decoder->extra_bits_cut;
    decoder->rows_left = rows;
    return true;
}
