/* Programs for the settings that choose what is recorded. Two ranks. */
#include "../cases.h"

static void rounds(int count)
{
    int data[4] = {0}, inbox[4];
    for (int round = 0; round < count; round++) {
        MPI_Request request;
        MPI_Irecv(inbox, 4, MPI_INT, 1 - rank, 0, WORLD, &request);
        MPI_Send(data, 2, MPI_INT, 1 - rank, 0, WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Comm_size(WORLD, &size);
        MPI_Barrier(WORLD);
    }
}

/* Runs its arguments: a number is that many rounds, and pN is MPI_Pcontrol(N). */
CASE(script)
{
    for (char **word = arguments + 2; *word; word++) {
        if (**word == 'p')
            MPI_Pcontrol((int)strtol(*word + 1, NULL, 10));
        else
            rounds((int)strtol(*word, NULL, 10));
    }
}

/* Handles are made and requests cross the edges while nothing is recorded. */
CASE(across_a_pause)
{
    int data[4] = {0}, inbox[4];
    MPI_Comm backwards;
    MPI_Request before, during;
    MPI_Irecv(inbox, 1, MPI_INT, 1 - rank, 1, WORLD, &before);
    MPI_Pcontrol(0);
    MPI_Comm_split(WORLD, 0, -rank, &backwards);
    MPI_Send(data, 1, MPI_INT, 1 - rank, 1, WORLD);
    MPI_Wait(&before, MPI_STATUS_IGNORE);
    MPI_Isend(data, 1, MPI_INT, 1 - rank, 2, WORLD, &during);
    MPI_Recv(inbox, 1, MPI_INT, 1 - rank, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Pcontrol(1);
    MPI_Wait(&during, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Send(data, 3, MPI_INT, 0, 3, backwards);
    if (rank == 1) MPI_Recv(inbox, 3, MPI_INT, MPI_ANY_SOURCE, 3, backwards, MPI_STATUS_IGNORE);
    MPI_Comm_free(&backwards);
}
