#include "compare_report.h"
#include "derive.h"
#include "html.h"
#include "input.h"
#include "output.h"
#include "subcommand.h"

enum { OPTION_TABLE = 0x100, OPTION_WEAK };

struct request {
    char **directories;
    size_t count;
    struct derive_request derive;
    const char *output, *format;
    bool weak;
};

static const char TABLES[] = "runs|functions|callsites";

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case 'f': request->format = text; return 0;
    case 'o': request->output = text; return 0;
    case OPTION_WEAK: request->weak = true; return 0;
    case OPTION_TABLE:
        request->derive.report.table =
            (const char *[]){"runs", "functions", "callsites"}[parse_choice(state, "--table", text, TABLES)];
        return 0;
    case ARGP_KEY_ARGS:
        request->directories = state->argv + state->next;
        request->count = state->argc - state->next;
        return 0;
    case ARGP_KEY_END:
        if (request->count < 2) argp_error(state, "name the folders of two or more recordings");
        derive_choose_format(state, &request->derive, request->format, request->output);
        if (request->derive.report.table && request->derive.report.format == OUTPUT_TEXT)
            argp_error(state, "--table is for JSON and CSV");
        return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"format", 'f', DERIVE_FORMATS, .doc = "By default, the one that FILE's name ends in, or else text"},
    {"output", 'o', "FILE", .doc = "Write here, not to standard output"},
    {"table", OPTION_TABLE, TABLES, .doc = "Only this table of the JSON or CSV"},
    {"weak", OPTION_WEAK, .doc = "The work grows with the ranks, so that the ideal run time is constant"},
    {0}};

static const struct argp parser = {
    options, parse_option, "DIR DIR...",
    .doc = "Compare recorded runs: before and after a change, or a series of rank counts.\v"
           "Runs with one rank count are compared in the order given, the first against the last, by MPI "
           "function and call site. Where the rank counts differ, the runs are put in order of them, and the "
           "report gives speed-up, efficiency and the call sites that stop scaling. Profiles and traces can "
           "be mixed."};

static int write_comparison(const struct request *request, const struct comparison *comparison)
{
    FILE *file = output_open(request->output);
    if (!file) return EXIT_FAILURE;
    const struct report_options *report = &request->derive.report;
    if (request->derive.html)
        html_write_comparison(file, comparison);
    else
        writer_run(file, &(struct writer_options){report->format, report->table, NULL}, compare_report,
                   comparison);
    return output_close(file) ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int compare(int count, char **arguments)
{
    struct request request = {0};
    argp_parse(&parser, count, arguments, 0, NULL, &request);
    struct comparison *comparison = comparison_begin(request.count, request.weak);
    for (size_t index = 0; index < request.count; index++) {
        struct rankline_recording *recording =
            input_open(&(struct input){request.directories[index], {.to = UINT64_MAX}});
        struct analysis *analysis = analysis_run(recording, &(struct analysis_options){0});
        comparison_add(comparison, analysis);
        analysis_free(analysis);
        rankline_close(recording);
    }
    comparison_finish(comparison);
    int status = write_comparison(&request, comparison);
    comparison_free(comparison);
    return status;
}

SUBCOMMAND(.name = "compare", .summary = "compare runs: before and after, or a scaling series",
           .parser = &parser, .run = compare)
