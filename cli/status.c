/* rankline status: where each rank is now, or was when it died. */
#include "input.h"
#include "report.h"
#include "status_report.h"
#include "subcommand.h"

struct request {
    struct input input;
    enum output_format format;
};

struct view {
    const struct rankline_recording *recording;
    struct status status;
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = &request->input;
    else if (key == 'f')
        request->format = (enum output_format)parse_choice(state, "--format", argument, "text|json");
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static const struct argp parser = {
    .options = (const struct argp_option[]){{"format", 'f', "text|json", 0, "Text unless given", 0}, {0}},
    .parser = parse_option,
    .args_doc = "DIR",
    .doc = "Show where each rank of a running job is, or was when the job died.\v"
           "Ranks in the same place are grouped, with what they wait for. A deadlock, a rank that is missing "
           "from a collective, and a receive whose tag no pending send has are named. Only the recording's "
           "files are read, so the job is not disturbed. On the job's own host the view is current; from "
           "another host it says how old it is.",
    .children = (const struct argp_child[]){{.argp = &directory_parser}, {0}}};

static void find_status(struct view *view)
{
    const struct rankline_recording *recording = view->recording;
    struct ledger *ledger = ledger_open(recording);
    /* The books cost a pass over the trace, and matter only if some thread is waiting. */
    bool waiting = false;
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) {
        const struct rankline_position *position = recording->streams[stream].position;
        waiting |= position && (position->in_call || position->polling);
    }
    for (uint32_t rank = 0; waiting && rank < recording->rank_count; rank++) {
        size_t count;
        struct rankline_total *totals = rankline_totals(recording, rank, &count);
        ledger_add_rank(ledger, rank, totals, count);
        free(totals);
    }
    ledger_settle(ledger);
    status_find(&view->status, recording, ledger);
    ledger_close(ledger);
}

static void write_sections(struct writer *writer, const void *context)
{
    const struct view *view = context;
    if (status_is_clean(&view->status)) writer_line(writer, "%s", view->status.headline);
    status_report(writer, &view->status, view->recording);
    report_gaps(writer, view->recording);
}

static int show_status(int count, char **arguments)
{
    struct request request = {0};
    argp_parse(&parser, count, arguments, 0, NULL, &request);
    struct rankline_recording *recording = input_open(&request.input);
    struct view view = {.recording = recording};
    find_status(&view);
    writer_run(stdout, &(struct writer_options){.format = request.format, .recording = recording},
               write_sections, &view);
    status_free(&view.status);
    rankline_close(recording);
    return EXIT_SUCCESS;
}

SUBCOMMAND(.name = "status", .summary = "show where each rank is now, or was when it died", .parser = &parser,
           .run = show_status)
