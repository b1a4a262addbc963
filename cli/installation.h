/* Finds the other parts of this installation from where the command itself is, so that the tree can move. */
#ifndef INSTALLATION_H
#define INSTALLATION_H

#include <stddef.h>

/* The absolute path of the command. */
const char *installation_command(void);

struct served_mpi {
    const char *name, *version, *compiler;
};

/* The MPIs that it serves, the default first; NULL past the last. */
const struct served_mpi *installation_mpi(size_t place);

/* The absolute path of the tracing library for `mpi`, which may not exist. The caller frees it. */
char *installation_library(const char *mpi);

#endif
