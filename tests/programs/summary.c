/* Traffic, sleeps and file writes of known size, for the reports. The argument is how many milliseconds rank
 * 0 keeps the others waiting. */
#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

enum { ROUNDS = 10, BYTES = 3000 };

int main(int count, char **arguments)
{
    static char sent[BYTES], received[BYTES];
    int rank, size;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        MPI_Irecv(received, BYTES, MPI_CHAR, (rank + size - 1) % size, 0, MPI_COMM_WORLD, &request);
        MPI_Send(sent, BYTES, MPI_CHAR, (rank + 1) % size, 0, MPI_COMM_WORLD); /* ring */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    if (!rank) usleep(1000 * strtoul(arguments[1], NULL, 10));
    MPI_Allreduce(sent, received, 8, MPI_BYTE, MPI_BOR, MPI_COMM_WORLD); /* late */

    MPI_File file;
    MPI_File_open(MPI_COMM_WORLD, "out.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at(file, (MPI_Offset)rank * BYTES, sent, BYTES, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
