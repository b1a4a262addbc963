/* Runs the analyses of a recording and holds their results, which every output shows and none adds to. */
#ifndef ANALYSIS_H
#define ANALYSIS_H

#include "diagnosis.h"
#include "misuse.h"
#include "resources.h"
#include "status.h"
#include "timeline.h"
#include "totals.h"
#include "verdict.h"

struct analysis_options {
    bool by_rank;        /* see totals_options */
    bool function_sites; /* for mpiP's report at a stack depth of 0 */
    bool totals_only;    /* leave out whatever needs the trace replayed */
    bool timeline;       /* for the page */
};

/* A part that is a pointer is NULL if it was not asked for, or if the recording has nothing for it. */
struct analysis {
    const struct rankline_recording *recording;
    struct totals *totals;         /* never NULL */
    struct totals *function_sites; /* the same, with one site for each function */
    struct status status;
    struct misuse misuse;
    struct resources resources;
    struct diagnosis *diagnosis;
    struct timeline *timeline;
    struct verdict verdict;
};

/* `recording` must outlive the result. */
struct analysis *analysis_run(const struct rankline_recording *recording,
                              const struct analysis_options *options);
void analysis_free(struct analysis *analysis);

#endif
