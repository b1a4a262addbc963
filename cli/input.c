#include "input.h"

#include "ranklist.h"
#include "typed.h"

enum { OPTION_FROM = 0x1000, OPTION_TO, OPTION_RANKS };

static error_t parse_directory(int key, char *text, struct argp_state *state)
{
    struct input *input = state->input;
    switch (key) {
    case ARGP_KEY_INIT: *input = (struct input){.selection.to = UINT64_MAX}; return 0;
    case ARGP_KEY_ARG:
        if (input->directory) argp_error(state, "'%s' is one argument too many: name one recording", text);
        input->directory = text;
        return 0;
    case ARGP_KEY_END:
        if (!input->directory) argp_error(state, "name the folder of a recording");
        return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

static void parse_time(struct argp_state *state, const char *option, const char *text, uint64_t *time)
{
    if (!typed_time(text, time))
        argp_error(state, "%s: '%s' is not a time such as 1.5, 200ms, 2m30s or 1:30:00", option, text);
}

static error_t parse_selection(int key, char *text, struct argp_state *state)
{
    struct rankline_selection *selection = &((struct input *)state->input)->selection;
    switch (key) {
    case OPTION_FROM: parse_time(state, "--from", text, &selection->from); return 0;
    case OPTION_TO: parse_time(state, "--to", text, &selection->to); return 0;
    case OPTION_RANKS:
        if (!ranklist_valid(text, NULL)) argp_error(state, "--ranks: '%s' is not " RANKLIST_EXPECTED, text);
        selection->ranks = text;
        return 0;
    case ARGP_KEY_END:
        if (selection->from >= selection->to) argp_error(state, "--to must be later than --from");
        break;
    default: break;
    }
    return parse_directory(key, text, state);
}

static const struct argp_option selection_options[] = {
    {"from", OPTION_FROM, "TIME",
     .doc = "Begin this long after the start of the run: 1.5 (seconds), 200ms, 2m30s"},
    {"to", OPTION_TO, "TIME", .doc = "End this long after the start of the run"},
    {"ranks", OPTION_RANKS, "RANKS", .doc = "Only these world ranks: 0-3,8 or 16- or 0-63:8"},
    {0}};

const struct argp input_parser = {.options = selection_options, .parser = parse_selection};
const struct argp directory_parser = {.parser = parse_directory};
