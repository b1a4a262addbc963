/* Compares runs: before and after a change, or a series of rank counts. Times are nanoseconds. Functions and
 * sites are compared by their mean time a rank, which is what they add to the run time. The result holds
 * copies, so each recording can be closed before the next is opened. */
#ifndef COMPARE_H
#define COMPARE_H

#include "analysis.h"

struct compared_run {
    char *directory;
    ARRAY(char *) arguments;
    uint32_t ranks;
    bool complete;
    uint64_t wall, calls;
    double compute, mpi, io; /* means over ranks; MPI-IO is in `io` alone */
    struct efficiency efficiency;

    /* Against the first run; NAN where a run took no time. */
    double speedup;             /* its wall time over this one's */
    double ideal_speedup;       /* the ratio of their rank counts; 1 for weak scaling */
    double scaling_efficiency;  /* speedup / ideal_speedup */
    double computation_scaling; /* POP's: its compute time over this one's, summed over ranks unless weak */
};

struct compared_value {
    bool present;
    uint32_t line; /* of a site in this run, or 0 */
    uint64_t calls, time, sent_bytes;
    double mean;
};

/* An MPI function or a call site. A site whose line moved between builds stays one row, provided that its
 * caller still has as many calls of that function. */
struct compared_row {
    char *function;
    char *caller, *file;           /* NULL for a function; `file` may be empty */
    struct compared_value *values; /* one for each run */
    double change;                 /* of the mean, from the first run to the last */
    double lost; /* the last run's mean, less what ideal scaling from the first would give */
    /* The run from which on it no longer scales, if it loses 1% of the last run or more; else 0. */
    size_t stops_at;
};

typedef ARRAY(struct compared_row) compared_rows;

struct comparison {
    bool weak;    /* the work grows with the ranks */
    bool scaling; /* the rank counts differ, and then the runs are in order of them */
    ARRAY(struct compared_run) runs;
    compared_rows functions, sites; /* by `lost` if scaling, else by the size of `change`; descending */

    struct comparison_work *work;
};

/* Add exactly `run_count` runs, and then finish. */
struct comparison *comparison_begin(size_t run_count, bool weak);
void comparison_add(struct comparison *comparison, const struct analysis *analysis);
void comparison_finish(struct comparison *comparison);
void comparison_free(struct comparison *comparison);

/* A row's line in the last run that has it, or 0. */
uint32_t compared_line(const struct comparison *comparison, const struct compared_row *row);

#endif
