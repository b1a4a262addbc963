#include "derive.h"

#include "html.h"
#include "mpip.h"
#include "must.h"
#include "output.h"
#include "subcommand.h"
#include "typed.h"
#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

/* About ten seconds of work each, on the one core that a rank is bound to; docs/reports.md states them. */
enum {
    AUTOMATIC_REPLAY_ROWS = 40 * 1000 * 1000,
    RANKS_THAT_HALVE_REPLAY = 4000, /* its state outgrows the caches */
    AUTOMATIC_TOTALS_ROWS = 200 * 1000 * 1000,
    AUTOMATIC_FILES = 20 * 1000,
    AUTOMATIC_BYTES = 1 << 30
};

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

static char *path_in(const char *directory, const char *name)
{
    size_t length = strlen(directory);
    char *path;
    return must(
        asprintf(&path, "%s%s%s", directory, length && directory[length - 1] == '/' ? "" : "/", name) < 0
            ? NULL
            : path);
}

/* A recording can be named by its raw/ folder, where nothing derived belongs. */
static char *path_beside_raw(const char *directory, const char *name)
{
    char *raw = path_in(directory, "raw"), *real = realpath(directory, NULL), *path;
    if (access(raw, F_OK) && real && !strcmp(basename(real), "raw")) {
        *basename(real) = 0;
        path = path_in(real, name);
    } else {
        path = path_in(directory, name);
    }
    free(raw);
    free(real);
    return path;
}

/* Opening a recording reads all of it, so its size must be judged from outside. */
static bool is_too_large_to_open(const char *directory)
{
    char *path = path_in(directory, "raw");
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

    char *summary = path_beside_raw(recording->directory, "summary.txt");
    char *page = path_beside_raw(recording->directory, "report.html");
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

int derive_summary(const char *directory, bool automatic)
{
    if (automatic && is_too_large_to_open(directory)) return leave_for_later(directory);
    struct rankline_error error;
    struct rankline_recording *recording = rankline_open(directory, NULL, &error);
    if (!recording) {
        warnx("%s", error.text);
        return EXIT_FAILURE;
    }
    uint64_t rows = automatic ? rows_of(recording) : 0;
    bool totals_only = rows + rows * recording->rank_count / RANKS_THAT_HALVE_REPLAY > AUTOMATIC_REPLAY_ROWS;
    int status =
        rows > AUTOMATIC_TOTALS_ROWS ? leave_for_later(directory) : write_summary(recording, totals_only);
    rankline_close(recording);
    return status;
}
