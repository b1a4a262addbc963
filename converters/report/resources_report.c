/* The time outside MPI and the use of the machines, for every format. */
#include "sections.h"

#include "vocabulary.h"
#include <math.h>

enum { GRAPH_ROWS = 40, DEEPEST_INDENT = 24 };

static const char *run_fact(const struct report *report, const char *key)
{
    return rankline_find_fact(report->recording->facts, report->recording->fact_count, key);
}

/* Text leaves out what has under a hundredth of the listed samples, but for the first row. */
static bool is_negligible(const struct report *report, size_t row, uint64_t time)
{
    const struct hotspots *hotspots = &report->analysis->resources.hotspots;
    return row && writer_format(report->writer) == OUTPUT_TEXT && !report->options->table &&
           time < (hotspots->time - hotspots->by_kind.of[SAMPLED_MPI]) / 100;
}

static void write_hot_functions(const struct report *report, const struct hotspots *hotspots)
{
    static const struct column columns[] = {
        {NULL, "function", COLUMN_TEXT},    {"Self", "self_s", COLUMN_TIME},
        {"CPU%", "share", COLUMN_SHARE},    {"With callees", "total_s", COLUMN_TIME},
        {"Min", "rank_min_s", COLUMN_TIME}, {"Mean", "rank_mean_s", COLUMN_TIME},
        {"Max", "rank_max_s", COLUMN_TIME}, {"MaxRank", "max_rank", COLUMN_INTEGER},
        {NULL, "file", COLUMN_TEXT},        {NULL, "line", COLUMN_INTEGER},
        {"Function", NULL, COLUMN_SYMBOL},
    };
    double in_mpi = share_of((double)hotspots->by_kind.of[SAMPLED_MPI], (double)hotspots->time);
    struct phrase unlisted =
        phrase_format("; %s of them are inside MPI and not listed", phrase_percent(in_mpi).text);
    struct phrase note = phrase_format(
        "From %s of CPU time, one every %s%s. A name in brackets is a whole library or program.",
        phrase_counted(hotspots->time / hotspots->period, "sample").text,
        phrase_time((double)hotspots->period).text, in_mpi > 0 ? unlisted.text : "");
    sheet_begin(report->writer,
                &(struct sheet){"Hot Code", "hotspots", note.text, SHEET_COLUMNS(columns), LONG_TOP_ROWS});
    for (size_t index = 0; index < hotspots->functions.count; index++) {
        const struct hot_function *function = &hotspots->functions.items[index];
        const struct rankline_frame *frame = report->recording->sites[function->site].frames;
        const struct spread *self = &function->self;
        if (is_negligible(report, index, self->sum)) break;
        bool several = self->ranks > 1 || writer_format(report->writer) != OUTPUT_TEXT;
        SHEET_ROW(report->writer, cell_text(function->name), cell_number(self->sum),
                  cell_real(share_of((double)self->sum, (double)hotspots->time)),
                  cell_if(hotspots->has_stacks, cell_number(function->total)),
                  cell_if(several, cell_number(self->minimum)), cell_if(several, cell_real(self->mean)),
                  cell_if(several, cell_number(self->maximum)),
                  cell_if(several && self->sum, cell_number(self->maximum_rank)),
                  cell_if(function->site, cell_text(frame->file)),
                  cell_if(function->site, cell_number(frame->line)), cell_text(function->name));
    }
    sheet_end(report->writer);
}

static void write_hot_lines(const struct report *report, const struct hotspots *hotspots)
{
    static const struct column columns[] = {
        {"Self", "self_s", COLUMN_TIME},       {"CPU%", "share", COLUMN_SHARE},
        {NULL, "rank_min_s", COLUMN_TIME},     {NULL, "rank_mean_s", COLUMN_TIME},
        {NULL, "rank_max_s", COLUMN_TIME},     {NULL, "max_rank", COLUMN_INTEGER},
        {"Line", NULL, COLUMN_TEXT},           {"Function", "function", COLUMN_SYMBOL},
        {NULL, "file", COLUMN_TEXT},           {NULL, "line", COLUMN_INTEGER},
        {NULL, "sample_site", COLUMN_INTEGER},
    };
    sheet_begin(report->writer, &(struct sheet){"", "hot_lines", SHEET_COLUMNS(columns), TOP_ROWS});
    for (size_t index = 0; index < hotspots->lines.count; index++) {
        const struct hot_line *line = &hotspots->lines.items[index];
        const struct rankline_frame *frame = report->recording->sites[line->site].frames;
        if (is_negligible(report, 1, line->self.sum)) break;
        SHEET_ROW(report->writer, cell_number(line->self.sum),
                  cell_real(share_of((double)line->self.sum, (double)hotspots->time)),
                  cell_number(line->self.minimum), cell_real(line->self.mean),
                  cell_number(line->self.maximum), cell_number(line->self.maximum_rank),
                  cell_text(phrase_place(report->recording, line->site).text),
                  cell_text(frame->outer_function), cell_text(frame->file), cell_number(frame->line),
                  cell_number(line->site));
    }
    sheet_end(report->writer);
}

static void write_call_graph(const struct report *report, const struct hotspots *hotspots)
{
    static const struct column columns[] = {
        {NULL, "id", COLUMN_INTEGER},      {NULL, "parent", COLUMN_INTEGER}, {NULL, "function", COLUMN_TEXT},
        {"Total", "total_s", COLUMN_TIME}, {"Self", "self_s", COLUMN_TIME},  {"Call path", NULL, COLUMN_TEXT},
    };
    if (!hotspots->has_stacks) return;
    bool shown =
        sheet_begin(report->writer, &(struct sheet){"", "call_graph", SHEET_COLUMNS(columns), GRAPH_ROWS});
    for (size_t index = 0; shown && index < hotspots->graph.count; index++) {
        const struct call_node *node = &hotspots->graph.items[index];
        if (is_negligible(report, index, node->total)) continue;
        int indent = (int)(node->depth < DEEPEST_INDENT ? node->depth : DEEPEST_INDENT);
        SHEET_ROW(report->writer, cell_number(index + 1), cell_if(node->parent, cell_number(node->parent)),
                  cell_text(node->function), cell_number(node->total), cell_number(node->self),
                  cell_text(phrase_format("%*s%s", indent, "", phrase_symbol(node->function).text).text));
    }
    sheet_end(report->writer);
}

static void write_instructions(const struct report *report, const double *shares)
{
    static const struct column columns[] = {
        {"Scalar arithmetic", "scalar", COLUMN_SHARE},
        {"Vector arithmetic", "vector", COLUMN_SHARE},
        {"Memory access", "memory", COLUMN_SHARE},
        {"Branches and the rest", "other", COLUMN_SHARE},
        {NULL, "note", COLUMN_TEXT},
    };
    if (isnan(shares[INSTRUCTION_SCALAR])) return;
    sheet_begin(report->writer, &(struct sheet){"What the CPU Does", "instructions", INSTRUCTIONS_CAVEAT,
                                                SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(report->writer, cell_real(shares[INSTRUCTION_SCALAR]), cell_real(shares[INSTRUCTION_VECTOR]),
              cell_real(shares[INSTRUCTION_MEMORY]), cell_real(shares[INSTRUCTION_OTHER]),
              cell_text(INSTRUCTIONS_CAVEAT));
    sheet_end(report->writer);
}

void report_hot_code(const struct report *report)
{
    const struct hotspots *hotspots = &report->analysis->resources.hotspots;
    if (!hotspots->period) return;
    write_hot_functions(report, hotspots);
    write_hot_lines(report, hotspots);
    write_call_graph(report, hotspots);
    write_instructions(report, report->analysis->resources.instructions);
}

static void write_threads(const struct report *report, const struct threading *threading)
{
    static const struct column columns[] = {
        {"Working threads, at most", "threads", COLUMN_COUNT},
        {NULL, "openmp", COLUMN_BOOLEAN},
        {"Cores kept busy", "busy_cores", COLUMN_REAL},
        {"Share of the hosts' cores", "core_use", COLUMN_SHARE},
        {"Ready, but with no core", "queued_s", COLUMN_TIME},
        {"Serial time", "serial_s", COLUMN_TIME},
        {"Parallel time", "parallel_s", COLUMN_TIME},
        {"  Threads computing", "computing_share", COLUMN_SHARE},
        {"  Synchronising or idle", "synchronising_share", COLUMN_SHARE},
    };
    if (!threading->known_ranks) return;
    bool phases = threading->threaded_ranks;
    double thread_time = threading->computing + threading->synchronising;
    sheet_begin(report->writer, &(struct sheet){"Threads and Cores (of a mean rank)", "threads",
                                                SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(report->writer, cell_number(threading->most_threads), cell_number(threading->openmp),
              cell_real(threading->busy_cores), cell_real(threading->core_use), cell_real(threading->queued),
              cell_if(phases, cell_real(threading->serial)), cell_if(phases, cell_real(threading->parallel)),
              cell_real(threading->computing / thread_time),
              cell_real(threading->synchronising / thread_time));
    sheet_end(report->writer);
}

static const struct column usage_columns[USAGE_KINDS] = {
    [USAGE_PEAK_MEMORY] = {"Peak memory", "peak_rss_bytes", COLUMN_BYTES},
    [USAGE_MEAN_MEMORY] = {"Mean memory", "mean_rss_bytes", COLUMN_BYTES},
    [USAGE_USER_TIME] = {"User CPU time", "user_s", COLUMN_TIME},
    [USAGE_SYSTEM_TIME] = {"System CPU time", "system_s", COLUMN_TIME},
    [USAGE_MINOR_FAULTS] = {"Minor page faults", "minor_faults", COLUMN_COUNT},
    [USAGE_MAJOR_FAULTS] = {"Major page faults", "major_faults", COLUMN_COUNT},
    [USAGE_VOLUNTARY_SWITCHES] = {"Voluntary context switches", "voluntary_switches", COLUMN_COUNT},
    [USAGE_INVOLUNTARY_SWITCHES] = {"Involuntary context switches", "involuntary_switches", COLUMN_COUNT},
};

static struct phrase usage_in_words(enum usage_kind kind, double value)
{
    if (usage_columns[kind].kind == COLUMN_COUNT) return phrase_count((uint64_t)(value + 0.5));
    return usage_columns[kind].kind == COLUMN_TIME ? phrase_time(value) : phrase_bytes(value);
}

static void write_usage_spreads(const struct report *report, const struct usage *usage)
{
    static const struct column columns[] = {{"A rank's", NULL, COLUMN_TEXT},
                                            {"Min", NULL, COLUMN_COUNT},
                                            {"Mean", NULL, COLUMN_COUNT},
                                            {"Max", NULL, COLUMN_COUNT},
                                            {"MaxRank", NULL, COLUMN_INTEGER}};
    sheet_begin(report->writer, &(struct sheet){"Memory and System", SHEET_COLUMNS(columns)});
    for (enum usage_kind kind = 0; kind < USAGE_ENERGY; kind++) {
        const struct spread *spread = &usage->spreads[kind];
        if (spread->ranks)
            SHEET_ROW(report->writer, cell_text(usage_columns[kind].heading),
                      cell_text(usage_in_words(kind, (double)spread->minimum).text),
                      cell_text(usage_in_words(kind, spread->mean).text),
                      cell_text(usage_in_words(kind, (double)spread->maximum).text),
                      cell_number(spread->maximum_rank));
    }
    sheet_end(report->writer);
}

static void write_usage(const struct report *report, const struct usage *usage)
{
    static const struct column columns[] = {
        {NULL, "peak_rss_bytes", COLUMN_BYTES},
        {NULL, "mean_rss_bytes", COLUMN_BYTES},
        {"Share of the fullest host's memory", "host_share", COLUMN_SHARE},
        {NULL, "growing_ranks", COLUMN_COUNT},
    };
    static const struct column of_energy[] = {{"Energy of the hosts (joules)", "joules", COLUMN_REAL},
                                              {NULL, "hosts", COLUMN_COUNT}};
    const struct spread *spreads = usage->spreads;
    write_usage_spreads(report, usage);
    if (spreads[USAGE_PEAK_MEMORY].ranks) {
        sheet_begin(report->writer, &(struct sheet){"", "memory", SHEET_COLUMNS(columns), .single = true});
        SHEET_ROW(report->writer, cell_number(spreads[USAGE_PEAK_MEMORY].maximum),
                  cell_if(spreads[USAGE_MEAN_MEMORY].ranks, cell_real(spreads[USAGE_MEAN_MEMORY].mean)),
                  cell_real(usage->host_share), cell_number(usage->growing_ranks));
        sheet_end(report->writer);
    }
    if (!spreads[USAGE_ENERGY].ranks) return;
    sheet_begin(report->writer, &(struct sheet){"", "energy", SHEET_COLUMNS(of_energy), .single = true});
    SHEET_ROW(report->writer, cell_real((double)spreads[USAGE_ENERGY].sum / 1e6),
              cell_number(spreads[USAGE_ENERGY].ranks));
    sheet_end(report->writer);
}

static void write_rank_usage(const struct report *report, const struct resources *resources)
{
    enum { OTHERS = 8 };
    struct column columns[OTHERS + USAGE_ENERGY] = {
        {NULL, "rank", COLUMN_INTEGER},    {NULL, "growth_bytes_per_s", COLUMN_BYTES},
        {NULL, "threads", COLUMN_COUNT},   {NULL, "cores", COLUMN_COUNT},
        {NULL, "queued_s", COLUMN_TIME},   {NULL, "serial_s", COLUMN_TIME},
        {NULL, "parallel_s", COLUMN_TIME}, {NULL, "synchronising_s", COLUMN_TIME},
    };
    memcpy(columns + OTHERS, usage_columns, USAGE_ENERGY * sizeof *columns);
    bool shown = sheet_begin(report->writer, &(struct sheet){.key = "rank_usage", SHEET_COLUMNS(columns)});
    for (uint32_t rank = 0; shown && rank < report->recording->rank_count; rank++) {
        const struct rank_usage *usage = &resources->usage.ranks[rank];
        const struct rank_threading *own = &resources->threading.ranks[rank];
        if (!usage->measured[USAGE_PEAK_MEMORY] && !own->known) continue;
        struct cell cells[LENGTH(columns)] = {
            cell_number(rank),
            cell_if(usage->growth > 0, cell_real(usage->growth)),
            cell_if(own->known, cell_number(own->threads)),
            cell_if(own->cores, cell_number(own->cores)),
            cell_if(own->known, cell_number(own->queued)),
            cell_if(own->has_phases, cell_number(own->serial)),
            cell_if(own->has_phases, cell_number(own->parallel)),
            cell_if(own->has_phases, cell_number(own->synchronising)),
        };
        for (int kind = 0; kind < USAGE_ENERGY; kind++)
            cells[OTHERS + kind] = cell_if(usage->measured[kind], cell_number(usage->of[kind]));
        sheet_row(report->writer, cells, LENGTH(cells));
    }
    sheet_end(report->writer);
}

static void write_counter_rates(const struct report *report, const struct counters *counters)
{
    static const struct column columns[] = {
        {"Instr/cycle", "instructions_per_cycle", COLUMN_REAL},
        {"FLOP/cycle", "operations_per_cycle", COLUMN_REAL},
        {"MFLOPS (CPU)", "cpu_mflops", COLUMN_REAL},
        {"MFLOPS (wall)", "wall_mflops", COLUMN_REAL},
        {"L1 misses", "l1_miss_ratio", COLUMN_SHARE},
        {"L2 misses", "l2_miss_ratio", COLUMN_SHARE},
        {"L3 misses", "l3_miss_ratio", COLUMN_SHARE},
        {"Branch misses", "branch_miss_ratio", COLUMN_SHARE},
        {"Region", "region_path", COLUMN_TEXT},
    };
    sheet_begin(report->writer, &(struct sheet){"", "counter_rates", SHEET_COLUMNS(columns), LONG_TOP_ROWS});
    ARRAY_EACH(row, &counters->rates) {
        const struct counter_rates *rates = &row->rates;
        SHEET_ROW(report->writer, cell_real(rates->instructions_per_cycle),
                  cell_real(rates->operations_per_cycle), cell_real(rates->cpu_mflops),
                  cell_real(rates->wall_mflops), cell_real(rates->l1_miss_ratio),
                  cell_real(rates->l2_miss_ratio), cell_real(rates->l3_miss_ratio),
                  cell_real(rates->branch_miss_ratio), cell_text(row->region));
    }
    sheet_end(report->writer);
}

static void write_counters(const struct report *report, const struct counters *counters)
{
    static const struct column columns[] = {
        {"Counter", "name", COLUMN_TEXT},        {"Events", "count", COLUMN_COUNT},
        {"Min", "rank_min", COLUMN_COUNT},       {"Max", "rank_max", COLUMN_COUNT},
        {"MaxRank", "max_rank", COLUMN_INTEGER}, {"Region", "region_path", COLUMN_TEXT},
    };
    static const struct column of_ranks[] = {
        {NULL, "rank", COLUMN_INTEGER}, {NULL, "name", COLUMN_TEXT}, {NULL, "count", COLUMN_COUNT}};
    if (!counters->list.count) return;
    const char *note = run_fact(report, FACT_COUNTERS_MULTIPLEXED)
                           ? "The counters took turns, so these are estimates."
                           : NULL;
    sheet_begin(report->writer,
                &(struct sheet){"Counters", "counters", note, SHEET_COLUMNS(columns), GRAPH_ROWS});
    ARRAY_EACH(counter, &counters->list)
        SHEET_ROW(report->writer, cell_text(counter->name), cell_number(counter->events.sum),
                  cell_number(counter->events.minimum), cell_number(counter->events.maximum),
                  cell_number(counter->events.maximum_rank), cell_text(counter->region));
    sheet_end(report->writer);
    write_counter_rates(report, counters);
    sheet_begin(report->writer, &(struct sheet){.key = "rank_counters", SHEET_COLUMNS(of_ranks)});
    ARRAY_EACH(row, &counters->by_rank)
        SHEET_ROW(report->writer, cell_number(row->rank), cell_text(row->name), cell_number(row->events));
    sheet_end(report->writer);
}

static struct cell host_fact(const struct rankline_host *host, const struct column *column)
{
    const char *text = rankline_find_fact(host->facts, host->fact_count, column->key);
    return text && column->kind != COLUMN_TEXT ? cell_real(strtod(text, NULL)) : cell_text(text);
}

/* Text describes the first host alone. */
static void write_machines(const struct report *report)
{
    static const struct column columns[] = {
        {"Host", "host", COLUMN_TEXT},
        {"Processor", FACT_PROCESSOR, COLUMN_TEXT},
        {NULL, FACT_ARCHITECTURE, COLUMN_TEXT},
        {"Logical cores", FACT_LOGICAL_CORES, COLUMN_COUNT},
        {"Threads a core", FACT_THREADS_PER_CORE, COLUMN_COUNT},
        {"MHz", FACT_PROCESSOR_MHZ, COLUMN_INTEGER},
        {"Caches", FACT_CACHES, COLUMN_TEXT},
        {"Memory", FACT_MEMORY, COLUMN_BYTES},
        {"Kernel", FACT_KERNEL, COLUMN_TEXT},
    };
    const struct rankline_recording *recording = report->recording;
    bool one = writer_format(report->writer) == OUTPUT_TEXT && !report->options->table;
    sheet_begin(report->writer,
                &(struct sheet){"Machine", "machines", SHEET_COLUMNS(columns), .single = one});
    for (const struct rankline_host *host = recording->hosts; host < recording->hosts + recording->host_count;
         host++) {
        if (!host->fact_count) continue;
        struct cell cells[LENGTH(columns)] = {cell_text(host->name)};
        for (size_t index = 1; index < LENGTH(columns); index++)
            cells[index] = host_fact(host, &columns[index]);
        sheet_row(report->writer, cells, LENGTH(cells));
        if (one) break;
    }
    sheet_end(report->writer);
}

void report_resources(const struct report *report)
{
    const struct resources *resources = &report->analysis->resources;
    write_threads(report, &resources->threading);
    write_usage(report, &resources->usage);
    write_rank_usage(report, resources);
    write_counters(report, &resources->counters);
    write_machines(report);
}
