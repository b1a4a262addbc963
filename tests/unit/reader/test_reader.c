/* Definitions, calls, selections and totals of whole recordings. */
#include "array.h"
#include "builder.h"
#include "unit.h"

static uint32_t send_site(struct builder *builder)
{
    return builder_site(builder, "MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, "main", "app.c", 12);
}

static struct rankline_total total_of(const struct rankline_recording *recording, uint32_t rank,
                                      enum rankline_total_family family, uint32_t subject)
{
    size_t count;
    struct rankline_total *totals = rankline_totals(recording, rank, &count), found = {0};
    for (size_t i = 0; i < count; i++)
        if (totals[i].family == family && totals[i].subject == subject) found = totals[i];
    free(totals);
    return found;
}

/* Rank 1 sends 100 messages of 8 bytes to rank 0: number i from 1000 i to 1000 i + 400. */
static struct builder *hundred_sends(struct builder_options options)
{
    struct builder *builder = builder_create(NULL, 2);
    builder_configure(builder, options);
    builder_site(builder, "MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT, "main", "app.c", 11);
    for (uint64_t i = 0; i < 100; i++)
        builder_call(
            builder, 1, send_site(builder), 1000 * i, 1000 * i + 400,
            OPERATIONS({.kind = RANKLINE_OP_SEND, .object = BUILDER_WORLD, .bytes = 8, .tag = (int)i}));
    return builder;
}

TEST(calls_come_back_with_the_numbers_of_the_recording)
{
    struct builder *builder = hundred_sends((struct builder_options){.chunk_rows = 7});
    struct rankline_recording *recording = builder_open(builder, NULL);
    CU_ASSERT(recording->complete && recording->all_calls_traced && recording->traced);
    CU_ASSERT_EQUAL(recording->end, 99400);
    CU_ASSERT_EQUAL(recording->streams[1].row_count, 100);
    CU_ASSERT_STRING_EQUAL(recording->functions[recording->sites[2].function].name, "MPI_Send");
    CU_ASSERT_STRING_EQUAL(recording->sites[2].frames[0].function, "main");
    CU_ASSERT_EQUAL(recording->sites[2].frames[0].line, 12);
    CU_ASSERT_STRING_EQUAL(recording->objects[BUILDER_WORLD].name, "MPI_COMM_WORLD");
    struct rankline_cursor *cursor = rankline_cursor_open(recording, 1);
    uint64_t count = 0, right = 0;
    for (const struct rankline_call *call; (call = rankline_cursor_next(cursor)); count++)
        right += call->start == 1000 * count && call->end == call->start + 400 && call->site == 2 &&
                 call->operation_count == 1 && call->operations->tag == (int)count &&
                 call->operations->object == BUILDER_WORLD;
    CU_ASSERT(count == 100 && right == 100);
    rankline_cursor_close(cursor);
    rankline_close(recording);
    builder_destroy(builder);
}

/* With this many at once, cursors hold only a slice of each chunk. */
TEST(thousands_of_cursors_take_turns)
{
    enum { RANKS = 2, CURSORS = 1500, CALLS = 7000 };
    struct builder *builder = builder_create(NULL, RANKS);
    builder_configure(builder, (struct builder_options){.chunk_rows = 4500});
    uint32_t site = send_site(builder);
    for (uint64_t i = 0; i < CALLS; i++)
        for (uint32_t rank = 0; rank < RANKS; rank++)
            builder_call(
                builder, rank, site, i * i, i * i + i + rank,
                OPERATIONS(
                    {.kind = RANKLINE_OP_SEND, .object = BUILDER_WORLD, .bytes = i * i, .tag = (int)rank}));
    struct rankline_recording *recording = builder_open(builder, NULL);
    static struct rankline_cursor *cursors[CURSORS];
    for (uint32_t at = 0; at < CURSORS; at++) cursors[at] = rankline_cursor_open(recording, at % RANKS);
    uint64_t right = 0;
    for (uint64_t i = 0; i < CALLS; i++) {
        for (uint32_t at = 0; at < CURSORS; at++) {
            const struct rankline_call *call = rankline_cursor_next(cursors[at]);
            right += call && call->start == i * i && call->end == i * i + i + at % RANKS &&
                     call->operations->bytes == i * i && call->operations->tag == (int)(at % RANKS);
        }
    }
    CU_ASSERT_EQUAL(right, (uint64_t)CURSORS * CALLS);
    for (uint32_t at = 0; at < CURSORS; at++) {
        CU_ASSERT_PTR_NULL(rankline_cursor_next(cursors[at]));
        rankline_cursor_close(cursors[at]);
    }
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(totals_agree_in_both_modes_however_the_rank_ended)
{
    for (int variant = 0; variant < 4; variant++) {
        struct builder *builder =
            hundred_sends((struct builder_options){.profile = variant & 1, .chunk_rows = 7});
        if (variant & 2) builder_ending(builder, 1, RANKLINE_KILLED, 0);
        struct rankline_recording *recording = builder_open(builder, NULL);
        struct rankline_total calls = total_of(recording, 1, RANKLINE_TOTAL_CALLS, 2);
        CU_ASSERT(calls.count == 100 && calls.sum == 40000 && calls.minimum == 400 && calls.maximum == 400);
        CU_ASSERT_EQUAL(total_of(recording, 1, RANKLINE_TOTAL_TRAFFIC, 0).sum, 800);
        CU_ASSERT_EQUAL(recording->damage_count, 0);
        CU_ASSERT_EQUAL(recording->complete, !(variant & 2));
        rankline_close(recording);
        builder_destroy(builder);
    }
}

TEST(a_window_has_whole_calls_and_cut_totals)
{
    struct builder *builder = hundred_sends((struct builder_options){.chunk_rows = 7});
    struct rankline_recording *recording =
        builder_open(builder, &(struct rankline_selection){20300, 30100, "1"});
    struct rankline_cursor *cursor = rankline_cursor_open_counting(recording, 1);
    CU_ASSERT_EQUAL(rankline_cursor_next(cursor)->start, 20000);
    size_t count;
    struct rankline_total *totals = rankline_totals_counted(recording, 1, &cursor, 1, &count);
    CU_ASSERT(totals->family == RANKLINE_TOTAL_CALLS && totals->count == 11);
    CU_ASSERT_EQUAL(totals->sum, 100 + 9 * 400 + 100);
    CU_ASSERT(!recording->all_calls_traced && !recording->ranks[0].selected);
    free(totals);
    rankline_cursor_close(cursor);
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(totals_count_from_the_last_reset_and_include_untraced_calls)
{
    for (int killed = 0; killed < 2; killed++) {
        struct builder *builder = builder_create(NULL, 1);
        builder_configure(builder, (struct builder_options){.chunk_rows = 4});
        for (uint64_t i = 0; i < 20; i++) {
            if (i == 5) builder_reset(builder, 0, 490);
            if (i % 2 == 0) builder_flag_next(builder, 0, RANKLINE_CALL_UNTRACED);
            builder_call(builder, 0, send_site(builder), 100 * i, 100 * i + 10, NO_OPERATIONS);
        }
        if (killed) builder_ending(builder, 0, RANKLINE_KILLED, 0);
        struct rankline_recording *recording = builder_open(builder, NULL);
        CU_ASSERT_EQUAL(total_of(recording, 0, RANKLINE_TOTAL_CALLS, 1).count, 15);
        CU_ASSERT_EQUAL(recording->streams[0].row_count, 10);
        CU_ASSERT(recording->ranks[0].has_untraced && recording->damage_count == 0);
        rankline_close(recording);
        builder_destroy(builder);
    }
}

TEST(a_call_larger_than_a_chunk_is_one_call)
{
    enum { REQUESTS = 100000 };
    struct builder *builder = builder_create(NULL, 1);
    struct rankline_operation *done = calloc(REQUESTS, sizeof *done);
    for (uint32_t i = 0; i < REQUESTS; i++)
        done[i] = (struct rankline_operation){.kind = RANKLINE_OP_SEND_DONE, .request = i + 1};
    builder_call(builder, 0, send_site(builder), 100, 200, done, REQUESTS);
    builder_call(builder, 0, send_site(builder), 300, 400, NO_OPERATIONS);
    struct rankline_recording *recording =
        builder_open(builder, &(struct rankline_selection){110, 120, NULL});
    struct rankline_cursor *cursor = rankline_cursor_open(recording, 0);
    const struct rankline_call *call = rankline_cursor_next(cursor);
    CU_ASSERT_FATAL(call && call->operation_count == REQUESTS);
    CU_ASSERT(call->start == 100 && call->end == 200 && call->flags == 0);
    CU_ASSERT_EQUAL(memcmp(call->operations, done, REQUESTS * sizeof *done), 0);
    CU_ASSERT_PTR_NULL(rankline_cursor_next(cursor));
    free(done);
    rankline_cursor_close(cursor);
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(groups_are_shared_and_searchable)
{
    static const int32_t down[] = {6, 4, 2}, mixed[] = {5, 0, RANKLINE_PEER_OUTSIDE, 7, 1};
    struct builder *builder = builder_create(NULL, 8);
    uint32_t copy = builder_object(builder, (struct builder_object){.parent = BUILDER_WORLD});
    uint32_t inter = builder_object(builder, (struct builder_object){.kind = RANKLINE_INTERCOMMUNICATOR,
                                                                     .members = down,
                                                                     .member_count = LENGTH(down),
                                                                     .remote_members = mixed,
                                                                     .remote_count = LENGTH(mixed)});
    struct rankline_recording *recording = builder_open(builder, NULL);
    CU_ASSERT_EQUAL(recording->objects[copy].group, recording->objects[BUILDER_WORLD].group);
    static const int32_t in_down[] = {-1, -1, 2, -1, 1, -1, 0, -1}, in_mixed[] = {1, 4, -1, -1, -1, 0, -1, 3};
    for (int32_t rank = 0; rank < 8; rank++) {
        CU_ASSERT_EQUAL(rankline_rank_in_group(recording, recording->objects[inter].group, rank),
                        in_down[rank]);
        CU_ASSERT_EQUAL(rankline_rank_in_group(recording, recording->objects[inter].other_group, rank),
                        in_mixed[rank]);
    }
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(threads_are_dense_and_start_with_the_calls_of_thread_0)
{
    struct builder *builder = builder_create(NULL, 1);
    builder_stream(builder, 0, RANKLINE_STREAM_SAMPLES, 9);
    builder_call(builder, builder_stream(builder, 0, RANKLINE_STREAM_CALLS, 9), send_site(builder), 5, 8,
                 NO_OPERATIONS);
    builder_stream(builder, 0, RANKLINE_STREAM_SAMPLES, 0);
    struct rankline_recording *recording = builder_open(builder, NULL);
    const struct rankline_stream *streams = recording->streams;
    CU_ASSERT_EQUAL_FATAL(recording->stream_count, 4);
    CU_ASSERT(streams[0].thread == 0 && streams[0].kind == RANKLINE_STREAM_CALLS);
    CU_ASSERT(streams[1].thread == 0 && streams[1].kind == RANKLINE_STREAM_SAMPLES);
    CU_ASSERT(streams[2].thread == 1 && streams[2].start == 5 && streams[3].thread == 1);
    CU_ASSERT_EQUAL(total_of(recording, 0, RANKLINE_TOTAL_CALLS, 1).other, 3);
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(numbers_that_nothing_has_never_reach_the_caller)
{
    struct builder *builder = builder_create(NULL, 2);
    builder_call(
        builder, 0, 77, 1, 2,
        OPERATIONS({.kind = 200}, {.kind = RANKLINE_OP_POLLS},
                   {.kind = RANKLINE_OP_RECEIVE, .object = 9, .peer = 2, .posted_site = 50, .variant = 99}));
    struct rankline_recording *recording = builder_open(builder, NULL);
    struct rankline_cursor *cursor = rankline_cursor_open(recording, 0);
    const struct rankline_call *call = rankline_cursor_next(cursor);
    CU_ASSERT_FATAL(call && call->site == 0 && call->operation_count == 1);
    CU_ASSERT(call->operations->object == 0 && call->operations->posted_site == 0);
    CU_ASSERT(call->operations->peer == RANKLINE_PEER_OUTSIDE && call->operations->variant == 0);
    rankline_cursor_close(cursor);
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(a_killed_rank_ends_with_the_call_that_it_was_in)
{
    struct builder *builder = hundred_sends((struct builder_options){.chunk_rows = 7});
    builder_stuck(builder, 1, 1, 200000,
                  &(struct rankline_intent){.kind = RANKLINE_OP_RECEIVE, .object = BUILDER_WORLD, .tag = 5},
                  1);
    builder_leave_open(builder, 1,
                       (struct rankline_open_region){builder_region(builder, "solve", 0), 500, 70});
    builder_launcher(builder, 0, 9, 900000);
    struct rankline_recording *recording =
        builder_open(builder, &(struct rankline_selection){99000, UINT64_MAX, NULL});
    const struct rankline_position *position = recording->streams[1].position;
    CU_ASSERT(recording->ranks[1].ending == RANKLINE_KILLED && recording->launcher_signal == 9);
    CU_ASSERT_FATAL(position && position->intent_count == 1 && position->region_count == 1);
    CU_ASSERT(position->in_call && position->site == 1 && position->since == 200000);
    CU_ASSERT(position->intents->tag == 5 && position->regions->start == 500 &&
              position->regions->inside == 70);
    struct rankline_cursor *cursor = rankline_cursor_open(recording, 1);
    CU_ASSERT_EQUAL(rankline_cursor_next(cursor)->start, 99000);
    const struct rankline_call *call = rankline_cursor_next(cursor);
    CU_ASSERT(call->flags == RANKLINE_CALL_UNFINISHED && call->start == 200000 && call->end == 900000);
    CU_ASSERT_PTR_NULL(rankline_cursor_next(cursor));
    rankline_cursor_close(cursor);
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(each_ending_is_told_apart)
{
    struct builder *builder = builder_create(NULL, RANKLINE_MISSING + 1);
    for (uint32_t rank = 0; rank <= RANKLINE_MISSING; rank++) builder_ending(builder, rank, rank, 3);
    struct rankline_recording *recording = builder_open(builder, NULL);
    for (uint32_t rank = 0; rank <= RANKLINE_MISSING; rank++)
        CU_ASSERT_EQUAL(recording->ranks[rank].ending, rank);
    CU_ASSERT_EQUAL(recording->ranks[RANKLINE_ABORTED].status, 3);
    CU_ASSERT_EQUAL_FATAL(recording->damage_count, 1);
    CU_ASSERT_STRING_EQUAL(recording->damages->text, "raw/6.log is missing.");
    rankline_close(recording);
    builder_destroy(builder);
}
