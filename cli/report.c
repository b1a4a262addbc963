#include "derive.h"
#include "input.h"
#include "subcommand.h"
#include "typed.h"

enum { OPTION_TABLE = 0x100, OPTION_BOTH, OPTION_MPIP, OPTION_NO_SOURCE };

struct request {
    struct input input;
    struct derive_request derive;
    const char *output, *format, *mpip;
};

static void refuse_mpip_flag(const char *sentence)
{
    errx(EXIT_USAGE, "--mpip: %s", sentence);
}

static void finish_request(struct argp_state *state, struct request *request)
{
    derive_choose_format(state, &request->derive, request->format, request->output);
    if (request->mpip) derive_apply_mpip(&request->derive, request->mpip, refuse_mpip_flag);
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    struct report_options *report = &request->derive.report;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &request->input; return 0;
    case 'f': request->format = text; return 0;
    case 'o': request->output = text; return 0;
    case OPTION_TABLE: report->table = text; return 0;
    case OPTION_NO_SOURCE: request->derive.no_source = true; return 0;
    case 'c': report->style = STYLE_CONCISE; return 0;
    case 'v': report->style = STYLE_VERBOSE; return 0;
    case OPTION_BOTH: report->style = STYLE_BOTH; return 0;
    case 'd': report->no_site_detail = true; return 0;
    case 'e': report->plain_floats = true; return 0;
    case 'n': report->full_paths = true; return 0;
    case 't':
        if (!typed_percent(text, &report->threshold))
            argp_error(state, "--threshold: '%s' is not a percentage such as 2.5", text);
        return 0;
    case OPTION_MPIP: request->mpip = text; return 0;
    case ARGP_KEY_END: finish_request(state, request); return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"format", 'f', DERIVE_FORMATS, .doc = "By default, the one that FILE's name ends in, or else text"},
    {"output", 'o', "FILE", .doc = "Write here, not to standard output"},
    {"table", OPTION_TABLE, "NAME",
     .doc = "Only this table, with all its rows: functions, callsites, ranks, traffic..."},
    {"no-source", OPTION_NO_SOURCE, .doc = "Keep source code out of the HTML page"},
    {.doc = "The sections that follow mpiP's layout:"},
    {"concise", 'c', .doc = "Statistics over ranks; the default above 32 ranks"},
    {"verbose", 'v', .doc = "A line for every rank; the default up to 32 ranks"},
    {"both", OPTION_BOTH, .doc = "Both of those, as MPIP=-v gives"},
    {"no-site-detail", 'd', .doc = "No list of call sites, and no statistics for each"},
    {"plain-floats", 'e', .doc = "Figures without exponents"},
    {"full-paths", 'n', .doc = "Whole paths of source files"},
    {"threshold", 't', "PERCENT", .doc = "Leave out the statistics of sites below this share of MPI time"},
    {"mpip", OPTION_MPIP, "FLAGS", .doc = "Use these flags in place of the MPIP variable that the run had"},
    {0}};

static const struct argp parser = {
    options, parse_option, "DIR",
    "Report where the time of a recorded run went, and what to fix.\v"
    "It works on a run that ended, was killed or is still going. Text opens with the findings and ends with "
    "mpiP's sections. JSON and CSV have the same figures in full, in seconds and bytes; CSV is one table "
    "whose first column tells its rows apart, unless --table picks some. HTML is one page that opens "
    "offline.",
    .children = (const struct argp_child[]){
        {.argp = &input_parser, .header = "A part of the run:", .group = 2}, {0}}};

static int report(int count, char **arguments)
{
    struct request request = {0};
    argp_parse(&parser, count, arguments, 0, NULL, &request);
    struct rankline_recording *recording = input_open(&request.input);
    if (!request.mpip)
        derive_apply_mpip(&request.derive,
                          rankline_find_fact(recording->facts, recording->fact_count, "mpip"), NULL);
    struct analysis_options needs = derive_needs(recording, &request.derive);
    struct analysis *analysis = analysis_run(recording, &needs);
    int status = derive_write(request.output, analysis, &request.derive);
    analysis_free(analysis);
    rankline_close(recording);
    return status;
}

SUBCOMMAND(.name = "report", .summary = "report where the time went, as text, JSON, CSV or HTML",
           .parser = &parser, .run = report)
