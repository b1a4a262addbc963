#include "request.h"

#include "must.h"
#include "typed.h"
#include <unistd.h>
#include <wordexp.h>

enum {
    OPTION_NODES = 0x1000,
    OPTION_PER_NODE,
    OPTION_LAUNCHER,
    OPTION_ARGUMENTS,
    OPTION_THREADS,
    OPTION_INPUT
};
enum { OPTION_SETTING = 0x2000, OPTION_NEGATED = 0x3000, SETTING_LIMIT = 32, COUNT_LIMIT = 1 << 30 };

static const struct argp_option launch_options[] = {
    {.doc = "Starting the launcher:"},
    {"np", 'n', "N", .doc = "Start this many ranks, with the launcher of the program's MPI"},
    {"processes", .flags = OPTION_ALIAS},
    {"nodes", OPTION_NODES, "N", .doc = "Spread the ranks over this many nodes"},
    {"procs-per-node", OPTION_PER_NODE, "N", .doc = "Put this many ranks on each node"},
    {"launcher", OPTION_LAUNCHER, "COMMAND", .doc = "Use this launcher, such as srun"},
    {"mpiexec", .flags = OPTION_ALIAS},
    {"mpiargs", OPTION_ARGUMENTS, "TEXT", .doc = "More arguments for the launcher, quoted as for a shell"},
    {.doc = "The program:"},
    {"openmp-threads", OPTION_THREADS, "N", .doc = "Set OMP_NUM_THREADS on every rank"},
    {"input", OPTION_INPUT, "FILE", .doc = "Take standard input from this file"},
    {0}};

static struct argp_option options[3 * SETTING_LIMIT + LENGTH(launch_options)];

static const char *describe(const struct setting *setting)
{
    const char *help = setting->help, *variable = setting->variable;
    if (setting->run_initial)
        return must_format("%s [%s; default %s, or %s when relinked]", help, variable, setting->run_initial,
                           setting->initial);
    if (setting->initial) return must_format("%s [%s; default %s]", help, variable, setting->initial);
    return must_format("%s [%s]", help, variable);
}

__attribute__((constructor)) static void declare_options(void)
{
    struct argp_option *option = options;
    *option++ = (struct argp_option){.doc = "Settings, each also a variable:"};
    for (int place = 0; settings_declared[place].variable; place++) {
        const struct setting *setting = &settings_declared[place];
        if (!setting->option) continue;
        int key = setting->letter ? setting->letter : OPTION_SETTING + place;
        const char *value = setting->choices ? setting->choices : setting->value_name;
        *option++ = (struct argp_option){setting->option, key, value ? value : "yes|no",
                                         value ? 0 : OPTION_ARG_OPTIONAL, describe(setting)};
        if (setting->letter == 'o') *option++ = (struct argp_option){"dir", .flags = OPTION_ALIAS};
        if (!value && strncmp(setting->option, "no-", 3) != 0)
            *option++ = (struct argp_option){must_format("no-%s", setting->option), OPTION_NEGATED + place,
                                             .flags = OPTION_HIDDEN};
    }
    memcpy(option, launch_options, sizeof launch_options);
}

static error_t parse_setting(int key, const char *text, struct argp_state *state)
{
    struct run_request *request = state->input;
    for (int place = 0; key && settings_declared[place].variable; place++) {
        const struct setting *setting = &settings_declared[place];
        if (key != setting->letter && key != OPTION_SETTING + place && key != OPTION_NEGATED + place)
            continue;
        if (!text) text = key == OPTION_NEGATED + place ? "no" : "yes";
        /* A job that has already started is not ended over it. */
        if (!request->job.launched && !settings_assign(&request->settings, setting, text, NULL))
            argp_error(state, "--%s: '%.80s' is not %s", setting->option, text, setting->expected);
        setenv(setting->variable, text, 1);
        return 0;
    }
    return ARGP_ERR_UNKNOWN;
}

static uint32_t parse_count(struct argp_state *state, const char *option, const char *text)
{
    uint64_t count = 0;
    if (!typed_whole(text, &count) || !count || count > COUNT_LIMIT)
        argp_error(state, "%s: '%s' is not a whole number above 0", option, text);
    return (uint32_t)count;
}

static void parse_arguments(struct argp_state *state, const char *text, struct words *arguments)
{
    wordexp_t words;
    if (wordexp(text, &words, WRDE_NOCMD) != 0)
        argp_error(state, "--mpiargs: '%s' has an open quote or a shell's operator", text);
    else
        words_add_all(arguments, (const char *const *)words.we_wordv);
}

static error_t parse_launch(int key, const char *text, struct argp_state *state)
{
    struct run_request *request = state->input;
    struct launch *launch = &request->launch;
    switch (key) {
    case 'n':
        /* mpirun's spelling, "-np 4". */
        if (strcmp(text, "p") == 0 && state->next < state->argc) text = state->argv[state->next++];
        launch->ranks = parse_count(state, "-n", text);
        break;
    case OPTION_NODES: launch->nodes = parse_count(state, "--nodes", text); break;
    case OPTION_PER_NODE: launch->ranks_per_node = parse_count(state, "--procs-per-node", text); break;
    case OPTION_LAUNCHER: launch->launcher = text; break;
    case OPTION_ARGUMENTS: parse_arguments(state, text, &launch->arguments); break;
    default: return parse_setting(key, text, state);
    }
    request->launches = true;
    return 0;
}

static void check_launch(struct argp_state *state)
{
    const struct run_request *request = state->input;
    const struct launch *launch = &request->launch;
    if (!request->launches) return;
    if (launcher_find(&request->command).kind)
        argp_error(state, "give either -n and its kin, or a launcher with its own options, but not both");
    if (request->job.launched && request->job.size > 1)
        argp_error(state, "-n and its kin would start a launcher inside a launcher");
    uint64_t room = (uint64_t)launch->nodes * launch->ranks_per_node;
    if (room > COUNT_LIMIT || (room && launch->ranks > room) ||
        (launch->ranks && launch->ranks < launch->nodes))
        argp_error(state, "-n, --nodes and --procs-per-node do not fit together");
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct run_request *request = state->input;
    switch (key) {
    case OPTION_THREADS:
        setenv("OMP_NUM_THREADS", must_format("%u", parse_count(state, "--openmp-threads", text)), 1);
        words_add(&request->variables, "OMP_NUM_THREADS");
        return 0;
    case OPTION_INPUT: request->input = text; return 0;
    case ARGP_KEY_ARG: return ARGP_ERR_UNKNOWN;
    case ARGP_KEY_ARGS:
        words_add_all(&request->command, (const char *const *)state->argv + state->next);
        return 0;
    case ARGP_KEY_NO_ARGS: argp_error(state, "name the program to record"); return 0;
    case ARGP_KEY_END: check_launch(state); return 0;
    default: return parse_launch(key, text, state);
    }
}

const struct argp run_parser = {
    options, parse_option,
    "LAUNCHER [ARGUMENT...] PROGRAM [ARGUMENT...]\n-n N PROGRAM [ARGUMENT...]\nPROGRAM [ARGUMENT...]",
    "Records a program without relinking it, and writes its summary when it ends, however it ends."
    "\vPut it before the launcher, let it start the launcher, or put it inside:\n\n"
    "  rankline run mpirun -np 4 ./app\n"
    "  rankline run -n 4 ./app\n"
    "  srun rankline run ./app\n\n"
    "Standard input, output, signals and the exit status pass through. Values may have any letter case and "
    "spaces around them. mpiP's MPIP variable is read too. A recording is never overwritten: a new run takes "
    "a numbered name beside it."};

static void complain(const char *sentence)
{
    warnx("%s", sentence);
}

/* Leaves only right values, so that the library does not complain of one again. */
static void settle_variable(struct run_request *request, const struct setting *setting)
{
    const char *text = variable_value(setting->variable);
    if (text && settings_assign(&request->settings, setting, text, request->job.rank ? NULL : complain))
        return;
    if (setting->run_initial)
        setenv(setting->variable, setting->run_initial, 1);
    else
        unsetenv(setting->variable);
}

void run_request_read(struct run_request *request, int count, char **arguments)
{
    request->job = job_find();
    argp_parse(&run_parser, count, arguments, ARGP_IN_ORDER, NULL, request);
    for (const struct setting *setting = settings_declared; setting->variable; setting++)
        settle_variable(request, setting);
    settings_read(&request->settings, NULL);

    /* Ranks may start, or call MPI_Init, in another folder. */
    const char *directory = request->settings.directory;
    char here[PATH_MAX];
    if (*directory && *directory != '/' && getcwd(here, sizeof here))
        setenv("RANKLINE_DIR", must_format("%s/%s", here, directory), 1);
}
