/* The totals of a recording, in either mode: by rank, function, call site, message size, pair of ranks, user
 * region and file. Times are nanoseconds. Only ranks that are selected and readable count. */
#ifndef TOTALS_H
#define TOTALS_H

#include "array.h"
#include <rankline/reader.h>

/* Single values, such as the durations of calls. */
struct tally {
    uint64_t count, sum, minimum, maximum;
};

/* One value for each rank, such as its time in a function. */
struct spread {
    uint32_t ranks;
    uint32_t minimum_rank, maximum_rank;
    uint64_t sum, minimum, maximum;
    double mean;
    double squares; /* of the distances from the mean; see spread_deviation */
};

void tally_add(struct tally *tally, struct tally more);
void spread_add(struct spread *spread, uint32_t rank, uint64_t value);
/* The sample standard deviation; 0 for fewer than two ranks. */
double spread_deviation(const struct spread *spread);

/* `part / whole`, or 0 if there is no whole. */
static inline double share_of(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

/* Where the time of a rank's main thread went: app = compute + mpi + posix_io + tracer. */
struct time_split {
    /* From the end of MPI_Init, or the last reset, to the start of MPI_Finalize; inside the window; less
     * pauses. */
    uint64_t app;
    uint64_t compute;
    uint64_t mpi;        /* with `mpi_io` and `unfinished`; never MPI_Init or MPI_Finalize */
    uint64_t mpi_io;     /* in MPI_File calls */
    uint64_t unfinished; /* in an MPI call that had not returned, and so is in no function's or site's time */
    uint64_t posix_io;
    uint64_t tracer;
    /* Not part of `app`: */
    uint64_t paused;
    uint64_t other_threads_mpi;
};

struct rank_totals {
    bool counted;
    struct time_split time;
    uint64_t calls;
    uint64_t sent_bytes, received_bytes;
};

/* What mpiP keeps for a site: the durations of its calls, and the bytes of its messages and collectives, its
 * file accesses and its one-sided accesses. Bytes belong to the site that posted them, and cancelled sends
 * are taken out. */
enum measure { MEASURE_TIME, MEASURE_SENT, MEASURE_IO, MEASURE_RMA, MEASURE_COUNT };

struct site_rank {
    uint32_t rank;
    struct tally measures[MEASURE_COUNT];
};

/* A site that calls MPI, on all threads. */
struct site_totals {
    uint32_t site;    /* the reader's number */
    uint32_t id;      /* the number that reports show: its place in `sites`, from 1 */
    bool in_app_time; /* false for MPI_Init and MPI_Finalize */
    struct tally measures[MEASURE_COUNT];
    struct spread spreads[MEASURE_COUNT]; /* of each rank's sum, over the ranks that have any */
    struct tally messages;                /* the point-to-point part of MEASURE_SENT */
    uint64_t sent_bytes;                  /* by messages, collectives and one-sided accesses */
    uint64_t received_bytes;
    uint64_t failed_polls, cancelled_sends, errors;
    ARRAY(struct site_rank) ranks; /* ascending; empty unless totals_options.by_rank */
};

struct function_totals {
    uint32_t function; /* the reader's number */
    bool in_app_time;
    uint64_t calls, failed_polls;
    struct spread time; /* over all counted ranks, also those that never called it */
    uint64_t sent_bytes, received_bytes, io_bytes;
};

/* Class c holds the numbers that need c bits: 0, 1, 2 to 3, 4 to 7 and so on. */
enum { SIZE_CLASSES = 65 };
uint64_t size_class_lowest(unsigned size_class);
uint64_t size_class_highest(unsigned size_class);

struct size_bin {
    uint64_t count, bytes;
    uint64_t time; /* of collectives only */
};

/* The messages or collectives of one function, by the classes of communicator size and bytes. */
struct function_bin {
    uint32_t function;
    bool collective;
    uint8_t ranks_class, bytes_class;
    struct size_bin bin;
};

/* Point-to-point messages, as their sender counted them. */
struct pair_totals {
    uint32_t from, to;
    uint64_t messages, bytes;
};

struct region_totals {
    uint32_t region; /* the reader's number */
    uint32_t depth;  /* 0 for an outermost one */
    uint64_t visits;
    struct spread time, mpi, useful; /* over the ranks that entered it; useful = time - mpi */
};

struct file_transfers {
    uint64_t calls, bytes, time;
};

/* All openings of one path, through MPI-IO or else through POSIX and stdio. */
struct file_totals {
    const char *path;
    bool posix;
    uint32_t ranks; /* that used it */
    struct file_transfers by_kind[RANKLINE_IO_METADATA + 1];
    uint64_t time;
};

struct totals {
    uint32_t counted_ranks;
    struct rank_totals *ranks; /* for every rank of the recording */
    struct time_split time;    /* summed over ranks */
    struct spread app, mpi, compute;
    uint64_t wall; /* from the earliest start of a rank's application time to the latest end */
    uint64_t calls;
    uint64_t call_time;            /* of all functions and sites that are in_app_time, on all threads */
    uint64_t bytes[MEASURE_COUNT]; /* the sum of each measure of bytes over the sites */

    ARRAY(struct function_totals) functions; /* those called; longest first, then those not in_app_time */
    ARRAY(struct site_totals) sites;         /* likewise */
    uint32_t *site_ids;                      /* by the reader's number; 0 for a site that is not in `sites` */

    struct size_bin message_sizes[SIZE_CLASSES], collective_sizes[SIZE_CLASSES];
    ARRAY(struct function_bin) function_bins;
    ARRAY(struct pair_totals) pairs; /* by sender, then receiver */
    uint64_t messages, message_bytes;
    ARRAY(struct pair_totals) heaviest_pairs; /* at most HEAVIEST_PAIRS, by bytes */
    ARRAY(struct region_totals) regions; /* each before those nested in it; longest first among siblings */
    struct file_totals io;               /* the sum of `files`, with no path or ranks */
    ARRAY(struct file_totals) files;     /* longest first */
};

enum { HEAVIEST_PAIRS = 10 };

struct totals_options {
    bool by_rank; /* keep each site's figures for each rank, which takes memory for sites times ranks */
    bool one_site_per_function; /* as mpiP at a stack depth of 0; the first site stands for the others */
    /* Shown each counted rank's lines, one rank at a time and in order, so that no other analysis need fold
     * the trace again. It may be called on any thread. May be NULL. */
    void (*observe)(void *context, uint32_t rank, const struct rankline_total *lines, size_t count);
    void *context;
    /* By stream: a counting cursor that spares decoding the stream again, or NULL. May be NULL itself. */
    struct rankline_cursor *const *counted;
};

/* The result refers to `recording`, which must outlive it. */
struct totals *totals_compute(const struct rankline_recording *recording,
                              const struct totals_options *options);
void totals_free(struct totals *totals);

/* The totals of one of the reader's sites, or NULL if it made no MPI call. */
const struct site_totals *totals_of_site(const struct totals *totals, uint32_t site);

#endif
