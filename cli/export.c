/* `rankline export`: a trace for other viewers. */
#include "digest.h"
#include "folded_stacks.h"
#include "input.h"
#include "installation.h"
#include "job.h"
#include "must.h"
#include "otf2_export.h"
#include "output.h"
#include "perfetto_export.h"
#include "safe_text.h"
#include "subcommand.h"
#include <dlfcn.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMATS "otf2|perfetto|folded"
#define ANCHOR "traces.otf2"
#define PERFETTO_FILE "trace.pftrace"
enum format { FORMAT_OTF2, FORMAT_PERFETTO, FORMAT_FOLDED };
enum { OPTION_VIEWER = 0x200, OPTION_MPI };

struct request {
    struct input input;
    enum format format;
    enum otf2_viewer viewer;
    bool has_format, has_viewer;
    const char *output, *mpi;
};

static bool ends_with(const char *text, const char *ending)
{
    size_t length = strlen(text), tail = strlen(ending);
    return length >= tail && strcasecmp(text + length - tail, ending) == 0;
}

static void check_request(struct request *request, struct argp_state *state)
{
    const char *output = request->output;
    if (output && !*output) argp_error(state, "-o needs a path");
    if (!request->has_format && output &&
        (ends_with(output, ".pftrace") || ends_with(output, ".perfetto-trace")))
        request->format = FORMAT_PERFETTO;
    if (request->format != FORMAT_OTF2 && request->has_viewer)
        argp_error(state, "--viewer chooses a form of OTF2, and does not go with another format");
    bool piped = output && output_is_standard(output);
    if (piped && request->format == FORMAT_OTF2)
        argp_error(state, "an OTF2 archive is a folder, and cannot go to standard output");
    if (piped && request->format == FORMAT_PERFETTO && isatty(STDOUT_FILENO))
        argp_error(state, "a Perfetto trace is binary, and cannot go to a terminal");
}

static const char *parse_mpi(struct argp_state *state, const char *text)
{
    return parse_choice(state, "--mpi", text, "openmpi|mpich") ? "mpich" : "openmpi";
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct request *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT: state->child_inputs[0] = &request->input; return 0;
    case 'o': request->output = text; return 0;
    case 'f':
        request->format = (enum format)parse_choice(state, "--format", text, FORMATS);
        request->has_format = true;
        return 0;
    case OPTION_VIEWER:
        request->viewer = (enum otf2_viewer)parse_choice(state, "--viewer", text, OTF2_VIEWERS);
        request->has_viewer = true;
        return 0;
    case OPTION_MPI: request->mpi = parse_mpi(state, text); return 0;
    case ARGP_KEY_END: check_request(request, state); return 0;
    default: return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"format", 'f', FORMATS, 0, "What to write (default: otf2)"},
    {"output", 'o', "PATH", 0,
     "The archive's folder (default: DIR/otf2), the Perfetto file (default: DIR/" PERFETTO_FILE
     "), or the file of folded stacks (default: standard output)"},
    {"viewer", OPTION_VIEWER, OTF2_VIEWERS, 0,
     "Shape the OTF2 archive for this reader (default: vampir, the standard form)"},
    {"mpi", OPTION_MPI, "openmpi|mpich", 0, "The MPI of a parallel export, if its launcher does not tell"},
    {0},
};

static const struct argp parser = {
    options, parse_option, "DIR",
    "Write a trace for Vampir, ViTE, Scalasca, Pipit or Perfetto.\v"
    "The recording must have been made in trace mode. One from a job that crashed or hung is exported as far "
    "as it goes. An earlier export is replaced only when the new one is whole.\n\n"
    "The folded format is the CPU samples, from either mode, for flame graph tools.\n\n"
    "The OTF2 export uses all cores. To use several machines, start it with a launcher: mpirun -np 16 "
    "rankline export DIR.",
    (const struct argp_child[]){{&input_parser}, {0}}};

/* One task, as in a batch script or `srun -n 1`, is a serial export and loads no MPI. */
static struct team join_team(const struct request *request)
{
    struct team team = {.size = 1};
    struct job job = job_find();
    if (!job.launched || job.size == 1) return team;
    const char *mpi = request->mpi ? request->mpi : job.mpi ? job.mpi : installation_mpi(0)->name;
    char *path =
        must_format("%s/lib/rankline/export-%s.so", dirname(dirname(strdupa(installation_command()))), mpi);
    /* Open MPI's components look for its symbols in the global scope. */
    void *module = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    __typeof__(rankline_team_join) *join = module ? dlsym(module, "rankline_team_join") : NULL;
    if (!join)
        errx(EXIT_FAILURE, "cannot export in parallel with %s: %s. Run it with no launcher.", mpi, dlerror());
    free(path);
    join(&team);
    if (job.size && team.size != job.size)
        errx(EXIT_FAILURE,
             "the launcher started %u processes, but %s sees %u. Name the launcher's MPI with --mpi.",
             job.size, mpi, team.size);
    return team;
}

/* Never 0, and the same on processes that see the same recording. */
static uint64_t fingerprint(const struct rankline_recording *recording)
{
    const uint32_t counts[] = {recording->stream_count, recording->site_count,   recording->object_count,
                               recording->region_count, recording->metric_count, recording->damage_count};
    uint64_t digest = digest_bytes(counts, sizeof counts, 0);
    for (uint32_t i = 0; i < recording->stream_count; i++)
        digest =
            digest_bytes(&recording->streams[i].row_count, sizeof recording->streams[i].row_count, digest);
    return digest | 1;
}

/* Whether all processes have opened one and the same trace. If not, one of them says why. */
static bool agree(const struct team *team, uint64_t seen, const char *failure)
{
    uint64_t *all = must(calloc(team->size, sizeof *all));
    all[team->index] = seen;
    team_sum(team, all, team->size);
    uint32_t odd = 0;
    while (odd < team->size && all[odd] && all[odd] == all[0]) odd++;
    free(all);
    if (odd == team->index && !seen) warnx("%s", failure);
    if (odd == team->index && seen)
        warnx("processes 0 and %u see different recordings. A parallel export needs a job that has ended, in "
              "a folder that all hosts share.",
              odd);
    return odd == team->size;
}

static struct rankline_recording *open_trace(const struct input *input, const struct team *team)
{
    struct rankline_error error;
    struct rankline_recording *recording = rankline_open(input->directory, &input->selection, &error);
    if (recording && !recording->traced)
        snprintf(error.text, sizeof error.text,
                 "%s was recorded in profile mode, which keeps totals and no timeline. Record again with "
                 "RANKLINE_MODE=trace or `rankline run`; `rankline report` shows the totals.",
                 input->directory);
    if (agree(team, recording && recording->traced ? fingerprint(recording) : 0, error.text))
        return recording;
    if (recording) rankline_close(recording);
    return NULL;
}

static void tell_result(const struct rankline_recording *recording, const char *path)
{
    if (!recording->complete)
        warnx("the run is incomplete, and is exported as far as it goes%s; `rankline report` says what is "
              "missing",
              recording->damage_count ? ", without its damaged parts" : "");
    if (output_is_standard(path)) return;
    write_safely(stdout, path);
    putchar('\n');
}

static int export_otf2(const struct request *request, const struct rankline_recording *recording,
                       const struct team *team)
{
    char *folder =
        request->output ? must(strdup(request->output)) : output_beside_raw(recording->directory, "otf2");
    /* People name the file that viewers open as often as its folder. */
    const char *chosen = strcmp(basename(strdupa(folder)), ANCHOR) == 0 ? dirname(folder) : folder;
    otf2_export(recording, chosen, request->viewer, team);
    char *anchor = must_format("%s%s" ANCHOR, chosen, ends_with(chosen, "/") ? "" : "/");
    if (team->index == 0) tell_result(recording, anchor);
    free(anchor);
    free(folder);
    return EXIT_SUCCESS;
}

static int export_perfetto(const struct request *request, const struct rankline_recording *recording)
{
    const char *given = request->output;
    struct stat status;
    bool is_folder = given && stat(given, &status) == 0 && S_ISDIR(status.st_mode);
    char *path = given ? must_format("%s%s", given, is_folder ? "/" PERFETTO_FILE : "")
                       : output_beside_raw(recording->directory, PERFETTO_FILE);
    FILE *file = output_open(path);
    if (file) perfetto_export(recording, file);
    bool written = file && output_close(file);
    if (written) tell_result(recording, path);
    free(path);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int export_folded(const struct request *request)
{
    struct rankline_recording *recording = input_open(&request->input);
    FILE *file = output_open(request->output);
    bool has_samples = file && folded_stacks_write(file, recording);
    if (file && !has_samples) {
        warnx("there are no CPU samples in %s: record with `rankline run`, or set RANKLINE_SAMPLE_HZ",
              request->input.directory);
        output_discard(file);
    }
    bool written = has_samples && output_close(file);
    if (written) tell_result(recording, request->output);
    rankline_close(recording);
    return written ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int export(int count, char **arguments)
{
    struct request request = {0};
    argp_parse(&parser, count, arguments, 0, NULL, &request);
    /* The other formats are one file, which one process writes. */
    if (request.format != FORMAT_OTF2 && job_find().rank > 0) return EXIT_SUCCESS;
    if (request.format == FORMAT_FOLDED) return export_folded(&request);
    struct team team = request.format == FORMAT_OTF2 ? join_team(&request) : (struct team){.size = 1};
    struct rankline_recording *recording = open_trace(&request.input, &team);
    int status = EXIT_FAILURE;
    if (recording) {
        status = request.format == FORMAT_OTF2 ? export_otf2(&request, recording, &team)
                                               : export_perfetto(&request, recording);
        rankline_close(recording);
    }
    if (team.leave) team.leave();
    return status;
}

SUBCOMMAND(.name = "export", .summary = "write a trace as OTF2 or for Perfetto", .parser = &parser,
           .run = export)
