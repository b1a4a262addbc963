#include "compare.h"

#include "digest.h"
#include "must.h"
#include "order.h"
#include "site_function.h"
#include "table.h"
#include <math.h>

/* A step that keeps less than this share of its ideal gain does not count as scaling. */
static const double LEAST_STRONG_GAIN = 0.25, MOST_WEAK_GROWTH = 1.1, NOTABLE_LOSS = 0.01;

/* A site of the run in hand. Sites of one family call one function from one caller. */
struct member {
    uint64_t family;
    uint64_t position; /* the line, or else the address */
    uint32_t site;
    struct compared_value value;
};

struct family {
    uint64_t key;
    uint64_t build;     /* a digest of the build ID in the latest run, or 0 */
    ARRAY(size_t) rows; /* of its members in that run, by position */
};

struct known_row {
    struct row_key {
        uint64_t family, position;
    } key;
    size_t row; /* from 1 */
};

struct comparison_work {
    size_t run_count;
    TABLE(struct family) families;
    TABLE(struct known_row) site_rows, function_rows;
};

struct comparison *comparison_begin(size_t run_count, bool weak)
{
    struct comparison *comparison = must(calloc(1, sizeof *comparison));
    comparison->weak = weak;
    comparison->work = must(calloc(1, sizeof *comparison->work));
    comparison->work->run_count = run_count;
    return comparison;
}

static char *copy_of(const char *text)
{
    return must(strdup(text));
}

/* Returns its number, from 1. */
static size_t add_row(const struct comparison *comparison, compared_rows *rows, const char *function,
                      const struct rankline_frame *frame)
{
    *must(array_push(rows)) = (struct compared_row){
        .function = copy_of(function),
        .caller = frame ? copy_of(frame->function) : NULL,
        .file = frame ? copy_of(frame->file) : NULL,
        .values = must(calloc(comparison->work->run_count, sizeof(struct compared_value))),
    };
    return rows->count;
}

static void add_value(const struct comparison *comparison, struct compared_row *row,
                      struct compared_value more)
{
    size_t run = comparison->runs.count - 1;
    struct compared_value *value = &row->values[run];
    value->present = true;
    value->line = more.line;
    value->calls += more.calls;
    value->time += more.time;
    value->sent_bytes += more.sent_bytes;
    value->mean += more.mean;
}

static void add_functions(struct comparison *comparison, const struct analysis *analysis)
{
    ARRAY_EACH(function, &analysis->totals->functions) {
        if (!function->in_app_time) continue;
        const char *name = analysis->recording->functions[function->function].name;
        struct row_key key = {digest_text(name, 0), 0};
        struct known_row *known = must(table_put(&comparison->work->function_rows, &key));
        if (!known->row) known->row = add_row(comparison, &comparison->functions, name, NULL);
        add_value(comparison, &comparison->functions.items[known->row - 1],
                  (struct compared_value){true, 0, function->calls, function->time.sum, function->sent_bytes,
                                          function->time.mean});
    }
}

static int by_family(const void *one, const void *other)
{
    const struct member *first = one, *second = other;
    if (first->family != second->family) return ASCENDING(first->family, second->family);
    return ASCENDING(first->position, second->position);
}

static void add_family(struct comparison *comparison, const struct rankline_recording *recording,
                       const struct member *members, size_t count)
{
    const struct rankline_site *first = &recording->sites[members->site];
    const char *build_id = recording->modules[first->frames->module].build_id;
    uint64_t build = *build_id ? digest_text(build_id, 0) : 0;
    struct family *family = must(table_put(&comparison->work->families, &members->family));
    size_t positions = 1;
    for (size_t index = 1; index < count; index++)
        positions += members[index].position != members[index - 1].position;
    /* An edit moves lines but keeps their order. In one and the same build, other lines are other sites. */
    bool in_order = family->rows.count == positions && (!build || build != family->build);
    family->build = build;
    if (!in_order) {
        family->rows.count = 0;
        must_exist(array_extend(&family->rows, positions));
    }

    size_t *place = family->rows.items;
    for (const struct member *member = members; member < members + count; member++) {
        if (member > members && member->position != member[-1].position) place++;
        struct row_key key = {member->family, member->position};
        struct known_row *known = must(table_put(&comparison->work->site_rows, &key));
        if (in_order) known->row = *place;
        if (!known->row)
            known->row = add_row(comparison, &comparison->sites, recording->functions[first->function].name,
                                 recording->sites[member->site].frames);
        *place = known->row;
        add_value(comparison, &comparison->sites.items[known->row - 1], member->value);
    }
}

static void add_sites(struct comparison *comparison, const struct analysis *analysis)
{
    const struct rankline_recording *recording = analysis->recording;
    ARRAY(struct member) members = {0};
    ARRAY_EACH(site, &analysis->totals->sites) {
        if (!site->in_app_time) continue;
        const struct rankline_frame *frame = recording->sites[site->site].frames;
        const struct tally *time = &site->measures[MEASURE_TIME];
        uint64_t family = digest_text(site_function(recording, site->site)->name, 0);
        *must(array_push(&members)) = (struct member){
            digest_text(basename(frame->file), digest_text(frame->function, family)),
            frame->line ? frame->line : frame->offset,
            site->site,
            {true, frame->line, time->count, time->sum, site->sent_bytes,
             share_of((double)time->sum, analysis->totals->counted_ranks)},
        };
    }
    ARRAY_SORT(&members, by_family);
    for (size_t first = 0, end = 0; first < members.count; first = end) {
        while (end < members.count && members.items[end].family == members.items[first].family) end++;
        add_family(comparison, recording, members.items + first, end - first);
    }
    array_free(&members);
}

void comparison_add(struct comparison *comparison, const struct analysis *analysis)
{
    const struct rankline_recording *recording = analysis->recording;
    const struct totals *totals = analysis->totals;
    struct compared_run *run = must(array_push(&comparison->runs));
    *run = (struct compared_run){
        .directory = copy_of(recording->directory),
        .ranks = recording->rank_count,
        .complete = recording->complete,
        .wall = totals->wall,
        .calls = totals->calls,
        .compute = totals->compute.mean,
        .mpi = share_of((double)(totals->time.mpi - totals->time.mpi_io), totals->counted_ranks),
        .io = share_of((double)(totals->time.mpi_io + totals->time.posix_io), totals->counted_ranks),
    };
    if (analysis->diagnosis) run->efficiency = analysis->diagnosis->efficiencies.run;
    for (size_t index = 0; index < recording->argument_count; index++)
        *must(array_push(&run->arguments)) = copy_of(recording->arguments[index]);
    add_functions(comparison, analysis);
    add_sites(comparison, analysis);
}

static void swap_values(compared_rows *rows, size_t run)
{
    ARRAY_EACH(row, rows) {
        struct compared_value value = row->values[run];
        row->values[run] = row->values[run - 1];
        row->values[run - 1] = value;
    }
}

static void order_runs_by_ranks(struct comparison *comparison)
{
    struct compared_run *runs = comparison->runs.items;
    for (size_t next = 1; next < comparison->runs.count; next++) {
        for (size_t place = next; place && runs[place].ranks < runs[place - 1].ranks; place--) {
            struct compared_run run = runs[place];
            runs[place] = runs[place - 1];
            runs[place - 1] = run;
            swap_values(&comparison->functions, place);
            swap_values(&comparison->sites, place);
        }
    }
}

static double ratio(double one, double other)
{
    return one > 0 && other > 0 ? one / other : NAN;
}

static bool step_scales(const struct comparison *comparison, const struct compared_row *row, size_t run)
{
    double before = row->values[run - 1].mean, after = row->values[run].mean;
    if (comparison->weak) return after <= before * MOST_WEAK_GROWTH;
    double ideal = before * comparison->runs.items[run - 1].ranks / comparison->runs.items[run].ranks;
    return before - after >= LEAST_STRONG_GAIN * (before - ideal);
}

static void judge_row(const struct comparison *comparison, struct compared_row *row)
{
    size_t last = comparison->runs.count - 1;
    const struct compared_run *runs = comparison->runs.items;
    row->change = row->values[last].mean - row->values[0].mean;
    row->lost = row->values[last].mean - row->values[0].mean / runs[last].ideal_speedup;
    if (!comparison->scaling || row->lost < NOTABLE_LOSS * (double)runs[last].wall) return;
    for (size_t run = last; run; run--) {
        if (runs[run].ranks == runs[run - 1].ranks) continue;
        if (step_scales(comparison, row, run)) break;
        row->stops_at = run;
    }
}

static int by_weight(const void *one, const void *other, void *context)
{
    const struct comparison *comparison = context;
    const struct compared_row *first = one, *second = other;
    double first_weight = comparison->scaling ? first->lost : fabs(first->change);
    double second_weight = comparison->scaling ? second->lost : fabs(second->change);
    if (first_weight != second_weight) return DESCENDING(first_weight, second_weight);
    int order = strcmp(first->function, second->function);
    if (!order && first->caller) order = strcmp(first->caller, second->caller);
    uint32_t first_line = compared_line(comparison, first), second_line = compared_line(comparison, second);
    return order ? order : ASCENDING(first_line, second_line);
}

static void judge_rows(struct comparison *comparison, compared_rows *rows)
{
    ARRAY_EACH(row, rows) judge_row(comparison, row);
    ARRAY_SORT_WITH(rows, by_weight, comparison);
}

void comparison_finish(struct comparison *comparison)
{
    order_runs_by_ranks(comparison);
    const struct compared_run *first = comparison->runs.items;
    comparison->scaling = first->ranks != first[comparison->runs.count - 1].ranks;
    ARRAY_EACH(run, &comparison->runs) {
        run->speedup = ratio((double)first->wall, (double)run->wall);
        run->ideal_speedup = comparison->weak ? 1 : (double)run->ranks / first->ranks;
        run->scaling_efficiency = run->speedup / run->ideal_speedup;
        run->computation_scaling = ratio(first->compute, run->compute) / run->ideal_speedup;
    }
    judge_rows(comparison, &comparison->functions);
    judge_rows(comparison, &comparison->sites);
}

uint32_t compared_line(const struct comparison *comparison, const struct compared_row *row)
{
    for (size_t run = comparison->runs.count; run--;)
        if (row->values[run].present) return row->values[run].line;
    return 0;
}

static void free_rows(compared_rows *rows)
{
    ARRAY_EACH(row, rows) {
        free(row->function);
        free(row->caller);
        free(row->file);
        free(row->values);
    }
    array_free(rows);
}

void comparison_free(struct comparison *comparison)
{
    ARRAY_EACH(run, &comparison->runs) {
        free(run->directory);
        ARRAY_EACH(argument, &run->arguments) free(*argument);
        array_free(&run->arguments);
    }
    array_free(&comparison->runs);
    free_rows(&comparison->functions);
    free_rows(&comparison->sites);
    TABLE_EACH(family, &comparison->work->families) array_free(&family->rows);
    table_free(&comparison->work->families);
    table_free(&comparison->work->site_rows);
    table_free(&comparison->work->function_rows);
    free(comparison->work);
    free(comparison);
}
