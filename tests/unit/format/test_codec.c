#include "codec.h"
#include "fold.h"
#include "unit.h"

static uint64_t rows[CHUNK_BYTES / 8];

/* Small, large or extreme, so that every length of varint and time symbol turns up. */
static uint64_t any_size(uint64_t *seed, unsigned bits)
{
    return unit_random(seed) >> (63 - unit_random(seed) % bits);
}

/* `chaos` out of 100 values differ from the site's habit. Returns the size of the rows. */
static size_t make_rows(uint64_t *seed, size_t limit, unsigned chaos, unsigned sites)
{
    uint64_t now = any_size(seed, 60);
    size_t size = 0;
    for (uint32_t count = 0;; count++) {
        bool odd = unit_random(seed) % 100 < chaos;
        struct rankline_call head = {.site = (odd ? unit_random(seed) : count) % sites};
        head.operation_count = odd ? any_size(seed, 6) : head.site % 3;
        head.flags = odd ? unit_random(seed) % 16 : 0;
        head.start = now += any_size(seed, odd ? 44 : 12);
        head.end = now += any_size(seed, 14);
        if (size + row_size(&head) > limit) return size;
        struct rankline_call *row = (void *)((char *)rows + size);
        *row = head;
        for (uint32_t i = 0; i < head.operation_count; i++) {
            uint32_t halves[8] = {head.site, 1, 2, count + i};
            for (size_t half = 0; half < LENGTH(halves); half++)
                if (unit_random(seed) % 100 < chaos) halves[half] = any_size(seed, 32) - count % 3;
            memcpy(&row->operations[i], halves, sizeof halves);
        }
        size += row_size(row);
    }
}

static const struct rankline_call *next_of_slices(struct decoder *decoder, const struct frame_header *header,
                                                  uint32_t slice)
{
    const struct rankline_call *row = decoder_next(decoder);
    if (row || !decoder_is_trimmed(decoder)) return row;
    return decoder_resume(decoder, header, header + 1) && decoder_trim(decoder, slice) ? decoder_next(decoder)
                                                                                       : NULL;
}

/* Decodes the frame `slice` rows at a time, or whole if that is 0. */
static size_t count_wrong_rows(struct decoder *decoder, const struct frame_header *header, size_t size,
                               uint32_t tick, uint32_t slice)
{
    size_t wrong = !decoder_start(decoder, header, header + 1) || (slice && !decoder_trim(decoder, slice)),
           count = 0;
    for (const char *at = (char *)rows; at < (char *)rows + size; at += row_size((const void *)at)) {
        const struct rankline_call *row = (const void *)at;
        if (row->flags & RANKLINE_CALL_UNTRACED) continue;
        /* A slice must end where it was asked to. */
        if (slice && count && count % slice == 0) wrong += decoder_next(decoder) != NULL;
        count++;
        const struct rankline_call *back = next_of_slices(decoder, header, slice);
        if (!back) return wrong + 1;
        wrong += memcmp(&row->site, &back->site, row_size(row) - offsetof(struct rankline_call, site)) != 0 ||
                 row->start - back->start >= tick || row->end - back->end >= tick;
    }
    return wrong + (decoder_next(decoder) != NULL) + decoder_is_trimmed(decoder);
}

TEST(rows_come_back_exact_and_times_within_a_tick)
{
    struct encoder *encoder = encoder_create();
    struct decoder *decoder = decoder_create();
    for (uint64_t round = 0, seed = 1; round < 120; round++) {
        const unsigned chaos[] = {0, 1, 20, 100}, sites[] = {1, 7, 40, 5000, 3};
        const uint32_t ticks[] = {1, 16, 39};
        size_t limit = round % 7 ? any_size(&seed, 19) : CHUNK_BYTES;
        size_t size = make_rows(&seed, limit, chaos[round % 4], sites[round % 5]);
        struct piece frame = encoder_encode(encoder, (struct frame_header){.stream = 3},
                                            (struct piece){rows, size}, ticks[round % 3]);
        const struct frame_header *header = frame.bytes;
        CU_ASSERT_FATAL(frame.size && frame_header_valid(header) && frame_payload_valid(header, header + 1));
        CU_ASSERT_EQUAL(count_wrong_rows(decoder, header, size, ticks[round % 3], 0), 0);
        uint32_t slice = 1 + header->row_count / (1 + round % 23);
        CU_ASSERT_EQUAL(count_wrong_rows(decoder, header, size, ticks[round % 3], slice), 0);
    }
    encoder_destroy(encoder);
    decoder_destroy(decoder);
}

TEST(slices_of_a_malformed_chunk_end_where_the_whole_does)
{
    struct encoder *encoder = encoder_create();
    struct decoder *whole = decoder_create(), *sliced = decoder_create();
    size_t wrong = 0, cut_short = 0;
    for (uint64_t round = 0, seed = 2; round < 3000; round++) {
        struct piece frame = encoder_encode(encoder, (struct frame_header){0},
                                            (struct piece){rows, make_rows(&seed, 4096, 20, 7)}, 1);
        struct frame_header *header = memcpy(malloc(frame.size), frame.bytes, frame.size);
        ((uint8_t *)(header + 1))[unit_random(&seed) % header->size] ^= 1 << round % 8;
        if (decoder_start(whole, header, header + 1) && decoder_start(sliced, header, header + 1)) {
            uint32_t count = 0;
            wrong += !decoder_trim(sliced, 5);
            for (const struct rankline_call *row; (row = decoder_next(whole)); count++) {
                const struct rankline_call *same = next_of_slices(sliced, header, 5);
                wrong += !same || row_size(row) != row_size(same) || memcmp(row, same, row_size(row)) != 0;
            }
            wrong += next_of_slices(sliced, header, 5) != NULL;
            cut_short += count < header->row_count;
        }
        free(header);
    }
    CU_ASSERT(wrong == 0 && cut_short > 100);
    encoder_destroy(encoder);
    decoder_destroy(whole);
    decoder_destroy(sliced);
}

TEST(a_clock_that_steps_back_gives_times_that_do_not)
{
    const uint64_t calls[][3] = {{1000, 1100, 1}, {990, 995, 1}, {1090, 1200, 1}}; /* start, end, site */
    const uint64_t expected[][2] = {{1000, 1100}, {1100, 1100}, {1100, 1200}};
    struct encoder *encoder = encoder_create();
    struct decoder *decoder = decoder_create();
    const struct frame_header *header =
        encoder_encode(encoder, (struct frame_header){0}, PIECE(calls), 10).bytes;
    CU_ASSERT_FATAL(decoder_start(decoder, header, header + 1));
    for (size_t i = 0; i < LENGTH(expected); i++) {
        const struct rankline_call *row = decoder_next(decoder);
        CU_ASSERT(row && row->start == expected[i][0] && row->end == expected[i][1]);
    }
    encoder_destroy(encoder);
    decoder_destroy(decoder);
}

TEST(a_send_is_folded_under_its_site_and_its_peer)
{
    struct rankline_call *call = (void *)rows;
    struct fold fold = {0};
    for (uint64_t bytes = 8; bytes <= 10; bytes++) {
        *call =
            (struct rankline_call){.start = 100, .end = 100 + 10 * bytes, .site = 5, .operation_count = 1};
        call->operations[0] =
            (struct rankline_operation){.kind = RANKLINE_OP_SEND, .size_class = 2, .peer = 3, .bytes = bytes};
        fold_call(&fold, call, bytes != 9);
    }
    const struct rankline_total expected[] = {
        {.subject = 5, .family = RANKLINE_TOTAL_CALLS, .count = 3, 270, 80, 100, 90},
        {.subject = 5,
         .family = RANKLINE_TOTAL_OPERATIONS,
         .size_class = 2,
         .bytes_class = 4,
         .count = 3,
         27,
         8,
         10,
         0},
        {.subject = 3, .family = RANKLINE_TOTAL_TRAFFIC, .count = 3, 27, 8, 10, 0}};
    CU_ASSERT_EQUAL(fold.totals.count, LENGTH(expected));
    for (size_t i = 0; i < LENGTH(expected); i++) {
        const struct rankline_total *found = table_find(&fold.totals, &expected[i].key);
        CU_ASSERT(found && memcmp(found, &expected[i], sizeof *found) == 0);
    }
    table_free(&fold.totals);
}
