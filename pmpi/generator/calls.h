/* The generator's model of the MPI calls: each prototype of mpi.h, with its line of calls.table. */
#ifndef CALLS_H
#define CALLS_H

#include "array.h"

enum { PARAMETER_LIMIT = 13 }; /* as MOST_PARAMETERS in library.c */

enum option {
    OPTION_NONBLOCKING = 1,
    OPTION_PERSISTENT = 2,
    OPTION_MAKES = 4,
    OPTION_FREES = 8,
    OPTION_COMPLETES = 16,
    OPTION_OWN = 32
};

struct description {
    const char *name; /* without "MPI_" */
    const char *role;
    const char *hook;                      /* or NULL */
    const char *meanings[PARAMETER_LIMIT]; /* NULL for a parameter that the hook does not need */
    const char *variant, *flags;           /* or NULL */
    unsigned options;
    bool is_persistent;
};

struct mpi_call {
    struct description description;
    int parameter_count;
    const char *types[PARAMETER_LIMIT]; /* as they can stand in a cast */
};

struct mpi_calls {
    struct mpi_call *items;
    size_t count, capacity;
};

/* Reads a whole file as a string, or ends the program. */
char *read_text(const char *path);

/* The functions of a preprocessed mpi.h that get a wrapper, sorted by name. Takes over `header`. */
void read_prototypes(struct mpi_calls *calls, char *header);

/* Gives each call its description. Takes over `table`, and ends the program on a mistake in it. */
void describe_calls(struct mpi_calls *calls, char *table);

#endif
