/* Recognises MPI launchers, and words a launch for each. */
#ifndef LAUNCHER_H
#define LAUNCHER_H

#include "program.h"
#include <stdint.h>

enum launcher_kind { LAUNCHER_NONE, LAUNCHER_OPENMPI, LAUNCHER_HYDRA, LAUNCHER_SRUN, LAUNCHER_OTHER };

struct launcher {
    enum launcher_kind kind;
    size_t place;       /* on the command line */
    const char *folder; /* that really holds it */
    const char *mpi;    /* that it belongs to, or NULL */
};

/* The first launcher on a command line. Wrappers such as `time` may precede it. */
struct launcher launcher_find(const struct words *command);

/* What the user asked `rankline run` to launch. 0 or NULL where nothing was said. */
struct launch {
    uint32_t ranks, nodes, ranks_per_node;
    const char *launcher;
    struct words arguments; /* for the launcher */
};

/* The launcher's part of a command line for `program`. Ends the command if there is no launcher. */
struct words launcher_command(const struct launch *launch, const struct program *program);

#endif
