/* Nanoseconds per MPI call for five call patterns. Run it bare and under a tool; the difference is the
 * tool's cost. Usage: mpirun -np 2 callcost PATTERN CALLS. The loop is timed whole, so buffer flushes
 * and compression inside it count. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char out[4096], in[4][4096];
static int rank;

/* Each pattern makes one round of calls and returns how many it made. */
static int allreduce(long round)
{
    double one = (double)round, sum;
    MPI_Allreduce(&one, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_SELF);
    return 1;
}

static int halo(long round)
{
    (void)round;
    MPI_Request requests[8];
    for (int side = 0; side < 4; side++)
        MPI_Irecv(in[side], 8, MPI_DOUBLE, rank, side, MPI_COMM_WORLD, &requests[side]);
    for (int side = 0; side < 4; side++)
        MPI_Isend(out, 8, MPI_DOUBLE, rank, side, MPI_COMM_WORLD, &requests[4 + side]);
    MPI_Waitall(8, requests, MPI_STATUSES_IGNORE);
    return 9;
}

/* Sizes and tags that never settle into a pattern, as in particle and adaptive-mesh codes. */
static int irregular(long round)
{
    unsigned mixed = (unsigned)((unsigned long)round * 0x9E3779B97F4A7C15ul >> 32);
    mixed = (mixed ^ mixed >> 15) * 0x2C1B3C6Du;
    int bytes = (int)(mixed >> 24), tag = (int)(round % 30000);
    MPI_Sendrecv(out, bytes, MPI_BYTE, rank, tag, in[0], 256, MPI_BYTE, MPI_ANY_SOURCE, MPI_ANY_TAG,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return 1;
}

static int polling(long round)
{
    (void)round;
    int arrived;
    MPI_Iprobe(MPI_ANY_SOURCE, 7, MPI_COMM_WORLD, &arrived, MPI_STATUS_IGNORE);
    return 1;
}

static int pingpong(long round)
{
    (void)round;
    if (rank == 0) MPI_Send(out, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(in[0], 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(out, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    return 2;
}

static const struct {
    const char *name;
    int (*round)(long);
} patterns[] = {
    {"allreduce", allreduce}, {"halo", halo},         {"irregular", irregular},
    {"polling", polling},     {"pingpong", pingpong},
};

int main(int argc, char **argv)
{
    int (*round)(long) = NULL;
    for (size_t i = 0; argc == 3 && i < sizeof patterns / sizeof *patterns; i++)
        if (strcmp(argv[1], patterns[i].name) == 0) round = patterns[i].round;
    if (!round)
        return fprintf(stderr, "usage: callcost allreduce|halo|irregular|polling|pingpong CALLS\n"), 2;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long wanted = atol(argv[2]), made = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    for (long i = 0; made < wanted; i++) made += round(i);
    double seconds = MPI_Wtime() - start;
    if (rank == 0) printf("ns_per_call %.2f\n", 1e9 * seconds / (double)made);
    MPI_Finalize();
    return 0;
}
