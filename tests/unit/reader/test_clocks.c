/* Hosts whose clocks are off by a known offset and drift come out on one timeline. */
#include "builder.h"
#include "unit.h"
#include <stdlib.h>

static const uint64_t HOUR = 3600000000000;

/* Ranks 0 and 1 share a host. Rank 2 compares its clock with rank 0, and rank 3 with rank 2. */
static struct builder *chain_of_hosts(int64_t error_ns, enum rankline_ending ending)
{
    struct builder *builder = builder_create(NULL, 4);
    builder_place(builder, 2,
                  builder_host(builder, (struct builder_host){"b", 987654321012, 40e-6, error_ns, 3000, 0}));
    builder_place(builder, 3,
                  builder_host(builder, (struct builder_host){"c", -55555555555, -25e-6, 0, 5000, 2}));
    uint32_t site = builder_site(builder, "MPI_Barrier", RANKLINE_ROLE_BARRIER, "main", "app.c", 1);
    for (uint32_t rank = 0; rank < 4; rank++) {
        builder_ending(builder, rank, ending, 0);
        for (uint64_t i = 1; i <= 10; i++)
            builder_call(builder, rank, site, i * HOUR / 10, i * HOUR / 10 + 1000000, NO_OPERATIONS);
    }
    return builder;
}

static long long worst_error(const struct rankline_recording *recording, uint32_t rank)
{
    struct rankline_cursor *cursor = rankline_cursor_open(recording, recording->ranks[rank].first_stream);
    long long worst = 0;
    for (uint64_t i = 1; i <= 10; i++) {
        const struct rankline_call *call = rankline_cursor_next(cursor);
        long long error = llabs((long long)(call->start - i * HOUR / 10));
        if (error > worst) worst = error;
    }
    rankline_cursor_close(cursor);
    return worst;
}

TEST(offset_and_drift_are_composed_along_the_chain_also_after_a_kill)
{
    for (int killed = 0; killed < 2; killed++) {
        struct builder *builder = chain_of_hosts(0, killed ? RANKLINE_KILLED : RANKLINE_ENDED_CLEANLY);
        struct rankline_recording *recording = builder_open(builder, NULL);
        CU_ASSERT(worst_error(recording, 0) == 0 && worst_error(recording, 1) == 0);
        CU_ASSERT(worst_error(recording, 2) <= 3 && worst_error(recording, 3) <= 3);
        CU_ASSERT_EQUAL(recording->hosts[0].clock_uncertainty, 0);
        CU_ASSERT_EQUAL(recording->hosts[2].clock_uncertainty > 1500 + 2500, killed);
        rankline_close(recording);
        builder_destroy(builder);
    }
}

TEST(the_uncertainty_covers_a_wrong_measurement)
{
    struct builder *builder = chain_of_hosts(-1200, RANKLINE_ENDED_CLEANLY);
    struct rankline_recording *recording = builder_open(builder, NULL);
    CU_ASSERT_EQUAL(worst_error(recording, 1), 0);
    CU_ASSERT(llabs(worst_error(recording, 3) - 1200) <= 3);
    CU_ASSERT_EQUAL(recording->hosts[1].clock_uncertainty, 1500);
    CU_ASSERT_EQUAL(recording->hosts[2].clock_uncertainty, 1500 + 2500);
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(wall_clocks_stand_in_for_a_lost_reference)
{
    struct builder *builder = chain_of_hosts(0, RANKLINE_ENDED_CLEANLY);
    builder_ending(builder, 2, RANKLINE_MISSING, 0);
    struct rankline_recording *recording = builder_open(builder, NULL);
    CU_ASSERT(worst_error(recording, 3) <= 3);
    CU_ASSERT(recording->hosts[recording->ranks[3].host].clock_uncertainty >= 1000000);
    rankline_close(recording);
    builder_destroy(builder);
}
