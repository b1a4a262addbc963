/* rankline summarise: the two files that a run leaves beside its recording. */
#include "derive.h"
#include "input.h"
#include "must.h"
#include "output.h"
#include "safe_text.h"
#include "subcommand.h"
#include <dirent.h>
#include <sys/stat.h>

/* About ten seconds of work each, on the one core that a rank is bound to; docs/reports.md states them. */
enum {
    AUTOMATIC_REPLAY_ROWS = 40 * 1000 * 1000,
    RANKS_THAT_HALVE_REPLAY = 4000, /* its state outgrows the caches */
    AUTOMATIC_TOTALS_ROWS = 200 * 1000 * 1000,
    AUTOMATIC_FILES = 20 * 1000,
    AUTOMATIC_BYTES = 1 << 30
};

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
    "large to summarise while the job held its nodes. Earlier files of those names are replaced.",
    .children = (const struct argp_child[]){{.argp = &directory_parser}, {0}}};

/* Opening a recording reads all of it, so its size must be judged from outside. */
static bool is_too_large_to_open(const char *directory)
{
    char *path = must_format("%s/raw", directory);
    DIR *raw = opendir(path);
    free(path);
    if (!raw) return false;
    uint64_t files = 0, bytes = 0;
    for (struct dirent *entry;
         files <= AUTOMATIC_FILES && bytes <= AUTOMATIC_BYTES && (entry = readdir(raw));) {
        const char *suffix = strrchr(entry->d_name, '.');
        struct stat status;
        if (!suffix || strcmp(suffix, ".log") != 0 || fstatat(dirfd(raw), entry->d_name, &status, 0))
            continue;
        files++;
        bytes += status.st_size;
    }
    closedir(raw);
    return files > AUTOMATIC_FILES || bytes > AUTOMATIC_BYTES;
}

static uint64_t rows_of(const struct rankline_recording *recording)
{
    uint64_t rows = 0;
    for (uint32_t stream = 0; stream < recording->stream_count; stream++)
        rows += recording->streams[stream].row_count;
    return rows;
}

/* One line, in one write, since other ranks may be writing too. */
static void say(const char *text, const char *directory_for_later)
{
    char *line;
    size_t length;
    FILE *file = must(open_memstream(&line, &length));
    fputs("rankline: ", file);
    write_safely(file, text);
    if (directory_for_later) {
        char *command = command_text((const char *[]){"rankline", "summarise", directory_for_later}, 3);
        write_safely(file, command);
        free(command);
    }
    fputc('\n', file);
    fclose(file);
    fputs(must(line), stderr);
    free(line);
}

static int leave_for_later(const char *directory)
{
    say("the recording is too large to summarise while the job waits; run: ", directory);
    return EXIT_SUCCESS;
}

static int write_summary(const struct rankline_recording *recording, bool totals_only)
{
    struct derive_request request = {0};
    derive_apply_mpip(&request, rankline_find_fact(recording->facts, recording->fact_count, "mpip"), NULL);
    struct analysis_options needs = derive_needs(recording, &request);
    needs.totals_only = totals_only;
    needs.timeline = !totals_only;
    struct analysis *analysis = analysis_run(recording, &needs);

    char *summary = output_beside_raw(recording->directory, "summary.txt");
    char *page = output_beside_raw(recording->directory, "report.html");
    int status = derive_write(summary, analysis, &request);
    if (status == EXIT_SUCCESS) status = derive_write(page, analysis, &(struct derive_request){.html = true});
    if (status == EXIT_SUCCESS) {
        char *text = must_format(
            "wrote %s and report.html%s%s", summary, recording->complete ? "" : " (the run is incomplete)",
            totals_only ? ", with the totals alone; for the waits and the timeline, run: " : "");
        say(text, totals_only ? recording->directory : NULL);
        free(text);
    }
    free(summary);
    free(page);
    analysis_free(analysis);
    return status;
}

/* If `automatic`, the user is waiting for a job to end, so long work is left for later. */
static int summarise_directory(const char *directory, bool automatic)
{
    if (automatic && is_too_large_to_open(directory)) return leave_for_later(directory);
    struct rankline_recording *recording = input_open(&(struct input){directory, {.to = UINT64_MAX}});
    uint64_t rows = automatic ? rows_of(recording) : 0;
    bool totals_only = rows + rows * recording->rank_count / RANKS_THAT_HALVE_REPLAY > AUTOMATIC_REPLAY_ROWS;
    int status =
        rows > AUTOMATIC_TOTALS_ROWS ? leave_for_later(directory) : write_summary(recording, totals_only);
    rankline_close(recording);
    return status;
}

static int summarise(int count, char **arguments)
{
    struct request request = {0};
    argp_parse(&parser, count, arguments, 0, NULL, &request);
    return summarise_directory(request.input.directory, request.automatic);
}

SUBCOMMAND(.name = "summarise", .summary = "write a recording's summary.txt and report.html",
           .parser = &parser, .run = summarise)
