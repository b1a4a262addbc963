/* The summary of a recording as text, JSON or CSV. docs/reports.md describes it. */
#ifndef REPORT_H
#define REPORT_H

#include "analysis.h"
#include "sheet.h"

/* mpiP's two reports. The automatic choice is verbose up to REPORT_VERBOSE_RANKS ranks, else concise. */
enum report_style { STYLE_AUTOMATIC, STYLE_CONCISE, STYLE_VERBOSE, STYLE_BOTH };
enum { REPORT_VERBOSE_RANKS = 32, REPORT_SCHEMA = 1 };

/* Zero gives the default of each. */
struct report_options {
    enum output_format format;
    const char *table; /* the key of the one table to write */
    bool brief;        /* leave out the tables that grow with ranks times sites, or with pairs of ranks */

    /* These shape the text, as mpiP's flags do. */
    enum report_style style;
    bool no_site_detail;
    bool plain_floats;
    bool full_paths;
    double threshold; /* per cent of a rank's MPI time, below which its line for a site is left out */
};

/* Whether the analysis must keep each site's figures by rank for this report. */
bool report_needs_ranks(const struct rankline_recording *recording, const struct report_options *options);

/* False, with nothing written, if there is no table `options->table`. The caller checks `file` for errors. */
bool report_write(FILE *file, const struct analysis *analysis, const struct report_options *options);

/* The names that `table` may have, with commas between them. */
void report_list_tables(FILE *file, const struct analysis *analysis);

/* Says exactly what the recording lacks through damage and the tracer's troubles, if anything. */
void report_gaps(struct writer *writer, const struct rankline_recording *recording);

#endif
