/* Plants waits, and prints how long they really were, as the late and the waiting ranks' own clocks tell.
 * Then it prints for how much of the case's time rank 1 had no core.
 *
 * Usage: waits CASE */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 3, DELAY_US = 60000, MOST_RANKS = 4, LARGE = 1 << 20, EXCHANGES = 300 };

static int rank, ranks, value, result;
static char large[LARGE];
static MPI_Request request;

static double now(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

/* In each case rank 0 is the late one. */

static void late_sender(void)
{
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void wildcard_wait(void)
{
    if (rank == 0) MPI_Isend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    if (rank == 1) MPI_Irecv(&value, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void persistent(void)
{
    if (rank == 0) MPI_Send_init(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    if (rank == 1) MPI_Recv_init(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
}

static void polling(void)
{
    if (rank == 0) MPI_Isend(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    if (rank == 1) MPI_Irecv(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

static void probe(void)
{
    if (rank == 1) MPI_Probe(0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    late_sender();
}

static void matched_probe(void)
{
    MPI_Message message;
    if (rank == 0) MPI_Send(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    if (rank == 1) MPI_Mprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Mrecv(&value, 1, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void late_receiver(void)
{
    if (rank == 0) MPI_Recv(large, LARGE, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(large, LARGE, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void synchronous_wait(void)
{
    if (rank == 0) MPI_Irecv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
    if (rank == 1) MPI_Issend(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD);
}

static void allreduce(void)
{
    MPI_Allreduce(&value, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
}

static void nonblocking_allreduce(void)
{
    MPI_Iallreduce(&value, &result, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void broadcast(void)
{
    MPI_Bcast(&value, 1, MPI_INT, 0, MPI_COMM_WORLD);
}

static void reduce(void)
{
    MPI_Reduce(&value, &result, 1, MPI_INT, MPI_SUM, 1, MPI_COMM_WORLD);
}

static void chain(void)
{
    if (rank > 0) MPI_Recv(&value, 1, MPI_INT, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank < ranks - 1) MPI_Send(&value, 1, MPI_INT, rank + 1, 0, MPI_COMM_WORLD); /* pass on */
}

static void ping_pong(void)
{
    for (int exchange = 0; exchange < EXCHANGES; exchange++) {
        late_sender();
        if (rank == 1) MPI_Send(&value, 1, MPI_INT, 0, 0, MPI_COMM_WORLD);
        if (rank == 0) MPI_Recv(&value, 1, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
}

#define CASE(function)                                                                                       \
    {                                                                                                        \
#function, function                                                                                  \
    }

static const struct {
    const char *name;
    void (*run)(void);
} CASES[] = {
    CASE(late_sender),           CASE(wildcard_wait), CASE(persistent),       CASE(polling), CASE(probe),
    CASE(matched_probe),         CASE(late_receiver), CASE(synchronous_wait), CASE(barrier), CASE(allreduce),
    CASE(nonblocking_allreduce), CASE(broadcast),     CASE(reduce),           CASE(chain),   CASE(ping_pong)};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    void (*run)(void) = NULL;
    for (size_t at = 0; argc > 1 && at < sizeof CASES / sizeof *CASES; at++)
        if (!strcmp(argv[1], CASES[at].name)) run = CASES[at].run;
    if (!run || ranks > MOST_RANKS) abort();

    /* The calls to PMPI line the ranks up and collect the times without being recorded. */
    double planted = 0, away = 0;
    for (int round = 0; round < ROUNDS; round++) {
        PMPI_Barrier(MPI_COMM_WORLD);
        MPI_Comm_size(MPI_COMM_WORLD, &ranks); /* before the delay */
        if (rank == 0) usleep(DELAY_US);
        double used = now(CLOCK_THREAD_CPUTIME_ID), entry = now(CLOCK_MONOTONIC), entries[MOST_RANKS];
        run();
        used = now(CLOCK_THREAD_CPUTIME_ID) - used;
        away += now(CLOCK_MONOTONIC) - entry - used;
        PMPI_Allgather(&entry, 1, MPI_DOUBLE, entries, 1, MPI_DOUBLE, MPI_COMM_WORLD);
        for (int other = 1; other < ranks; other++)
            if (entries[0] > entries[other]) planted += entries[0] - entries[other];
    }
    PMPI_Bcast(&away, 1, MPI_DOUBLE, 1, MPI_COMM_WORLD);
    if (rank == 0) printf("%.9f %.9f\n", planted, away);
    MPI_Finalize();
    return 0;
}
