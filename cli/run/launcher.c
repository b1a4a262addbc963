#include "launcher.h"

#include "must.h"
#include "typed.h"
#include <fnmatch.h>
#include <libgen.h>
#include <unistd.h>

static bool folder_has(const char *folder, const char *name)
{
    char *path = must_format("%s/%s", folder, name);
    bool found = access(path, X_OK) == 0;
    free(path);
    return found;
}

/* mpirun is every MPI's name, so the file that it links to decides, and then the files beside it. */
static struct launcher identify(const char *word)
{
    const char *slash = strrchr(word, '/'), *name = slash ? slash + 1 : word;
    bool plain = fnmatch("mpi@(run|exec)*", name, FNM_EXTMATCH) == 0 || typed_is(name, "orterun|prterun");
    if (!plain && !typed_is(name, "srun|aprun|jsrun|ibrun|lrun|flux")) return (struct launcher){0};
    char *path = program_locate(word), *real = path ? realpath(path, NULL) : NULL;
    free(path);
    if (!real) return (struct launcher){0};

    char *target = strrchr(real, '/');
    *target++ = '\0';
    struct launcher launcher = {LAUNCHER_OTHER, .folder = real};
    bool hydra = strstr(target, "hydra");
    if (typed_is(name, "srun")) {
        launcher.kind = LAUNCHER_SRUN;
    } else if (plain && !hydra &&
               (typed_is(target, "orterun|prterun|prte") || folder_has(real, "ompi_info"))) {
        launcher.kind = LAUNCHER_OPENMPI;
        launcher.mpi = "openmpi";
    } else if (plain && (hydra || folder_has(real, "mpiexec.hydra"))) {
        launcher.kind = LAUNCHER_HYDRA;
        launcher.mpi = "mpich";
    }
    return launcher;
}

struct launcher launcher_find(const struct words *command)
{
    for (size_t place = 0; place < command->count; place++) {
        struct launcher launcher = identify(command->items[place]);
        launcher.place = place;
        if (launcher.kind) return launcher;
    }
    return (struct launcher){0};
}

/* A launcher of another MPI would start each rank as a job of its own. */
static const char *choose(const struct program *program)
{
    const char *beside = "";
    if (program->mpi_library)
        beside = must_format("%s/bin/mpiexec", dirname(dirname(strdupa(program->mpi_library))));
    const char *candidates[] = {beside, "mpiexec", "mpirun", must_format("mpiexec.%s", program->mpi), "srun"};
    for (size_t i = 0; i < LENGTH(candidates); i++) {
        struct launcher launcher = identify(candidates[i]);
        if (launcher.kind && (!launcher.mpi || strcmp(launcher.mpi, program->mpi) == 0)) return candidates[i];
    }
    errx(EXIT_FAILURE, "found no launcher for %s; load its module, or name one with --launcher",
         program->mpi);
}

static void add_number(struct words *command, const char *option, const char *format, uint32_t number)
{
    if (number) words_add(command, option, must_format(format, number));
}

struct words launcher_command(const struct launch *launch, const struct program *program)
{
    struct words command = {0};
    words_add(&command, launch->launcher ? launch->launcher : choose(program));
    enum launcher_kind kind = identify(command.items[0]).kind;
    uint32_t ranks = launch->ranks, nodes = launch->nodes, each = launch->ranks_per_node;
    if (!ranks) ranks = nodes * (each ? each : 1);
    add_number(&command, "-n", "%u", ranks);
    if (kind == LAUNCHER_SRUN) {
        add_number(&command, "--nodes", "%u", nodes);
        add_number(&command, "--ntasks-per-node", "%u", each);
    } else {
        /* These take as many nodes as they fill. */
        if (nodes && !each) each = (ranks + nodes - 1) / nodes;
        if (kind == LAUNCHER_OPENMPI)
            add_number(&command, "--map-by", "ppr:%u:node", each);
        else
            add_number(&command, "-ppn", "%u", each);
    }
    ARRAY_EACH(word, &launch->arguments) words_add(&command, *word);
    return command;
}
