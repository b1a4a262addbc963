/* Waits of each kind, planted in synthetic runs. */
#include "must.h"
#include "scene.h"
#include <stdio.h>

TEST(late_sender_is_split_from_transfer)
{
    struct scene scene = scene_begin(2);
    send_to(&scene, 0, 1, 100, 103);
    receive_from(&scene, 1, 0, 30, 105);
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    ASSERT_US(waited(&scene, 1, scene.receive, WAIT_LATE_SENDER), 70);
    ASSERT_US(diagnosis->waits.total.waiting, 70);
    CU_ASSERT_EQUAL(diagnosis->waits.sites.items[0].site, scene.receive);
    ASSERT_US(diagnosis->waits.sites.items[0].split.transfer, 5);
    ASSERT_US(diagnosis->waits.ranks.items[0].split.transfer, 3);
    CU_ASSERT_EQUAL(diagnosis->counts.messages, 1);
    scene_end(&scene);
}

TEST(late_receiver_needs_a_send_that_is_still_blocked)
{
    struct scene scene = scene_begin(2);
    send_to(&scene, 0, 1, 10, 11);
    send_to(&scene, 0, 1, 20, 210);
    receive_from(&scene, 1, 0, 100, 101);
    receive_from(&scene, 1, 0, 200, 210);
    ASSERT_US(scene_diagnose(&scene, NULL)->waits.total.waiting, 180);
    ASSERT_US(waited(&scene, 0, scene.send, WAIT_LATE_RECEIVER), 180);
    scene_end(&scene);
}

TEST(waitall_waits_for_the_latest_send_and_then_for_receivers)
{
    struct scene scene = scene_begin(4);
    CALL(&scene, 0, scene.irecv, 1, 2, OPERATION(RECEIVE_POST, .peer = 1, .request = 1));
    CALL(&scene, 0, scene.irecv, 2, 3, OPERATION(RECEIVE_POST, .peer = 2, .request = 2));
    CALL(&scene, 0, scene.isend, 3, 4, OPERATION(SEND, .peer = 3, .bytes = 8, .request = 3));
    CALL(&scene, 0, scene.wait, 10, 100, OPERATION(RECEIVE, .peer = 1, .bytes = 8, .request = 1),
         OPERATION(RECEIVE, .peer = 2, .bytes = 8, .request = 2),
         {.kind = RANKLINE_OP_SEND_DONE, .request = 3});
    send_to(&scene, 1, 0, 60, 61);
    send_to(&scene, 2, 0, 40, 41);
    receive_from(&scene, 3, 0, 90, 99);
    scene_diagnose(&scene, NULL);
    ASSERT_US(waited(&scene, 0, scene.wait, WAIT_LATE_SENDER), 50);
    ASSERT_US(waited(&scene, 0, scene.wait, WAIT_LATE_RECEIVER), 30);
    scene_end(&scene);
}

TEST(collectives_wait_by_their_pattern)
{
    struct scene scene = scene_begin(3);
    for (uint32_t rank = 0; rank < 3; rank++) {
        barrier(&scene, rank, 10 + 10 * rank, 31);
        allreduce(&scene, rank, 140 - 20 * rank, 141);
        CALL(&scene, rank, scene.bcast, 200 + 7 * rank, 220,
             OPERATION(COLLECTIVE, .variant = RANKLINE_BCAST, .peer = 1, .bytes = 8 * (rank == 1),
                       .received = 8 * (rank != 1)));
        CALL(&scene, rank, scene.reduce, 300 + 9 * rank, 320,
             OPERATION(COLLECTIVE, .variant = RANKLINE_REDUCE, .peer = 1, .bytes = 8,
                       .received = 8 * (rank == 1)));
    }
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    ASSERT_US(waited(&scene, 0, scene.barrier, WAIT_AT_BARRIER), 20);
    ASSERT_US(waited(&scene, 2, scene.allreduce, WAIT_AT_NXN), 40);
    ASSERT_US(waited(&scene, 0, scene.bcast, WAIT_LATE_BROADCAST), 7);
    ASSERT_US(waited(&scene, 1, scene.reduce, WAIT_EARLY_REDUCE), 9);
    ASSERT_US(diagnosis->waits.total.waiting, 30 + 60 + 7 + 9);
    CU_ASSERT_EQUAL(diagnosis->counts.collectives, 4);
    scene_end(&scene);
}

TEST(collectives_and_messages_cross_an_intercommunicator)
{
    struct scene scene = scene_begin(3);
    uint32_t bridge =
        builder_object(scene.builder, (struct builder_object){.kind = RANKLINE_INTERCOMMUNICATOR,
                                                              .members = (int32_t[]){0, 1},
                                                              .member_count = 2,
                                                              .remote_members = (int32_t[]){2},
                                                              .remote_count = 1});
    const int32_t roots[] = {0, RANKLINE_PEER_THIS_GROUP, 0};
    const uint64_t starts[] = {50, 5, 10};
    for (uint32_t rank = 0; rank < 3; rank++)
        CALL(&scene, rank, scene.bcast, starts[rank], 52,
             {.kind = RANKLINE_OP_COLLECTIVE,
              .object = bridge,
              .variant = RANKLINE_BCAST,
              .peer = roots[rank],
              .received = 8 * (rank == 2)});
    send_to(&scene, 1, 2, 55, 56);
    CALL(&scene, 1, scene.send, 90, 91, {.kind = RANKLINE_OP_SEND, .object = bridge, .peer = 2});
    CALL(&scene, 2, scene.receive, 60, 92, {.kind = RANKLINE_OP_RECEIVE, .object = bridge, .peer = 1});
    receive_from(&scene, 2, 1, 93, 94);
    ASSERT_US(scene_diagnose(&scene, NULL)->waits.total.waiting, 40 + 30);
    ASSERT_US(waited(&scene, 2, scene.bcast, WAIT_LATE_BROADCAST), 40);
    scene_end(&scene);
}

TEST(a_probe_waits_and_its_receive_does_not)
{
    struct scene scene = scene_begin(2);
    uint32_t matched = scene_site(&scene, "MPI_Mprobe", RANKLINE_ROLE_PROBE, 20);
    send_to(&scene, 0, 1, 50, 51);
    send_to(&scene, 0, 1, 150, 151);
    CALL(&scene, 1, scene.probe, 10, 52, OPERATION(PROBE, .peer = 0));
    receive_from(&scene, 1, 0, 53, 54);
    CALL(&scene, 1, matched, 60, 152,
         OPERATION(RECEIVE_POST, .peer = RANKLINE_PEER_ANY, .tag = RANKLINE_TAG_ANY, .request = 1));
    CALL(&scene, 1, scene.receive, 153, 154, OPERATION(RECEIVE, .peer = 0, .bytes = 8, .request = 1));
    ASSERT_US(scene_diagnose(&scene, NULL)->waits.total.waiting, 40 + 90);
    ASSERT_US(waited(&scene, 1, scene.probe, WAIT_LATE_SENDER), 40);
    ASSERT_US(waited(&scene, 1, matched, WAIT_LATE_SENDER), 90);
    scene_end(&scene);
}

/* Polls from 100 to 1100 for a message that leaves at 1100. */
static void poll_for_message(struct scene *scene, uint64_t count, uint64_t inside)
{
    send_to(scene, 0, 1, 1100, 1101);
    CALL(scene, 1, scene->irecv, 99, 100, OPERATION(RECEIVE_POST, .peer = 0, .request = 1));
    CALL(scene, 1, scene->test, 100, 1100,
         {.kind = RANKLINE_OP_POLLS, .site = scene->test, .count = count, .inside = inside * US});
    CALL(scene, 1, scene->test, 1100, 1102, OPERATION(RECEIVE, .peer = 0, .bytes = 8, .request = 1));
    scene_diagnose(scene, NULL);
}

TEST(a_spinning_loop_waits_whole)
{
    struct scene scene = scene_begin(2);
    poll_for_message(&scene, 20000, 600);
    ASSERT_US(waited(&scene, 1, scene.test, WAIT_LATE_SENDER), 1000);
    ASSERT_US(2 * scene.diagnosis.efficiencies.run.useful_mean, 1100 + 99);
    scene_end(&scene);
}

TEST(work_between_polls_is_not_waiting)
{
    struct scene scene = scene_begin(2);
    poll_for_message(&scene, 10, 5);
    CU_ASSERT(waited(&scene, 1, scene.test, WAIT_LATE_SENDER) <= 6 * US);
    scene_end(&scene);
}

TEST(polls_made_in_passing_are_not_waiting)
{
    struct scene scene = scene_begin(2);
    uint32_t other = scene_site(&scene, "MPI_Testany", RANKLINE_ROLE_POLL, 20);
    for (uint64_t start = 0; start < 3000; start += 1000) {
        send_to(&scene, 0, 1, start + 900, start + 901);
        CALL(&scene, 1, scene.irecv, start, start, OPERATION(RECEIVE_POST, .peer = 0, .request = 1));
        CALL(&scene, 1, other, start, start + 902,
             {.kind = RANKLINE_OP_POLLS, .site = other, .count = 9000, .inside = 500 * US});
        /* In the last round a poll at that site succeeds, by chance. */
        CALL(&scene, 1, start < 2000 ? scene.test : other, start + 902, start + 902,
             OPERATION(RECEIVE, .peer = 0, .bytes = 8, .request = 1));
    }
    const struct waits *waits = &scene_diagnose(&scene, NULL)->waits;
    CU_ASSERT_EQUAL(waits->total.waiting, 0);
    CU_ASSERT_EQUAL(waits->sites.items[0].site, other);
    ASSERT_US(waits->sites.items[0].split.transfer, 1500);
    scene_end(&scene);
}

TEST(a_freed_receive_still_takes_its_message)
{
    struct scene scene = scene_begin(2);
    uint32_t release = scene_site(&scene, "MPI_Request_free", RANKLINE_ROLE_OTHER, 20);
    send_to(&scene, 0, 1, 5, 6);
    send_to(&scene, 0, 1, 80, 81);
    CALL(&scene, 1, scene.irecv, 1, 2, OPERATION(RECEIVE_POST, .peer = 0, .request = 1));
    CALL(&scene, 1, release, 2, 3,
         OPERATION(RECEIVE, .peer = 0, .request = 1, .flags = RANKLINE_FLAG_RELEASED));
    receive_from(&scene, 1, 0, 10, 82);
    ASSERT_US(scene_diagnose(&scene, NULL)->waits.total.waiting, 70);
    scene_end(&scene);
}

TEST(very_many_wildcards_that_end_in_reverse_keep_their_order)
{
    enum { COUNT = 100000 };
    struct scene scene = scene_begin(2);
    for (uint32_t number = 1; number <= COUNT; number++) {
        CALL(&scene, 1, scene.irecv, number, number,
             OPERATION(RECEIVE_POST, .peer = RANKLINE_PEER_ANY, .request = number));
        send_to(&scene, 0, 1, COUNT + number, COUNT + number);
    }
    CALL(&scene, 1, scene.wait, COUNT, 2 * COUNT,
         OPERATION(RECEIVE, .peer = 0, .bytes = 8, .request = COUNT));
    for (uint32_t number = COUNT - 1; number > 0; number--)
        CALL(&scene, 1, scene.wait, 3 * COUNT - number, 3 * COUNT - number,
             OPERATION(RECEIVE, .peer = 0, .bytes = 8, .request = number));
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    ASSERT_US(diagnosis->waits.total.waiting, COUNT);
    CU_ASSERT(diagnosis->counts.messages == COUNT && !diagnosis->counts.guessed);
    scene_end(&scene);
}

TEST(a_wildcard_that_stays_open_too_long_is_guessed_and_loses_nothing)
{
    enum { COUNT = 10000 };
    struct scene scene = scene_begin(2);
    CALL(&scene, 1, scene.irecv, 0, 1, OPERATION(RECEIVE_POST, .peer = RANKLINE_PEER_ANY, .request = 1));
    for (uint64_t number = 0; number <= COUNT; number++)
        send_to(&scene, 0, 1, 10 * number + 5, 10 * number + 5);
    for (uint64_t number = 1; number <= COUNT; number++)
        receive_from(&scene, 1, 0, 10 * number + 6, 10 * number + 7);
    CALL(&scene, 1, scene.wait, 11 * COUNT, 11 * COUNT,
         OPERATION(RECEIVE, .peer = 0, .bytes = 8, .request = 1));
    const struct replay_counts *counts = &scene_diagnose(&scene, NULL)->counts;
    CU_ASSERT(counts->messages == COUNT + 1 && counts->guessed == 1);
    scene_end(&scene);
}

TEST(a_reset_forgets_earlier_waits)
{
    struct scene scene = scene_begin(2);
    for (uint32_t rank = 0; rank < 2; rank++) {
        barrier(&scene, rank, 10 + 80 * rank, 91);
        builder_reset(scene.builder, rank, 100 * US);
        barrier(&scene, rank, 110 + 30 * rank, 141);
    }
    ASSERT_US(scene_diagnose(&scene, NULL)->waits.total.waiting, 30);
    ASSERT_US(scene.diagnosis.critical_path.length, 41);
    scene_end(&scene);
}

/* Rank 0 sends at 100, 200 and so on. Rank 1 lags two messages behind until the tenth, and then waits 50
 * for each of the last five. Calls that begin in [from, to) are left out on rank `paused`. */
static void stream_with_gap(struct scene *scene, uint32_t paused, uint64_t from, uint64_t to)
{
    for (uint64_t number = 1; number <= 15; number++) {
        uint64_t sent = 100 * number, start = number < 9    ? sent + 210
                                              : number < 11 ? 1010 + number
                                                            : sent - 50;
        if (paused != 0 || sent < from || sent >= to) send_to(scene, 0, 1, sent, sent + 1);
        if (paused != 1 || start < from || start >= to)
            receive_from(scene, 1, 0, start, number < 11 ? start + 1 : sent + 2);
    }
    if (paused < 2) builder_pause(scene->builder, paused, from * US, to * US);
}

TEST(messages_in_flight_at_a_pause_do_not_shift_later_waits)
{
    for (uint32_t paused = 0; paused < 2; paused++) {
        struct scene scene = scene_begin(2);
        stream_with_gap(&scene, paused, 350, 650);
        const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
        ASSERT_US(diagnosis->waits.total.waiting, 5 * 50);
        CU_ASSERT_EQUAL(diagnosis->counts.messages + diagnosis->counts.unmatched_sends, paused ? 15 : 12);
        CU_ASSERT_EQUAL(diagnosis->counts.messages + diagnosis->counts.unmatched_receives, paused ? 12 : 15);
        scene_end(&scene);
    }
}

TEST(a_rank_that_resumes_first_sends_to_one_that_is_still_paused)
{
    struct scene scene = scene_begin(2);
    builder_pause(scene.builder, 0, 10 * US, 100 * US);
    builder_pause(scene.builder, 1, 12 * US, 150 * US);
    send_to(&scene, 0, 1, 110, 111);
    receive_from(&scene, 1, 0, 151, 152);
    CU_ASSERT_EQUAL(scene_diagnose(&scene, NULL)->counts.messages, 1);
    scene_end(&scene);
}

TEST(messages_in_flight_at_a_window_do_not_shift_later_waits)
{
    struct scene scene = scene_begin(2);
    stream_with_gap(&scene, 2, 0, 0);
    const struct diagnosis *diagnosis =
        scene_diagnose(&scene, &(struct rankline_selection){.from = 450 * US, .to = 1420 * US});
    ASSERT_US(diagnosis->waits.total.waiting, 4 * 50);
    CU_ASSERT_EQUAL(diagnosis->counts.unmatched_receives, 2);
    scene_end(&scene);
}

static void damage_middle_of_log(struct builder *builder, uint32_t rank)
{
    builder_finish(builder);
    char *path = must_format("%s/raw/%u.log", builder_directory(builder), rank);
    FILE *log = must(fopen(path, "r+"));
    fseek(log, 0, SEEK_END);
    fseek(log, ftell(log) / 2, SEEK_SET);
    fputs("damage", log);
    fclose(log);
    free(path);
}

TEST(messages_in_flight_at_a_damaged_chunk_do_not_shift_later_waits)
{
    enum { LAGGING = 500, WAITING = 20 };
    for (uint32_t damaged = 0; damaged < 2; damaged++) {
        struct builder *builder = builder_create(NULL, 2);
        builder_configure(builder, (struct builder_options){.chunk_rows = 10});
        struct scene scene = scene_on(builder);
        for (uint64_t number = 1; number <= LAGGING + WAITING; number++) {
            uint64_t sent = 100 * number + (number > LAGGING ? 1000 : 0);
            send_to(&scene, 0, 1, sent, sent + 1);
            if (number <= LAGGING) receive_from(&scene, 1, 0, sent + 310, sent + 311);
            if (number > LAGGING) receive_from(&scene, 1, 0, sent - 50, sent + 2);
        }
        damage_middle_of_log(builder, damaged);
        ASSERT_US(scene_diagnose(&scene, NULL)->waits.total.waiting, WAITING * 50);
        CU_ASSERT(scene.recording->damage_count && scene.diagnosis.counts.messages < LAGGING + WAITING);
        scene_end(&scene);
    }
}

TEST(a_window_pairs_rightly_behind_a_sender_that_runs_ahead)
{
    struct scene scene = scene_begin(2);
    for (uint64_t number = 1; number <= 20; number++) {
        send_to(&scene, 0, 1, 100 * number, 100 * number + 1);
        /* Each receive is under way when the send three further on begins. */
        receive_from(&scene, 1, 0, 100 * number + 280, 100 * number + 310);
    }
    const struct diagnosis *diagnosis =
        scene_diagnose(&scene, &(struct rankline_selection){.from = 550 * US, .to = UINT64_MAX});
    CU_ASSERT_EQUAL(diagnosis->waits.total.waiting, 0);
    CU_ASSERT_EQUAL(diagnosis->counts.messages, 15);
    CU_ASSERT_EQUAL(diagnosis->counts.unmatched_receives, 3);
    scene_end(&scene);
}

TEST(collectives_out_of_step_after_a_pause_make_no_false_waits)
{
    struct scene scene = scene_begin(2);
    for (uint64_t step = 1; step <= 10; step++) {
        barrier(&scene, 0, 100 * step, 100 * step + 2);
        if (step != 3) barrier(&scene, 1, 100 * step, 100 * step + 2);
    }
    builder_pause(scene.builder, 1, 250 * US, 350 * US);
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    CU_ASSERT_EQUAL(diagnosis->waits.total.waiting, 0);
    CU_ASSERT_EQUAL(diagnosis->counts.collectives, 2);
    CU_ASSERT_EQUAL(diagnosis->counts.incomplete_collectives, 8);
    scene_end(&scene);
}

TEST(a_hung_run_is_counted_and_not_called_healthy)
{
    struct scene scene = scene_begin(3);
    send_to(&scene, 0, 1, 10, 11);
    send_to(&scene, 0, 2, 12, 13);
    CALL(&scene, 1, scene.irecv, 5, 6, OPERATION(RECEIVE_POST, .peer = 0, .tag = 7, .request = 1));
    builder_stuck(scene.builder, 1, scene.wait, 7 * US, NULL, 0);
    builder_ending(scene.builder, 2, RANKLINE_MISSING, 0);
    const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
    CU_ASSERT_EQUAL(diagnosis->counts.unmatched_sends, 2);
    CU_ASSERT_EQUAL(diagnosis->counts.unmatched_receives, 1);
    CU_ASSERT_FALSE(diagnosis->findings.judged);
    scene_end(&scene);
}
