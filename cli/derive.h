/* Derives reports from a recording: what `rankline report`, `summarise` and `compare` share. */
#ifndef DERIVE_H
#define DERIVE_H

#include "report.h"
#include <argp.h>

struct derive_request {
    struct report_options report;
    bool html; /* in place of report.format */
    bool no_source;
    bool function_sites; /* see analysis_options */
};

/* In the order of output_format, and then the page. */
#define DERIVE_FORMATS "text|json|csv|html"

/* Takes the format that --format names, or else the one that the output file's name ends in. Either may be
 * NULL. Call it once the other options are in `request`. */
void derive_choose_format(struct argp_state *state, struct derive_request *request, const char *format,
                          const char *output);

/* Adds the flags of an MPIP variable. A style that is already chosen stays. */
void derive_apply_mpip(struct derive_request *request, const char *flags,
                       void (*complain)(const char *sentence));

/* The analyses that a request needs. */
struct analysis_options derive_needs(const struct rankline_recording *recording,
                                     const struct derive_request *request);

/* Writes a whole report to `path`, which may be NULL for standard output. Returns an exit status, having said
 * what went wrong. */
int derive_write(const char *path, const struct analysis *analysis, const struct derive_request *request);

#endif
