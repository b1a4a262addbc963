/* Mistakes in the use of MPI: what was never completed, freed or received, and calls that returned errors.
 * A clean program has none. A rank that did not reach MPI_Finalize is not blamed for what it left open. */
#ifndef MISUSE_H
#define MISUSE_H

#include "array.h"
#include "ledger.h"

enum misuse_kind {
    MISUSE_FAILED_CALL,
    MISUSE_MESSAGE,
    MISUSE_REQUEST,
    MISUSE_COMMUNICATOR,
    MISUSE_DATATYPE,
    MISUSE_WINDOW,
    MISUSE_FILE
};

/* One kind of mistake at one site, over all ranks. */
struct misuse_finding {
    enum misuse_kind kind;
    uint32_t site; /* the call that failed, sent or created; 0 if unknown */
    uint64_t count;
    char *ranks; /* "0-3,8" */
    char *text;  /* "2 requests from MPI_Irecv at halo.c:40 were never completed (ranks 0-1)." */
};

struct misuse {
    ARRAY(struct misuse_finding) findings; /* by kind, then by site */
};

/* `ledger` is settled. The result does not point into it. */
void misuse_find(struct misuse *misuse, const struct rankline_recording *recording,
                 const struct ledger *ledger);
void misuse_free(struct misuse *misuse);

/* For machine-readable outputs: "request_not_completed". */
const char *misuse_kind_name(enum misuse_kind kind);

#endif
