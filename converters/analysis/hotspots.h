/* Where the program's own code spends its CPU time, from samples: by function, line and call path. Times are
 * nanoseconds, summed over threads and ranks. Samples inside MPI, I/O and the tracer count only in `by_kind`.
 */
#ifndef HOTSPOTS_H
#define HOTSPOTS_H

#include "totals.h"

enum sample_kind {
    SAMPLED_SERIAL,   /* the main thread, outside parallel regions */
    SAMPLED_PARALLEL, /* the main thread, beside others */
    SAMPLED_WORKER,
    SAMPLED_MAIN_SYNCHRONISING, /* in the OpenMP runtime */
    SAMPLED_WORKER_SYNCHRONISING,
    SAMPLED_MPI, /* with MPI's own threads */
    SAMPLED_IO,
    SAMPLED_TRACER,
    SAMPLED_KINDS
};

struct sampled_times {
    uint64_t of[SAMPLED_KINDS];
};

/* Code with no symbol is one function for each module, "[libfoo.so]", and so is the OpenMP runtime. */
struct hot_function {
    char *name;
    uint64_t total;     /* with what it calls, as far as the stacks reach */
    struct spread self; /* over all counted ranks */
    uint32_t site;      /* a sample site on its hottest line, or 0 if no line is known */
};

struct hot_line {
    uint32_t site; /* a sample site on it */
    struct spread self;
};

struct call_node {
    uint32_t parent; /* its place in the array from 1, which is before this one; 0 for a root */
    uint32_t depth;
    const char *function;
    uint64_t self, total;
};

struct hotspots {
    uint64_t period; /* of sampling; 0 if there was none, and then nothing here was measured */
    bool has_stacks;
    uint64_t time; /* of all samples */
    struct sampled_times by_kind;
    struct sampled_times *ranks;          /* for every rank of the recording */
    uint64_t *site_samples;               /* counts in the program's own code, by the reader's site number */
    ARRAY(struct hot_function) functions; /* by self time, descending */
    ARRAY(struct hot_line) lines;         /* likewise */
    ARRAY(struct call_node) graph;        /* depth first, the longest first; empty without stacks */

    struct hotspots_work *work;
};

/* Add the counted ranks in order, and then finish. */
void hotspots_begin(struct hotspots *hotspots, const struct rankline_recording *recording);
void hotspots_add_rank(struct hotspots *hotspots, uint32_t rank, const struct rankline_total *lines,
                       size_t count);
void hotspots_finish(struct hotspots *hotspots);
void hotspots_free(struct hotspots *hotspots);

#endif
