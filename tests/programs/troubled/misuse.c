/* A program that finishes, with one mistake of each kind. Two ranks. */
#include "../cases.h"

static int data[16];

CASE(everything)
{
    MPI_Comm copy, freed;
    MPI_Datatype type;
    MPI_Win window;
    MPI_File file;
    MPI_Request request;
    for (int round = 0; round < 3; round++) MPI_Comm_dup(WORLD, &copy); /* the communicators */
    MPI_Comm_dup(WORLD, &freed);
    MPI_Type_contiguous(2, MPI_INT, &type); /* the datatype */
    MPI_Type_commit(&type);
    MPI_Win_create(data, 0, 1, MPI_INFO_NULL, WORLD, &window);                              /* the window */
    MPI_File_open(WORLD, "results", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file); /* the file */
    if (rank == 1) MPI_Irecv(data, 1, MPI_INT, 0, 1, WORLD, &request);                      /* the request */
    if (rank == 0) MPI_Send(data, 3, MPI_INT, 1, 2, WORLD); /* the lost message */
    if (rank == 0) MPI_Send(data, 9, MPI_INT, 1, 3, WORLD);
    if (rank == 1) MPI_Recv(data + 1, 9, MPI_INT, 0, 3, WORLD, MPI_STATUS_IGNORE);
    MPI_Comm_set_errhandler(freed, MPI_ERRORS_RETURN);
    MPI_Send(data, 1, MPI_INT, 99, 0, freed); /* the failure */
    MPI_Comm_free(&freed);
}
