#include "builder.h"
#include "compare.h"
#include "unit.h"

struct planted {
    const char *function;
    uint32_t line;
    uint64_t time;
};

/* Every rank computes, and then makes each call once. */
static void add_run(struct comparison *comparison, uint32_t ranks, uint64_t compute,
                    const struct planted *calls)
{
    struct builder *builder = builder_create(NULL, ranks);
    for (uint64_t time = compute; calls->function; time += calls++->time) {
        uint32_t site =
            builder_site(builder, calls->function, RANKLINE_ROLE_OTHER, "main", "app.c", calls->line);
        for (uint32_t rank = 0; rank < ranks; rank++)
            builder_call(builder, rank, site, time, time + calls->time, NO_OPERATIONS);
    }
    struct rankline_recording *recording = builder_open(builder, NULL);
    struct analysis *analysis = analysis_run(recording, &(struct analysis_options){0});
    comparison_add(comparison, analysis);
    analysis_free(analysis);
    rankline_close(recording);
    builder_destroy(builder);
}

TEST(sites_are_followed_when_an_edit_moves_their_lines)
{
    struct comparison *comparison = comparison_begin(2, false);
    add_run(comparison, 2, 1000,
            (struct planted[]){{"MPI_Send", 10, 500}, {"MPI_Send", 20, 100}, {"MPI_Barrier", 30, 50}, {0}});
    add_run(comparison, 2, 1000, (struct planted[]){{"MPI_Send", 20, 200}, {"MPI_Send", 30, 100}, {0}});
    comparison_finish(comparison);
    CU_ASSERT_FALSE(comparison->scaling);
    CU_ASSERT_EQUAL_FATAL(comparison->sites.count, 3);
    const struct compared_row *rows = comparison->sites.items;
    CU_ASSERT(rows[0].change == -300 && rows[0].values[0].line == 10 && rows[0].values[1].line == 20);
    CU_ASSERT(rows[1].change == -50 && !rows[1].values[1].present &&
              compared_line(comparison, &rows[1]) == 30);
    CU_ASSERT_EQUAL(rows[2].change, 0);
    CU_ASSERT_DOUBLE_EQUAL(comparison->runs.items[1].speedup, 1650.0 / 1300, 1e-9);
    comparison_free(comparison);
}

TEST(a_series_is_put_in_order_and_shows_where_a_site_stops_scaling)
{
    struct comparison *comparison = comparison_begin(3, false);
    add_run(comparison, 8, 1000, (struct planted[]){{"MPI_Send", 1, 100}, {"MPI_Allreduce", 2, 400}, {0}});
    add_run(comparison, 2, 4000, (struct planted[]){{"MPI_Send", 1, 400}, {"MPI_Allreduce", 2, 800}, {0}});
    add_run(comparison, 4, 2000, (struct planted[]){{"MPI_Send", 1, 200}, {"MPI_Allreduce", 2, 400}, {0}});
    comparison_finish(comparison);
    const struct compared_run *last = &comparison->runs.items[2];
    CU_ASSERT(comparison->scaling && last->ranks == 8);
    CU_ASSERT_DOUBLE_EQUAL(last->scaling_efficiency, 5200.0 / 1500 / 4, 1e-9);
    CU_ASSERT_DOUBLE_EQUAL(last->computation_scaling, 1, 1e-9);
    const struct compared_row *rows = comparison->sites.items;
    CU_ASSERT_STRING_EQUAL(rows[0].function, "MPI_Allreduce");
    CU_ASSERT(rows[0].lost == 200 && rows[0].stops_at == 2 && rows[1].lost == 0 && !rows[1].stops_at);
    comparison_free(comparison);
}

TEST(weak_scaling_expects_a_constant_time)
{
    struct comparison *comparison = comparison_begin(2, true);
    add_run(comparison, 2, 900, (struct planted[]){{"MPI_Send", 1, 100}, {0}});
    add_run(comparison, 8, 900, (struct planted[]){{"MPI_Send", 1, 350}, {0}});
    comparison_finish(comparison);
    CU_ASSERT_DOUBLE_EQUAL(comparison->runs.items[1].scaling_efficiency, 0.8, 1e-9);
    CU_ASSERT(comparison->sites.items->lost == 250 && comparison->sites.items->stops_at == 1);
    comparison_free(comparison);
}
