#include "builder.h"
#include "totals.h"
#include "unit.h"

static struct builder *builder;
static struct rankline_recording *recording;
static struct totals *totals;

static uint32_t site(const char *function, enum rankline_role role, uint32_t line)
{
    return builder_site(builder, function, role, "main", "app.c", line);
}

static void send(uint32_t rank, uint32_t at, uint64_t start, uint64_t end, int32_t peer, uint64_t bytes)
{
    builder_call(
        builder, rank, at, start, end,
        OPERATIONS({.kind = RANKLINE_OP_SEND, .object = BUILDER_WORLD, .peer = peer, .bytes = bytes}));
}

static void compute(const struct rankline_selection *selection)
{
    recording = builder_open(builder, selection);
    totals = totals_compute(recording, &(struct totals_options){.by_rank = true});
}

static void finish(void)
{
    totals_free(totals);
    rankline_close(recording);
    builder_destroy(builder);
}

static void check_mpi_time(bool profile)
{
    builder = builder_create(NULL, 1);
    builder_configure(builder, (struct builder_options){.profile = profile});
    builder_call(builder, 0, site("MPI_Init", RANKLINE_ROLE_INIT, 1), 0, 5000, NO_OPERATIONS);
    builder_call(builder, 0, site("MPI_Comm_rank", RANKLINE_ROLE_OTHER, 2), 5100, 5200, NO_OPERATIONS);
    builder_call(builder, 0, site("flush", RANKLINE_ROLE_TRACER, 3), 5200, 5230, NO_OPERATIONS);
    builder_call(builder, 0, site("write", RANKLINE_ROLE_POSIX_IO, 4), 5300, 5370, NO_OPERATIONS);
    builder_call(builder, 0, site("MPI_Finalize", RANKLINE_ROLE_FINALIZE, 5), 6000, 9000, NO_OPERATIONS);
    builder_span(builder, 0, 5000, 6000);
    compute(NULL);
    CU_ASSERT_EQUAL(totals->time.app, 1000);
    CU_ASSERT_EQUAL(totals->time.mpi, 100);
    CU_ASSERT_EQUAL(totals->time.tracer, 30);
    CU_ASSERT_EQUAL(totals->time.posix_io, 70);
    CU_ASSERT_EQUAL(totals->time.compute, 800);
    CU_ASSERT_EQUAL(totals->calls, 3);
    CU_ASSERT_EQUAL_FATAL(totals->functions.count, 3);
    CU_ASSERT_STRING_EQUAL(recording->functions[totals->functions.items[0].function].name, "MPI_Comm_rank");
    CU_ASSERT_FALSE(totals->functions.items[1].in_app_time);
    finish();
}

TEST(starting_ending_and_the_tracer_are_not_mpi_time)
{
    check_mpi_time(false);
    check_mpi_time(true);
}

TEST(a_function_spreads_over_all_ranks_and_a_site_over_its_callers)
{
    builder = builder_create(NULL, 4);
    uint32_t at = site("MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 10);
    send(1, at, 0, 100, 0, 8);
    send(1, at, 100, 300, 0, 24);
    send(2, at, 0, 500, 3, 1000);
    compute(NULL);
    const struct spread *function = &totals->functions.items->time;
    CU_ASSERT(function->ranks == 4 && function->minimum == 0 && function->minimum_rank == 0);
    CU_ASSERT(function->mean == 200 && function->maximum == 500 && function->maximum_rank == 2);
    const struct site_totals *sent = totals_of_site(totals, at);
    const struct spread *ranks = &sent->spreads[MEASURE_TIME];
    CU_ASSERT(ranks->ranks == 2 && ranks->minimum == 300 && ranks->mean == 400);
    CU_ASSERT_DOUBLE_EQUAL(spread_deviation(ranks), 141.42, 0.01);
    CU_ASSERT(sent->measures[MEASURE_TIME].minimum == 100 && sent->measures[MEASURE_SENT].maximum == 1000);
    CU_ASSERT(sent->ranks.count == 2 && sent->ranks.items[0].measures[MEASURE_SENT].sum == 32);
    CU_ASSERT(totals->message_sizes[4].count == 1 && totals->message_sizes[5].bytes == 24);
    CU_ASSERT(totals->heaviest_pairs.count == 2 && totals->heaviest_pairs.items->to == 3);
    finish();
}

TEST(cancelled_sends_are_taken_back)
{
    builder = builder_create(NULL, 3);
    uint32_t post = site("MPI_Isend", RANKLINE_ROLE_POINT_TO_POINT, 1),
             wait = site("MPI_Wait", RANKLINE_ROLE_WAIT, 2);
    send(0, post, 0, 10, 1, 64);
    send(0, post, 10, 20, 2, 4096);
    builder_call(builder, 0, wait, 20, 30,
                 OPERATIONS({.kind = RANKLINE_OP_CANCELLED,
                             .variant = RANKLINE_OP_SEND,
                             .object = BUILDER_WORLD,
                             .peer = 2,
                             .bytes = 4096,
                             .posted_site = post}));
    compute(NULL);
    const struct site_totals *sent = totals_of_site(totals, post);
    CU_ASSERT(sent->measures[MEASURE_TIME].count == 2 && sent->cancelled_sends == 1);
    CU_ASSERT(sent->messages.count == 1 && sent->sent_bytes == 64 && sent->messages.maximum == 64);
    CU_ASSERT(totals->pairs.count == 1 && totals->message_bytes == 64 && !totals->message_sizes[13].count);
    finish();
}

TEST(only_the_time_inside_failed_polls_is_mpi_time)
{
    builder = builder_create(NULL, 1);
    uint32_t test = site("MPI_Test", RANKLINE_ROLE_POLL, 1);
    builder_call(builder, 0, test, 0, 10000,
                 OPERATIONS({.kind = RANKLINE_OP_POLLS,
                             .site = test,
                             .count = 100,
                             .inside = 3000,
                             .shortest = 20,
                             .longest = 50}));
    compute(NULL);
    CU_ASSERT(totals->time.mpi == 3000 && totals->calls == 100 &&
              totals->functions.items->failed_polls == 100);
    finish();
}

TEST(pauses_and_resets_shorten_the_application_time)
{
    builder = builder_create(NULL, 1);
    uint32_t at = site("MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 1);
    send(0, at, 0, 400, 0, 8);
    builder_pause(builder, 0, 500, 700);
    builder_reset(builder, 0, 1000);
    send(0, at, 1100, 1200, 0, 8);
    builder_pause(builder, 0, 2000, 4500);
    builder_span(builder, 0, 0, 5000);
    compute(NULL);
    CU_ASSERT(totals->time.app == 1500 && totals->time.paused == 2500 && totals->time.mpi == 100);
    finish();
}

TEST(a_window_counts_only_what_is_inside_it)
{
    builder = builder_create(NULL, 2);
    uint32_t at = site("MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 1);
    for (uint32_t rank = 0; rank < 2; rank++) {
        send(rank, at, 0, 1100, 0, 8);
        send(rank, at, 1900, 5000, 0, 8);
        send(rank, at, 6000, 7000, 0, 8);
    }
    compute(&(struct rankline_selection){1000, 2000, "1"});
    CU_ASSERT(totals->counted_ranks == 1 && totals->time.app == 1000 && totals->wall == 1000);
    CU_ASSERT_EQUAL(totals->time.mpi, 200);
    finish();
}

TEST(other_threads_do_not_push_a_rank_past_its_time)
{
    builder = builder_create(NULL, 1);
    uint32_t at = site("MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 1);
    send(0, at, 0, 600, 0, 8);
    send(builder_stream(builder, 0, RANKLINE_STREAM_CALLS, 1), at, 0, 900, 0, 8);
    builder_span(builder, 0, 0, 1000);
    compute(NULL);
    CU_ASSERT(totals->time.mpi == 600 && totals->time.other_threads_mpi == 900 && totals->call_time == 1500);
    finish();
}

TEST(a_hang_is_mpi_time_also_in_its_open_region)
{
    builder = builder_create(NULL, 1);
    uint32_t region = builder_region(builder, "solve", 0);
    send(0, site("MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 1), 100, 200, 0, 8);
    builder_stuck(builder, 0, site("MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT, 2), 1000, NULL, 0);
    builder_leave_open(builder, 0, (struct rankline_open_region){region, 50, 100});
    builder_ending(builder, 0, RANKLINE_RUNNING, 0);
    compute(NULL);
    uint64_t hang = recording->ranks->end - 1000;
    CU_ASSERT(hang > 0 && totals->time.unfinished == hang && totals->time.mpi == hang + 100);
    CU_ASSERT_EQUAL(totals->time.compute, 900);
    CU_ASSERT(totals->regions.count == 1 && totals->regions.items->useful.sum == 850);
    finish();
}

static void end_region(uint32_t region, uint64_t time, uint64_t elapsed, uint64_t inside)
{
    builder_call(
        builder, 0, site("region", RANKLINE_ROLE_REGION, 1), time, time,
        OPERATIONS({.kind = RANKLINE_OP_REGION_END, .object = region, .elapsed = elapsed, .inside = inside}));
}

TEST(regions_come_depth_first_and_longest_first)
{
    builder = builder_create(NULL, 1);
    uint32_t setup = builder_region(builder, "setup", 0), solve = builder_region(builder, "solve", 0);
    uint32_t halo = builder_region(builder, "halo", solve), force = builder_region(builder, "force", solve);
    end_region(setup, 100, 100, 0);
    end_region(halo, 300, 200, 150);
    end_region(force, 800, 500, 0);
    end_region(solve, 1000, 900, 150);
    compute(NULL);
    CU_ASSERT_EQUAL_FATAL(totals->regions.count, 4);
    const struct region_totals *rows = totals->regions.items;
    CU_ASSERT(rows[0].region == solve && rows[1].region == force && rows[2].region == halo &&
              rows[3].region == setup);
    CU_ASSERT(rows[2].depth == 1 && rows[2].mpi.sum == 150 && rows[2].useful.sum == 50);
    finish();
}

TEST(openings_of_one_path_are_one_file)
{
    builder = builder_create(NULL, 2);
    uint32_t write = site("MPI_File_write", RANKLINE_ROLE_FILE_IO, 1);
    for (uint64_t opening = 0; opening < 2; opening++) {
        uint32_t file = builder_object(
            builder,
            (struct builder_object){.kind = RANKLINE_MPI_FILE, .name = "out.dat", .parent = BUILDER_WORLD});
        for (uint32_t rank = 0; rank < 2; rank++)
            builder_call(
                builder, rank, write, 100 * opening, 100 * opening + 50,
                OPERATIONS(
                    {.kind = RANKLINE_OP_IO, .variant = RANKLINE_WRITE, .object = file, .bytes = 1000}));
    }
    compute(NULL);
    CU_ASSERT_EQUAL_FATAL(totals->files.count, 1);
    const struct file_totals *file = totals->files.items;
    CU_ASSERT(file->ranks == 2 && file->time == 200 && file->by_kind[RANKLINE_WRITE].bytes == 4000);
    CU_ASSERT(totals->time.mpi_io == 200 && totals->bytes[MEASURE_IO] == 4000 &&
              !totals->bytes[MEASURE_SENT]);
    finish();
}

TEST(many_ranks_are_gathered_in_order)
{
    enum { RANKS = 300 };
    builder = builder_create(NULL, RANKS);
    uint32_t at = site("MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 1);
    for (uint32_t rank = 0; rank < RANKS; rank++) send(rank, at, 0, 10, (int32_t)(rank + 1) % RANKS, rank);
    builder_ending(builder, 7, RANKLINE_MISSING, 0);
    compute(NULL);
    CU_ASSERT_EQUAL_FATAL(totals->pairs.count, RANKS - 1);
    for (uint32_t index = 0; index < RANKS - 1; index++)
        CU_ASSERT_EQUAL(totals->pairs.items[index].from, index + (index >= 7));
    for (uint32_t index = 0; index < HEAVIEST_PAIRS; index++)
        CU_ASSERT_EQUAL(totals->heaviest_pairs.items[index].bytes, RANKS - 1 - index);
    CU_ASSERT_EQUAL(totals->functions.items->time.minimum, 10);
    finish();
}
