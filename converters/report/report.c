#include "sections.h"

#include "status_report.h"

enum report_style report_style(const struct rankline_recording *recording,
                               const struct report_options *options)
{
    if (options->style != STYLE_AUTOMATIC) return options->style;
    uint32_t selected = 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) selected += recording->ranks[rank].selected;
    return selected <= REPORT_VERBOSE_RANKS ? STYLE_VERBOSE : STYLE_CONCISE;
}

bool report_needs_ranks(const struct rankline_recording *recording, const struct report_options *options)
{
    if (options->table) return !strcasecmp(options->table, "callsite_ranks");
    return !options->brief && !options->no_site_detail && report_style(recording, options) != STYLE_CONCISE;
}

static void write_sections(struct writer *writer, const void *context)
{
    struct report report = *(const struct report *)context;
    report.writer = writer;
    writer_json(writer, "schema", json_integer(REPORT_SCHEMA));
    report_run(&report);
    status_report(writer, &report.analysis->status, report.recording);
    report_gaps(writer, report.recording);
    report_overview(&report);

    report_findings(&report);
    misuse_report(writer, &report.analysis->misuse);

    report_efficiency(&report);
    report_ranks(&report);
    report_functions(&report);
    report_sites(&report);
    report_regions(&report);
    report_hot_code(&report);

    report_waiting(&report);
    report_messages(&report);
    report_files(&report);
    report_resources(&report);
    report_site_details(&report);
    report_facts(&report);
    if (writer_format(writer) == OUTPUT_TEXT && !report.options->table) report_as_mpip(&report);
}

bool report_write(FILE *file, const struct analysis *analysis, const struct report_options *options)
{
    struct report report = {NULL, options, analysis, analysis->recording, analysis->totals};
    return writer_run(file, &(struct writer_options){options->format, options->table, analysis->recording},
                      write_sections, &report);
}

void report_list_tables(FILE *file, const struct analysis *analysis)
{
    struct report report = {NULL, &(struct report_options){0}, analysis, analysis->recording,
                            analysis->totals};
    writer_list_sheets(file, write_sections, &report);
}
