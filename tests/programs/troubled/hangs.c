/* Jobs that hang, or only seem to. Each rank prints a line just before it stops. */
#include "../cases.h"
#include <unistd.h>

static int data[1 << 20], inbox[4];

static void announce(void)
{
    MPI_Barrier(WORLD); /* the last call in common */
    puts("ready");
    fflush(stdout);
}

/* Outside MPI until the file "go" appears in the current folder. */
static void dawdle(void)
{
    while (access("go", F_OK) != 0) usleep(20000);
}

CASE(ring_of_receives)
{
    announce();
    MPI_Recv(inbox, 1, MPI_INT, (rank + 1) % size, 5, WORLD, MPI_STATUS_IGNORE); /* the ring's receive */
}

CASE(large_sends)
{
    announce();
    MPI_Send(data, 1 << 20, MPI_INT, 1 - rank, 5, WORLD); /* the large send */
}

CASE(wrong_tag)
{
    announce();
    if (rank == 0) MPI_Send(data, 1, MPI_INT, 1, 17, WORLD); /* the send with the wrong tag */
    if (rank == 1) MPI_Recv(inbox, 1, MPI_INT, 0, 18, WORLD, MPI_STATUS_IGNORE);
}

/* Each sends with its own rank as the tag, and expects its own rank too. */
static void post_crossed(MPI_Request *requests)
{
    MPI_Irecv(inbox, 1, MPI_INT, 1 - rank, rank, WORLD, &requests[0]);
    MPI_Isend(data, 1, MPI_INT, 1 - rank, rank, WORLD, &requests[1]);
    announce();
}

CASE(crossed_requests)
{
    MPI_Request requests[2];
    post_crossed(requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

CASE(polls_for_ever)
{
    MPI_Request requests[2];
    post_crossed(requests);
    for (int done = 0; !done;) MPI_Test(&requests[0], &done, MPI_STATUS_IGNORE); /* the poll */
}

CASE(wrong_collective)
{
    announce();
    if (rank == 0) MPI_Barrier(WORLD);
    if (rank == 1) MPI_Bcast(data, 1, MPI_INT, 0, WORLD);
}

/* Each waits in a collective that the other would come to next, on a communicator of the same size. */
CASE(crossed_collectives)
{
    MPI_Comm copy;
    MPI_Request request;
    MPI_Comm_dup(WORLD, &copy);
    announce();
    if (rank == 1) MPI_Barrier(WORLD);
    MPI_Iallreduce(data, inbox, 1, MPI_INT, MPI_SUM, copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0) MPI_Barrier(WORLD);
}

/* Three ranks. Rank 0 has its message from rank 1, and waits only for rank 2, which is slow. */
CASE(slow_sender)
{
    announce();
    if (rank == 0) {
        MPI_Request requests[2];
        MPI_Irecv(inbox, 1, MPI_INT, 1, 0, WORLD, &requests[0]);
        MPI_Irecv(inbox + 1, 1, MPI_INT, 2, 0, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    } else {
        if (rank == 2) dawdle();
        MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
    }
    MPI_Barrier(WORLD);
}

/* Three ranks. */
CASE(late_for_a_collective)
{
    announce();
    if (rank == 1) dawdle();
    MPI_Allreduce(data, inbox, 1, MPI_INT, MPI_SUM, WORLD); /* the reduction */
}

/* Two ranks that are always waiting for each other, and never for long. */
CASE(busy)
{
    announce();
    for (int go = 0; !go;) {
        if (rank == 0) go = access("go", F_OK) == 0;
        if (rank == 0) MPI_Send(&go, 1, MPI_INT, 1, 0, WORLD);
        MPI_Recv(&go, 1, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
        if (rank == 1) MPI_Send(&go, 1, MPI_INT, 0, 0, WORLD);
    }
}
