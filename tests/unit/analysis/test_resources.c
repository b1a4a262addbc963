#include "analysis.h"
#include "builder.h"
#include "unit.h"
#include "vocabulary.h"
#include <math.h>

static const uint64_t MILLISECOND = 1000000, SECOND = 1000000000;

static struct builder *builder;
static struct rankline_recording *recording;
static struct analysis *analysis;
static const struct resources *found;

static void begin(uint32_t ranks, uint64_t duration)
{
    builder = builder_create(NULL, ranks);
    builder_fact(builder, BUILDER_OF_RUN, 0, FACT_SAMPLE_PERIOD, "1000000");
    for (uint32_t rank = 0; rank < ranks; rank++) builder_span(builder, rank, 0, duration);
}

static void analyse(void)
{
    recording = builder_open(builder, NULL);
    analysis = analysis_run(recording, &(struct analysis_options){0});
    found = &analysis->resources;
}

static void finish(void)
{
    analysis_free(analysis);
    rankline_close(recording);
    builder_destroy(builder);
}

static const struct finding *finding_of(const char *kind)
{
    ARRAY_EACH(finding, &analysis->diagnosis->findings.list)
        if (!strcmp(finding->kind, kind)) return finding;
    return NULL;
}

/* `stack` is a list of functions, the sampled one first. */
static void sample(uint32_t rank, const char *sort, uint64_t milliseconds, const char *const *stack)
{
    struct rankline_frame frames[4];
    uint32_t depth = 0;
    for (; stack[depth]; depth++)
        frames[depth] = (struct rankline_frame){.function = stack[depth], .file = "app.c", .line = 7};
    uint32_t site = builder_stack(builder, sort, RANKLINE_ROLE_SAMPLE, frames, depth);
    uint32_t stream = builder_stream(builder, rank, RANKLINE_STREAM_SAMPLES, 0);
    for (uint64_t time = 0; time < milliseconds; time++)
        builder_call(builder, stream, site, time, time, NO_OPERATIONS);
}
#define STACK(...) ((const char *const[]){__VA_ARGS__, NULL})

static void reading(uint32_t rank, const char *name, const char *unit, uint64_t value)
{
    uint32_t site = builder_site(builder, "metrics", RANKLINE_ROLE_METRIC, "", "", 0);
    builder_call(builder, builder_stream(builder, rank, RANKLINE_STREAM_METRICS, 0), site, 1, 1,
                 OPERATIONS({.kind = RANKLINE_OP_METRIC,
                             .object = builder_metric(builder, name, unit, true),
                             .value = value}));
}

TEST(hot_functions_have_self_and_inclusive_time_and_a_spread)
{
    begin(3, SECOND);
    sample(0, SAMPLE_SERIAL, 300, STACK("force", "step", "main"));
    sample(2, SAMPLE_SERIAL, 600, STACK("force", "step", "main"));
    sample(1, SAMPLE_SERIAL, 100, STACK("step", "step", "main"));
    sample(1, SAMPLE_SERIAL, 50, STACK("setup", "main"));
    sample(1, SAMPLE_MPI, 850, STACK("poll"));
    analyse();
    const struct hot_function *functions = found->hotspots.functions.items;
    CU_ASSERT_EQUAL_FATAL(found->hotspots.functions.count, 4);
    CU_ASSERT(!strcmp(functions[0].name, "force") && functions[0].self.mean == 300e6 &&
              functions[0].self.maximum_rank == 2);
    CU_ASSERT(functions[0].self.minimum == 0 && functions[0].self.minimum_rank == 1);
    CU_ASSERT(functions[1].self.sum == 100 * MILLISECOND && functions[1].total == SECOND);
    CU_ASSERT(!strcmp(functions[3].name, "main") && functions[3].total == 1050 * MILLISECOND);
    static const struct {
        const char *function;
        uint32_t parent;
    } expected[] = {{"main", 0}, {"step", 1}, {"force", 2}, {"step", 2}, {"setup", 1}};
    CU_ASSERT_EQUAL_FATAL(found->hotspots.graph.count, LENGTH(expected));
    for (size_t index = 0; index < LENGTH(expected); index++) {
        const struct call_node *node = &found->hotspots.graph.items[index];
        CU_ASSERT(!strcmp(node->function, expected[index].function) &&
                  node->parent == expected[index].parent);
    }
    finish();
}

/* The figures are those of a published PerfSuite run. */
TEST(rates_agree_with_perfsuite)
{
    begin(1, 6640 * MILLISECOND);
    reading(0, "PAPI_FP_OPS", UNIT_COUNTER, 4377146474);
    reading(0, "PAPI_TOT_INS", UNIT_COUNTER, 12961269121);
    reading(0, "PAPI_TOT_CYC", UNIT_COUNTER, 10721046042);
    reading(0, "PAPI_L1_DCM", UNIT_COUNTER, 603760004);
    reading(0, "PAPI_L1_DCA", UNIT_COUNTER, 9466165484);
    reading(0, METRIC_USER_TIME, "ns", 5360 * MILLISECOND);
    reading(0, "PAPI_TOT_INS@solve/a@b", UNIT_REGION_COUNTER, 300);
    reading(0, "PAPI_TOT_CYC@solve/a@b", UNIT_REGION_COUNTER, 100);
    analyse();
    CU_ASSERT_EQUAL_FATAL(found->counters.rates.count, 2);
    const struct region_rates *run = found->counters.rates.items, *region = run + 1;
    CU_ASSERT_DOUBLE_EQUAL(run->rates.operations_per_cycle, 0.408, 0.0005);
    CU_ASSERT_DOUBLE_EQUAL(run->rates.instructions_per_cycle, 1.209, 0.0005);
    CU_ASSERT_DOUBLE_EQUAL(run->rates.l1_miss_ratio, 0.064, 0.0005);
    CU_ASSERT_DOUBLE_EQUAL(run->rates.cpu_mflops, 816.6, 0.05);
    CU_ASSERT_DOUBLE_EQUAL(run->rates.wall_mflops, 659.2, 0.05);
    CU_ASSERT(isnan(run->rates.l2_miss_ratio));
    CU_ASSERT(!strcmp(region->region, "solve/a@b") && region->rates.instructions_per_cycle == 3);
    finish();
}

static void threads(uint32_t rank, const char *host_cores, const char *cores, const char *times)
{
    builder_fact(builder, BUILDER_OF_HOST, rank, FACT_LOGICAL_CORES, host_cores);
    builder_fact(builder, BUILDER_OF_RANK, rank, FACT_RANK_CORES, cores);
    builder_fact(builder, BUILDER_OF_RANK, rank, FACT_THREADS, times);
}

TEST(a_thread_that_sleeps_at_a_barrier_counts_as_imbalance)
{
    begin(1, SECOND);
    threads(0, "8", "0-1", "600000000 0 0-1;600000000 0 0-1");
    sample(0, SAMPLE_SERIAL, 400, STACK("setup"));
    sample(0, SAMPLE_PARALLEL, 190, STACK("loop"));
    sample(0, SAMPLE_PARALLEL, 10, STACK("gomp_barrier_wait"));
    sample(0, SAMPLE_WORKER, 600, STACK("loop"));
    analyse();
    CU_ASSERT(found->threading.serial == 400e6 && found->threading.parallel == 600e6);
    CU_ASSERT(finding_of("thread_imbalance") && finding_of("thread_imbalance")->gain == 205 * MILLISECOND);
    CU_ASSERT(finding_of("serial_code") && finding_of("serial_code")->gain == 200 * MILLISECOND);
    finish();
}

static void check_placement(uint32_t ranks, const char *host_cores, const char *cores, const char *times,
                            enum placement_fault fault)
{
    begin(ranks, SECOND);
    for (uint32_t rank = 0; rank < ranks; rank++) threads(rank, host_cores, cores, times);
    analyse();
    CU_ASSERT_EQUAL(found->threading.placement.fault, fault);
    CU_ASSERT_EQUAL(found->threading.placement.loss, fault ? SECOND / 2 : 0);
    CU_ASSERT_EQUAL(finding_of("binding") || finding_of("oversubscription"), fault != PLACEMENT_FINE);
    finish();
}

TEST(mistakes_in_placement_are_told_apart)
{
    const char *starved = "500000000 500000000 0";
    check_placement(1, "8", "0", "500000000 500000000 0;500000000 500000000 0", PLACEMENT_THREADS_BOUND);
    check_placement(2, "8", "0", starved, PLACEMENT_RANKS_BOUND);
    check_placement(4, "2", "0-1", starved, PLACEMENT_OVERSUBSCRIBED);
    check_placement(2, "8", "0-7", starved, PLACEMENT_FINE);
}

TEST(steady_growth_is_told_from_one_late_allocation)
{
    begin(2, 8 * SECOND);
    builder_fact(builder, BUILDER_OF_HOST, 0, FACT_MEMORY, "3600000000");
    builder_fact(builder, BUILDER_OF_RANK, 0, FACT_RESIDENT_HISTORY, "1 1 1 1 1 1 1 900000000 900000000");
    builder_fact(builder, BUILDER_OF_RANK, 1, FACT_RESIDENT_HISTORY,
                 "100000000 200000000 300000000 400000000 500000000 600000000 700000000 800000000 900000000");
    for (uint32_t rank = 0; rank < 2; rank++) {
        reading(rank, METRIC_PEAK, "bytes", 900000000);
        reading(rank, METRIC_ENERGY, "uJ", 5000);
    }
    analyse();
    CU_ASSERT(found->usage.growing_ranks == 1 && found->usage.ranks[1].growth == 1e8);
    CU_ASSERT(found->usage.ranks[1].of[USAGE_MEAN_MEMORY] == 500000000 && found->usage.host_share == 0.5);
    CU_ASSERT_EQUAL(found->usage.spreads[USAGE_ENERGY].sum, 5000);
    CU_ASSERT(finding_of("memory_growth") && finding_of("memory_growth")->rank == 1);
    finish();
}

static void check_writes(uint64_t count, uint64_t bytes, uint64_t time, const char *kind)
{
    begin(1, SECOND);
    uint32_t site = builder_site(builder, "write", RANKLINE_ROLE_POSIX_IO, "save", "app.c", 3);
    uint32_t file =
        builder_object(builder, (struct builder_object){.kind = RANKLINE_POSIX_FILE, .name = "/out"});
    for (uint64_t index = 0; index < count; index++)
        builder_call(
            builder, 0, site, index * time, (index + 1) * time,
            OPERATIONS({.kind = RANKLINE_OP_IO, .variant = RANKLINE_WRITE, .object = file, .bytes = bytes}));
    analyse();
    CU_ASSERT_EQUAL(analysis->diagnosis->findings.list.count, kind != NULL);
    if (kind)
        CU_ASSERT(finding_of(kind) && finding_of(kind)->gain == count * time &&
                  finding_of(kind)->site == site);
    finish();
}

TEST(slow_writes_are_named_only_if_they_matter)
{
    check_writes(300, 80, MILLISECOND, "small_io");
    check_writes(3, 1 << 30, 100 * MILLISECOND, "io");
    check_writes(1, 80, MILLISECOND, NULL);
}
