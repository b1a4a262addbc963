/* Private to the totals: adds up the lines of one rank after another. */
#ifndef TOTALS_GATHER_H
#define TOTALS_GATHER_H

#include "table.h"
#include "totals.h"

struct gathered_bin {
    uint64_t key;
    struct function_bin value;
};

struct gathered_file {
    uint64_t key; /* the digest of the path */
    struct file_totals value;
    uint32_t last_rank;
};

struct region_share {
    uint64_t key; /* the region */
    uint64_t visits, time, mpi;
};

struct gather {
    const struct rankline_recording *recording;
    const struct totals_options *options;
    struct totals *totals;         /* its sites and functions are in order of appearance */
    uint32_t *function_ids;        /* like totals->site_ids */
    uint32_t *first_sites;         /* by function */
    struct region_totals *regions; /* by the reader's number */
    TABLE(struct gathered_bin) bins;
    TABLE(struct gathered_file) files;
    struct rankline_span span; /* of all ranks' application time */

    /* Of the rank in hand. */
    uint32_t rank;
    struct site_rank *site_shares; /* by place in totals->sites; `rank` is 1 where it is in use */
    ARRAY(uint32_t) shared_sites;
    uint64_t *function_shares; /* by place in totals->functions */
    TABLE(struct region_share) region_shares;
};

void gather_open(struct gather *gather, const struct rankline_recording *recording,
                 const struct totals_options *options);
/* Ranks come in ascending order. Changes `lines`. */
void gather_rank(struct gather *gather, uint32_t rank, struct rankline_total *lines, size_t count);
/* Frees all but gather->totals. */
void gather_close(struct gather *gather);

#endif
