#include "builder.h"
#include "matrix.h"
#include "timeline.h"
#include "unit.h"
#include "vocabulary.h"

static const uint64_t US = 1000;

struct scene {
    struct builder *builder;
    struct rankline_recording *recording;
    uint32_t send, receive, other;
};

static struct scene begin(uint32_t ranks)
{
    struct builder *builder = builder_create(NULL, ranks);
    return (struct scene){builder, NULL,
                          builder_site(builder, "MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, "main", "app.c", 1),
                          builder_site(builder, "MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT, "main", "app.c", 2),
                          builder_site(builder, "MPI_Comm_rank", RANKLINE_ROLE_OTHER, "main", "app.c", 3)};
}

/* Both calls end a microsecond after the send begins. */
static void message(struct scene *scene, int32_t from, int32_t to, uint64_t posted, uint64_t sent)
{
    builder_call(
        scene->builder, from, scene->send, sent, sent + US,
        OPERATIONS({.kind = RANKLINE_OP_SEND, .object = BUILDER_WORLD, .peer = to, .bytes = 8, .tag = 5}));
    builder_call(
        scene->builder, to, scene->receive, posted, sent + US,
        OPERATIONS(
            {.kind = RANKLINE_OP_RECEIVE, .object = BUILDER_WORLD, .peer = from, .bytes = 8, .tag = 5}));
}

static struct timeline *observe(struct scene *scene, const struct rankline_selection *selection)
{
    scene->recording = builder_open(scene->builder, selection);
    struct timeline *timeline = timeline_begin(scene->recording);
    CU_ASSERT_PTR_NOT_NULL_FATAL(timeline);
    struct replay_observer observer = timeline_observer(timeline);
    replay_run(scene->recording, &observer, 1, NULL);
    timeline_finish(timeline);
    return timeline;
}

static void end(struct scene *scene, struct timeline *timeline)
{
    timeline_free(timeline);
    rankline_close(scene->recording);
    builder_destroy(scene->builder);
}

static const struct timeline_cell *cell_at(const struct timeline_summary *summary, uint32_t lane,
                                           uint64_t time)
{
    return &summary->cells[(size_t)(lane / summary->lanes_per_row) * summary->slice_count +
                           (time - summary->start) / summary->slice];
}

static bool is_exact(const struct timeline *timeline, uint32_t lane, uint64_t start, uint64_t finish)
{
    ARRAY_EACH(stretch, &timeline->exact)
        if (stretch->lane == lane && stretch->start <= start && finish <= stretch->end) return true;
    return false;
}

TEST(a_short_run_is_kept_whole)
{
    struct scene scene = begin(2);
    message(&scene, 1, 0, 1000 * US, 5000 * US);
    for (uint32_t rank = 0; rank < 2; rank++) builder_span(scene.builder, rank, 0, 10000 * US);
    struct timeline *timeline = observe(&scene, NULL);
    CU_ASSERT(timeline->whole && is_exact(timeline, 0, 0, 10000 * US) &&
              is_exact(timeline, 1, 0, 10000 * US));
    CU_ASSERT_FATAL(timeline->calls.count == 2 && timeline->waits.count == 1 &&
                    timeline->messages.count == 1);
    const struct timeline_event *wait = timeline->waits.items, *arrow = timeline->messages.items;
    CU_ASSERT(wait->lane == 0 && wait->other_lane == 1 && wait->start == 1000 * US && wait->end == 5000 * US);
    CU_ASSERT(arrow->lane == 0 && arrow->other_lane == 1 && arrow->start == 5000 * US && arrow->tag == 5);

    const struct timeline_cell *waiting = cell_at(&timeline->overview, 0, 3000 * US);
    CU_ASSERT(waiting->percent[TIMELINE_WAITING] == 100 && waiting->percent[TIMELINE_MPI] == 0);
    CU_ASSERT_EQUAL(waiting->site, scene.receive);
    CU_ASSERT_EQUAL(cell_at(&timeline->overview, 1, 3000 * US)->percent[TIMELINE_WAITING], 0);
    CU_ASSERT_EQUAL(cell_at(&timeline->overall, 0, 3000 * US)->percent[TIMELINE_WAITING], 50);
    end(&scene, timeline);
}

/* A message every 4 us, of which each rank spends one in MPI, but for two long waits. */
TEST(a_long_run_keeps_every_call_around_its_longest_waits)
{
    enum { STEPS = 100000 };
    struct scene scene = begin(2);
    uint64_t time = 0, longest = 0;
    for (uint32_t step = 0; step < STEPS; step++, time += 4 * US) {
        uint64_t wait = step == STEPS / 4 ? 400 * US : step == STEPS / 2 ? 800 * US : 0;
        if (step == STEPS / 2) longest = time;
        message(&scene, 1, 0, time, time + wait);
        time += wait;
    }
    struct timeline *timeline = observe(&scene, NULL);
    CU_ASSERT_FATAL(!timeline->whole && timeline->moments.count == 2 && timeline->close_ups.count == 2);
    CU_ASSERT(timeline->moments.items->start == longest &&
              timeline->moments.items->end == longest + 800 * US);
    for (uint32_t lane = 0; lane < 2; lane++)
        CU_ASSERT(is_exact(timeline, lane, longest - 2000 * US, longest + 2800 * US));
    CU_ASSERT(!is_exact(timeline, 0, time / 8, time / 8 + 1) && timeline->calls.count < STEPS / 2);
    size_t calls = 0;
    ARRAY_EACH(call, &timeline->calls)
        calls += call->lane == 0 && call->start >= longest - 2000 * US && call->start < longest;
    CU_ASSERT_EQUAL(calls, 500);
    CU_ASSERT(abs(cell_at(&timeline->overview, 0, time / 8)->percent[TIMELINE_MPI] - 25) <= 2);
    CU_ASSERT(timeline->close_ups.items->slice < timeline->overview.slice);
    CU_ASSERT_EQUAL(cell_at(timeline->close_ups.items, 0, longest + 400 * US)->percent[TIMELINE_WAITING],
                    100);
    end(&scene, timeline);
}

TEST(a_killed_run_keeps_its_last_calls)
{
    enum { CALLS = 200000 };
    struct scene scene = begin(1);
    for (uint64_t i = 0; i < CALLS; i++)
        builder_call(scene.builder, 0, scene.other, 2 * i * US, (2 * i + 1) * US, NO_OPERATIONS);
    builder_stuck(scene.builder, 0, scene.receive, 2 * US * CALLS, NULL, 0);
    builder_launcher(scene.builder, 0, 9, 3 * US * CALLS);
    struct timeline *timeline = observe(&scene, NULL);
    CU_ASSERT_FATAL(!timeline->whole && is_exact(timeline, 0, 2 * US * (CALLS - 1000), 3 * US * CALLS));
    const struct timeline_event *last = &timeline->calls.items[timeline->calls.count - 1];
    CU_ASSERT(last->unfinished && last->site == scene.receive);
    end(&scene, timeline);
}

TEST(pauses_polls_and_threads_are_shown_as_they_were)
{
    struct scene scene = begin(1);
    uint32_t thread = builder_stream(scene.builder, 0, RANKLINE_STREAM_CALLS, 1);
    uint32_t test = builder_site(scene.builder, "MPI_Test", RANKLINE_ROLE_POLL, "main", "app.c", 4);
    builder_call(scene.builder, thread, test, 6000 * US, 8000 * US,
                 OPERATIONS({.kind = RANKLINE_OP_POLLS, .site = test, .count = 900, .inside = 500 * US}));
    builder_pause(scene.builder, 0, 2000 * US, 4000 * US);
    builder_span(scene.builder, 0, 0, 10000 * US);
    struct timeline *timeline = observe(&scene, NULL);
    CU_ASSERT_FATAL(timeline->lanes.count == 2 && timeline->lanes.items[1].thread == 1);
    CU_ASSERT_EQUAL(cell_at(&timeline->overview, 0, 1000 * US)->percent[TIMELINE_RECORDED], 100);
    CU_ASSERT_EQUAL(cell_at(&timeline->overview, 0, 3000 * US)->percent[TIMELINE_RECORDED], 0);
    CU_ASSERT_EQUAL(cell_at(&timeline->overview, 1, 7000 * US)->percent[TIMELINE_MPI], 25);
    CU_ASSERT_EQUAL(timeline->calls.items->amount, 900);
    end(&scene, timeline);
}

/* Thread 1 computes for the first half, and thread 2 is the MPI library's. */
TEST(a_thread_without_calls_is_busy_where_it_was_sampled)
{
    struct scene scene = begin(1);
    builder_fact(scene.builder, BUILDER_OF_RUN, 0, FACT_SAMPLE_PERIOD, "100000");
    uint32_t work = builder_site(scene.builder, SAMPLE_WORKER, RANKLINE_ROLE_SAMPLE, "force", "app.c", 5);
    uint32_t help = builder_site(scene.builder, SAMPLE_HELPER, RANKLINE_ROLE_SAMPLE, "progress", "", 0);
    for (uint32_t thread = 1; thread <= 2; thread++) {
        uint32_t stream = builder_stream(scene.builder, 0, RANKLINE_STREAM_SAMPLES, thread);
        for (uint64_t time = 100 * US; time <= 5000 * US; time += 100 * US)
            builder_call(scene.builder, stream, thread == 1 ? work : help, time, time, NO_OPERATIONS);
    }
    builder_span(scene.builder, 0, 0, 10000 * US);
    struct timeline *timeline = observe(&scene, NULL);
    CU_ASSERT_EQUAL_FATAL(timeline->lanes.count, 2);
    const struct timeline_cell *busy = cell_at(&timeline->overview, 1, 3000 * US);
    CU_ASSERT(busy->percent[TIMELINE_RECORDED] == 100 && busy->sample_site == work);
    CU_ASSERT_EQUAL(cell_at(&timeline->overview, 1, 7000 * US)->percent[TIMELINE_RECORDED], 0);
    end(&scene, timeline);
}

TEST(a_window_has_only_its_ranks_and_times)
{
    struct scene scene = begin(4);
    for (int32_t rank = 0; rank < 4; rank += 2) message(&scene, rank, rank + 1, 1000 * US, 9000 * US);
    struct timeline *timeline = observe(&scene, &(struct rankline_selection){2000 * US, 4000 * US, "2-3"});
    CU_ASSERT(timeline->start == 2000 * US && timeline->end == 4000 * US);
    CU_ASSERT(timeline->lanes.count == 2 && timeline->lanes.items->rank == 2);
    end(&scene, timeline);
}

TEST(many_ranks_share_rows_and_cells_of_the_matrix)
{
    enum { RANKS = 1100 };
    struct scene scene = begin(RANKS);
    for (int32_t rank = 0; rank < RANKS; rank += 2) message(&scene, rank, rank + 1, 0, 10000 * US);
    struct timeline *timeline = observe(&scene, NULL);
    CU_ASSERT(timeline->overview.lanes_per_row == 2 && timeline->overview.row_count == RANKS / 2);
    CU_ASSERT_EQUAL(cell_at(&timeline->overview, RANKS - 1, 5000 * US)->percent[TIMELINE_WAITING], 50);

    struct totals *totals = totals_compute(scene.recording, &(struct totals_options){0});
    struct matrix ranks = matrix_compute(scene.recording, totals, false);
    struct matrix hosts = matrix_compute(scene.recording, totals, true);
    CU_ASSERT(ranks.group == 16 && ranks.side == 69);
    CU_ASSERT(ranks.messages[0] == 8 && ranks.messages[1] == 0 && ranks.messages[69 * 69 - 1] == 6);
    CU_ASSERT(hosts.side == 1 && hosts.bytes[0] == 8 * RANKS / 2);
    matrix_free(&ranks);
    matrix_free(&hosts);
    totals_free(totals);
    end(&scene, timeline);
}
