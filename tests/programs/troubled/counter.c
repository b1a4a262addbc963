/* One rank that calls MPI as fast as it can, and counts what has returned in a mapped file. */
#include "../cases.h"
#include <fcntl.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

/* `counter run FILE`. Call n, from 0, is MPI_Comm_rank if n is even, else sends itself n % 7 bytes. */
CASE(run)
{
    int file = open(arguments[2], O_RDWR);
    volatile uint64_t *returned = mmap(NULL, sizeof *returned, PROT_WRITE, MAP_SHARED, file, 0);
    REQUIRE(returned != MAP_FAILED);
    char data[8] = "", inbox[8];
    puts("started");
    fflush(stdout);
    for (pid_t parent = getppid(); *returned % (1 << 20) || getppid() == parent; ++*returned) {
        if (*returned % 2)
            MPI_Sendrecv(data, (int)(*returned % 7), MPI_BYTE, 0, 0, inbox, 8, MPI_BYTE, 0, 0, WORLD,
                         MPI_STATUS_IGNORE);
        else
            MPI_Comm_rank(WORLD, &rank);
    }
}
