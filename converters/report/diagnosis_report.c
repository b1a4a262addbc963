/* Findings, efficiencies, waits, their causes and the critical path, for every format. */
#include "sections.h"

#include "efficiency_cells.h"
#include "must.h"
#include "order.h"

static const char *sampled_function(const struct report *report, uint32_t sample_site)
{
    return sample_site ? report->recording->sites[sample_site].frames->outer_function : NULL;
}

void report_findings(const struct report *report)
{
    static const struct column columns[] = {
        {NULL, "kind", COLUMN_TEXT},     {NULL, "gain_s", COLUMN_TIME}, {NULL, "title", COLUMN_TEXT},
        {NULL, "evidence", COLUMN_TEXT}, {NULL, "remedy", COLUMN_TEXT}, {NULL, "rank", COLUMN_INTEGER},
        {NULL, "", COLUMN_SITE},         {NULL, "end_", COLUMN_SITE},   {NULL, "hot_function", COLUMN_TEXT},
    };
    if (!report->analysis->diagnosis) return;
    const struct findings *findings = &report->analysis->diagnosis->findings;
    struct writer *writer = report->writer;
    writer_title(writer, "What to Fix");
    if (!findings->list.count) writer_paragraph(writer, "%s", findings_all_clear(findings));
    sheet_begin(writer, &(struct sheet){.key = "findings", SHEET_COLUMNS(columns)});
    ARRAY_EACH(finding, &findings->list) {
        SHEET_ROW(writer, cell_text(finding->kind), cell_if(finding->gain, cell_number(finding->gain)),
                  cell_text(finding->title), cell_text(finding->evidence), cell_text(finding->remedy),
                  cell_if(finding->rank >= 0, cell_number(finding->rank)), cell_number(finding->site),
                  cell_number(finding->end_site), cell_text(sampled_function(report, finding->sample_site)));
        size_t number = finding - findings->list.items + 1;
        if (number > 1) writer_blank_line(writer);
        writer_paragraph(writer, "%zu. %s", number, finding->title);
        if (finding->gain)
            writer_paragraph(
                writer, "   To gain: up to %s, %s of the run.", phrase_time((double)finding->gain).text,
                phrase_percent(share_of((double)finding->gain, (double)findings->run_time)).text);
        writer_paragraph(writer, "   %s", finding->evidence);
        writer_paragraph(writer, "   Remedy: %s", finding->remedy);
    }
    sheet_end(writer);
}

#define EFFICIENCY_COLUMNS                                                                                   \
    {"Parallel", "parallel", COLUMN_SHARE}, {"Balance", "load_balance", COLUMN_SHARE},                       \
        {"Communication", "communication", COLUMN_SHARE}, {"Serialization", "serialization", COLUMN_SHARE},  \
    {                                                                                                        \
        "Transfer", "transfer", COLUMN_SHARE                                                                 \
    }

static void write_ratio(struct writer *writer, const char *name, double ratio, const char *meaning)
{
    writer_line(writer, "%-20s %6s  %s", name, phrase_percent(ratio).text, meaning);
}

static void write_run_efficiency(struct writer *writer, const struct efficiency *run)
{
    static const struct column columns[] = {EFFICIENCY_COLUMNS};
    sheet_begin(writer, &(struct sheet){.key = "efficiency", SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(writer, EFFICIENCY_CELLS(run));
    sheet_end(writer);
    writer_title(writer, "Efficiency");
    write_ratio(writer, "Parallel", run->parallel, "the share of all ranks' time that is outside MPI");
    write_ratio(writer, "  Load balance", run->load_balance,
                "the mean rank's work against the busiest rank's");
    write_ratio(writer, "  Communication", run->communication,
                "the busiest rank's work against the run time");
    if (!run->has_ideal) return;
    write_ratio(writer, "    Serialization", run->serialization,
                "the part of that due to ranks taking turns");
    write_ratio(writer, "    Transfer", run->transfer, "the part due to moving data");
}

static void write_what_if(struct writer *writer, const struct efficiency *run)
{
    static const struct column columns[] = {
        {"As it ran", "measured_s", COLUMN_TIME},
        {"On an ideal network", "ideal_network_s", COLUMN_TIME},
        {"With perfect balance", "perfect_balance_s", COLUMN_TIME},
        {"With both", "both_s", COLUMN_TIME},
    };
    sheet_begin(writer, &(struct sheet){"", "what_if", SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(writer, cell_number(run->elapsed), cell_if(run->has_ideal, cell_number(run->ideal_network)),
              cell_number(run->perfect_balance), cell_number(run->useful_mean));
    sheet_end(writer);
}

void report_efficiency(const struct report *report)
{
    static const struct column of_regions[] = {
        {"Region", "name", COLUMN_TEXT}, {NULL, "region", COLUMN_INTEGER}, EFFICIENCY_COLUMNS};
    static const struct column of_intervals[] = {
        {"From", "from_s", COLUMN_TIME}, {"To", "to_s", COLUMN_TIME}, EFFICIENCY_COLUMNS};
    if (!report->analysis->diagnosis || !report->analysis->diagnosis->efficiencies.run.known) return;
    const struct efficiencies *efficiencies = &report->analysis->diagnosis->efficiencies;
    struct writer *writer = report->writer;
    write_run_efficiency(writer, &efficiencies->run);
    write_what_if(writer, &efficiencies->run);

    sheet_begin(writer, &(struct sheet){"", "region_efficiency", SHEET_COLUMNS(of_regions), LONG_TOP_ROWS});
    ARRAY_EACH(row, &efficiencies->regions)
        if (row->efficiency.known)
            SHEET_ROW(writer, cell_text(report->recording->regions[row->region].name),
                      cell_number(row->region), EFFICIENCY_CELLS(&row->efficiency));
    sheet_end(writer);

    if (!efficiencies->intervals.count) return;
    sheet_begin(writer, &(struct sheet){report->options->table ? "" : NULL, "efficiency_over_time",
                                        SHEET_COLUMNS(of_intervals)});
    struct phrase digits = {""};
    ARRAY_EACH(row, &efficiencies->intervals) {
        const struct efficiency *efficiency = &row->efficiency;
        int tenths = efficiency->parallel >= 0.9 ? 9
                     : efficiency->parallel > 0  ? (int)(10 * efficiency->parallel)
                                                 : 0;
        digits = phrase_format("%s%c", digits.text, efficiency->known ? '0' + tenths : '-');
        SHEET_ROW(writer, cell_number(row->start), cell_number(row->end), EFFICIENCY_CELLS(efficiency));
    }
    sheet_end(writer);
    writer_blank_line(writer);
    writer_line(
        writer, "Parallel efficiency over time, a digit for each %s (9 is 90%% or more):",
        phrase_time((double)(efficiencies->intervals.items->end - efficiencies->intervals.items->start))
            .text);
    writer_line(writer, "%s", digits.text);
}

static void write_wait_kinds(const struct report *report, const struct wait_split *total)
{
    static const char *const meanings[WAIT_KIND_COUNT] = {
        [WAIT_LATE_SENDER] = "a receive waited for its send to begin",
        [WAIT_LATE_RECEIVER] = "a send waited for its receive to begin",
        [WAIT_AT_BARRIER] = "for the last rank to reach a barrier",
        [WAIT_AT_NXN] = "for the last rank to reach MPI_Allreduce or its like",
        [WAIT_LATE_BROADCAST] = "for the root of a broadcast or scatter",
        [WAIT_EARLY_REDUCE] = "the root of a reduction or gather waited for the others",
    };
    static const struct column columns[] = {
        {NULL, "kind", COLUMN_TEXT},  {"Kind", NULL, COLUMN_TEXT},      {"Time", "time_s", COLUMN_TIME},
        {"App%", NULL, COLUMN_SHARE}, {"Calls", "calls", COLUMN_COUNT}, {"Meaning", NULL, COLUMN_TEXT},
    };
    struct writer *writer = report->writer;
    writer_title(writer, "Waiting");
    writer_paragraph(
        writer, "Summed over ranks, %s of the time in MPI was waiting for other ranks, and %s was transfer.",
        phrase_time((double)total->waiting).text, phrase_time((double)total->transfer).text);
    sheet_begin(writer, &(struct sheet){"", "waits", SHEET_COLUMNS(columns)});
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        if (total->time[kind] || writer_format(writer) != OUTPUT_TEXT)
            SHEET_ROW(writer, cell_text(wait_kind_key(kind)), cell_text(wait_kind_name(kind)),
                      cell_number(total->time[kind]),
                      cell_real(share_of((double)total->time[kind], (double)report->totals->time.app)),
                      cell_number(total->count[kind]), cell_text(meanings[kind]));
    sheet_end(writer);
}

static enum wait_kind longest_kind(const struct wait_split *split)
{
    enum wait_kind longest = 0;
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        if (split->time[kind] > split->time[longest]) longest = kind;
    return longest;
}

static int by_waiting(const void *one, const void *other)
{
    const struct wait_row *first = one, *second = other;
    if (first->split.waiting != second->split.waiting)
        return DESCENDING(first->split.waiting, second->split.waiting);
    return ASCENDING(first->rank, second->rank);
}

/* `rank` heads the column of each row's rank. Text leaves out the rows that did not wait. */
static void write_wait_rows(const struct report *report, struct sheet sheet, struct column rank,
                            const wait_rows *rows)
{
    const struct column columns[] = {
        {"Waiting", "waiting_s", COLUMN_TIME},
        {"Transfer", "transfer_s", COLUMN_TIME},
        {"Mostly", NULL, COLUMN_TEXT},
        rank,
        {"Call", "", COLUMN_SITE},
        {NULL, "late_sender_s", COLUMN_TIME},
        {NULL, "late_receiver_s", COLUMN_TIME},
        {NULL, "wait_at_barrier_s", COLUMN_TIME},
        {NULL, "wait_at_nxn_s", COLUMN_TIME},
        {NULL, "late_broadcast_s", COLUMN_TIME},
        {NULL, "early_reduce_s", COLUMN_TIME},
    };
    sheet.columns = columns;
    sheet.column_count = LENGTH(columns);
    bool shown = sheet_begin(report->writer, &sheet);
    for (size_t index = 0; shown && index < rows->count; index++) {
        const struct wait_row *row = &rows->items[index];
        const uint64_t *time = row->split.time;
        if (!row->split.waiting && writer_format(report->writer) == OUTPUT_TEXT) continue;
        SHEET_ROW(report->writer, cell_number(row->split.waiting), cell_number(row->split.transfer),
                  cell_text(wait_kind_name(longest_kind(&row->split))),
                  cell_if(row->split.waiting || !row->site, cell_number(row->rank)), cell_number(row->site),
                  cell_number(time[WAIT_LATE_SENDER]), cell_number(time[WAIT_LATE_RECEIVER]),
                  cell_number(time[WAIT_AT_BARRIER]), cell_number(time[WAIT_AT_NXN]),
                  cell_number(time[WAIT_LATE_BROADCAST]), cell_number(time[WAIT_EARLY_REDUCE]));
    }
    sheet_end(report->writer);
}

static void write_waits(const struct report *report, const struct waits *waits)
{
    const struct column rank = {"Rank", "rank", COLUMN_INTEGER};
    write_wait_kinds(report, &waits->total);
    write_wait_rows(report, (struct sheet){.title = "", .key = "callsite_waits", .text_rows = TOP_ROWS},
                    (struct column){"MaxRank", "max_rank", COLUMN_INTEGER}, &waits->sites);

    wait_rows ranks = {0};
    ARRAY_EACH(row, &waits->ranks) *must(array_push(&ranks)) = *row;
    if (writer_format(report->writer) == OUTPUT_TEXT) ARRAY_SORT(&ranks, by_waiting);
    write_wait_rows(report,
                    (struct sheet){.title = "",
                                   .key = "rank_waits",
                                   .note = "The ranks that waited longest:",
                                   .text_rows = TOP_ROWS / 2},
                    rank, &ranks);
    array_free(&ranks);

    const struct report_options *options = report->options;
    if (options->table || report_needs_ranks(report->recording, options))
        write_wait_rows(report,
                        (struct sheet){.title = options->table ? "" : NULL, .key = "callsite_rank_waits"},
                        rank, &waits->site_ranks);
}

static struct phrase activity_in_words(const struct report *report, const struct activity *activity)
{
    const struct rankline_recording *recording = report->recording;
    if (activity->kind == ACTIVITY_TRACER)
        return phrase_format("Rankline itself, or time that is not in the trace");
    if (activity->kind == ACTIVITY_MPI)
        return phrase_format("inside %s", phrase_site(recording, activity->from_site).text);
    return phrase_format("code from %s to %s",
                         activity->from_site ? phrase_site(recording, activity->from_site).text : "the start",
                         activity->to_site ? phrase_site(recording, activity->to_site).text : "the end");
}

static void write_activities(const struct report *report, struct sheet sheet, const activities *list,
                             uint64_t whole)
{
    static const char *const kinds[] = {
        [ACTIVITY_CODE] = "code", [ACTIVITY_MPI] = "mpi", [ACTIVITY_TRACER] = "tracer"};
    static const struct column columns[] = {
        {"Time", "time_s", COLUMN_TIME},
        {"Share", "share", COLUMN_SHARE},
        {"Rank", "rank", COLUMN_INTEGER},
        {"Its part", "rank_s", COLUMN_TIME},
        {NULL, "ranks", COLUMN_COUNT},
        {NULL, "kind", COLUMN_TEXT},
        {NULL, "", COLUMN_SITE},
        {NULL, "end_", COLUMN_SITE},
        {"Hot function", "hot_function", COLUMN_SYMBOL},
        {"What", NULL, COLUMN_TEXT},
    };
    sheet.columns = columns;
    sheet.column_count = LENGTH(columns);
    do sheet.text_rows++;
    while (sheet.text_rows < TOP_ROWS && sheet.text_rows < list->count &&
           list->items[sheet.text_rows].time >= whole / 100);
    bool shown = sheet_begin(report->writer, &sheet), text = writer_format(report->writer) == OUTPUT_TEXT;
    for (size_t index = 0; shown && index < list->count; index++) {
        const struct activity *activity = &list->items[index];
        SHEET_ROW(report->writer, cell_number(activity->time),
                  cell_real(share_of((double)activity->time, (double)whole)), cell_number(activity->rank),
                  cell_number(activity->rank_time), cell_number(activity->rank_count),
                  cell_text(kinds[activity->kind]), cell_number(activity->from_site),
                  cell_number(activity->to_site), cell_text(sampled_function(report, activity->sample_site)),
                  cell_text(text ? activity_in_words(report, activity).text : NULL));
    }
    sheet_end(report->writer);
}

static void write_causes(const struct report *report, const struct diagnosis *diagnosis)
{
    static const struct column columns[] = {{NULL, "rank", COLUMN_INTEGER},
                                            {NULL, "caused_waiting_s", COLUMN_TIME},
                                            {NULL, "critical_path_s", COLUMN_TIME}};
    const struct causes *causes = &diagnosis->causes;
    write_activities(
        report,
        (struct sheet){.title = "Causes of the Waiting",
                       .key = "causes",
                       .note = "Each wait is charged to what delayed it at the origin of its chain. Rank is "
                               "the one that caused the most of it."},
        &causes->by_activity, diagnosis->waits.total.waiting);
    if (!causes->rank_times || !diagnosis->critical_path.rank_times) return;
    sheet_begin(report->writer, &(struct sheet){.key = "rank_causes", SHEET_COLUMNS(columns)});
    ARRAY_EACH(row, &diagnosis->waits.ranks)
        SHEET_ROW(report->writer, cell_number(row->rank), cell_number(causes->rank_times[row->rank]),
                  cell_number(diagnosis->critical_path.rank_times[row->rank]));
    sheet_end(report->writer);
}

static void write_critical_path(const struct report *report, const struct critical_path *path)
{
    static const struct column columns[] = {{NULL, "time_s", COLUMN_TIME},
                                            {NULL, "compute_s", COLUMN_TIME},
                                            {NULL, "mpi_s", COLUMN_TIME},
                                            {NULL, "tracer_s", COLUMN_TIME}};
    if (!path->length) return;
    sheet_begin(report->writer,
                &(struct sheet){.key = "critical_path", SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(report->writer, cell_number(path->length), cell_number(path->code), cell_number(path->mpi),
              cell_number(path->tracer));
    sheet_end(report->writer);
    struct phrase note = phrase_format(
        "The run gets shorter only if this chain does. It takes %s: %s in the application and %s in MPI.",
        phrase_time((double)path->length).text, phrase_time((double)path->code).text,
        phrase_time((double)path->mpi).text);
    write_activities(
        report, (struct sheet){.title = "Critical Path", .key = "critical_path_parts", .note = note.text},
        &path->by_activity, path->length);
}

static void write_matching(const struct report *report, const struct replay_counts *counts)
{
    static const struct column columns[] = {
        {NULL, "messages", COLUMN_COUNT},
        {NULL, "collectives", COLUMN_COUNT},
        {NULL, "unmatched_sends", COLUMN_COUNT},
        {NULL, "unmatched_receives", COLUMN_COUNT},
        {NULL, "incomplete_collectives", COLUMN_COUNT},
        {NULL, "guessed", COLUMN_COUNT},
        {NULL, "clock_uncertainty_s", COLUMN_TIME},
        {NULL, "clock_repairs", COLUMN_COUNT},
        {NULL, "largest_repair_s", COLUMN_TIME},
    };
    struct writer *writer = report->writer;
    sheet_begin(writer, &(struct sheet){.key = "matching", SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(writer, cell_number(counts->messages), cell_number(counts->collectives),
              cell_number(counts->unmatched_sends), cell_number(counts->unmatched_receives),
              cell_number(counts->incomplete_collectives), cell_number(counts->guessed),
              cell_number(counts->clock_uncertainty), cell_number(counts->clock_repairs),
              cell_number(counts->largest_repair));
    sheet_end(writer);

    writer_blank_line(writer);
    writer_paragraph(writer, "This rests on %s and %s.",
                     phrase_counted(counts->messages, "matched message").text,
                     phrase_counted(counts->collectives, "collective").text);
    if (counts->unmatched_sends || counts->unmatched_receives || counts->incomplete_collectives)
        writer_paragraph(writer, "Unmatched, so that their waits are unknown: %s, %s and %s.",
                         phrase_counted(counts->unmatched_sends, "send").text,
                         phrase_counted(counts->unmatched_receives, "receive").text,
                         phrase_counted(counts->incomplete_collectives, "collective").text);
    if (counts->guessed)
        writer_paragraph(writer, "%s stayed open so long that the order of matching is a guess.",
                         phrase_counted(counts->guessed, "request").text);
    if (counts->clock_uncertainty)
        writer_paragraph(writer,
                         "Times on different hosts agree to within %s; shorter waits between hosts "
                         "are uncertain.",
                         phrase_time((double)counts->clock_uncertainty).text);
    if (counts->clock_repairs)
        writer_paragraph(
            writer, "So that no message arrives before it leaves, clocks were put forward %s, by at most %s.",
            phrase_counted(counts->clock_repairs, "time").text,
            phrase_time((double)counts->largest_repair).text);
}

void report_waiting(const struct report *report)
{
    const struct diagnosis *diagnosis = report->analysis->diagnosis;
    if (!diagnosis || !diagnosis->replayed || !report->recording->uses_mpi) return;
    write_waits(report, &diagnosis->waits);
    write_matching(report, &diagnosis->counts);
    write_causes(report, diagnosis);
    write_critical_path(report, &diagnosis->critical_path);
}
