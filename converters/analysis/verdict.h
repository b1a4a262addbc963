/* What bounds a run, in one sentence. */
#ifndef VERDICT_H
#define VERDICT_H

#include "phrase.h"

struct analysis;

struct verdict {
    const char *bound; /* "compute", "mpi" or "io"; NULL if no time was recorded */
    struct phrase text;
    /* Shares of the application time, or NAN if not measured. MPI-IO is in `io` alone. */
    double compute, mpi, io, tracer;
};

/* Call it once the other parts of `analysis` are there. */
struct verdict verdict_of(const struct analysis *analysis);

#endif
