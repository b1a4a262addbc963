/* User regions. Two ranks. */
#include "../cases.h"
#include <rankline/regions.h>
#include <unistd.h>

/* Rank 1 computes for 60 ms in all, for which rank 0 waits in MPI. */
CASE(nested)
{
    char name[8];
    rankline_region_begin("solve");
    for (int round = 0; round < 3; round++) {
        snprintf(name, sizeof name, "step");
        rankline_region_begin(name);
        if (rank == 1) usleep(20000);
        MPI_Barrier(WORLD);
        rankline_region_end("step");
    }
    rankline_region_end("solve");
    /* The same address with another name. */
    snprintf(name, sizeof name, "output");
    rankline_region_begin(name);
    rankline_region_end(name);
}

WHOLE_CASE(unbalanced)
{
    rankline_region_begin("before MPI");
    start_mpi(START_PLAIN);
    rankline_region_end("never begun");
    rankline_region_begin(NULL);
    rankline_region_end(NULL);
    rankline_region_begin("outer");
    rankline_region_begin("never ended");
    MPI_Barrier(WORLD);
    rankline_region_end("outer");
    rankline_region_begin("open at the end");
    MPI_Finalize();
    rankline_region_end("before MPI");
}

CASE(names_from_a_counter)
{
    char name[32];
    for (int step = 0; step < atoi(arguments[2]); step++) {
        snprintf(name, sizeof name, "step %d", step);
        rankline_region_begin(name);
        rankline_region_end(name);
    }
}
