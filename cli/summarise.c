#include "derive.h"
#include "input.h"
#include "subcommand.h"

enum { OPTION_AUTOMATIC = 0x100 };

struct request {
    struct input input;
    bool automatic;
};

static error_t parse_option(int key, char *text __attribute__((unused)), struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &request->input; return 0;
    case OPTION_AUTOMATIC: request->automatic = true; return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {{"automatic", OPTION_AUTOMATIC,
                                              .doc = "As at the end of a run: leave out what would take more "
                                                     "than about ten seconds, and print the command for it"},
                                             {0}};

static const struct argp parser = {
    options, parse_option, "DIR",
    "Write DIR/summary.txt and DIR/report.html.\v"
    "A run does this by itself when it ends. Use it after a job was killed, or when the recording was too "
    "large to "
    "summarise while the job held its nodes. Earlier files of those names are replaced.",
    .children = (const struct argp_child[]){{.argp = &directory_parser}, {0}}};

static int summarise(int count, char **arguments)
{
    struct request request = {0};
    argp_parse(&parser, count, arguments, 0, NULL, &request);
    return derive_summary(request.input.directory, request.automatic);
}

SUBCOMMAND(.name = "summarise", .summary = "write a recording's summary.txt and report.html",
           .parser = &parser, .run = summarise)
