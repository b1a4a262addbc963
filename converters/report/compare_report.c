#include "compare_report.h"

#include "efficiency_cells.h"
#include "must.h"
#include "report.h"
#include <math.h>

enum { ROWS_IN_TEXT = 15, SENTENCES = 3 };

/* A change of less than this share of the run is not worth a sentence. */
static const double NOTABLE = 0.01;

static const struct compared_run *last_run(const struct comparison *comparison)
{
    return &comparison->runs.items[comparison->runs.count - 1];
}

static struct phrase signed_time(double time)
{
    return phrase_format("%s%s", time >= 0.5 ? "+" : "", phrase_time(time).text);
}

static struct phrase row_name(const struct comparison *comparison, const struct compared_row *row)
{
    uint32_t line = compared_line(comparison, row);
    if (!row->caller) return phrase_format("%s", row->function);
    if (!line) return phrase_format("%s in %s", row->function, phrase_symbol(row->caller).text);
    return phrase_format("%s at %s:%u", row->function, basename(row->file), line);
}

static void write_change(struct writer *writer, const struct comparison *comparison)
{
    const struct compared_run *first = comparison->runs.items, *last = last_run(comparison);
    double change = share_of((double)last->wall - (double)first->wall, (double)first->wall);
    struct phrase verdict =
        phrase_format("%s %s", phrase_percent(fabs(change)).text, change < 0 ? "less" : "more");
    remark(writer, false,
           phrase_format("Run %zu took %s, against %s for run 1: %s.", comparison->runs.count,
                         phrase_time((double)last->wall).text, phrase_time((double)first->wall).text,
                         fabs(change) < NOTABLE ? "about the same" : verdict.text));
    remark(writer, false,
           phrase_format("The change for a mean rank: compute %s, MPI %s, I/O %s.",
                         signed_time(last->compute - first->compute).text,
                         signed_time(last->mpi - first->mpi).text, signed_time(last->io - first->io).text));
    for (size_t index = 0; index < comparison->sites.count && index < SENTENCES; index++) {
        const struct compared_row *row = &comparison->sites.items[index];
        if (fabs(row->change) < NOTABLE * (double)first->wall) break;
        remark(writer, true,
               phrase_format("%s: %s%s.", row_name(comparison, row).text, signed_time(row->change).text,
                             !row->values[0].present                            ? ", new"
                             : !row->values[comparison->runs.count - 1].present ? ", gone"
                                                                                : ""));
    }
}

static void write_scaling(struct writer *writer, const struct comparison *comparison)
{
    const struct compared_run *first = comparison->runs.items, *last = last_run(comparison);
    if (isnan(last->speedup)) return;
    if (comparison->weak)
        remark(writer, false,
               phrase_format("From %u to %u ranks, with the same work for each, the efficiency is %s.",
                             first->ranks, last->ranks, phrase_percent(last->scaling_efficiency).text));
    else
        remark(writer, false,
               phrase_format("From %u to %u ranks the speed-up is %.2f of an ideal %.2f: an efficiency of "
                             "%s. If the work grew with the ranks, use --weak.",
                             first->ranks, last->ranks, last->speedup, last->ideal_speedup,
                             phrase_percent(last->scaling_efficiency).text));
    size_t said = 0;
    for (size_t index = 0; index < comparison->sites.count && said < SENTENCES; index++) {
        const struct compared_row *row = &comparison->sites.items[index];
        if (row->lost < NOTABLE * (double)last->wall) break;
        struct phrase how = row->stops_at ? phrase_format("stops scaling at %u ranks",
                                                          comparison->runs.items[row->stops_at].ranks)
                                          : phrase_format("scales less than ideally");
        remark(writer, true,
               phrase_format("%s %s, and loses %s at %u ranks.", row_name(comparison, row).text, how.text,
                             phrase_time(row->lost).text, last->ranks));
        said++;
    }
    if (!said) remark(writer, false, phrase_format("Every call site that matters scales."));
}

static void write_runs(struct writer *writer, const struct comparison *comparison)
{
    static const struct column columns[] = {
        {"Run", "run", COLUMN_INTEGER},
        {"Ranks", "ranks", COLUMN_COUNT},
        {"Wall", "wall_s", COLUMN_TIME},
        {"Compute", "rank_compute_s", COLUMN_TIME},
        {"MPI", "rank_mpi_s", COLUMN_TIME},
        {"I/O", "rank_io_s", COLUMN_TIME},
        {"Speed-up", "speedup", COLUMN_REAL},
        {NULL, "ideal_speedup", COLUMN_REAL},
        {"Efficiency", "efficiency", COLUMN_SHARE},
        {"Computation", "computation_scaling", COLUMN_SHARE},
        {"Parallel", "parallel", COLUMN_SHARE},
        {"Balance", "load_balance", COLUMN_SHARE},
        {NULL, "communication", COLUMN_SHARE},
        {NULL, "serialization", COLUMN_SHARE},
        {NULL, "transfer", COLUMN_SHARE},
        {NULL, "calls", COLUMN_COUNT},
        {NULL, "complete", COLUMN_BOOLEAN},
        {"Recording", "directory", COLUMN_TEXT},
        {NULL, "command", COLUMN_WORDS},
    };
    sheet_begin(writer, &(struct sheet){"Runs", "runs", "Compute, MPI and I/O are those of a mean rank.",
                                        SHEET_COLUMNS(columns)});
    for (size_t index = 0; index < comparison->runs.count; index++) {
        const struct compared_run *run = &comparison->runs.items[index];
        SHEET_ROW(writer, cell_number(index + 1), cell_number(run->ranks), cell_number(run->wall),
                  cell_real(run->compute), cell_real(run->mpi), cell_real(run->io), cell_real(run->speedup),
                  cell_if(comparison->scaling, cell_real(run->ideal_speedup)),
                  cell_if(comparison->scaling, cell_real(run->scaling_efficiency)),
                  cell_if(comparison->scaling, cell_real(run->computation_scaling)),
                  EFFICIENCY_CELLS(&run->efficiency), cell_number(run->calls), cell_number(run->complete),
                  cell_text(run->directory),
                  cell_words((const char *const *)run->arguments.items, run->arguments.count));
    }
    sheet_end(writer);
}

/* For people: a column for each run. */
static void write_rows_across(struct writer *writer, const struct comparison *comparison, const char *title,
                              const compared_rows *rows)
{
    size_t runs = comparison->runs.count, count = runs + 5;
    struct phrase *headings = must(calloc(count, sizeof *headings));
    struct column *columns = must(calloc(count, sizeof *columns));
    struct cell *cells = must(calloc(count, sizeof *cells));
    bool scaling = comparison->scaling;
    for (size_t run = 0; run < runs; run++) {
        headings[run] = scaling ? phrase_counted(comparison->runs.items[run].ranks, "rank")
                                : phrase_format("Run %zu", run + 1);
        columns[run] = (struct column){headings[run].text, NULL, COLUMN_TIME};
    }
    columns[runs] = (struct column){scaling ? "Lost" : "Change", NULL, COLUMN_TIME};
    columns[runs + 1] = (struct column){"Stops at", NULL, COLUMN_COUNT};
    columns[runs + 2] = (struct column){"First calls", NULL, COLUMN_COUNT};
    columns[runs + 3] = (struct column){"Last calls", NULL, COLUMN_COUNT};
    columns[runs + 4] = (struct column){"Call", NULL, COLUMN_TEXT};
    sheet_begin(writer, &(struct sheet){title, NULL, NULL, columns, count, .text_rows = ROWS_IN_TEXT});
    for (size_t index = 0; index < rows->count; index++) {
        const struct compared_row *row = &rows->items[index];
        struct phrase change = signed_time(scaling ? row->lost : row->change),
                      name = row_name(comparison, row);
        for (size_t run = 0; run < runs; run++)
            cells[run] = cell_if(row->values[run].present, cell_real(row->values[run].mean));
        cells[runs] = cell_text(change.text);
        cells[runs + 1] = cell_if(row->stops_at, cell_number(comparison->runs.items[row->stops_at].ranks));
        cells[runs + 2] = cell_if(!scaling, cell_number(row->values[0].calls));
        cells[runs + 3] = cell_if(!scaling, cell_number(row->values[runs - 1].calls));
        cells[runs + 4] = cell_text(name.text);
        sheet_row(writer, cells, count);
    }
    sheet_end(writer);
    free(headings);
    free(columns);
    free(cells);
}

/* For programs: a row for each run. */
static void write_rows_down(struct writer *writer, const struct comparison *comparison, const char *key,
                            const compared_rows *rows)
{
    static const struct column columns[] = {
        {NULL, "id", COLUMN_INTEGER},           {NULL, "function", COLUMN_TEXT},
        {NULL, "caller", COLUMN_TEXT},          {NULL, "file", COLUMN_TEXT},
        {NULL, "line", COLUMN_INTEGER},         {NULL, "run", COLUMN_INTEGER},
        {NULL, "calls", COLUMN_COUNT},          {NULL, "time_s", COLUMN_TIME},
        {NULL, "rank_mean_s", COLUMN_TIME},     {NULL, "sent_bytes", COLUMN_BYTES},
        {NULL, "change_s", COLUMN_TIME},        {NULL, "lost_s", COLUMN_TIME},
        {NULL, "stops_at_ranks", COLUMN_COUNT},
    };
    sheet_begin(writer, &(struct sheet){.key = key, SHEET_COLUMNS(columns)});
    for (size_t index = 0; index < rows->count; index++) {
        const struct compared_row *row = &rows->items[index];
        for (size_t run = 0; run < comparison->runs.count; run++) {
            const struct compared_value *value = &row->values[run];
            bool last = run + 1 == comparison->runs.count;
            SHEET_ROW(
                writer, cell_number(index + 1), cell_text(row->function), cell_text(row->caller),
                cell_if(row->file && *row->file, cell_text(row->file)),
                cell_if(value->line, cell_number(value->line)), cell_number(run + 1),
                cell_number(value->calls), cell_number(value->time), cell_real(value->mean),
                cell_number(value->sent_bytes), cell_if(last, cell_real(row->change)),
                cell_if(last && comparison->scaling, cell_real(row->lost)),
                cell_if(last && row->stops_at, cell_number(comparison->runs.items[row->stops_at].ranks)));
        }
    }
    sheet_end(writer);
}

void compare_report(struct writer *writer, const void *context)
{
    const struct comparison *comparison = context;
    writer_json(writer, "schema", json_integer(REPORT_SCHEMA));
    writer_json(writer, "kind",
                json_string(!comparison->scaling ? "change"
                            : comparison->weak   ? "weak_scaling"
                                                 : "strong_scaling"));
    writer_tight_title(writer, comparison->scaling ? "Scaling" : "What Changed");
    remarks_begin(writer, "remarks");
    (comparison->scaling ? write_scaling : write_change)(writer, comparison);
    for (size_t run = 0; run < comparison->runs.count; run++)
        if (!comparison->runs.items[run].complete)
            remark(writer, false,
                   phrase_format("Run %zu (%s) is incomplete, so its figures may be too low.", run + 1,
                                 comparison->runs.items[run].directory));
    sheet_end(writer);
    write_runs(writer, comparison);
    write_rows_across(writer, comparison, "MPI Functions (time of a mean rank)", &comparison->functions);
    write_rows_across(writer, comparison, "Call Sites (time of a mean rank)", &comparison->sites);
    write_rows_down(writer, comparison, "functions", &comparison->functions);
    write_rows_down(writer, comparison, "callsites", &comparison->sites);
}
