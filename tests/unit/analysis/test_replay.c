/* The replay against a plain reference that sees the whole of a random run, and clocks that are wrong. */
#include "must.h"
#include "random_run.h"
#include "repairs.h"
#include "table.h"

/* What the replay said of a call. */
struct seen {
    uint64_t start, end, wait, tail;
    enum wait_kind kind;
    struct {
        uint64_t identity, index;
        uint32_t stream;
    } messages[MOST_ENDED];
};

struct witness {
    struct seen calls[MOST_THREADS][MOST_CALLS];
};

static void see_message(void *context, const struct replay_message *message)
{
    struct seen *seen =
        &((struct witness *)context)->calls[message->received->stream][message->received->index];
    seen->messages[message->operation].identity = message->identity;
    seen->messages[message->operation].index = message->sent_index;
    seen->messages[message->operation].stream = message->sent->stream;
    CU_ASSERT(message->sent->time <= message->received->call->end);
}

static void see_leave(void *context, const struct replay_event *event)
{
    struct witness *witness = context;
    struct seen *seen = &witness->calls[event->stream][event->index];
    CU_ASSERT(event->call->start <= event->call->end &&
              (!event->index || seen[-1].end <= event->call->start));
    seen->start = event->call->start;
    seen->end = event->call->end;
    seen->wait = event->wait.time;
    seen->tail = event->wait.time ? event->wait.tail : 0;
    seen->kind = event->wait.kind;
}

static uint32_t stream_of(const struct random_run *run, const struct played *call)
{
    return run->scene.recording->ranks[call->thread % run->ranks].first_stream +
           (uint32_t)(call->thread / run->ranks);
}

static struct random_run *play(uint64_t seed, bool threads, int hosts)
{
    struct random_run *run = must(calloc(1, sizeof *run));
    run->seed = seed;
    run->now = 100000;
    run->ranks = 2 + pick(run, MOST_RANKS - 1);
    run->threads = run->ranks * (threads ? 2 : 1);
    struct builder *builder = builder_create(NULL, (uint32_t)run->ranks);
    builder_configure(builder, (struct builder_options){.chunk_rows = 50});
    for (int rank = 1; rank < run->ranks && rank < hosts; rank++) {
        struct builder_host host = {.name = (const char *[]){"", "one", "two"}[rank],
                                    .offset_ns = 1000000007LL * rank,
                                    .drift = 1e-4 * (pick(run, 3) - 1),
                                    .error_ns = pick(run, 40000) - 20000,
                                    .round_trip_ns = 4000};
        uint32_t number = builder_host(builder, host);
        for (int placed = rank; placed < run->ranks; placed += hosts)
            builder_place(builder, (uint32_t)placed, number);
    }
    run->scene = scene_on(builder);
    random_run_play(run);
    return run;
}

static struct witness *watch(struct random_run *run, const struct rankline_selection *selection)
{
    struct witness *witness = must(calloc(1, sizeof *witness));
    struct replay_observer observer = {.context = witness, .message = see_message, .leave = see_leave};
    struct scene *scene = &run->scene;
    scene->recording = builder_open(scene->builder, selection);
    scene->totals = totals_compute(scene->recording, &(struct totals_options){0});
    diagnosis_replay(&scene->diagnosis, scene->recording, &observer, 1, NULL);
    diagnosis_finish(&scene->diagnosis, scene->totals);
    return witness;
}

static void finish(struct random_run *run, struct witness *witness)
{
    scene_end(&run->scene);
    free(witness);
    free(run);
}

static void check_pairs(const struct random_run *run, const struct witness *witness)
{
    uint64_t messages = 0;
    TABLE(struct identity { uint64_t key; }) identities = {0};
    for (const struct played *call = run->calls; call < run->calls + run->call_count; call++) {
        const struct seen *seen = &witness->calls[stream_of(run, call)][call->index];
        for (int at = 0; at < call->item_count; at++) {
            const struct item *item = call->ends[at];
            if (item->kind != ITEM_RECEIVE || !item->partner) continue;
            const struct played *sent = item->partner->posted;
            messages++;
            CU_ASSERT(seen->messages[at].stream == stream_of(run, sent) &&
                      seen->messages[at].index == sent->index);
            const uint64_t *identity = &seen->messages[at].identity;
            CU_ASSERT(*identity && !table_find(&identities, identity));
            must(table_put(&identities, identity));
        }
    }
    table_free(&identities);
    CU_ASSERT(messages > 20);
    CU_ASSERT_EQUAL(run->scene.diagnosis.counts.messages, messages);
}

/* The reference: the latest entry that a call depends on, straight from the definitions. */
struct expected {
    uint64_t arrival, receiver, ideal;
    enum wait_kind kind;
};

static void expect_of_item(const struct random_run *run, const struct item *item,
                           const uint64_t *ideal_starts, struct expected *expected)
{
    for (const struct item *other = run->items; other < run->items + run->item_count; other++) {
        bool member = item->kind == ITEM_COLLECTIVE && other->ordinal == item->ordinal &&
                      depends_on(run, item, other->rank);
        uint64_t entry = other->posted->start, ideal = ideal_starts[other->posted - run->calls];
        if ((!member && other != item->partner) || entry > item->ended->end) continue;
        if ((item->kind != ITEM_SEND || item->synchronous) && ideal > expected->ideal)
            expected->ideal = ideal;
        if (item->kind == ITEM_SEND && entry > expected->receiver) expected->receiver = entry;
        if (item->kind == ITEM_SEND || entry <= expected->arrival) continue;
        expected->arrival = entry;
        expected->kind = member ? (enum wait_kind[]){WAIT_AT_BARRIER, WAIT_LATE_BROADCAST, WAIT_AT_NXN,
                                                     WAIT_EARLY_REDUCE}[item->ordinal % 4]
                                : WAIT_LATE_SENDER;
    }
}

static struct expected expect(const struct random_run *run, const struct played *call,
                              const uint64_t *ideal_starts)
{
    struct expected expected = {.arrival = call->start,
                                .receiver = call->start,
                                .ideal = ideal_starts[call - run->calls],
                                .kind = WAIT_LATE_RECEIVER};
    for (int at = 0; at < call->item_count; at++)
        expect_of_item(run, call->ends[at], ideal_starts, &expected);
    return expected;
}

static void check_waits(const struct random_run *run, const struct witness *witness)
{
    static const uint64_t unused[MOST_CALLS];
    uint64_t total = 0;
    for (const struct played *call = run->calls; call < run->calls + run->call_count; call++) {
        const struct seen *seen = &witness->calls[stream_of(run, call)][call->index];
        struct expected expected = expect(run, call, unused);
        uint64_t until = expected.receiver > expected.arrival ? expected.receiver : expected.arrival;
        total += until - call->start;
        CU_ASSERT_EQUAL(seen->wait, until - call->start);
        if (seen->wait) CU_ASSERT_EQUAL(seen->kind, expected.kind);
        if (expected.arrival > call->start) CU_ASSERT_EQUAL(seen->tail, until - expected.arrival);
    }
    const struct diagnosis *diagnosis = &run->scene.diagnosis;
    uint64_t caused = 0;
    for (size_t at = 0; at < diagnosis->causes.by_activity.count; at++)
        caused += diagnosis->causes.by_activity.items[at].time;
    CU_ASSERT_EQUAL(diagnosis->waits.total.waiting, total);
    ASSERT_NEAR(caused, total);
}

/* Calls are listed by their entry, and a call's end depends only on entries before its thread's next one. */
static void check_ideal_network(const struct random_run *run)
{
    uint64_t starts[MOST_CALLS] = {0}, end = 0, real_end = 0;
    const struct played *previous[MOST_THREADS] = {0};
    for (const struct played *call = run->calls; call < run->calls + run->call_count; call++) {
        const struct played *last = previous[call->thread];
        starts[call - run->calls] =
            last ? expect(run, last, starts).ideal + call->start - last->end : call->start;
        previous[call->thread] = call;
    }
    for (const struct played *call = run->calls; call < run->calls + run->call_count; call++) {
        uint64_t ideal = expect(run, call, starts).ideal;
        if (ideal > end) end = ideal;
        if (call->end > real_end) real_end = call->end;
    }
    CU_ASSERT_EQUAL(run->scene.diagnosis.efficiencies.run.ideal_network, end);
    CU_ASSERT_EQUAL(run->scene.diagnosis.critical_path.length, real_end);
}

TEST(random_runs_agree_with_the_reference)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        struct random_run *run = play(seed, seed % 3 == 0, 1);
        struct witness *witness = watch(run, NULL);
        check_pairs(run, witness);
        check_waits(run, witness);
        if (run->threads == run->ranks) check_ideal_network(run);
        CU_ASSERT_EQUAL(run->scene.diagnosis.counts.clock_repairs, 0);
        finish(run, witness);
    }
}

/* Streams read one at a time get the replay's times. Returns how many sends and receives are lone. */
static uint64_t check_repairs(const struct rankline_recording *recording)
{
    struct witness *witness = must(calloc(1, sizeof *witness));
    replay_run(recording, &(struct replay_observer){witness, .message = see_message, .leave = see_leave}, 1,
               NULL);
    struct repairs *repairs = repairs_find(recording);
    uint64_t lone = 0;
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        struct rankline_cursor *cursor = rankline_cursor_open(recording, stream);
        struct repairs_place place = {.stream = stream};
        const struct seen *seen = witness->calls[stream];
        for (struct rankline_call *call; (call = rankline_cursor_next(cursor)); seen++) {
            repairs_apply(repairs, &place, call);
            CU_ASSERT(call->start == seen->start && call->end == seen->end);
            for (uint32_t at = 0; at < call->operation_count; at++) {
                bool is_lone = repairs_is_lone(repairs, &place, call, at);
                lone += is_lone && call->operations[at].kind != RANKLINE_OP_COLLECTIVE;
                if (call->operations[at].kind == RANKLINE_OP_RECEIVE)
                    CU_ASSERT_EQUAL(is_lone, !seen->messages[at].identity);
            }
        }
        rankline_cursor_close(cursor);
    }
    repairs_free(repairs);
    free(witness);
    return lone;
}

TEST(wrong_clocks_change_no_pair_and_no_message_goes_back)
{
    uint64_t repairs = 0;
    for (uint64_t seed = 101; seed <= 130; seed++) {
        struct random_run *run = play(seed, seed % 3 == 0, 3);
        struct witness *witness = watch(run, NULL);
        check_pairs(run, witness);
        check_repairs(run->scene.recording);
        repairs += run->scene.diagnosis.counts.clock_repairs;
        CU_ASSERT(run->scene.diagnosis.counts.largest_repair < 45000);
        finish(run, witness);
    }
    CU_ASSERT(repairs > 0);
}

TEST(in_any_window_each_receive_is_paired_or_counted)
{
    for (uint64_t seed = 201; seed <= 230; seed++) {
        struct random_run *run = play(seed, seed % 3 == 0, 1 + (int)seed % 2);
        uint64_t from = (uint64_t)pick(run, (int)run->now / 2);
        struct witness *witness =
            watch(run, &(struct rankline_selection){from, from + run->now / 3, seed % 5 ? NULL : "0,1"});
        const struct replay_counts *counts = &run->scene.diagnosis.counts;
        uint64_t lone = check_repairs(run->scene.recording);
        if (seed % 5) CU_ASSERT_EQUAL(lone, counts->unmatched_sends + counts->unmatched_receives);
        finish(run, witness);
    }
}

/* A killed run has no last clock reading, so nothing but its messages shows the drift. */
TEST(drift_in_a_killed_run_is_followed_by_its_messages)
{
    enum { ROUNDS = 2000, PERIOD = 1000, LATENCY = 2, WAIT = 400 };
    for (int sign = -1; sign <= 1; sign += 2) {
        struct builder *builder = builder_create(NULL, 2);
        builder_place(builder, 1,
                      builder_host(builder, (struct builder_host){.name = "far",
                                                                  .offset_ns = 5000000000,
                                                                  .drift = sign * 5e-4,
                                                                  .round_trip_ns = 2000}));
        struct scene scene = scene_on(builder);
        for (uint64_t start = 0; start < (uint64_t)ROUNDS * PERIOD; start += PERIOD) {
            send_to(&scene, 0, 1, start + WAIT, start + WAIT + 1);
            receive_from(&scene, 1, 0, start, start + WAIT + LATENCY);
            send_to(&scene, 1, 0, start + PERIOD - LATENCY, start + PERIOD - 1);
            receive_from(&scene, 0, 1, start + PERIOD - LATENCY - WAIT, start + PERIOD);
        }
        for (uint32_t rank = 0; rank < 2; rank++) builder_ending(builder, rank, RANKLINE_KILLED, 0);
        const struct diagnosis *diagnosis = scene_diagnose(&scene, NULL);
        CU_ASSERT_EQUAL(diagnosis->counts.messages, 2 * ROUNDS);
        ASSERT_NEAR(waited(&scene, 0, scene.receive, WAIT_LATE_SENDER), 1.0 * ROUNDS * WAIT * US);
        ASSERT_NEAR(waited(&scene, 1, scene.receive, WAIT_LATE_SENDER), 1.0 * ROUNDS * WAIT * US);
        CU_ASSERT(diagnosis->counts.clock_uncertainty > 0);
        scene_end(&scene);
    }
}
