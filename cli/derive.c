#include "derive.h"

#include "html.h"
#include "mpip.h"
#include "output.h"
#include "subcommand.h"
#include "typed.h"
#include <err.h>

void derive_choose_format(struct argp_state *state, struct derive_request *request, const char *format,
                          const char *output)
{
    const char *suffix = output ? strrchr(output, '.') : NULL;
    if (!format && suffix && typed_is(suffix + 1, DERIVE_FORMATS)) format = suffix + 1;
    int choice = format ? parse_choice(state, "--format", format, DERIVE_FORMATS) : OUTPUT_TEXT;
    request->html = choice > OUTPUT_CSV;
    if (!request->html) request->report.format = choice;
    if (request->html && request->report.table) argp_error(state, "--table is for text, JSON and CSV");
}

void derive_apply_mpip(struct derive_request *request, const char *text,
                       void (*complain)(const char *sentence))
{
    struct mpip_flags flags;
    mpip_parse(&flags, text, complain);
    struct report_options *options = &request->report;
    if (options->style == STYLE_AUTOMATIC && (flags.concise || flags.both_reports))
        options->style = flags.both_reports ? STYLE_BOTH : STYLE_CONCISE;
    options->no_site_detail |= flags.no_site_detail;
    options->plain_floats |= flags.plain_floats;
    options->full_paths |= flags.full_paths;
    if (!options->threshold) options->threshold = flags.threshold_percent;
    request->function_sites |= flags.has_stack_depth && !flags.stack_depth;
}

struct analysis_options derive_needs(const struct rankline_recording *recording,
                                     const struct derive_request *request)
{
    return (struct analysis_options){
        .by_rank = !request->html && report_needs_ranks(recording, &request->report),
        .function_sites = request->function_sites && !request->html && request->report.format == OUTPUT_TEXT,
        .timeline = request->html,
    };
}

int derive_write(const char *path, const struct analysis *analysis, const struct derive_request *request)
{
    FILE *file = output_open(path);
    if (!file) return EXIT_FAILURE;
    if (request->html) {
        html_write_report(file, analysis, !request->no_source);
    } else if (!report_write(file, analysis, &request->report)) {
        output_discard(file);
        warnx("--table: this report has no table '%s' in this format. Its JSON and CSV have:",
              request->report.table);
        report_list_tables(stderr, analysis);
        fputc('\n', stderr);
        return EXIT_USAGE;
    }
    return output_close(file) ? EXIT_SUCCESS : EXIT_FAILURE;
}
