/* rankline dump: calls as lines of text, for grep, cut and awk. */
#include "call_lines.h"
#include "input.h"
#include "output.h"
#include "subcommand.h"

struct request {
    struct input input;
    const char *output;
    bool samples;
};

enum { OPTION_SAMPLES = 0x1000 };

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &request->input; break;
    case 'o': request->output = text; break;
    case OPTION_SAMPLES: request->samples = true; break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

static const struct argp_option options[] = {
    {"output", 'o', "FILE", 0, "Write to FILE instead of standard output", 0},
    {"samples", OPTION_SAMPLES, NULL, 0, "Also print CPU samples and readings of metrics", 0},
    {0}};

static const struct argp parser = {
    .options = options,
    .parser = parse_option,
    .args_doc = "DIR",
    .doc =
        "Print every call in the trace in DIR, one a line.\v"
        "Lines come by rank, then by thread, then in order of time; `sort -k3,3g` puts them all in order of "
        "time. Tabs part the columns: rank, thread, start and duration in seconds, function, caller, "
        "file:line, and what the call did, with semicolons between its operations. Peers and roots are "
        "ranks of MPI_COMM_WORLD. A call that overlaps --from or --to is printed whole.",
    .children = (const struct argp_child[]){{.argp = &input_parser}, {0}}};

/* On standard error, so that a filter on the lines does not hide it. */
static void warn_of_gaps(const struct rankline_recording *recording)
{
    enum { DAMAGES_SHOWN = 10 };
    bool untraced = false;
    for (uint32_t i = 0; i < recording->damage_count && i < DAMAGES_SHOWN; i++)
        warnx("%s", recording->damages[i].text);
    for (const struct rankline_rank *rank = recording->ranks; rank < recording->ranks + recording->rank_count;
         rank++)
        untraced |= rank->selected && (rank->has_untraced || rank->pause_count);
    if (!recording->complete)
        warnx("the recording is incomplete; `rankline report` says what it lacks");
    else if (untraced)
        warnx("some calls are not in the trace, because of a pause, a filter or a limit on its size");
}

static int dump(int count, char **arguments)
{
    struct request request = {0};
    argp_parse(&parser, count, arguments, 0, NULL, &request);
    struct rankline_recording *recording = input_open(&request.input);
    if (!recording->traced)
        warnx("%s has totals only: record with RANKLINE_MODE=trace to keep every call", recording->directory);
    FILE *file = recording->traced ? output_open(request.output) : NULL;
    if (file) {
        warn_of_gaps(recording);
        call_lines_write(file, recording, request.samples);
    }
    rankline_close(recording);
    return file && output_close(file) ? EXIT_SUCCESS : EXIT_FAILURE;
}

SUBCOMMAND(.name = "dump", .summary = "print calls as text, for grep", .parser = &parser, .run = dump)
