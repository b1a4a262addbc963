/* What a program's shared libraries tell about it. */
#ifndef PROGRAM_H
#define PROGRAM_H

#include "words.h"

struct program {
    const char *mpi;         /* "openmpi", "mpich", or NULL if it links neither */
    const char *mpi_library; /* the path of that library, or NULL */
    bool address_sanitizer;
};

/* The path at which execvp would find `name`, or NULL. */
char *program_locate(const char *name);

/* Describes the first program on a command line that links MPI. Launchers, wrappers and options may precede
 * it. */
struct program program_inspect(const struct words *command);

#endif
