/* Causes, the critical path, efficiencies and findings, on synthetic runs. */
#include "scene.h"

static const struct finding *only_finding(const struct scene *scene, const char *kind)
{
    const struct findings *findings = &scene->diagnosis.findings;
    CU_ASSERT_EQUAL_FATAL(findings->list.count, 1);
    CU_ASSERT_STRING_EQUAL(findings->list.items[0].kind, kind);
    return findings->list.items;
}

TEST(a_delay_passed_down_a_chain_is_blamed_on_its_origin)
{
    struct scene scene = scene_begin(3);
    for (uint32_t rank = 0; rank < 3; rank++) barrier(&scene, rank, 10, 10);
    send_to(&scene, 0, 1, 1010, 1011);
    receive_from(&scene, 1, 0, 10, 1012);
    send_to(&scene, 1, 2, 1015, 1016);
    receive_from(&scene, 2, 1, 10, 1020);
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    const struct activity *cause = diagnosis->causes.by_rank.items;
    CU_ASSERT(cause->kind == ACTIVITY_CODE && cause->rank == 0);
    CU_ASSERT(cause->from_site == scene.barrier && cause->to_site == scene.send);
    ASSERT_US(cause->time, 2000);
    ASSERT_US(diagnosis->causes.rank_times[1], 5);

    const struct critical_path *path = &diagnosis->critical_path;
    ASSERT_US(path->length, 1020);
    ASSERT_US(path->mpi, 2 + 5);
    ASSERT_US(path->rank_times[0], 1010);
    CU_ASSERT_EQUAL_FATAL(path->segments.count, 3);
    for (uint32_t rank = 0; rank < 3; rank++)
        CU_ASSERT_EQUAL(scene.recording->streams[path->segments.items[rank].stream].rank, rank);
    ASSERT_US(path->segments.items[1].start, 1010);
    ASSERT_US(path->segments.items[1].end, 1015);
    scene_end(&scene);
}

/* Each step has two stretches, split by a local call, and ends in MPI_Allreduce. */
static uint32_t two_stretches(struct scene *scene, uint32_t ranks, uint64_t steps, const uint64_t *first,
                              const uint64_t *second)
{
    uint32_t local = scene_site(scene, "MPI_Comm_rank", RANKLINE_ROLE_OTHER, 20);
    uint64_t period = 0;
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (first[rank] + second[rank] > period) period = first[rank] + second[rank];
    for (uint32_t rank = 0; rank < ranks; rank++) {
        allreduce(scene, rank, 0, 0);
        for (uint64_t start = 0; start < steps * period; start += period) {
            plain_call(scene, rank, local, start + first[rank], start + first[rank]);
            allreduce(scene, rank, start + first[rank] + second[rank], start + period);
        }
    }
    return local;
}

TEST(the_uneven_stretch_is_blamed_and_not_the_last_one)
{
    enum { STEPS = 30000 }; /* enough for paths to be compacted many times */
    struct scene scene = scene_begin(4);
    uint32_t local =
        two_stretches(&scene, 4, STEPS, (uint64_t[]){10, 10, 50, 10}, (uint64_t[]){50, 50, 50, 50});
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    CU_ASSERT_EQUAL_FATAL(diagnosis->causes.by_rank.count, 1);
    ASSERT_NEAR(diagnosis->causes.by_rank.items->time, 3.0 * STEPS * 40 * US);
    ASSERT_US(diagnosis->critical_path.rank_times[2], STEPS * 100);
    const struct finding *finding = only_finding(&scene, "imbalance");
    CU_ASSERT(finding->rank == 2 && finding->site == scene.allreduce && finding->end_site == local);
    ASSERT_US(finding->gain, STEPS * 30);
    CU_ASSERT_PTR_NOT_NULL(strstr(finding->evidence, "app.c:20"));
    ASSERT_US(diagnosis->efficiencies.run.perfect_balance, STEPS * 70);
    scene_end(&scene);
}

TEST(totals_alone_give_load_balance_and_an_imbalance)
{
    struct builder *builder = builder_create(NULL, 2);
    builder_configure(builder, (struct builder_options){.profile = true});
    struct scene scene = scene_on(builder);
    two_stretches(&scene, 2, 10, (uint64_t[]){10, 50}, (uint64_t[]){50, 50});
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    CU_ASSERT_FALSE(diagnosis->replayed || diagnosis->efficiencies.run.has_ideal);
    ASSERT_NEAR(diagnosis->efficiencies.run.load_balance, 0.8);
    ASSERT_US(only_finding(&scene, "imbalance")->gain, 200);
    scene_end(&scene);
}

TEST(a_rank_that_is_late_everywhere_is_slow)
{
    struct scene scene = scene_begin(4);
    two_stretches(&scene, 4, 10, (uint64_t[]){20, 30, 20, 20}, (uint64_t[]){40, 60, 40, 40});
    scene_diagnose(&scene, NULL);
    CU_ASSERT_EQUAL(only_finding(&scene, "slow_rank")->rank, 1);
    ASSERT_US(only_finding(&scene, "slow_rank")->gain, 300);
    scene_end(&scene);
}

TEST(ranks_that_are_late_together_make_a_slow_host)
{
    struct builder *builder = builder_create(NULL, 4);
    uint32_t host = builder_host(builder, (struct builder_host){.name = "lame"});
    builder_place(builder, 2, host);
    builder_place(builder, 3, host);
    struct scene scene = scene_on(builder);
    two_stretches(&scene, 4, 10, (uint64_t[]){20, 20, 30, 30}, (uint64_t[]){40, 40, 60, 60});
    scene_diagnose(&scene, NULL);
    CU_ASSERT_PTR_NOT_NULL(strstr(only_finding(&scene, "slow_host")->title, "lame"));
    scene_end(&scene);
}

TEST(a_loss_under_one_percent_leaves_a_run_healthy)
{
    struct scene scene = scene_begin(2);
    two_stretches(&scene, 2, 10, (uint64_t[]){500, 518}, (uint64_t[]){500, 500});
    const struct findings *findings = &scene_diagnose(&scene, NULL)->findings;
    CU_ASSERT_EQUAL(findings->list.count, 0);
    CU_ASSERT_PTR_NOT_NULL(strstr(findings_all_clear(findings), "healthy"));
    scene_end(&scene);
}

TEST(the_tracer_is_blamed_for_its_own_time)
{
    struct scene scene = scene_begin(2);
    plain_call(&scene, 0, scene.tracer, 50, 450);
    allreduce(&scene, 0, 500, 500);
    allreduce(&scene, 1, 100, 500);
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    ASSERT_US(diagnosis->causes.tracer, 400);
    CU_ASSERT_EQUAL(diagnosis->causes.rank_times[0], 0);
    ASSERT_US(diagnosis->critical_path.tracer, 400);
    ASSERT_NEAR(diagnosis->efficiencies.run.load_balance, 1);
    CU_ASSERT_EQUAL(diagnosis->findings.list.count, 0);
    scene_end(&scene);
}

TEST(samples_name_the_function_that_differs)
{
    struct scene scene = scene_begin(2);
    uint32_t common = builder_site(scene.builder, "sample", RANKLINE_ROLE_SAMPLE, "common", "app.c", 30);
    uint32_t extra = builder_site(scene.builder, "sample", RANKLINE_ROLE_SAMPLE, "refine", "app.c", 40);
    uint32_t spin = builder_site(scene.builder, "sample", RANKLINE_ROLE_SAMPLE, "progress", "mpi.c", 50);
    for (uint32_t rank = 0; rank < 2; rank++) {
        uint32_t samples = builder_stream(scene.builder, rank, RANKLINE_STREAM_SAMPLES, 0);
        for (uint64_t time = 5; time < 1000; time += 10)
            plain_call(&scene, samples, time < 700 ? common : rank ? extra : spin, time, time);
        allreduce(&scene, rank, 700 + 300 * rank, 1000);
    }
    scene_diagnose(&scene, NULL);
    CU_ASSERT_EQUAL(only_finding(&scene, "imbalance")->sample_site, extra);
    CU_ASSERT_PTR_NOT_NULL(strstr(only_finding(&scene, "imbalance")->title, "refine"));
    scene_end(&scene);
}

TEST(efficiencies_follow_their_definitions)
{
    struct scene scene = scene_begin(2);
    uint32_t mark = scene_site(&scene, "region", RANKLINE_ROLE_REGION, 20),
             region = builder_region(scene.builder, "solve", 0);
    /* Rank 0 works for 400, its message takes 100, and rank 1, which has done 100, then does 500 more. */
    for (uint32_t rank = 0; rank < 2; rank++)
        CALL(&scene, rank, mark, 0, 0, {.kind = RANKLINE_OP_REGION_BEGIN, .object = region});
    send_to(&scene, 0, 1, 400, 400);
    CALL(&scene, 0, mark, 400, 400, {.kind = RANKLINE_OP_REGION_END, .object = region, .elapsed = 400 * US});
    receive_from(&scene, 1, 0, 100, 500);
    CALL(&scene, 1, mark, 500, 500,
         {.kind = RANKLINE_OP_REGION_END, .object = region, .elapsed = 500 * US, .inside = 400 * US});
    barrier(&scene, 0, 400, 1000);
    barrier(&scene, 1, 1000, 1000);
    const struct efficiencies *found = &scene_diagnose(&scene, NULL)->efficiencies;
    ASSERT_US(found->run.ideal_network, 900);
    ASSERT_NEAR(found->run.load_balance, 500.0 / 600);
    ASSERT_NEAR(found->run.communication, 0.6);
    ASSERT_NEAR(found->run.serialization, 600.0 / 900);
    ASSERT_NEAR(found->run.transfer, 0.9);
    ASSERT_NEAR(found->run.parallel, 0.5);
    CU_ASSERT_EQUAL_FATAL(found->regions.count, 1);
    ASSERT_NEAR(found->regions.items->efficiency.load_balance, 250.0 / 400);
    ASSERT_NEAR(found->regions.items->efficiency.transfer, 0.8);
    CU_ASSERT_EQUAL_FATAL(found->intervals.count, 100);
    ASSERT_NEAR(found->intervals.items[5].efficiency.parallel, 1);
    ASSERT_NEAR(found->intervals.items[20].efficiency.load_balance, 0.5);
    CU_ASSERT(found->intervals.items[45].efficiency.known &&
              found->intervals.items[45].efficiency.communication == 0);
    scene_end(&scene);
}

TEST(a_pause_during_a_call_is_in_no_interval)
{
    struct scene scene = scene_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        barrier(&scene, rank, 1000 * rank, 1000);
        builder_pause(scene.builder, rank, (uint64_t)300 * US, (uint64_t)700 * US);
    }
    const struct efficiencies *efficiencies = &scene_diagnose(&scene, NULL)->efficiencies;
    CU_ASSERT_EQUAL_FATAL(efficiencies->intervals.count, 100);
    for (size_t at = 0; at < 100; at++) {
        const struct efficiency *efficiency = &efficiencies->intervals.items[at].efficiency;
        CU_ASSERT_EQUAL(efficiency->known, at < 30 || at >= 70);
        if (efficiency->known) ASSERT_NEAR(efficiency->parallel, 0.5);
    }
    scene_end(&scene);
}

TEST(only_synchronous_sends_wait_on_an_ideal_network)
{
    for (int synchronous = 0; synchronous < 2; synchronous++) {
        struct scene scene = scene_begin(2);
        CALL(&scene, 0, scene.send, 0, 310,
             OPERATION(SEND, .peer = 1, .bytes = 8, .flags = synchronous * RANKLINE_FLAG_SYNCHRONOUS));
        builder_span(scene.builder, 0, 0, 510 * US);
        receive_from(&scene, 1, 0, 300, 310);
        ASSERT_US(scene_diagnose(&scene, NULL)->efficiencies.run.ideal_network, synchronous ? 500 : 300);
        scene_end(&scene);
    }
}

/* Each rank in turn receives, works and sends on. */
static void pipeline(struct scene *scene, uint32_t ranks, uint64_t work, uint64_t transfer)
{
    uint32_t local = scene_site(scene, "MPI_Comm_rank", RANKLINE_ROLE_OTHER, 20);
    uint64_t turn = work + transfer;
    for (uint32_t rank = 0; rank < ranks; rank++) {
        if (rank) receive_from(scene, rank, (int32_t)rank - 1, 0, rank * turn);
        plain_call(scene, rank, local, rank * turn, rank * turn);
        plain_call(scene, rank, local, rank * turn + work, rank * turn + work);
        if (rank + 1 < ranks) send_to(scene, rank, (int32_t)rank + 1, rank * turn + work, rank * turn + work);
        allreduce(scene, rank, rank * turn + work, ranks * turn - transfer);
    }
}

TEST(ranks_that_work_in_turn_are_serialised)
{
    struct scene scene = scene_begin(4);
    pipeline(&scene, 4, 100, 0);
    scene_diagnose(&scene, NULL);
    ASSERT_US(only_finding(&scene, "serialization")->gain, 300);
    scene_end(&scene);
}

TEST(transfers_in_turn_are_serialised)
{
    struct scene scene = scene_begin(5);
    pipeline(&scene, 5, 0, 100);
    scene_diagnose(&scene, NULL);
    ASSERT_US(only_finding(&scene, "serialization")->gain, 300);
    scene_end(&scene);
}

TEST(a_very_long_chain_still_leads_to_its_origin)
{
    enum { RANKS = 1500, DELAY = 1000000 };
    struct scene scene = scene_begin(RANKS);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        if (rank) receive_from(&scene, rank, (int32_t)rank - 1, 0, DELAY + rank);
        if (rank + 1 < RANKS) send_to(&scene, rank, (int32_t)rank + 1, DELAY + rank, DELAY + rank);
        builder_finish_rank(scene.builder, rank);
    }
    ASSERT_NEAR(scene_diagnose(&scene, NULL)->causes.rank_times[0], (RANKS - 1.0) * DELAY * US);
    scene_end(&scene);
}

TEST(barriers_that_only_hold_ranks_in_step_are_found_once)
{
    struct scene scene = scene_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++)
        for (uint64_t step = 0; step < 10; step++)
            barrier(&scene, rank, 100 * step + ((step + rank) % 2 ? 95 : 55), 100 * step + 100);
    scene_diagnose(&scene, NULL);
    ASSERT_US(only_finding(&scene, "barriers")->gain, 1000 - 5 * (95 + 55));
    scene_end(&scene);
}

TEST(a_site_that_some_ranks_never_reach_counts_for_the_mean_rank)
{
    struct builder *builder = builder_create(NULL, 4);
    builder_configure(builder, (struct builder_options){.profile = true});
    struct scene scene = scene_on(builder);
    for (uint64_t start = 0; start < 2000; start += 50) {
        for (uint32_t rank = 0; rank < 3; rank++) barrier(&scene, rank, start + 25, start + 50);
        plain_call(&scene, 3, scene.probe, start + 25, start + 50);
    }
    const struct finding *top = scene_diagnose(&scene, NULL)->findings.list.items;
    CU_ASSERT_STRING_EQUAL(top->kind, "barriers");
    ASSERT_US(top->gain, 1000 * 3 / 4);
    CU_ASSERT_PTR_EQUAL(strstr(top->evidence, "30 barriers"), top->evidence);
    scene_end(&scene);
}

TEST(many_small_messages_are_found)
{
    struct scene scene = scene_begin(2);
    for (uint64_t start = 0; start < 20000; start += 10) {
        send_to(&scene, 0, 1, start + 5, start + 10);
        receive_from(&scene, 1, 0, start + 5, start + 10);
    }
    scene_diagnose(&scene, NULL);
    ASSERT_US(only_finding(&scene, "small_messages")->gain, 9000);
    scene_end(&scene);
}

TEST(heavy_polling_is_found)
{
    struct scene scene = scene_begin(1);
    CALL(&scene, 0, scene.test, 0, 10000,
         {.kind = RANKLINE_OP_POLLS, .site = scene.test, .count = 50000, .inside = 4000 * US});
    scene_diagnose(&scene, NULL);
    CU_ASSERT_EQUAL(only_finding(&scene, "polling")->site, scene.test);
    ASSERT_US(only_finding(&scene, "polling")->gain, 3600);
    scene_end(&scene);
}
