#include "builder.h"
#include "read_ahead.h"
#include "totals.h"
#include "unit.h"

enum { RANKS = 3, CALLS = 30000, ABANDONED_AT = 5000 };

TEST(every_call_comes_and_is_counted_once_and_a_cursor_may_close_early)
{
    struct builder *builder = builder_create(NULL, RANKS);
    uint32_t site = builder_site(builder, "MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, "main", "app.c", 1);
    for (uint32_t rank = 0; rank < RANKS; rank++)
        for (uint64_t index = 0; index < CALLS; index++)
            builder_call(builder, rank, site, 10 * index, 10 * index + rank,
                         OPERATIONS({.kind = RANKLINE_OP_SEND, .object = BUILDER_WORLD, .bytes = index}));
    struct rankline_recording *recording = builder_open(builder, NULL);
    struct rankline_cursor *counted[RANKS] = {0};
    struct read_ahead *ahead = read_ahead_start(recording, counted);
    struct ahead_cursor *cursors[RANKS];
    for (uint32_t rank = 0; rank < RANKS; rank++) cursors[rank] = ahead_cursor_open(ahead, rank);

    uint64_t right = 0;
    for (uint64_t index = 0; index < CALLS; index++) {
        if (index == ABANDONED_AT) ahead_cursor_close(cursors[0]);
        for (uint32_t rank = index >= ABANDONED_AT; rank < RANKS; rank++) {
            const struct rankline_call *call = ahead_cursor_next(cursors[rank]);
            right += call && call->end == 10 * index + rank && call->operations->bytes == index;
        }
    }
    CU_ASSERT_EQUAL(right, (RANKS - 1) * CALLS + ABANDONED_AT);
    for (uint32_t rank = 1; rank < RANKS; rank++) {
        CU_ASSERT_PTR_NULL(ahead_cursor_next(cursors[rank]));
        ahead_cursor_close(cursors[rank]);
    }
    read_ahead_stop(ahead);

    struct totals *totals = totals_compute(recording, &(struct totals_options){.counted = counted});
    CU_ASSERT_EQUAL(totals->calls, RANKS * CALLS);
    CU_ASSERT_EQUAL(totals->message_bytes, (uint64_t)RANKS * CALLS * (CALLS - 1) / 2);
    totals_free(totals);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        CU_ASSERT_PTR_NOT_NULL(counted[rank]);
        rankline_cursor_close(counted[rank]);
    }
    rankline_close(recording);
    builder_destroy(builder);
}
