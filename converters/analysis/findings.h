/* What to fix: a short list, ranked by the time to gain. Any analysis may add to it. */
#ifndef FINDINGS_H
#define FINDINGS_H

#include "array.h"
#include <rankline/reader.h>

/* The texts are plain sentences that may quote the user's symbols and paths: outputs must escape them. */
struct finding {
    /* A constant for scripts: "imbalance", "slow_rank", "slow_host", "serialization", "small_messages",
     * "barriers", "polling", "transfer", or another analysis's own. */
    const char *kind;
    uint64_t gain;     /* nanoseconds off the run time */
    uint32_t site;     /* the source line to look at, or 0 */
    uint32_t end_site; /* if it is about the code between two calls: `site` is the first, this the second */
    uint32_t sample_site; /* a sample site in the function at fault, or 0 */
    int32_t rank;         /* the rank at fault, or -1 */
    char *title, *evidence, *remedy;
};

struct findings {
    uint64_t run_time;
    double parallel_efficiency; /* 0 if unknown */
    ARRAY(struct finding) list; /* by gain, descending */
    bool judged;                /* there was enough to go by; with an empty list, the run is healthy */
};

/* Puts a finding in its place, and takes over its three texts, which come from must_format. One that gains
 * less than 1% of the run, or falls off the end of the list, is dropped. */
void findings_add(struct findings *findings, struct finding finding);

/* One sentence for when the list is empty: that the run is healthy, or why that cannot be said. */
const char *findings_all_clear(const struct findings *findings);

void findings_free(struct findings *findings);

#endif
