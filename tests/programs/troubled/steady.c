/* A healthy job whose trace keeps growing, for the tracer's own troubles. */
#include "../cases.h"
#include <unistd.h>

/* `steady run CALLS [FILE]`: makes the calls and says so, waits for FILE to appear, and makes as many again.
 * The sizes are random, so that the trace cannot compress to nothing. */
CASE(run)
{
    static char data[256];
    unsigned seed = 1;
    long total = 0;
    for (int half = 0; half < 2; half++) {
        for (long left = strtol(arguments[2], NULL, 10); left; left--)
            MPI_Bcast(data, rand_r(&seed) % 256, MPI_BYTE, 0, MPI_COMM_SELF), total++;
        MPI_Allreduce(MPI_IN_PLACE, &total, 1, MPI_LONG, MPI_MAX, WORLD);
        if (rank == 0) printf("%ld calls\n", total);
        fflush(stdout);
        while (arguments[3] && access(arguments[3], F_OK) != 0) usleep(10000);
    }
}
