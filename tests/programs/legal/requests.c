/* The lives of requests and other handles. Two ranks. */
#include "../cases.h"

static int data[1000], inbox[1000];

/* Each type is freed while its message is in flight, and the next takes its handle with another size. */
CASE(recycled_types)
{
    MPI_Request requests[10];
    for (int at = 0; at < 10; at++) {
        MPI_Datatype type;
        MPI_Type_contiguous(at + 1, MPI_INT, &type);
        MPI_Type_commit(&type);
        if (rank == 0) MPI_Isend(data, 2, type, 1, at, WORLD, &requests[at]);
        if (rank == 1) MPI_Irecv(inbox + 100 * (size_t)at, 3, type, 0, at, WORLD, &requests[at]);
        if (at % 2) MPI_Wait(&requests[at], MPI_STATUS_IGNORE);
        MPI_Type_free(&type);
    }
    MPI_Waitall(10, requests, MPI_STATUSES_IGNORE);
}

/* Likewise for communicators, every other of which numbers the ranks backwards. Rank 0 of each sends. */
CASE(recycled_communicators)
{
    MPI_Request requests[6];
    for (int at = 0; at < 6; at++) {
        MPI_Comm communicator;
        MPI_Comm_split(WORLD, 0, at % 2 ? -rank : rank, &communicator);
        if (rank == at % 2)
            MPI_Isend(data, at + 1, MPI_INT, 1, 0, communicator, &requests[at]);
        else
            MPI_Irecv(inbox + 10 * (size_t)at, 10, MPI_INT, MPI_ANY_SOURCE, 0, communicator, &requests[at]);
        if (at < 3) MPI_Wait(&requests[at], MPI_STATUS_IGNORE);
        MPI_Comm_free(&communicator);
    }
    MPI_Waitall(6, requests, MPI_STATUSES_IGNORE);
}

/* One handle serves a persistent send, a receive, a send and a collective in turn. */
CASE(recycled_requests)
{
    MPI_Request request;
    for (int round = 0; round < 5; round++) {
        if (rank == 0) MPI_Ssend_init(data, round + 1, MPI_INT, 1, 0, WORLD, &request);
        if (rank == 1) MPI_Recv_init(inbox, 9, MPI_INT, 0, 0, WORLD, &request);
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Request_free(&request);
        if (rank == 0) MPI_Irecv(inbox, 9, MPI_INT, 1, 1, WORLD, &request);
        if (rank == 1) MPI_Issend(data, 7, MPI_INT, 0, 1, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
        MPI_Ibarrier(WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}

/* Small sends, sends to nobody and collectives of one rank may all return the same finished request. */
CASE(shared_handles)
{
    enum { COUNT = 60 };
    MPI_Request requests[COUNT];
    for (int at = 0; at < COUNT; at++) {
        if (at % 3 == 1)
            MPI_Isend(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, &requests[at]);
        else if (at % 3 == 2)
            MPI_Ibarrier(MPI_COMM_SELF, &requests[at]);
        else if (rank == 0)
            MPI_Isend(data, 1, MPI_INT, 1, at, WORLD, &requests[at]);
        else
            MPI_Irecv(inbox + at, 1, MPI_INT, 0, at, WORLD, &requests[at]);
    }
    for (int at = COUNT - 1; at >= COUNT / 2; at--) MPI_Wait(&requests[at], MPI_STATUS_IGNORE);
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
}

CASE(persistent)
{
    MPI_Request requests[2];
    MPI_Recv_init(inbox, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Send_init(data, rank + 1, MPI_INT, 1 - rank, 5, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    for (int round = 0; round < 20; round++) {
        if (round % 2) {
            MPI_Startall(2, requests);
        } else {
            MPI_Start(&requests[0]);
            MPI_Start(&requests[1]);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        int done;
        MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
        MPI_Test(&requests[1], &done, MPI_STATUS_IGNORE);
        REQUIRE(done);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

CASE(cancel)
{
    if (rank == 0) MPI_Ssend(data, 3, MPI_INT, 1, 1, WORLD);
    MPI_Request unmatched, matched;
    if (rank == 1) {
        MPI_Irecv(inbox, 9, MPI_INT, 0, 2, WORLD, &unmatched);
        MPI_Irecv(inbox + 9, 9, MPI_INT, 0, 1, WORLD, &matched);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) return;
    MPI_Cancel(&unmatched);
    MPI_Cancel(&matched);
    MPI_Wait(&unmatched, MPI_STATUS_IGNORE);
    MPI_Status status;
    int cancelled;
    MPI_Wait(&matched, &status);
    MPI_Test_cancelled(&status, &cancelled);
    REQUIRE(!cancelled);
}

static void complete_three(int way, MPI_Request *requests)
{
    int done = 0, index, count = 0, indices[4];
    for (int left = 3; left;) {
        switch (way) {
        case 0: MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE), left--; break;
        case 1: MPI_Waitsome(4, requests, &count, indices, MPI_STATUSES_IGNORE), left -= count; break;
        case 2: MPI_Testany(4, requests, &index, &done, MPI_STATUS_IGNORE), left -= done; break;
        case 3: MPI_Testsome(4, requests, &count, indices, MPI_STATUSES_IGNORE), left -= count; break;
        default: MPI_Testall(4, requests, &done, MPI_STATUSES_IGNORE), left -= 3 * done; break;
        }
    }
    /* Only null requests are left. */
    MPI_Waitany(4, requests, &index, MPI_STATUS_IGNORE);
    MPI_Waitsome(4, requests, &count, indices, MPI_STATUSES_IGNORE);
    REQUIRE(index == MPI_UNDEFINED && count == MPI_UNDEFINED);
    MPI_Testany(4, requests, &index, &done, MPI_STATUS_IGNORE);
    MPI_Waitall(0, NULL, MPI_STATUSES_IGNORE);
}

CASE(every_completion)
{
    for (int way = 0; way < 5; way++) {
        MPI_Request requests[4] = {MPI_REQUEST_NULL};
        for (int at = 1; at <= 3; at++) {
            if (rank == 0) MPI_Issend(data, at, MPI_INT, 1, at, WORLD, &requests[at]);
            if (rank == 1) MPI_Irecv(inbox + 10 * (size_t)at, 10, MPI_INT, 0, at, WORLD, &requests[at]);
        }
        complete_three(way, requests);
    }
}

CASE(status_then_wait)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (rank == 0) MPI_Issend(data, 4, MPI_INT, 1, 0, WORLD, &request);
    if (rank == 1) MPI_Irecv(inbox, 9, MPI_INT, 0, 0, WORLD, &request);
    int done = 0;
    while (!done) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* The reply tells the sender that its freed sends are over. */
CASE(freed_in_flight)
{
    for (int round = 0; round < 5; round++) {
        MPI_Request request;
        if (rank == 0) {
            MPI_Issend(data, 6, MPI_INT, 1, 0, WORLD, &request);
            MPI_Request_free(&request);
            MPI_Irecv(inbox, 1, MPI_INT, 1, 1, WORLD, &request);
            MPI_Wait(&request, MPI_STATUS_IGNORE);
        } else {
            MPI_Recv(inbox, 6, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
            MPI_Send(data, 1, MPI_INT, 0, 1, WORLD);
        }
    }
}

CASE(freed_receive)
{
    MPI_Request request;
    if (rank == 1) {
        MPI_Irecv(inbox, 6, MPI_INT, 0, 0, WORLD, &request);
        MPI_Request_free(&request);
    }
    if (rank == 0) MPI_Ssend(data, 6, MPI_INT, 1, 0, WORLD);
    MPI_Barrier(WORLD);
}

static int query_own(void *state, MPI_Status *status)
{
    ++*(int *)state;
    status->MPI_SOURCE = status->MPI_TAG = 0;
    MPI_Status_set_cancelled(status, 0);
    return MPI_Status_set_elements(status, MPI_INT, 5);
}

static int free_own(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int cancel_own(void *state, int complete)
{
    (void)state, (void)complete;
    return MPI_SUCCESS;
}

/* Its status looks like that of a message. */
CASE(generalised)
{
    MPI_Request request;
    MPI_Status status;
    int queries = 0;
    MPI_Grequest_start(query_own, free_own, cancel_own, &queries, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, &status);
    REQUIRE(queries == 1);
}

/* The sender blocks and the receives are posted first, because MPI's own queues are slow when long. */
CASE(many_requests)
{
    enum { COUNT = 100000 };
    static MPI_Request requests[COUNT];
    static int values[COUNT];
    for (int at = 0; rank == 1 && at < COUNT; at++)
        MPI_Irecv(&values[at], 1, MPI_INT, 0, 0, WORLD, &requests[at]);
    MPI_Barrier(WORLD);
    for (int at = 0; rank == 0 && at < COUNT; at++) MPI_Send(&at, 1, MPI_INT, 1, 0, WORLD);
    if (rank == 0) return;
    MPI_Waitall(COUNT, requests, MPI_STATUSES_IGNORE);
    REQUIRE(values[COUNT - 1] == COUNT - 1);
}
