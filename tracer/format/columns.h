/* What the encoder and the decoder agree on: the columns of a chunk, and the guesses that both make.
 *
 * A payload is varints (the tick; how many sites have their own time columns; the size of each column, once
 * for a pair of time columns; the size of the extras), the extras as they are, and zstd frames that hold the
 * columns in order. Times count ticks from the header's start. */
#ifndef COLUMNS_H
#define COLUMNS_H

#include "codec.h"

enum column {
    /* A byte for each row (its place, and ROW_OTHER_SHAPE), each followed by one for each operation (a bit
     * for each field that was not as guessed). A program's loops make this repeat, and zstd finds that. */
    COLUMN_CONTROL,
    COLUMN_ROWS,        /* varints that the control bytes announce */
    COLUMN_FIRST_FIELD, /* for each field, varints: how far off the guess was */
    COLUMN_SHARED_GAPS = COLUMN_FIRST_FIELD + 6,
    COLUMN_SHARED_DURATIONS,
    /* Then gaps and durations for each of the first sites, since each has its own distribution: a symbol a
       row. */
    COLUMN_FIXED_COUNT
};

enum {
    FIELD_COUNT = COLUMN_SHARED_GAPS - COLUMN_FIRST_FIELD,
    /* The last two fields have a second bit each: off by as much as the last time that field was. */
    FIRST_WIDE_FIELD = 4,
    REPEAT_SHIFT = 2,
    ROW_NEW_SITE = 0,      /* for a place: its number follows */
    ROW_FAR_PLACE = 127,   /* for a place: this one or a higher one follows */
    ROW_OTHER_SHAPE = 128, /* not the flags and operation count that the site had last time: they follow */
    ROW_LIMIT = CHUNK_BYTES / sizeof(struct rankline_call),
    OPERATION_LIMIT = CHUNK_BYTES / sizeof(struct rankline_operation),
    OWN_COLUMN_LIMIT = 63,
    GUESS_LIMIT = 16, /* later operations of a call are guessed from the one before */
    VARINT_LIMIT = 10
};

static inline bool holds_durations(size_t column)
{
    return column > COLUMN_SHARED_GAPS && (column - COLUMN_SHARED_GAPS) % 2;
}

/* What a chunk has shown of one site so far. Sites take places in the order of their first rows, from 1. */
struct place {
    uint64_t head; /* of its latest row: site, flags and operation count */
    uint32_t first_guess, guess_count;
    uint32_t column; /* of its gaps; durations are next */
};

struct guesses {
    ARRAY(struct place) places;
    ARRAY(struct rankline_operation) operations;
};

/* Leaves only place 0, which fits no row. False if there is no memory. */
static inline bool guesses_reset(struct guesses *guesses)
{
    guesses->places.count = guesses->operations.count = 0;
    if (!array_push(&guesses->places) || !array_push(&guesses->operations)) return false;
    guesses->places.items[0].head = UINT64_MAX;
    return true;
}

/* Gives a site the next place and returns it, or 0 if there is no memory. */
static inline uint32_t place_add(struct guesses *guesses, uint32_t site)
{
    uint32_t index = guesses->places.count;
    struct place *added = array_push(&guesses->places);
    if (added)
        *added = (struct place){.head = site,
                                .column = COLUMN_SHARED_GAPS + (index <= OWN_COLUMN_LIMIT ? 2 * index : 0)};
    return added ? index : 0;
}

/* Sets a place's flags and operation count to `shape`, with a guess for each of its first operations. False
 * if there is no memory. */
static inline bool place_reshape(struct guesses *guesses, struct place *place, uint32_t shape)
{
    uint32_t wanted = shape >> 8 < GUESS_LIMIT ? shape >> 8 : GUESS_LIMIT;
    place->head = (uint64_t)shape << 32 | (uint32_t)place->head;
    if (wanted <= place->guess_count) return true;
    place->first_guess = guesses->operations.count;
    place->guess_count = wanted;
    return array_extend(&guesses->operations, wanted) != NULL;
}

/* Requests and ordinals count up, so it is their steps that repeat. A step is from the chunk's previous
 * number of the same sort, or at first from 1. 0 stays 0, and the other values shift to make room. */
struct latest {
    uint32_t request, ordinal;
};
#define LATEST_AT_FIRST ((struct latest){1, 1})

static inline uint32_t step_from(uint32_t *latest, uint32_t number)
{
    uint32_t step = number - *latest + (number >= *latest);
    *latest = number;
    return step;
}

static inline uint32_t number_to_step(struct latest *latest, uint8_t kind, uint32_t number)
{
    if (!number) return 0;
    return kind == RANKLINE_OP_COLLECTIVE ? step_from(&latest->ordinal, number)
                                          : step_from(&latest->request, number);
}

static inline uint32_t step_to_number(struct latest *latest, uint8_t kind, uint32_t step)
{
    if (!step) return 0;
    uint32_t *number = kind == RANKLINE_OP_COLLECTIVE ? &latest->ordinal : &latest->request;
    return *number += step - (step <= 0U - *number);
}

/* A time in ticks is one symbol if small. Else the symbol has its size and leading bits, and the rest, which
 * is noise, goes to the extras. */
enum { DIRECT_BITS = 5, LEADING_BITS = 2 };

static inline unsigned symbol_extra_bits(unsigned symbol)
{
    return ((symbol - (1U << DIRECT_BITS)) >> LEADING_BITS) + DIRECT_BITS - LEADING_BITS;
}

/* Nine years of nanoseconds. Anything longer is a clock that went back. */
#define TICKS_LIMIT ((UINT64_C(1) << 58) - 1)

#endif
