/* Reads mpiP's MPIP variable, such as "-t 10.0 -k 2" or "-t10,-k2". */
#ifndef MPIP_H
#define MPIP_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

struct mpip_flags {
    bool concise;              /* -c */
    bool both_reports;         /* -v: concise and verbose */
    bool no_site_detail;       /* -d */
    bool plain_floats;         /* -e */
    bool full_paths;           /* -n */
    bool point_histogram;      /* -p */
    bool collective_histogram; /* -y */
    bool paused;               /* -o */
    bool no_report;            /* -z */
    bool has_stack_depth;      /* -k */
    uint32_t stack_depth;      /* 0 asks for no call sites */
    double threshold_percent;  /* -t: of MPI time, below which a site is not printed */
    char directory[PATH_MAX];  /* -f, or empty */
};

/* Fills `flags` from `text`, which may be NULL. Flags that tune mpiP's internals (-g -l -m -r -s -x) are
 * accepted and need no action. Each wrong one gives a sentence to `complain`, unless that is NULL. */
void mpip_parse(struct mpip_flags *flags, const char *text, void (*complain)(const char *sentence));

#endif
