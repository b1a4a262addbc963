/* The tables of totals, for every format. */
#include "sections.h"

enum { BAR_WIDTH = 24 };

static struct cell cell_share(uint64_t part, uint64_t whole)
{
    return cell_if(whole, cell_real(share_of((double)part, (double)whole)));
}

static struct cell cell_unless_0(uint64_t number)
{
    return cell_if(number, cell_number(number));
}

void report_ranks(const struct report *report)
{
    static const struct column columns[] = {
        {NULL, "rank", COLUMN_INTEGER},         {NULL, "host", COLUMN_TEXT},
        {NULL, "app_s", COLUMN_TIME},           {NULL, "mpi_s", COLUMN_TIME},
        {NULL, "peak_rss_bytes", COLUMN_BYTES}, {NULL, "compute_s", COLUMN_TIME},
        {NULL, "mpi_io_s", COLUMN_TIME},        {NULL, "posix_io_s", COLUMN_TIME},
        {NULL, "tracer_s", COLUMN_TIME},        {NULL, "paused_s", COLUMN_TIME},
        {NULL, "unfinished_s", COLUMN_TIME},    {NULL, "other_threads_mpi_s", COLUMN_TIME},
        {NULL, "calls", COLUMN_COUNT},          {NULL, "sent_bytes", COLUMN_BYTES},
        {NULL, "received_bytes", COLUMN_BYTES},
    };
    const struct rankline_recording *recording = report->recording;
    bool mpi = recording->uses_mpi;
    bool shown = sheet_begin(report->writer, &(struct sheet){.key = "ranks", SHEET_COLUMNS(columns)});
    for (uint32_t number = 0; shown && number < recording->rank_count; number++) {
        const struct rank_totals *rank = &report->totals->ranks[number];
        const struct time_split *time = &rank->time;
        const struct rank_usage *usage = &report->analysis->resources.usage.ranks[number];
        if (!rank->counted) continue;
        SHEET_ROW(report->writer, cell_number(number),
                  cell_text(recording->hosts[recording->ranks[number].host].name), cell_number(time->app),
                  cell_if(mpi, cell_number(time->mpi)),
                  cell_if(usage->measured[USAGE_PEAK_MEMORY], cell_number(usage->of[USAGE_PEAK_MEMORY])),
                  cell_number(time->compute), cell_if(mpi, cell_number(time->mpi_io)),
                  cell_if(report->analysis->resources.has_posix_io, cell_number(time->posix_io)),
                  cell_number(time->tracer), cell_unless_0(time->paused), cell_unless_0(time->unfinished),
                  cell_unless_0(time->other_threads_mpi), cell_if(mpi, cell_number(rank->calls)),
                  cell_if(mpi, cell_number(rank->sent_bytes)),
                  cell_if(mpi, cell_number(rank->received_bytes)));
    }
    sheet_end(report->writer);
}

void report_functions(const struct report *report)
{
    static const struct column columns[] = {
        {"Function", "name", COLUMN_TEXT},
        {"Calls", "calls", COLUMN_COUNT},
        {"Time", "time_s", COLUMN_TIME},
        {"MPI%", "mpi_share", COLUMN_SHARE},
        {"Min", "rank_min_s", COLUMN_TIME},
        {"Mean", "rank_mean_s", COLUMN_TIME},
        {"Max", "rank_max_s", COLUMN_TIME},
        {NULL, "min_rank", COLUMN_INTEGER},
        {"MaxRank", "max_rank", COLUMN_INTEGER},
        {"Sent", NULL, COLUMN_BYTES},
        {"Received", NULL, COLUMN_BYTES},
        {NULL, "sent_bytes", COLUMN_BYTES},
        {NULL, "received_bytes", COLUMN_BYTES},
        {"I/O", "io_bytes", COLUMN_BYTES},
        {"Failed polls", "failed_polls", COLUMN_COUNT},
    };
    sheet_begin(report->writer,
                &(struct sheet){"MPI Functions", "functions",
                                "Time is summed over ranks. Min, Mean and Max are a rank's part of it.",
                                SHEET_COLUMNS(columns)});
    ARRAY_EACH(function, &report->totals->functions) {
        const struct spread *time = &function->time;
        SHEET_ROW(report->writer, cell_text(report->recording->functions[function->function].name),
                  cell_number(function->calls), cell_number(time->sum),
                  cell_if(function->in_app_time, cell_share(time->sum, report->totals->call_time)),
                  cell_number(time->minimum), cell_real(time->mean), cell_number(time->maximum),
                  cell_number(time->minimum_rank), cell_number(time->maximum_rank),
                  cell_unless_0(function->sent_bytes), cell_unless_0(function->received_bytes),
                  cell_number(function->sent_bytes), cell_number(function->received_bytes),
                  cell_unless_0(function->io_bytes), cell_unless_0(function->failed_polls));
    }
    sheet_end(report->writer);
}

void report_sites(const struct report *report)
{
    static const struct column columns[] = {
        {"Site", "site", COLUMN_INTEGER},     {NULL, "", COLUMN_SITE},
        {"Function", NULL, COLUMN_TEXT},      {"Calls", "calls", COLUMN_COUNT},
        {"Time", "time_s", COLUMN_TIME},      {"MPI%", "mpi_share", COLUMN_SHARE},
        {NULL, "call_min_s", COLUMN_TIME},    {"Longest", "call_max_s", COLUMN_TIME},
        {NULL, "ranks", COLUMN_COUNT},        {NULL, "rank_min_s", COLUMN_TIME},
        {NULL, "rank_mean_s", COLUMN_TIME},   {NULL, "rank_max_s", COLUMN_TIME},
        {NULL, "min_rank", COLUMN_INTEGER},   {NULL, "max_rank", COLUMN_INTEGER},
        {NULL, "sent_bytes", COLUMN_BYTES},   {NULL, "received_bytes", COLUMN_BYTES},
        {NULL, "messages", COLUMN_COUNT},     {NULL, "io_bytes", COLUMN_BYTES},
        {NULL, "failed_polls", COLUMN_COUNT}, {NULL, "cancelled_sends", COLUMN_COUNT},
        {NULL, "errors", COLUMN_COUNT},       {"Caller", NULL, COLUMN_SYMBOL},
        {"Line", NULL, COLUMN_TEXT},
    };
    const struct rankline_recording *recording = report->recording;
    sheet_begin(report->writer,
                &(struct sheet){"Costliest Calls", "callsites", SHEET_COLUMNS(columns), TOP_ROWS});
    ARRAY_EACH(site, &report->totals->sites) {
        const struct rankline_frame *frame = recording->sites[site->site].frames;
        const struct tally *time = &site->measures[MEASURE_TIME];
        const struct spread *ranks = &site->spreads[MEASURE_TIME];
        /* Text numbers the sites as its mpiP sections do, which may have merged them. */
        bool numbered = writer_format(report->writer) != OUTPUT_TEXT || !report->analysis->function_sites;
        SHEET_ROW(report->writer, cell_if(numbered, cell_number(site->id)), cell_number(site->site),
                  cell_text(site_function_name(recording, site->site)), cell_number(time->count),
                  cell_number(time->sum),
                  cell_if(site->in_app_time, cell_share(time->sum, report->totals->call_time)),
                  cell_if(time->count, cell_number(time->minimum)),
                  cell_if(time->count, cell_number(time->maximum)), cell_number(ranks->ranks),
                  cell_number(ranks->minimum), cell_real(ranks->mean), cell_number(ranks->maximum),
                  cell_number(ranks->minimum_rank), cell_number(ranks->maximum_rank),
                  cell_number(site->sent_bytes), cell_number(site->received_bytes),
                  cell_number(site->messages.count), cell_unless_0(site->measures[MEASURE_IO].sum),
                  cell_unless_0(site->failed_polls), cell_unless_0(site->cancelled_sends),
                  cell_unless_0(site->errors), cell_text(frame->function),
                  cell_if(frame->line, cell_text(phrase_place(recording, site->site).text)));
    }
    sheet_end(report->writer);
}

static void write_stacks(const struct report *report)
{
    static const struct column columns[] = {
        {NULL, "site", COLUMN_INTEGER}, {NULL, "level", COLUMN_INTEGER}, {NULL, "caller", COLUMN_TEXT},
        {NULL, "file", COLUMN_TEXT},    {NULL, "line", COLUMN_INTEGER},
    };
    sheet_begin(report->writer, &(struct sheet){.key = "callsite_stacks", SHEET_COLUMNS(columns)});
    ARRAY_EACH(totals, &report->totals->sites) {
        const struct rankline_site *site = &report->recording->sites[totals->site];
        for (uint32_t level = 1; level < site->frame_count; level++) {
            const struct rankline_frame *frame = &site->frames[level];
            SHEET_ROW(report->writer, cell_number(totals->id), cell_number(level), cell_text(frame->function),
                      cell_if(*frame->file, cell_text(frame->file)), cell_unless_0(frame->line));
        }
    }
    sheet_end(report->writer);
}

void report_site_details(const struct report *report)
{
    static const struct column columns[] = {
        {NULL, "site", COLUMN_INTEGER},     {NULL, "rank", COLUMN_INTEGER},
        {NULL, "calls", COLUMN_COUNT},      {NULL, "time_s", COLUMN_TIME},
        {NULL, "call_min_s", COLUMN_TIME},  {NULL, "call_max_s", COLUMN_TIME},
        {NULL, "sent_bytes", COLUMN_BYTES}, {NULL, "io_bytes", COLUMN_BYTES},
    };
    write_stacks(report);
    if (!report_needs_ranks(report->recording, report->options)) return;
    sheet_begin(report->writer, &(struct sheet){.key = "callsite_ranks", SHEET_COLUMNS(columns)});
    ARRAY_EACH(site, &report->totals->sites) {
        ARRAY_EACH(rank, &site->ranks) {
            const struct tally *measures = rank->measures, *time = &measures[MEASURE_TIME];
            SHEET_ROW(report->writer, cell_number(site->id), cell_number(rank->rank),
                      cell_number(time->count), cell_number(time->sum),
                      cell_if(time->count, cell_number(time->minimum)),
                      cell_if(time->count, cell_number(time->maximum)),
                      cell_number(measures[MEASURE_SENT].sum + measures[MEASURE_RMA].sum),
                      cell_unless_0(measures[MEASURE_IO].sum));
        }
    }
    sheet_end(report->writer);
}

void report_regions(const struct report *report)
{
    enum { DEEPEST_INDENT = 16, REGION_ROWS = 60 };
    static const struct column columns[] = {
        {"Region", NULL, COLUMN_TEXT},      {NULL, "name", COLUMN_TEXT},
        {NULL, "region", COLUMN_INTEGER},   {NULL, "parent", COLUMN_INTEGER},
        {"Visits", "calls", COLUMN_COUNT},  {"Ranks", "ranks", COLUMN_COUNT},
        {"Time", "time_s", COLUMN_TIME},    {"App%", "app_share", COLUMN_SHARE},
        {"In MPI", "mpi_s", COLUMN_TIME},   {"MPI%", "mpi_share", COLUMN_SHARE},
        {"Min", "rank_min_s", COLUMN_TIME}, {"Mean", "rank_mean_s", COLUMN_TIME},
        {"Max", "rank_max_s", COLUMN_TIME}, {"MaxRank", "max_rank", COLUMN_INTEGER},
    };
    sheet_begin(report->writer,
                &(struct sheet){"Regions", "regions",
                                "A region's time includes those inside it. MPI% is its own share in MPI.",
                                SHEET_COLUMNS(columns), REGION_ROWS});
    ARRAY_EACH(region, &report->totals->regions) {
        const struct rankline_region *defined = &report->recording->regions[region->region];
        const struct spread *time = &region->time;
        int indent = 2 * (int)(region->depth < DEEPEST_INDENT ? region->depth : DEEPEST_INDENT);
        bool timed = region->visits, mpi = timed && report->recording->uses_mpi;
        SHEET_ROW(
            report->writer, cell_text(phrase_format("%*s%s", indent, "", defined->name).text),
            cell_text(defined->name), cell_number(region->region), cell_unless_0(defined->parent),
            cell_number(region->visits), cell_number(time->ranks), cell_if(timed, cell_number(time->sum)),
            cell_if(timed, cell_share(time->sum, report->totals->time.app)),
            cell_if(mpi, cell_number(region->mpi.sum)), cell_if(mpi, cell_share(region->mpi.sum, time->sum)),
            cell_if(timed, cell_number(time->minimum)), cell_if(timed, cell_real(time->mean)),
            cell_if(timed, cell_number(time->maximum)), cell_if(timed, cell_number(time->maximum_rank)));
    }
    sheet_end(report->writer);
}

static struct phrase size_class_name(unsigned size_class)
{
    uint64_t lowest = size_class_lowest(size_class);
    if (size_class < 2) return phrase_bytes((double)lowest);
    unsigned unit = (size_class - 1) / 10;
    lowest >>= 10 * unit;
    return phrase_format("%u to <%u %.*sB", (unsigned)lowest, 2 * (unsigned)lowest, unit ? 2 : 0,
                         &"  KiMiGiTiPiEi"[(size_t)2 * unit]);
}

static void write_histogram(const struct report *report, struct sheet sheet, const struct size_bin *bins,
                            bool timed)
{
    static const struct column columns[] = {
        {"Size", NULL, COLUMN_TEXT},       {NULL, "min_bytes", COLUMN_BYTES},
        {NULL, "max_bytes", COLUMN_BYTES}, {"Count", "count", COLUMN_COUNT},
        {"Bytes", "bytes", COLUMN_BYTES},  {"Time", "time_s", COLUMN_TIME},
        {"Count%", NULL, COLUMN_SHARE},    {"", NULL, COLUMN_TEXT},
    };
    uint64_t count = 0;
    for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) count += bins[size_class].count;
    sheet.columns = columns;
    sheet.column_count = LENGTH(columns);
    sheet_begin(report->writer, &sheet);
    for (unsigned size_class = 0; size_class < SIZE_CLASSES; size_class++) {
        const struct size_bin *bin = &bins[size_class];
        if (!bin->count) continue;
        double share = share_of((double)bin->count, (double)count);
        char bar[BAR_WIDTH + 1] = "";
        for (int index = 0; index < BAR_WIDTH && index + 0.5 < share * BAR_WIDTH; index++) bar[index] = '#';
        SHEET_ROW(report->writer, cell_text(size_class_name(size_class).text),
                  cell_number(size_class_lowest(size_class)), cell_number(size_class_highest(size_class)),
                  cell_number(bin->count), cell_number(bin->bytes), cell_if(timed, cell_number(bin->time)),
                  cell_real(share), cell_text(bar));
    }
    sheet_end(report->writer);
}

static void write_pairs(const struct report *report, struct sheet sheet, const struct pair_totals *pairs,
                        size_t count)
{
    static const struct column columns[] = {
        {"From", "from", COLUMN_INTEGER},       {"To", "to", COLUMN_INTEGER},
        {"Messages", "messages", COLUMN_COUNT}, {"Bytes", "bytes", COLUMN_BYTES},
        {"Bytes%", NULL, COLUMN_SHARE},         {"Mean size", NULL, COLUMN_BYTES},
    };
    sheet.columns = columns;
    sheet.column_count = LENGTH(columns);
    bool shown = sheet_begin(report->writer, &sheet);
    for (size_t index = 0; shown && index < count; index++) {
        const struct pair_totals *pair = &pairs[index];
        SHEET_ROW(report->writer, cell_number(pair->from), cell_number(pair->to), cell_number(pair->messages),
                  cell_number(pair->bytes), cell_share(pair->bytes, report->totals->message_bytes),
                  cell_real(share_of((double)pair->bytes, (double)pair->messages)));
    }
    sheet_end(report->writer);
}

void report_messages(const struct report *report)
{
    const struct totals *totals = report->totals;
    write_histogram(report, (struct sheet){.title = "Point-to-Point Message Sizes", .key = "message_sizes"},
                    totals->message_sizes, false);
    write_histogram(
        report,
        (struct sheet){.title = "Collective Sizes (what a rank contributes)", .key = "collective_sizes"},
        totals->collective_sizes, true);
    struct phrase note = phrase_format(
        "%s with %s went between %s of ranks.", phrase_counted(totals->messages, "message").text,
        phrase_bytes((double)totals->message_bytes).text, phrase_counted(totals->pairs.count, "pair").text);
    write_pairs(report, (struct sheet){.title = "Heaviest Pairs", .note = note.text},
                totals->heaviest_pairs.items, totals->heaviest_pairs.count);
    if (report->options->brief) return;
    write_pairs(report, (struct sheet){.title = report->options->table ? "Traffic" : NULL, .key = "traffic"},
                totals->pairs.items, totals->pairs.count);
}
