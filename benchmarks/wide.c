/* What callcost.c leaves out. Usage: mpirun -np 2 wide PATTERN CALLS SIZE
 * Prints nanoseconds per call, the time in MPI_Init and MPI_Finalize, and rank 0's peak memory. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { SIZE_LIMIT = 1 << 14, THREAD_LIMIT = 64 };

static long calls;
static int size, rank, ranks;
static char out[SIZE_LIMIT], in[SIZE_LIMIT];
static int counts[SIZE_LIMIT], places[SIZE_LIMIT];
static MPI_Comm communicators[SIZE_LIMIT];

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* Repeats `round`, which makes `step` calls, and gives the seconds for one call. */
#define TIME(step, round)                                                                                    \
    long made = 0;                                                                                           \
    double seconds = -now();                                                                                 \
    for (; made < calls; made += (step)) round;                                                              \
    seconds = (seconds + now()) / (double)made

static void exchange(MPI_Comm alone, int bytes)
{
    char received[64];
    MPI_Request request;
    MPI_Irecv(received, sizeof received, MPI_BYTE, 0, 0, alone, &request);
    MPI_Send(out, bytes, MPI_BYTE, 0, 0, alone);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void *exchange_in_thread(void *communicator)
{
    for (long made = 0; made < calls / size; made += 3) exchange(*(MPI_Comm *)communicator, 8);
    return NULL;
}

static void make_communicators(void)
{
    for (int i = 0; i < size; i++) MPI_Comm_dup(MPI_COMM_SELF, &communicators[i]);
}

/* SIZE threads, each with a communicator of its own. */
static double threads(void)
{
    pthread_t started[THREAD_LIMIT];
    int count = size < THREAD_LIMIT ? size : THREAD_LIMIT;
    make_communicators();
    double start = now();
    for (int i = 0; i < count; i++) pthread_create(&started[i], NULL, exchange_in_thread, &communicators[i]);
    for (int i = 0; i < count; i++) pthread_join(started[i], NULL);
    return (now() - start) / (double)calls;
}

/* SIZE communicators in turn. */
static double many_communicators(void)
{
    make_communicators();
    TIME(3, exchange(communicators[made / 3 % size], 8));
    return seconds;
}

/* A communicator made, used and freed. */
static double short_communicators(void)
{
    MPI_Comm made_now;
    TIME(3, (MPI_Comm_dup(MPI_COMM_SELF, &made_now), MPI_Barrier(made_now), MPI_Comm_free(&made_now)));
    return seconds;
}

#define FOUR(code) code code code code
#define SITES_16 FOUR(FOUR(MPI_Barrier(MPI_COMM_SELF);))
static void visit_16_sites(void)
{
    SITES_16
}

static void visit_4096_sites(void) /* NOLINT(readability-function-size): its size is the point */
{
    FOUR(FOUR(FOUR(FOUR(SITES_16))))
}

/* 16 call sites, or 4,096 if SIZE is larger. */
static double sites(void)
{
    TIME(size > 16 ? 4096 : 16, size > 16 ? visit_4096_sites() : visit_16_sites());
    return seconds;
}

__attribute__((noinline)) static int descend(int depth)
{
    volatile int result = depth ? descend(depth - 1) : MPI_Barrier(MPI_COMM_SELF);
    return result;
}

/* A call under SIZE frames. */
static double deep(void)
{
    TIME(1, descend(size));
    return seconds;
}

static void put_and_flush(MPI_Win window)
{
    for (int i = 0; i < size; i++) MPI_Put(out, 1, MPI_BYTE, rank, i, 1, MPI_BYTE, window);
    MPI_Win_flush(rank, window);
}

/* SIZE puts for each flush. */
static double one_sided(void)
{
    char *base;
    MPI_Win window;
    MPI_Win_allocate(size, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    MPI_Win_lock_all(0, window);
    TIME(size + 1, put_and_flush(window));
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
    return seconds;
}

/* Writes of SIZE bytes that stay in the page cache. */
static double file_writes(void)
{
    char name[32];
    MPI_File file;
    snprintf(name, sizeof name, "wide-%d.tmp", rank);
    MPI_File_open(MPI_COMM_SELF, name, MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                  MPI_INFO_NULL, &file);
    TIME(1, MPI_File_write_at(file, 0, out, size, MPI_BYTE, MPI_STATUS_IGNORE));
    MPI_File_close(&file);
    return seconds;
}

static void fill_counts(int peers)
{
    for (int i = 0; i < peers; i++) {
        counts[i] = 1;
        places[i] = i;
    }
}

static double alltoallv(void)
{
    fill_counts(ranks);
    TIME(1, MPI_Alltoallv(out, counts, places, MPI_BYTE, in, counts, places, MPI_BYTE, MPI_COMM_WORLD));
    return seconds;
}

/* SIZE edges from a rank to itself: the counts of a large communicator, without its cores. */
static double neighbours(void)
{
    static int peers[SIZE_LIMIT];
    MPI_Comm graph;
    fill_counts(size);
    MPI_Dist_graph_create_adjacent(MPI_COMM_SELF, size, peers, counts, size, peers, counts, MPI_INFO_NULL, 0,
                                   &graph);
    TIME(1, MPI_Neighbor_alltoallv(out, counts, places, MPI_BYTE, in, counts, places, MPI_BYTE, graph));
    MPI_Comm_free(&graph);
    return seconds;
}

static const struct {
    const char *name;
    double (*measure)(void);
} patterns[] = {{"threads", threads},
                {"communicators", many_communicators},
                {"churn", short_communicators},
                {"sites", sites},
                {"deep", deep},
                {"one-sided", one_sided},
                {"file", file_writes},
                {"alltoallv", alltoallv},
                {"neighbours", neighbours}};

int main(int argc, char **argv)
{
    double (*measure)(void) = NULL;
    for (size_t i = 0; argc == 4 && i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(argv[1], patterns[i].name) == 0) measure = patterns[i].measure;
    if (!measure || (calls = atol(argv[2])) < 1 || (size = atoi(argv[3])) < 1 || size > SIZE_LIMIT)
        return fputs("usage: wide PATTERN CALLS SIZE\n", stderr), 2;

    int provided;
    double outside = -now();
    MPI_Init_thread(&argc, &argv, measure == threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    outside += now();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Barrier(MPI_COMM_WORLD);
    double seconds = measure();
    MPI_Barrier(MPI_COMM_WORLD);
    outside -= now();
    MPI_Finalize();
    outside += now();

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0)
        printf("ns_per_call %.2f\nstart_and_end_ms %.2f\npeak_mib %.2f\n", 1e9 * seconds, 1e3 * outside,
               (double)usage.ru_maxrss / 1024);
    return 0;
}
