/* Private to the summary: its sections, which report.c puts in order. */
#ifndef SECTIONS_H
#define SECTIONS_H

#include "report.h"

struct report {
    struct writer *writer;
    const struct report_options *options;
    const struct analysis *analysis;
    const struct rankline_recording *recording;
    const struct totals *totals;
};

/* The rows that text shows of a ranking. */
enum { TOP_ROWS = 10, LONG_TOP_ROWS = 20 };

/* Never STYLE_AUTOMATIC. */
enum report_style report_style(const struct rankline_recording *recording,
                               const struct report_options *options);

/* overview.c: what ran, and where the time went. */
void report_run(const struct report *report);
void report_overview(const struct report *report);
void report_facts(const struct report *report);

/* totals_report.c */
void report_ranks(const struct report *report);
void report_functions(const struct report *report);
void report_sites(const struct report *report);
void report_site_details(const struct report *report);
void report_regions(const struct report *report);
void report_messages(const struct report *report);

/* files_report.c */
void report_files(const struct report *report);

/* resources_report.c */
void report_hot_code(const struct report *report);
void report_resources(const struct report *report);

/* diagnosis_report.c */
void report_findings(const struct report *report);
void report_efficiency(const struct report *report);
void report_waiting(const struct report *report);

/* mpip_report.c: text alone. */
void report_as_mpip(const struct report *report);

#endif
