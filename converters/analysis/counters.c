#include "counters.h"

#include "digest.h"
#include "must.h"
#include "order.h"
#include "table.h"
#include "usage.h"
#include "vocabulary.h"
#include <math.h>

void counters_begin(struct counters *counters, const struct rankline_recording *recording)
{
    *counters = (struct counters){.by_metric =
                                      must(calloc(recording->metric_count + 1, sizeof *counters->by_metric))};
}

void counters_add_rank(struct counters *counters, const struct rankline_recording *recording, uint32_t rank,
                       const struct rankline_total *lines, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        const struct rankline_total *line = &lines[index];
        if (line->family != RANKLINE_TOTAL_METRIC || !line->count) continue;
        const struct rankline_metric *metric = &recording->metrics[line->subject];
        bool whole = !strcmp(metric->unit, UNIT_COUNTER);
        if (!whole && strcmp(metric->unit, UNIT_REGION_COUNTER) != 0) continue;
        uint64_t events = usage_rise(recording, rank, line);
        spread_add(&counters->by_metric[line->subject], rank, events);
        if (whole) *must(array_push(&counters->by_rank)) = (struct rank_counter){rank, metric->name, events};
    }
}

/* The counters of one region, or of the whole run. */
struct scope {
    const struct counter *first, *end;
};

static double events_of(struct scope scope, const char *name)
{
    for (const struct counter *counter = scope.first; counter < scope.end; counter++)
        if (!strcmp(counter->name, name)) return (double)counter->events.sum;
    return NAN;
}

static double either(double one, double other)
{
    return isnan(one) ? other : one;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* Data misses over data accesses, or else those of data and instructions together. */
static double miss_ratio(struct scope scope, char level)
{
    char misses[] = "PAPI_L?_DCM", accesses[] = "PAPI_L?_DCA";
    const size_t level_at = strlen("PAPI_L"), sort_at = strlen("PAPI_L?_");
    misses[level_at] = accesses[level_at] = level;
    double of_data = ratio(events_of(scope, misses), events_of(scope, accesses));
    misses[sort_at] = accesses[sort_at] = 'T';
    return either(of_data, ratio(events_of(scope, misses), events_of(scope, accesses)));
}

static struct counter_rates rates_of(struct scope scope, double cpu_time, double wall_time)
{
    double cycles = events_of(scope, "PAPI_TOT_CYC"), doubles = events_of(scope, "PAPI_DP_OPS"),
           singles = events_of(scope, "PAPI_SP_OPS");
    double operations =
        either(events_of(scope, "PAPI_FP_OPS"), either(doubles + singles, either(doubles, singles)));
    return (struct counter_rates){
        .instructions_per_cycle = ratio(events_of(scope, "PAPI_TOT_INS"), cycles),
        .operations_per_cycle = ratio(operations, cycles),
        .cpu_mflops = ratio(operations, cpu_time / 1e3),
        .wall_mflops = ratio(operations, wall_time / 1e3),
        .l1_miss_ratio = miss_ratio(scope, '1'),
        .l2_miss_ratio = miss_ratio(scope, '2'),
        .l3_miss_ratio = miss_ratio(scope, '3'),
        .branch_miss_ratio = ratio(events_of(scope, "PAPI_BR_MSP"),
                                   either(events_of(scope, "PAPI_BR_CN"), events_of(scope, "PAPI_BR_INS"))),
    };
}

static bool has_any(const struct counter_rates *rates)
{
    return !isnan(rates->instructions_per_cycle) || !isnan(rates->operations_per_cycle) ||
           !isnan(rates->cpu_mflops) || !isnan(rates->wall_mflops) || !isnan(rates->l1_miss_ratio) ||
           !isnan(rates->l2_miss_ratio) || !isnan(rates->l3_miss_ratio) || !isnan(rates->branch_miss_ratio);
}

static int region_order(const struct counter *first, const struct counter *second)
{
    if (!first->region || !second->region) return !second->region - !first->region;
    return strcmp(first->region, second->region);
}

static int by_region(const void *one, const void *other)
{
    int order = region_order(one, other);
    return order ? order : strcmp(((const struct counter *)one)->name, ((const struct counter *)other)->name);
}

struct region_time {
    uint64_t key; /* the digest of its path */
    double time;  /* of a mean rank */
};
typedef TABLE(struct region_time) region_times;

static region_times times_by_path(const struct rankline_recording *recording, const struct totals *totals)
{
    region_times times = {0};
    char **paths = must(calloc(recording->region_count + 1, sizeof *paths));
    ARRAY_EACH(row, &totals->regions) {
        const struct rankline_region *region = &recording->regions[row->region];
        const char *outer = paths[region->parent];
        char *path = paths[row->region] =
            must_format("%s%s%s", outer ? outer : "", outer ? "/" : "", region->name);
        must(table_put(&times, &(uint64_t){digest_text(path, 0)}))->time = row->time.mean;
    }
    ARRAY_EACH(row, &totals->regions) free(paths[row->region]);
    free(paths);
    return times;
}

void counters_finish(struct counters *counters, const struct rankline_recording *recording,
                     const struct totals *totals, uint64_t cpu_time)
{
    for (uint32_t number = 0; number < recording->metric_count; number++) {
        if (!counters->by_metric[number].ranks) continue;
        const struct rankline_metric *metric = &recording->metrics[number];
        const char *mark = strcmp(metric->unit, UNIT_COUNTER) ? strchr(metric->name, '@') : NULL;
        char *name = must(strndup(metric->name, mark ? (size_t)(mark - metric->name) : strlen(metric->name)));
        *must(array_push(&counters->list)) =
            (struct counter){name, mark ? mark + 1 : NULL, counters->by_metric[number]};
    }
    free(counters->by_metric);
    counters->by_metric = NULL;
    if (!counters->list.count) return;
    ARRAY_SORT(&counters->list, by_region);

    region_times times = times_by_path(recording, totals);
    const struct counter *end = counters->list.items + counters->list.count;
    for (struct scope scope = {counters->list.items, counters->list.items}; scope.first < end;
         scope.first = scope.end) {
        while (scope.end < end && !region_order(scope.first, scope.end)) scope.end++;
        const char *region = scope.first->region;
        const struct region_time *known =
            region ? table_find(&times, &(uint64_t){digest_text(region, 0)}) : NULL;
        struct counter_rates rates = region ? rates_of(scope, 0, known ? known->time : 0)
                                            : rates_of(scope, (double)cpu_time, totals->app.mean);
        if (has_any(&rates)) *must(array_push(&counters->rates)) = (struct region_rates){region, rates};
    }
    table_free(&times);
}

void counters_free(struct counters *counters)
{
    ARRAY_EACH(counter, &counters->list) free(counter->name);
    array_free(&counters->list);
    array_free(&counters->by_rank);
    array_free(&counters->rates);
}
