#include "builder.h"
#include "misuse.h"
#include "site_function.h"
#include "status.h"
#include "unit.h"

enum { SECOND = 1000000000 };

/* A synthetic job. Its ranks are killed unless a test says otherwise. */
static struct builder *builder;
static struct rankline_recording *recording;
static struct status status;
static struct misuse misuse;
static uint64_t now;

static void begin(uint32_t ranks, bool profile)
{
    builder = builder_create(NULL, ranks);
    builder_configure(builder, (struct builder_options){.profile = profile});
    now = 1000;
}

static void analyse(void)
{
    recording = builder_open(builder, NULL);
    struct ledger *ledger = ledger_open(recording);
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        size_t count;
        struct rankline_total *totals = rankline_totals(recording, rank, &count);
        ledger_add_rank(ledger, rank, totals, count);
        free(totals);
    }
    ledger_settle(ledger);
    status_find(&status, recording, ledger);
    misuse_find(&misuse, recording, ledger);
    ledger_close(ledger);
}

static void end(void)
{
    status_free(&status);
    misuse_free(&misuse);
    rankline_close(recording);
    builder_destroy(builder);
}

static uint32_t site(const char *function)
{
    enum rankline_role role = strstr(function, "Wait") ? RANKLINE_ROLE_WAIT : RANKLINE_ROLE_OTHER;
    return builder_site(builder, function, role, "main", "app.c", (uint32_t)strlen(function));
}

static void did(uint32_t stream, const char *function, struct rankline_operation operation)
{
    operation.object = BUILDER_WORLD;
    builder_call(builder, stream, site(function), now, now + 10, &operation, 1);
    now += 100;
}

static void did_send(uint32_t from, int32_t to, int32_t tag)
{
    did(from, "MPI_Send",
        (struct rankline_operation){.kind = RANKLINE_OP_SEND, .peer = to, .tag = tag, .bytes = 8});
}

static void did_collective(uint32_t rank, enum rankline_collective variant, int32_t root)
{
    did(rank, "MPI_Some_collective",
        (struct rankline_operation){.kind = RANKLINE_OP_COLLECTIVE, .variant = variant, .peer = root});
}

#define STUCK(stream, function, ...)                                                                         \
    builder_stuck(builder, stream, site(function), now += 100, (struct rankline_intent[]){__VA_ARGS__},      \
                  LENGTH(((struct rankline_intent[]){__VA_ARGS__})))

static struct rankline_intent receiving(int32_t peer, int32_t tag)
{
    return (struct rankline_intent){
        .kind = RANKLINE_OP_RECEIVE, .object = BUILDER_WORLD, .peer = peer, .tag = tag};
}

static struct rankline_intent sending(int32_t peer, uint8_t flags)
{
    return (struct rankline_intent){
        .kind = RANKLINE_OP_SEND, .flags = flags, .object = BUILDER_WORLD, .peer = peer};
}

static struct rankline_intent collective(enum rankline_collective variant, int32_t root, uint32_t ordinal)
{
    return (struct rankline_intent){.kind = RANKLINE_OP_COLLECTIVE,
                                    .variant = variant,
                                    .object = BUILDER_WORLD,
                                    .peer = root,
                                    .ordinal = ordinal};
}

static void computing(uint32_t rank)
{
    builder_call(builder, rank, site("MPI_Comm_rank"), now, now + 10, NO_OPERATIONS);
    builder_ending(builder, rank, RANKLINE_KILLED, 0);
}

static const struct status_diagnosis *diagnosis(enum status_cause cause)
{
    ARRAY_EACH(found, &status.diagnoses) {
        if (found->cause == cause) return found;
    }
    return NULL;
}

static bool diagnosed(enum status_cause cause, const char *ranks, bool certain)
{
    const struct status_diagnosis *found = diagnosis(cause);
    return found && !strcmp(found->ranks, ranks) && found->certain == certain;
}

TEST(a_cycle_leaves_out_the_ranks_that_only_wait_for_it)
{
    begin(3, false);
    STUCK(0, "MPI_Recv", receiving(1, 0));
    STUCK(1, "MPI_Recv", receiving(2, 0));
    STUCK(2, "MPI_Recv", receiving(1, 0));
    analyse();
    CU_ASSERT(diagnosed(STATUS_DEADLOCK, "1-2", true));
    CU_ASSERT(status.places.count == 1 &&
              strstr(status.places.items[0].text, "ranks 0-2: MPI_Recv at app.c:8"));
    end();
}

TEST(a_message_on_its_way_is_no_deadlock)
{
    for (int profile = 0; profile < 2; profile++) {
        begin(2, profile);
        STUCK(0, "MPI_Recv", receiving(1, 0));
        did_send(1, 0, 0);
        STUCK(1, "MPI_Recv", receiving(0, 0));
        /* A launcher that is slow to end does not make the wait a long one. */
        builder_launcher(builder, 0, 15, 2ULL * SECOND);
        analyse();
        CU_ASSERT(!diagnosis(STATUS_DEADLOCK) && !misuse.findings.count);
        end();
    }
}

TEST(one_message_meets_only_one_of_two_receives)
{
    begin(2, false);
    STUCK(0, "MPI_Waitall", receiving(1, 0), receiving(1, 0));
    did_send(1, 0, 0);
    STUCK(1, "MPI_Recv", receiving(0, 0));
    analyse();
    CU_ASSERT(diagnosed(STATUS_DEADLOCK, "0-1", true));
    end();
}

TEST(a_wait_for_any_is_freed_by_one_rank_that_can_go_on)
{
    for (int way = 0; way < 3; way++) {
        begin(3, false);
        if (way == 0) STUCK(0, "MPI_Waitall", receiving(1, 0), receiving(2, 0));
        if (way == 1) STUCK(0, "MPI_Waitany", receiving(1, 0), receiving(2, 0));
        if (way == 2) STUCK(0, "MPI_Recv", receiving(RANKLINE_PEER_ANY, 0));
        STUCK(1, "MPI_Recv", receiving(0, 0));
        computing(2);
        analyse();
        CU_ASSERT_EQUAL(diagnosis(STATUS_DEADLOCK) != NULL, way == 0);
        const struct status_thread *first = status.threads.items;
        CU_ASSERT(first->waits_for_count == 2 && first->waits_for[0] == 1 && first->waits_for[1] == 2);
        end();
    }
}

TEST(a_send_is_met_by_a_receive_that_was_only_posted)
{
    for (int way = 0; way < 4; way++) {
        bool posted = way % 2;
        begin(2, way / 2);
        if (posted)
            did(1, "MPI_Irecv",
                (struct rankline_operation){.kind = RANKLINE_OP_RECEIVE_POST, .peer = 0, .request = 1});
        STUCK(0, "MPI_Ssend", sending(1, RANKLINE_FLAG_SYNCHRONOUS));
        STUCK(1, "MPI_Barrier", collective(RANKLINE_BARRIER, RANKLINE_PEER_NONE, 1));
        analyse();
        CU_ASSERT(posted ? !diagnosis(STATUS_DEADLOCK) : diagnosed(STATUS_DEADLOCK, "0-1", true));
        end();
    }
}

TEST(sends_that_could_be_buffered_are_certain_only_once_they_have_lasted)
{
    for (int lasted = 0; lasted < 2; lasted++) {
        begin(2, false);
        STUCK(0, "MPI_Send", sending(1, 0));
        STUCK(1, "MPI_Send", sending(0, 0));
        if (lasted) builder_launcher(builder, 0, 9, 60ULL * SECOND);
        analyse();
        CU_ASSERT(diagnosed(STATUS_DEADLOCK, "0-1", lasted));
        end();
    }
}

TEST(another_thread_can_break_a_cycle)
{
    begin(2, false);
    uint32_t worker = builder_stream(builder, 1, RANKLINE_STREAM_CALLS, 1);
    builder_call(builder, worker, site("MPI_Comm_rank"), 10, 20, NO_OPERATIONS);
    STUCK(0, "MPI_Recv", receiving(1, 0));
    STUCK(1, "MPI_Recv", receiving(0, 0));
    analyse();
    CU_ASSERT(!diagnosis(STATUS_DEADLOCK));
    end();
}

TEST(a_rank_that_has_left_a_collective_is_not_missing_from_it)
{
    for (int profile = 0; profile < 2; profile++) {
        begin(3, profile);
        for (uint32_t rank = 0; rank < 3; rank++) did_collective(rank, RANKLINE_BARRIER, RANKLINE_PEER_NONE);
        STUCK(0, "MPI_Reduce", collective(RANKLINE_REDUCE, 0, 2));
        did_collective(1, RANKLINE_REDUCE, 0);
        STUCK(1, "MPI_Recv", receiving(0, 0));
        computing(2);
        analyse();
        CU_ASSERT(diagnosed(STATUS_MISSING_RANK, "2", true) && !diagnosis(STATUS_DEADLOCK));
        end();
    }
}

TEST(different_roots_are_a_mismatch)
{
    begin(2, true);
    STUCK(0, "MPI_Bcast", collective(RANKLINE_BCAST, 1, 1));
    STUCK(1, "MPI_Bcast", collective(RANKLINE_BCAST, 0, 1));
    analyse();
    CU_ASSERT(diagnosed(STATUS_WRONG_COLLECTIVE, "0-1", true));
    end();
}

TEST(a_peer_that_has_ended_with_the_wrong_tag_sent)
{
    begin(2, false);
    did_send(0, 1, 17);
    builder_ending(builder, 0, RANKLINE_EXITED, 3);
    STUCK(1, "MPI_Recv", receiving(0, 18));
    analyse();
    CU_ASSERT(diagnosed(STATUS_WRONG_TAG, "1", true) && diagnosed(STATUS_PEER_ENDED, "1", true));
    CU_ASSERT(!diagnosis(STATUS_DEADLOCK));
    end();
}

TEST(half_of_many_ranks_wait_for_the_other_half)
{
    enum { RANKS = 600 };
    begin(RANKS, true);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        if (rank < RANKS / 2)
            STUCK(rank, "MPI_Barrier", collective(RANKLINE_BARRIER, RANKLINE_PEER_NONE, 1));
        else
            STUCK(rank, "MPI_Recv", receiving(RANKLINE_PEER_ANY, RANKLINE_TAG_ANY));
        builder_finish_rank(builder, rank);
    }
    analyse();
    CU_ASSERT(diagnosed(STATUS_MISSING_RANK, "300-599", true) && diagnosed(STATUS_DEADLOCK, "0,300", true));
    CU_ASSERT_EQUAL(status.threads.items[0].waits_for_count, RANKS / 2);
    CU_ASSERT_EQUAL(status.threads.items[RANKS - 1].waits_for_count, RANKS - 1);
    CU_ASSERT_EQUAL(status.places.count, 2);
    end();
}

/* Ranks that are computing are free; so is one whose peers are all, or for MPI_Waitany any, free. */
TEST(deadlocks_agree_with_a_plain_fixed_point)
{
    enum { RANKS = 6 };
    uint64_t seed = 4;
    for (int trial = 0; trial < 100; trial++) {
        int32_t peers[RANKS][2];
        bool any[RANKS], is_free[RANKS], all_free = true;
        begin(RANKS, trial % 2);
        for (uint32_t rank = 0; rank < RANKS; rank++) {
            for (int at = 0; at < 2; at++) peers[rank][at] = (int32_t)(unit_random(&seed) % RANKS);
            any[rank] = unit_random(&seed) % 2;
            is_free[rank] = unit_random(&seed) % 3 == 0;
            if (is_free[rank])
                computing(rank);
            else
                STUCK(rank, any[rank] ? "MPI_Waitany" : "MPI_Waitall", receiving(peers[rank][0], 0),
                      receiving(peers[rank][1], 1));
        }
        for (int step = 0; step < RANKS * RANKS; step++) {
            int rank = step % RANKS;
            is_free[rank] |= is_free[peers[rank][0]] + is_free[peers[rank][1]] >= (any[rank] ? 1 : 2);
        }
        for (int rank = 0; rank < RANKS; rank++) all_free &= is_free[rank];
        analyse();
        CU_ASSERT_EQUAL(!diagnosis(STATUS_DEADLOCK), all_free);
        end();
    }
}

TEST(a_message_is_lost_only_if_the_books_are_whole)
{
    for (int paused = 0; paused < 2; paused++) {
        begin(2, false);
        did_send(0, 1, 5);
        did_send(0, 1, 6);
        did(1, "MPI_Recv",
            (struct rankline_operation){.kind = RANKLINE_OP_RECEIVE, .peer = 0, .tag = 6, .bytes = 8});
        if (paused) builder_pause(builder, 1, now, now + 50);
        analyse();
        CU_ASSERT_EQUAL_FATAL(misuse.findings.count, (size_t)!paused);
        CU_ASSERT(paused || strstr(misuse.findings.items[0].text, "from rank 0 to rank 1 with tag 5"));
        end();
    }
}

static void did_send_bytes(const char *function, uint32_t from, int32_t to, uint64_t bytes)
{
    did(from, function, (struct rankline_operation){.kind = RANKLINE_OP_SEND, .peer = to, .bytes = bytes});
}

static uint64_t messages_lost_by(const char *function)
{
    ARRAY_EACH(finding, &misuse.findings)
        if (!strcmp(finding->site ? site_function(recording, finding->site)->name : "", function))
            return finding->count;
    return 0;
}

TEST(a_profile_names_the_only_site_that_fits_a_lost_message)
{
    begin(7, true);
    did_send_bytes("MPI_Send", 0, 1, 8);
    did_send_bytes("MPI_Send", 0, 2, 100);
    did_send_bytes("MPI_Ssend", 0, 3, 100);
    did_send_bytes("MPI_Ssend", 0, 4, 5000);
    /* Together these are smaller than any message of the other site, and those are not. */
    for (int twice = 0; twice < 2; twice++) did_send_bytes("MPI_Send", 0, 5, 16);
    for (int twice = 0; twice < 2; twice++) did_send_bytes("MPI_Ssend", 0, 6, 5000);
    analyse();
    CU_ASSERT_EQUAL(messages_lost_by("MPI_Send"), 3);
    CU_ASSERT_EQUAL(messages_lost_by("MPI_Ssend"), 1);
    CU_ASSERT_EQUAL(messages_lost_by(""), 4);
    end();
}

TEST(it_does_so_however_many_pairs_lost_messages)
{
    enum { RANKS = 260 };
    begin(RANKS, true);
    for (uint32_t from = 0; from < RANKS; from++)
        for (int32_t to = 0; to < RANKS; to++) did_send(from, to, 0);
    analyse();
    CU_ASSERT_EQUAL(messages_lost_by("MPI_Send"), RANKS * RANKS);
    end();
}

TEST(a_freed_wildcard_receive_may_have_taken_the_message)
{
    begin(2, true);
    did_send(0, 1, 5);
    did(1, "MPI_Request_free",
        (struct rankline_operation){
            .kind = RANKLINE_OP_RECEIVE, .flags = RANKLINE_FLAG_RELEASED, .peer = RANKLINE_PEER_ANY});
    analyse();
    CU_ASSERT_EQUAL(misuse.findings.count, 0);
    end();
}
