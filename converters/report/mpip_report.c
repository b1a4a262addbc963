/* The sections that mpiP has, with its titles, columns and widths, for people and scripts that know them.
 * Those scripts split lines at spaces, so no field here holds one. */
#include "sections.h"

#include "must.h"
#include "order.h"
#include <inttypes.h>
#include <time.h>

enum {
    TOP_TWENTY = 20,
    EXTREME_TASKS = 5,   /* listed from each end of a large run */
    FIRST_BIN_CLASS = 3, /* mpiP's first bin is 0 to 7 */
};

static const struct measure_titles {
    const char *top, *share, *verbose, *concise;
    double unit;
} titles[MEASURE_COUNT] = {
    [MEASURE_TIME] = {"Aggregate Time (top twenty, descending, milliseconds)", NULL,
                      "Callsite Time statistics (all, milliseconds)",
                      "Callsite Time statistics (all callsites, milliseconds)", 1e6},
    [MEASURE_SENT] = {"Aggregate Sent Message Size (top twenty, descending, bytes)", "Sent%",
                      "Callsite Message Sent statistics (all, sent bytes)",
                      "Callsite Message Sent statistics (all callsites, sent bytes)", 1},
    [MEASURE_IO] = {"Aggregate I/O Size (top twenty, descending, bytes)", "I/O%",
                    "Callsite I/O statistics (all, I/O bytes)",
                    "Callsite I/O statistics (all callsites, bytes)", 1},
    [MEASURE_RMA] = {"Aggregate RMA Origin Size (top twenty, descending, bytes)", "I/O%",
                     "Callsite RMA statistics (all, origin bytes)",
                     "Callsite RMA Target statistics (all callsites, bytes)", 1},
};

typedef ARRAY(struct site_totals) site_list; /* shallow copies */

static struct phrase figure(const struct report *report, int digits, double value)
{
    return phrase_format(report->options->plain_floats ? "%.*f" : "%.*g", digits, value);
}

static double percent(uint64_t part, uint64_t whole)
{
    return 100 * share_of((double)part, (double)whole);
}

static struct phrase one_word(struct phrase phrase)
{
    for (char *space = phrase.text; (space = strchr(space, ' '));) *space = '_';
    return phrase;
}

static const char *without_prefix(const char *name)
{
    return strncmp(name, "MPI_", strlen("MPI_")) ? name : name + strlen("MPI_");
}

static const char *call_name(const struct report *report, const struct site_totals *site)
{
    return without_prefix(site_function_name(report->recording, site->site));
}

static int by_measure(const void *one, const void *other, void *measure)
{
    const struct site_totals *first = one, *second = other;
    uint64_t first_sum = first->measures[*(enum measure *)measure].sum;
    uint64_t second_sum = second->measures[*(enum measure *)measure].sum;
    if (first_sum != second_sum) return DESCENDING(first_sum, second_sum);
    return ASCENDING(first->id, second->id);
}

static int by_name(const void *one, const void *other, void *report)
{
    const struct site_totals *first = one, *second = other;
    int order = strcmp(call_name(report, first), call_name(report, second));
    return order ? order : ASCENDING(first->id, second->id);
}

/* The sites that have any of `measure`, the largest first. */
static site_list sites_with(const struct report *report, enum measure measure)
{
    site_list sites = {0};
    ARRAY_EACH(site, &report->totals->sites)
        if (site->in_app_time && (measure == MEASURE_TIME || site->measures[measure].sum))
            *must(array_push(&sites)) = *site;
    ARRAY_SORT_WITH(&sites, by_measure, &measure);
    return sites;
}

static void write_fact(const struct report *report, const char *name, const char *value)
{
    writer_line(report->writer, "@ %-25s: %s", name, value);
}

static void write_date(const struct report *report, const char *name, uint64_t time)
{
    char date[64] = "";
    struct tm parts;
    if (localtime_r(&(time_t){(time_t)((report->recording->began_unix_ns + time) / 1000000000)}, &parts))
        strftime(date, sizeof date, "%Y %m %d %T", &parts);
    write_fact(report, name, date);
}

static void write_header(const struct report *report, bool with_tasks)
{
    const struct rankline_recording *recording = report->recording;
    const char *flags = rankline_find_fact(recording->facts, recording->fact_count, "mpip");
    writer_blank_line(report->writer);
    write_fact(report, "Version", RANKLINE_VERSION);
    write_date(report, "Start time", 0);
    write_date(report, "Stop time", recording->end);
    write_fact(report, "MPIP env var", flags && *flags ? flags : "[null]");
    write_fact(report, "Final Output Dir", recording->directory);
    for (uint32_t rank = 0; with_tasks && rank < recording->rank_count; rank++)
        if (report->totals->ranks[rank].counted)
            write_fact(report, "MPI Task Assignment",
                       phrase_format("%u %s", rank, recording->hosts[recording->ranks[rank].host].name).text);
    if (!with_tasks && report->options->style == STYLE_AUTOMATIC)
        write_fact(report, "Tasks listed", "those with the most and the least MPI time; --verbose lists all");
    writer_blank_line(report->writer);
}

static void write_task(const struct report *report, const char *task, const struct time_split *time)
{
    writer_line(report->writer, "%4s %10s %10s    %5.2f", task,
                figure(report, 3, (double)time->app / 1e9).text,
                figure(report, 3, (double)time->mpi / 1e9).text, percent(time->mpi, time->app));
}

static int by_mpi_time(const void *one, const void *other, void *ranks)
{
    uint32_t first = *(const uint32_t *)one, second = *(const uint32_t *)other;
    const struct rank_totals *totals = ranks;
    if (totals[first].time.mpi != totals[second].time.mpi)
        return DESCENDING(totals[first].time.mpi, totals[second].time.mpi);
    return ASCENDING(first, second);
}

static void write_tasks(const struct report *report, bool all)
{
    const struct totals *totals = report->totals;
    uint32_t *ranks = must(calloc(totals->counted_ranks + 1, sizeof *ranks)), count = 0;
    for (uint32_t rank = 0; rank < report->recording->rank_count; rank++)
        if (totals->ranks[rank].counted) ranks[count++] = rank;
    if (!all) qsort_r(ranks, count, sizeof *ranks, by_mpi_time, totals->ranks);
    writer_tight_title(report->writer, "MPI Time (seconds)");
    writer_line(report->writer, "%-4s %10s %10s    %5s", "Task", "AppTime", "MPITime", "MPI%");
    for (uint32_t index = 0; index < count; index++)
        if (all || index < EXTREME_TASKS || index + EXTREME_TASKS >= count)
            write_task(report, phrase_format("%u", ranks[index]).text, &totals->ranks[ranks[index]].time);
    write_task(report, "*", &totals->time);
    free(ranks);
}

static void write_task_statistics(const struct report *report)
{
    const struct spread *app = &report->totals->app, *mpi = &report->totals->mpi;
    struct writer *writer = report->writer;
    writer_tight_title(writer, "Task Time Statistics (seconds)");
    writer_line(writer, "%10s %17s %17s %6s %10s %10s", "", "AppTime", "MPITime", "MPI%", "App Task",
                "MPI Task");
    writer_line(writer, "%-10s %17f %17f %6s %10u %10u", "Max", (double)app->maximum / 1e9,
                (double)mpi->maximum / 1e9, "", app->maximum_rank, mpi->maximum_rank);
    writer_line(writer, "%-10s %17f %17f", "Mean", app->mean / 1e9, mpi->mean / 1e9);
    writer_line(writer, "%-10s %17f %17f %6s %10u %10u", "Min", (double)app->minimum / 1e9,
                (double)mpi->minimum / 1e9, "", app->minimum_rank, mpi->minimum_rank);
    writer_line(writer, "%-10s %17f %17f", "Stddev", spread_deviation(app) / 1e9,
                spread_deviation(mpi) / 1e9);
    writer_line(writer, "%-10s %17f %17f %6.2f", "Aggregate", (double)app->sum / 1e9, (double)mpi->sum / 1e9,
                percent(mpi->sum, app->sum));
}

/* The source file, or the address where that is unknown. */
static struct phrase file_of(const struct report *report, const struct rankline_frame *frame)
{
    if (!frame->line) return phrase_format("0x%" PRIx64, frame->offset);
    return one_word(phrase_format("%s", report->options->full_paths ? frame->file : basename(frame->file)));
}

static int widened(int width, struct phrase phrase)
{
    enum { WIDEST = 60 };
    int length = (int)strlen(phrase.text);
    return length > width && length <= WIDEST ? length : width;
}

static void write_callsites(const struct report *report)
{
    if (report->options->no_site_detail || report->analysis->function_sites) return;
    site_list sites = sites_with(report, MEASURE_TIME);
    int file_width = 18, caller_width = 24;
    ARRAY_EACH(totals, &sites) {
        const struct rankline_site *site = &report->recording->sites[totals->site];
        for (uint32_t level = 0; level < site->frame_count; level++) {
            file_width = widened(file_width, file_of(report, &site->frames[level]));
            caller_width = widened(caller_width, phrase_symbol(site->frames[level].function));
        }
    }
    writer_tight_title(report->writer, "Callsites: %zu", sites.count);
    writer_line(report->writer, "%3s %3s %-*s %5s %-*s %s", "ID", "Lev", file_width, "File/Address", "Line",
                caller_width, "Parent_Funct", "MPI_Call");
    ARRAY_EACH(totals, &sites) {
        const struct rankline_site *site = &report->recording->sites[totals->site];
        for (uint32_t level = 0; level < site->frame_count; level++) {
            const struct rankline_frame *frame = &site->frames[level];
            writer_line(report->writer, "%3u %3u %-*s %5u %-*s%s%s", totals->id, level, file_width,
                        file_of(report, frame).text, frame->line, level ? 0 : caller_width,
                        one_word(phrase_symbol(frame->function)).text, level ? "" : " ",
                        level ? "" : call_name(report, totals));
            if (!strcmp(frame->function, "main") || !strcmp(frame->function, "MAIN__")) break;
        }
    }
    array_free(&sites);
}

static void write_top_time(const struct report *report)
{
    site_list sites = sites_with(report, MEASURE_TIME);
    writer_tight_title(report->writer, "%s", titles[MEASURE_TIME].top);
    writer_line(report->writer, "%-20s %4s %10s  %6s  %6s %10s %6s", "Call", "Site", "Time", "App%", "MPI%",
                "Count", "COV");
    for (size_t index = 0; index < sites.count && index < TOP_TWENTY; index++) {
        const struct site_totals *site = &sites.items[index];
        const struct tally *time = &site->measures[MEASURE_TIME];
        const struct spread *ranks = &site->spreads[MEASURE_TIME];
        writer_line(report->writer, "%-20s %4u %10s  %6.2f  %6.2f %10" PRIu64 " %6.2f",
                    call_name(report, site), site->id, figure(report, 3, (double)time->sum / 1e6).text,
                    percent(time->sum, report->totals->time.app),
                    percent(time->sum, report->totals->call_time), time->count,
                    share_of(spread_deviation(ranks), ranks->mean));
    }
    array_free(&sites);
}

static void write_top_bytes(const struct report *report, enum measure measure)
{
    site_list sites = sites_with(report, measure);
    if (!sites.count) return;
    writer_tight_title(report->writer, "%s", titles[measure].top);
    writer_line(report->writer, "%-20s %4s %10s %10s %10s %6s", "Call", "Site", "Count", "Total", "Avrg",
                titles[measure].share);
    for (size_t index = 0; index < sites.count && index < TOP_TWENTY; index++) {
        const struct site_totals *site = &sites.items[index];
        const struct tally *bytes = &site->measures[measure];
        writer_line(report->writer, "%-20s %4u %10" PRIu64 " %10s %10s %6.2f", call_name(report, site),
                    site->id, bytes->count, figure(report, 3, (double)bytes->sum).text,
                    figure(report, 3, share_of((double)bytes->sum, (double)bytes->count)).text,
                    percent(bytes->sum, report->totals->bytes[measure]));
    }
    array_free(&sites);
}

struct bin {
    uint32_t function;
    unsigned ranks_class, bytes_class;
    uint64_t value;
};

static int by_place(const void *one, const void *other)
{
    const struct bin *first = one, *second = other;
    if (first->function != second->function) return ASCENDING(first->function, second->function);
    if (first->ranks_class != second->ranks_class) return (int)first->ranks_class - (int)second->ranks_class;
    return (int)first->bytes_class - (int)second->bytes_class;
}

static int by_value(const void *one, const void *other)
{
    const struct bin *first = one, *second = other;
    return first->value == second->value ? by_place(one, other) : first->value > second->value ? -1 : 1;
}

static unsigned coarser(unsigned size_class)
{
    return size_class < FIRST_BIN_CLASS ? FIRST_BIN_CLASS : size_class;
}

static struct phrase bin_name(unsigned size_class)
{
    return phrase_format("%8" PRIu64 " - %8" PRIu64,
                         size_class == FIRST_BIN_CLASS ? 0 : size_class_lowest(size_class),
                         size_class_highest(size_class));
}

static void write_histogram(const struct report *report, bool collective)
{
    ARRAY(struct bin) bins = {0};
    ARRAY_EACH(fine, &report->totals->function_bins) {
        uint64_t value = collective ? fine->bin.time : fine->bin.bytes;
        if (fine->collective == collective && value)
            *must(array_push(&bins)) =
                (struct bin){fine->function, coarser(fine->ranks_class), coarser(fine->bytes_class), value};
    }
    if (!bins.count) return;
    ARRAY_SORT(&bins, by_place);
    for (struct bin *bin = bins.items + 1; bin < bins.items + bins.count; bin++) {
        if (by_place(bin - 1, bin)) continue;
        bin->value += bin[-1].value;
        bin[-1].value = 0;
    }
    ARRAY_SORT(&bins, by_value);

    writer_tight_title(report->writer, "Aggregate %s (top twenty, descending)",
                       collective ? "Collective Time" : "Point-To-Point Sent");
    writer_line(report->writer, "%-20s %10s %21s %21s", "Call", collective ? "MPI Time %" : "MPI Sent %",
                "Comm Size", "Data Size");
    uint64_t whole = collective ? report->totals->call_time : report->totals->bytes[MEASURE_SENT];
    for (size_t index = 0; index < bins.count && index < TOP_TWENTY && bins.items[index].value; index++) {
        const struct bin *bin = &bins.items[index];
        writer_line(report->writer, "%-20s %10s  %20s  %20s",
                    without_prefix(report->recording->functions[bin->function].name),
                    figure(report, 3, percent(bin->value, whole)).text, bin_name(bin->ranks_class).text,
                    bin_name(bin->bytes_class).text);
    }
    array_free(&bins);
}

static void write_aggregates(const struct report *report)
{
    write_top_time(report);
    write_top_bytes(report, MEASURE_SENT);
    write_histogram(report, true);
    write_histogram(report, false);
    write_top_bytes(report, MEASURE_IO);
    write_top_bytes(report, MEASURE_RMA);
}

/* The time of a rank's calls on all its threads. */
static uint64_t call_time_of(const struct time_split *time)
{
    return time->mpi - (time->unfinished < time->mpi ? time->unfinished : time->mpi) +
           time->other_threads_mpi;
}

/* A site's line for one rank, or for all if `rank` is NULL. */
static void write_statistic(const struct report *report, enum measure measure, const struct site_totals *site,
                            const struct site_rank *rank)
{
    const struct tally *tally = rank ? &rank->measures[measure] : &site->measures[measure];
    const struct time_split *time = rank ? &report->totals->ranks[rank->rank].time : &report->totals->time;
    struct phrase task = rank ? phrase_format("%u", rank->rank) : phrase_format("*");
    double mean = share_of((double)tally->sum, (double)tally->count);
    if (measure != MEASURE_TIME) {
        if (!tally->sum) return;
        writer_line(report->writer, "%-17s %4u %4s %7" PRIu64 " %9s %9s %9s %9s", call_name(report, site),
                    site->id, task.text, tally->count, figure(report, 4, (double)tally->maximum).text,
                    figure(report, 4, mean).text, figure(report, 4, (double)tally->minimum).text,
                    figure(report, 4, (double)tally->sum).text);
        return;
    }
    double of_mpi = percent(tally->sum, rank ? call_time_of(time) : report->totals->call_time);
    if (rank && of_mpi < report->options->threshold) return;
    writer_line(report->writer, "%-17s %4u %4s %6" PRIu64 " %8s %8s %8s %6.2f %6.2f", call_name(report, site),
                site->id, task.text, tally->count, figure(report, 3, (double)tally->maximum / 1e6).text,
                figure(report, 3, mean / 1e6).text, figure(report, 3, (double)tally->minimum / 1e6).text,
                percent(tally->sum, time->app), of_mpi);
}

static void write_verbose_statistics(const struct report *report, enum measure measure)
{
    site_list sites = sites_with(report, measure);
    if (!sites.count) return;
    ARRAY_SORT_WITH(&sites, by_name, (void *)report);
    if (measure == MEASURE_TIME) {
        size_t lines = 0;
        ARRAY_EACH(site, &sites) lines += site->ranks.count;
        writer_tight_title(report->writer, "%s: %zu", titles[measure].verbose, lines);
        writer_line(report->writer, "%-17s %4s %4s %6s %8s %8s %8s %6s %6s", "Name", "Site", "Rank", "Count",
                    "Max", "Mean", "Min", "App%", "MPI%");
    } else {
        writer_tight_title(report->writer, "%s", titles[measure].verbose);
        writer_line(report->writer, "%-17s %4s %4s %7s %9s %9s %9s %9s", "Name", "Site", "Rank", "Count",
                    "Max", "Mean", "Min", "Sum");
    }
    ARRAY_EACH(site, &sites) {
        if (site != sites.items) writer_blank_line(report->writer);
        ARRAY_EACH(rank, &site->ranks) write_statistic(report, measure, site, rank);
        write_statistic(report, measure, site, NULL);
    }
    array_free(&sites);
}

static void write_concise_statistics(const struct report *report, enum measure measure)
{
    site_list sites = sites_with(report, measure);
    if (!sites.count) return;
    writer_tight_title(report->writer, "%s: %zu", titles[measure].concise, sites.count);
    writer_line(report->writer, "%-17s %4s %7s %9s %9s %9s %6s %6s", "Name", "Site", "Tasks", "Max", "Mean",
                "Min", "MaxRnk", "MinRnk");
    ARRAY_EACH(site, &sites) {
        const struct spread *ranks = &site->spreads[measure];
        double unit = titles[measure].unit;
        if (measure == MEASURE_TIME &&
            percent(ranks->sum, report->totals->call_time) < report->options->threshold)
            break;
        writer_line(report->writer, "%-17s %4u %7u %9s %9s %9s %6u %6u", call_name(report, site), site->id,
                    ranks->ranks, figure(report, 4, (double)ranks->maximum / unit).text,
                    figure(report, 4, ranks->mean / unit).text,
                    figure(report, 4, (double)ranks->minimum / unit).text, ranks->maximum_rank,
                    ranks->minimum_rank);
    }
    array_free(&sites);
}

void report_as_mpip(const struct report *whole)
{
    struct report report = *whole;
    if (report.analysis->function_sites) report.totals = report.analysis->function_sites;
    enum report_style style = report_style(report.recording, report.options);
    bool verbose = style != STYLE_CONCISE, concise = style != STYLE_VERBOSE;
    write_header(&report, verbose);
    if (report.recording->uses_mpi) {
        if (verbose || report.options->style == STYLE_AUTOMATIC) write_tasks(&report, verbose);
        if (concise) write_task_statistics(&report);
        if (verbose) write_callsites(&report);
        write_aggregates(&report);
        if (!verbose) write_callsites(&report);
    }
    for (enum measure measure = 0; measure < MEASURE_COUNT && !report.options->no_site_detail; measure++) {
        if (concise) write_concise_statistics(&report, measure);
        if (verbose) write_verbose_statistics(&report, measure);
    }
    writer_tight_title(report.writer, "End of Report");
}
