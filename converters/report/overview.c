/* The opening of the summary: what ran, and where the time went. */
#include "sections.h"

#include "vocabulary.h"
#include <time.h>

/* Shares of the run below this are not worth a sentence. */
static const double NOTABLE = 0.01, STARVED = 0.1;

static struct phrase start_in_utc(const struct rankline_recording *recording)
{
    struct phrase date = {""};
    struct tm parts;
    if (gmtime_r(&(time_t){(time_t)(recording->began_unix_ns / 1000000000)}, &parts))
        strftime(date.text, sizeof date.text, "%FT%TZ", &parts);
    return date;
}

void report_run(const struct report *report)
{
    static const struct column columns[] = {
        {NULL, "command", COLUMN_WORDS},  {NULL, "ranks", COLUMN_COUNT},
        {NULL, "wall_s", COLUMN_TIME},    {NULL, "complete", COLUMN_BOOLEAN},
        {NULL, "mode", COLUMN_TEXT},      {NULL, "started", COLUMN_TEXT},
        {NULL, "hosts", COLUMN_COUNT},    {NULL, "counted_ranks", COLUMN_COUNT},
        {NULL, "from_s", COLUMN_TIME},    {NULL, "to_s", COLUMN_TIME},
        {NULL, "calls", COLUMN_COUNT},    {NULL, "app_s", COLUMN_TIME},
        {NULL, "compute_s", COLUMN_TIME}, {NULL, "mpi_s", COLUMN_TIME},
        {NULL, "mpi_io_s", COLUMN_TIME},  {NULL, "posix_io_s", COLUMN_TIME},
        {NULL, "tracer_s", COLUMN_TIME},  {NULL, "note", COLUMN_TEXT},
    };
    const struct rankline_recording *recording = report->recording;
    const struct totals *totals = report->totals;
    const struct rankline_selection *window = &recording->selection;
    const char *note = rankline_find_fact(recording->facts, recording->fact_count, "note");
    bool mpi = recording->uses_mpi;
    sheet_begin(report->writer, &(struct sheet){.key = "run", SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(report->writer, cell_words(recording->arguments, recording->argument_count),
              cell_number(recording->rank_count), cell_number(totals->wall), cell_number(recording->complete),
              cell_text(recording->traced ? "trace" : "profile"), cell_text(start_in_utc(recording).text),
              cell_number(recording->host_count), cell_number(totals->counted_ranks),
              cell_if(window->from, cell_number(window->from)),
              cell_if(window->to != UINT64_MAX, cell_number(window->to)),
              cell_if(mpi, cell_number(totals->calls)), cell_number(totals->time.app),
              cell_number(totals->time.compute), cell_if(mpi, cell_number(totals->time.mpi)),
              cell_if(mpi, cell_number(totals->time.mpi_io)),
              cell_if(report->analysis->resources.has_posix_io, cell_number(totals->time.posix_io)),
              cell_number(totals->time.tracer), cell_text(note));
    sheet_end(report->writer);

    char *command = command_text(recording->arguments, recording->argument_count);
    writer_line(report->writer, "@ Rankline");
    writer_line(report->writer, "@ Command : %s", command);
    if (note && *note) writer_line(report->writer, "@ Note : %s", note);
    free(command);
}

static void write_verdict(const struct report *report)
{
    static const struct column columns[] = {
        {NULL, "bound", COLUMN_TEXT},          {NULL, "text", COLUMN_TEXT},
        {NULL, "compute_share", COLUMN_SHARE}, {NULL, "mpi_share", COLUMN_SHARE},
        {NULL, "io_share", COLUMN_SHARE},      {NULL, "tracer_share", COLUMN_SHARE},
    };
    const struct verdict *verdict = &report->analysis->verdict;
    sheet_begin(report->writer, &(struct sheet){.key = "verdict", SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(report->writer, cell_text(verdict->bound), cell_text(verdict->text.text),
              cell_real(verdict->compute), cell_if(report->recording->uses_mpi, cell_real(verdict->mpi)),
              cell_real(verdict->io), cell_real(verdict->tracer));
    sheet_end(report->writer);
    writer_paragraph(report->writer, "%s", verdict->text.text);
}

static void write_extent(const struct report *report)
{
    const struct rankline_recording *recording = report->recording;
    const struct totals *totals = report->totals;
    struct phrase ranks = phrase_counted(recording->rank_count, recording->uses_mpi ? "rank" : "task");
    if (totals->counted_ranks != recording->rank_count)
        ranks = phrase_format("%s of %s", phrase_count(totals->counted_ranks).text, ranks.text);
    else
        ranks = phrase_format("%s on %s", ranks.text, phrase_counted(recording->host_count, "host").text);
    struct phrase calls = phrase_format(", %s", phrase_counted(totals->calls, "MPI call").text);
    writer_paragraph(report->writer, "%s, %s%s (%s%s).", ranks.text, phrase_time((double)totals->wall).text,
                     recording->uses_mpi ? calls.text : "", recording->traced ? "trace" : "profile",
                     recording->complete ? "" : ", incomplete");
}

static void write_split(const struct report *report)
{
    const struct verdict *split = &report->analysis->verdict;
    if (!split->bound) return;
    struct phrase mpi = phrase_format(", MPI %s", phrase_percent(split->mpi).text);
    struct phrase own = phrase_format(", Rankline itself %s", phrase_percent(split->tracer).text);
    struct phrase io = phrase_format(", I/O %s", phrase_percent(split->io).text);
    writer_paragraph(report->writer, "Time: compute %s%s%s%s.", phrase_percent(split->compute).text,
                     report->recording->uses_mpi ? mpi.text : "", split->io >= 0 ? io.text : "",
                     split->tracer >= 0.0005 ? own.text : "");
}

static void write_hottest_code(const struct report *report)
{
    const struct hotspots *hotspots = &report->analysis->resources.hotspots;
    if (!hotspots->functions.count) return;
    const struct hot_function *hottest = hotspots->functions.items;
    writer_paragraph(report->writer, "The hottest code is %s, with %s of the CPU time.",
                     phrase_symbol(hottest->name).text,
                     phrase_percent(share_of((double)hottest->self.sum, (double)hotspots->time)).text);
}

static void write_mpi_leaders(const struct report *report)
{
    const struct totals *totals = report->totals;
    if (!totals->call_time || !totals->time.app) return;
    struct phrase list = {""};
    for (size_t index = 0; index < 3 && index < totals->functions.count; index++) {
        const struct function_totals *function = &totals->functions.items[index];
        double share = (double)function->time.sum / (double)totals->call_time;
        if (!function->in_app_time || (index && share < NOTABLE)) break;
        list =
            phrase_format("%s%s%s %s", list.text, index ? ", " : "",
                          report->recording->functions[function->function].name, phrase_percent(share).text);
    }
    writer_paragraph(report->writer, "Of the time in MPI calls: %s.", list.text);
    const struct site_totals *site = totals->sites.items;
    writer_paragraph(
        report->writer, "The costliest call is %s, with %s of it.",
        phrase_site(report->recording, site->site).text,
        phrase_percent((double)site->measures[MEASURE_TIME].sum / (double)totals->call_time).text);
    if (totals->counted_ranks < 2) return;
    writer_paragraph(report->writer, "A rank's MPI time ranges from %s (rank %u) to %s (rank %u).",
                     phrase_time((double)totals->mpi.minimum).text, totals->mpi.minimum_rank,
                     phrase_time((double)totals->mpi.maximum).text, totals->mpi.maximum_rank);
}

static void remark_on_selection(const struct report *report)
{
    const struct rankline_recording *recording = report->recording;
    const struct rankline_selection *selection = &recording->selection;
    struct writer *writer = report->writer;
    bool reset = false, untraced = false, windowed = is_windowed(recording);
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        if (!report->totals->ranks[rank].counted) continue;
        reset |= recording->ranks[rank].reset != 0;
        untraced |= recording->traced && recording->ranks[rank].has_untraced;
    }
    struct phrase to =
        selection->to == UINT64_MAX ? phrase_format("the end") : phrase_time((double)selection->to);
    if (windowed)
        remark(writer, false,
               phrase_format("Only the window from %s to %s is counted; the run ends at %s.",
                             phrase_time((double)selection->from).text, to.text,
                             phrase_time((double)recording->end).text));
    if (selection->ranks)
        remark(writer, false, phrase_format("Only ranks %s are counted.", selection->ranks));
    if (untraced)
        remark(writer, false,
               phrase_format("Some calls were kept out of the trace. %s",
                             windowed ? "A window cannot count them, so their time appears as compute."
                                      : "The totals include them, but the waits do not."));
    if (!report->analysis->diagnosis)
        remark(writer, false,
               phrase_format("This has the totals alone. For findings, waits and the timeline, run `rankline "
                             "summarise` on the recording."));
    if (reset) remark(writer, false, phrase_format("The totals count from the last MPI_Pcontrol(2)."));
}

static void remark_on_time(const struct report *report)
{
    const struct time_split *time = &report->totals->time;
    struct writer *writer = report->writer;
    double ranks = report->totals->counted_ranks;
    if (time->paused)
        remark(writer, false,
               phrase_format("Recording was paused for %s a rank, which no figure includes.%s",
                             phrase_time((double)time->paused / ranks).text,
                             report->totals->call_time ? "" : " MPI_Pcontrol(1) resumes it."));
    else if (report->recording->uses_mpi && !report->totals->call_time && !time->unfinished && time->app &&
             !is_windowed(report->recording))
        remark(writer, false, phrase_format("No MPI call was seen between the start and the end of MPI."));
    if (share_of((double)time->unfinished, (double)time->app) >= NOTABLE)
        remark(writer, false,
               phrase_format("Calls that had not returned make up %s of the MPI time, and are not in the "
                             "tables of functions and call sites.",
                             phrase_percent(share_of((double)time->unfinished, (double)time->mpi)).text));
    const struct threading *threading = &report->analysis->resources.threading;
    double queued = share_of(threading->queued, report->totals->app.mean + (double)time->paused / ranks);
    if (queued >= STARVED)
        remark(writer, false,
               phrase_format("A mean rank was ready to run but had no core for %s of the time%s, which "
                             "inflates the times here.",
                             phrase_percent(queued < 1 ? queued : 1).text,
                             threading->placement.fault ? "" : ", probably because of other processes"));
    if (time->other_threads_mpi)
        remark(
            writer, false,
            phrase_format("The split of time is that of each rank's main thread. Other threads spent a "
                          "further %s a rank in MPI, which the tables of functions and call sites include.",
                          phrase_time((double)time->other_threads_mpi / ranks).text));
}

static void remark_on_missing_detail(const struct report *report)
{
    const struct rankline_recording *recording = report->recording;
    struct writer *writer = report->writer;
    const char *unsampled =
        rankline_find_fact(recording->facts, recording->fact_count, FACT_SAMPLING_TROUBLE);
    const char *uncounted =
        rankline_find_fact(recording->facts, recording->fact_count, FACT_COUNTERS_MISSING);
    if (unsampled) remark(writer, false, phrase_format("CPU samples are missing: %s", unsampled));
    if (uncounted)
        remark(writer, false, phrase_format("Counters that are missing on this machine: %s.", uncounted));
    ARRAY_EACH(site, &report->totals->sites) {
        uint32_t number = recording->sites[site->site].frames->module;
        if (!number || recording->modules[number].named) continue;
        remark(writer, false,
               phrase_format("Some callers appear as offsets, because %s was rebuilt or removed before the "
                             "recording was first read.",
                             basename(recording->modules[number].path)));
        return;
    }
    if (!report->totals->call_time) return;
    const struct rankline_frame *costliest = recording->sites[report->totals->sites.items->site].frames;
    if (costliest->module && !costliest->line)
        remark(writer, false,
               phrase_format("To see source lines, build %s with -g.",
                             basename(recording->modules[costliest->module].path)));
}

void report_overview(const struct report *report)
{
    writer_title(report->writer, "Where the Time Went");
    write_verdict(report);
    write_extent(report);
    write_split(report);
    write_hottest_code(report);
    write_mpi_leaders(report);
    /* Whatever a reader of the figures would otherwise get wrong. */
    remarks_begin(report->writer, "caveats");
    remark_on_selection(report);
    remark_on_time(report);
    remark_on_missing_detail(report);
    sheet_end(report->writer);
}

void report_facts(const struct report *report)
{
    static const struct column columns[] = {{NULL, "name", COLUMN_TEXT}, {NULL, "text", COLUMN_TEXT}};
    const struct rankline_recording *recording = report->recording;
    sheet_begin(report->writer, &(struct sheet){.key = "facts", SHEET_COLUMNS(columns)});
    for (size_t index = 0; index < recording->fact_count; index++)
        SHEET_ROW(report->writer, cell_text(recording->facts[index].key),
                  cell_text(recording->facts[index].value));
    sheet_end(report->writer);
}
