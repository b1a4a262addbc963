/* Heat in a reacting plate, cut into strips that exchange their edge rows. The cut is poor: rank 0 gets three
 * times the rows of any other. `halo balanced` cuts evenly, and gives the same answer sooner.
 *
 * Usage: mpirun -np 2 halo [balanced] [STEPS] */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COLUMNS = 256, ROWS_PER_RANK = 64, REACTION_STEPS = 20, REPORT_INTERVAL = 20 };

/* Rows 0 and rows + 1 hold the neighbours' edges. */
struct strip {
    int rows, above, below;
    double (*now)[COLUMNS], (*next)[COLUMNS];
};

static int first_row(int rank, int ranks, bool balanced)
{
    if (balanced || rank == 0) return rank * ROWS_PER_RANK;
    return (int)((long)ranks * ROWS_PER_RANK * (rank + 2) / (ranks + 2));
}

static struct strip make_strip(int rank, int ranks, bool balanced)
{
    int first = first_row(rank, ranks, balanced);
    struct strip strip = {.rows = first_row(rank + 1, ranks, balanced) - first,
                          .above = rank > 0 ? rank - 1 : MPI_PROC_NULL,
                          .below = rank < ranks - 1 ? rank + 1 : MPI_PROC_NULL};
    strip.now = calloc(strip.rows + 2, sizeof *strip.now);
    strip.next = calloc(strip.rows + 2, sizeof *strip.next);
    if (!strip.now || !strip.next) abort();
    for (int row = 1; row <= strip.rows; row++)
        for (int column = 1; column < COLUMNS - 1; column++)
            strip.now[row][column] = 0.1 + (first + row + column) % 7 / 10.0;
    return strip;
}

__attribute__((noinline)) static void exchange_halos(const struct strip *strip)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Irecv(strip->now[0], COLUMNS, MPI_DOUBLE, strip->above, 0, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(strip->now[strip->rows + 1], COLUMNS, MPI_DOUBLE, strip->below, 1, MPI_COMM_WORLD,
              &requests[1]);
    MPI_Isend(strip->now[1], COLUMNS, MPI_DOUBLE, strip->above, 1, MPI_COMM_WORLD, &requests[2]);
    MPI_Isend(strip->now[strip->rows], COLUMNS, MPI_DOUBLE, strip->below, 0, MPI_COMM_WORLD, &requests[3]);
    MPI_Waitall(4, requests, statuses);
}

/* Returns the strip's heat. */
__attribute__((noinline)) static double advance(struct strip *strip)
{
    double(*now)[COLUMNS] = strip->now, sum = 0;
    for (int row = 1; row <= strip->rows; row++)
        for (int column = 1; column < COLUMNS - 1; column++) {
            double heat =
                (now[row - 1][column] + now[row + 1][column] + now[row][column - 1] + now[row][column + 1]) /
                4;
            for (int step = 0; step < REACTION_STEPS; step++) heat += 1e-4 * heat * (1 - heat);
            sum += strip->next[row][column] = heat;
        }
    strip->now = strip->next;
    strip->next = now;
    return sum;
}

int main(int argc, char **argv)
{
    bool balanced = argc > 1 && strcmp(argv[1], "balanced") == 0;
    int steps = argc > 1 + balanced ? atoi(argv[1 + balanced]) : 1500;
    if (steps < 1) return fputs("usage: halo [balanced] [STEPS]\n", stderr), 2;

    int rank, ranks;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    struct strip strip = make_strip(rank, ranks, balanced);
    double start = MPI_Wtime(), total = 0;
    for (int step = 1; step <= steps; step++) {
        exchange_halos(&strip);
        double heat = advance(&strip);
        if (step % REPORT_INTERVAL == 0 || step == steps)
            MPI_Allreduce(&heat, &total, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0) printf("heat %.4f after %d steps in %.3f s\n", total, steps, MPI_Wtime() - start);
    free(strip.now);
    free(strip.next);
    MPI_Finalize();
    return 0;
}
