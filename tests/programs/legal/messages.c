/* Point-to-point messages. Two ranks, unless a case says otherwise. */
#include "../cases.h"

static int data[1000], inbox[1000];

CASE(send_modes)
{
    static char pool[1000 + 2 * MPI_BSEND_OVERHEAD];
    MPI_Request requests[8];
    for (int tag = 0; rank == 1 && tag < 8; tag++)
        MPI_Irecv(inbox + 100 * (size_t)tag, 100, MPI_INT, 0, tag, WORLD, &requests[tag]);
    MPI_Barrier(WORLD);
    MPI_Buffer_attach(pool, sizeof pool);
    if (rank == 0) {
        MPI_Send(data, 1, MPI_INT, 1, 0, WORLD);
        MPI_Ssend(data, 2, MPI_INT, 1, 1, WORLD);
        MPI_Bsend(data, 3, MPI_INT, 1, 2, WORLD);
        MPI_Rsend(data, 4, MPI_INT, 1, 3, WORLD);
        MPI_Isend(data, 5, MPI_INT, 1, 4, WORLD, &requests[0]);
        MPI_Issend(data, 6, MPI_INT, 1, 5, WORLD, &requests[1]);
        MPI_Ibsend(data, 7, MPI_INT, 1, 6, WORLD, &requests[2]);
        MPI_Irsend(data, 8, MPI_INT, 1, 7, WORLD, &requests[3]);
    }
    MPI_Waitall(rank == 0 ? 4 : 8, requests, MPI_STATUSES_IGNORE);
    MPI_Sendrecv_replace(data, 9, MPI_INT, 1 - rank, 8, 1 - rank, 8, WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(data, 0, MPI_INT, rank, 9, inbox, 5, MPI_INT, rank, 9, WORLD, MPI_STATUS_IGNORE);
    void *detached;
    int detached_size;
    MPI_Buffer_detach(&detached, &detached_size);
}

/* Three ranks. Rank r sends r + 2 ints and then r + 4, into larger buffers whose statuses nobody reads. */
CASE(wildcards)
{
    if (rank > 0) MPI_Send(data, rank + 2, MPI_INT, 0, 10 + rank, WORLD);
    for (int turn = 0; rank == 0 && turn < 2; turn++)
        MPI_Recv(inbox, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
    MPI_Barrier(WORLD);
    if (rank > 0) {
        MPI_Send(data, rank + 4, MPI_INT, 0, 20 + rank, WORLD);
        return;
    }
    MPI_Request requests[2];
    MPI_Irecv(inbox, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
    MPI_Irecv(inbox + 100, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

/* Three ints arrive where pairs are expected, so MPI_Get_count has no answer. */
CASE(partial_element)
{
    MPI_Datatype pair;
    MPI_Type_contiguous(2, MPI_INT, &pair);
    MPI_Type_commit(&pair);
    if (rank == 0) MPI_Send(data, 3, MPI_INT, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(inbox, 5, pair, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&pair);
}

CASE(no_peer)
{
    int left = rank ? 0 : MPI_PROC_NULL, right = rank ? MPI_PROC_NULL : 1;
    MPI_Sendrecv(data, 2, MPI_INT, right, 0, inbox, 2, MPI_INT, left, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Request requests[4];
    MPI_Irecv(inbox, 3, MPI_INT, left, 1, WORLD, &requests[0]);
    MPI_Irecv(inbox + 3, 3, MPI_INT, right, 1, WORLD, &requests[1]);
    MPI_Isend(data, 3, MPI_INT, left, 1, WORLD, &requests[2]);
    MPI_Isend(data, 3, MPI_INT, right, 1, WORLD, &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);

    MPI_Send(data, 4, MPI_INT, MPI_PROC_NULL, 2, WORLD);
    MPI_Recv(inbox, 4, MPI_INT, MPI_PROC_NULL, 2, WORLD, MPI_STATUS_IGNORE);
    MPI_Message message;
    MPI_Mprobe(MPI_PROC_NULL, 3, WORLD, &message, MPI_STATUS_IGNORE);
    REQUIRE(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(inbox, 4, MPI_INT, &message, MPI_STATUS_IGNORE);
    MPI_Recv_init(inbox, 4, MPI_INT, MPI_PROC_NULL, 4, WORLD, &requests[0]);
    MPI_Start(&requests[0]);
    MPI_Wait(&requests[0], MPI_STATUS_IGNORE);
    MPI_Request_free(&requests[0]);
}

CASE(over_two_gibibytes)
{
    enum { COUNT = (1 << 28) + 3 };
    double *buffer = calloc(COUNT, sizeof *buffer);
    REQUIRE(buffer);
    if (rank == 0) MPI_Send(buffer, COUNT, MPI_DOUBLE, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(buffer, COUNT, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
    free(buffer);
}

static int class_of(int code)
{
    int error_class;
    MPI_Error_class(code, &error_class);
    return error_class;
}

CASE(failed_calls)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Request request = MPI_REQUEST_NULL;
    REQUIRE(class_of(MPI_Send(data, 1, MPI_INT, 1000000, 0, WORLD)) == MPI_ERR_RANK);
    REQUIRE(class_of(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD)) == MPI_ERR_TYPE);
    REQUIRE(class_of(MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL)) == MPI_ERR_COMM);
    REQUIRE(class_of(MPI_Isend(data, -1, MPI_INT, 0, 0, WORLD, &request)) == MPI_ERR_COUNT);
    REQUIRE(class_of(MPI_Recv(inbox, 1, MPI_INT, -77, 0, WORLD, MPI_STATUS_IGNORE)) == MPI_ERR_RANK);
    REQUIRE(class_of(MPI_Bcast(data, 1, MPI_INT, 1000000, WORLD)) == MPI_ERR_ROOT);
    if (rank == 0) REQUIRE(MPI_Send(data, 5, MPI_INT, 1, 0, WORLD) == MPI_SUCCESS);
    if (rank == 1) REQUIRE(MPI_Recv(inbox, 5, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE) == MPI_SUCCESS);
}

/* Two messages do not fit. They are received all the same, and their requests are over. */
CASE(truncated)
{
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    for (int tag = 0; rank == 0 && tag < 3; tag++) MPI_Ssend(data, 4, MPI_INT, 1, tag, WORLD);
    if (rank == 0) return;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    REQUIRE(class_of(MPI_Recv(inbox, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE)) == MPI_ERR_TRUNCATE);
    MPI_Irecv(inbox, 4, MPI_INT, 0, 1, WORLD, &requests[0]);
    MPI_Irecv(inbox + 4, 2, MPI_INT, 0, 2, WORLD, &requests[1]);
    REQUIRE(class_of(MPI_Waitall(2, requests, statuses)) == MPI_ERR_IN_STATUS);
    REQUIRE(statuses[0].MPI_ERROR == MPI_SUCCESS && class_of(statuses[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
}

static int handled;

static void count_error(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator, (void)code;
    handled++;
}

/* A tracer that asks about a bad argument would run the handler a second time. */
CASE(error_handler)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(count_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, WORLD);
    MPI_Send(data, 1, MPI_INT, 0, 0, MPI_COMM_NULL);
    MPI_Bcast(data, 1, MPI_DATATYPE_NULL, 0, WORLD);
    REQUIRE(handled == 3);
}

CASE(matched_probes)
{
    for (int tag = 1; rank == 0 && tag <= 4; tag++) MPI_Send(data, tag, MPI_INT, 1, tag % 2, WORLD);
    if (rank == 0) return;
    MPI_Message first, second, third;
    MPI_Status status;
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &first, &status);
    MPI_Mprobe(0, 0, WORLD, &second, MPI_STATUS_IGNORE);
    for (int found = 0; !found;) MPI_Improbe(0, 1, WORLD, &found, &third, MPI_STATUS_IGNORE);
    /* Each is received before the one that was sent ahead of it with the same tag. */
    MPI_Probe(0, 0, WORLD, &status);
    MPI_Recv(inbox, 9, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Request request;
    MPI_Imrecv(inbox, 9, MPI_INT, &third, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Mrecv(inbox, 9, MPI_INT, &second, MPI_STATUS_IGNORE);
    MPI_Mrecv(inbox, 9, MPI_INT, &first, &status);
    REQUIRE(status.MPI_SOURCE == 0 && status.MPI_TAG == 1);
}

/* One rank. Fails as many polls as its argument says, half of them probes and half tests. */
CASE(polling)
{
    MPI_Request request;
    MPI_Irecv(inbox, 1, MPI_INT, 0, 0, WORLD, &request);
    for (long left = strtol(arguments[2], NULL, 10) / 2; left; left--) {
        int found, done;
        MPI_Iprobe(0, 1, WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        REQUIRE(!found && !done);
    }
    MPI_Send(data, 1, MPI_INT, 0, 0, WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

#if MPI_VERSION >= 4
CASE(large_counts)
{
    MPI_Request request;
    if (rank == 0) {
        MPI_Send_c(data, 3, MPI_INT, 1, 0, WORLD);
        MPI_Isend_c(data, 5, MPI_INT, 1, 0, WORLD, &request);
    } else {
        /* A count whose low 32 bits are 0. */
        MPI_Recv_c(inbox, (MPI_Count)1 << 32, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
        MPI_Irecv_c(inbox, 9, MPI_INT, 0, 0, WORLD, &request);
    }
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Sendrecv_c(data, 7, MPI_INT, 1 - rank, 1, inbox, 9, MPI_INT, 1 - rank, 1, WORLD, MPI_STATUS_IGNORE);
}

CASE(nonblocking_exchange)
{
    MPI_Request request;
    MPI_Isendrecv(data, 3, MPI_INT, 1 - rank, 1, inbox, 3, MPI_INT, 1 - rank, 1, WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
CASE(partitioned)
{
    MPI_Request request;
    if (rank == 0) MPI_Psend_init(data, 4, 5, MPI_INT, 1, 0, WORLD, MPI_INFO_NULL, &request);
    if (rank == 1) MPI_Precv_init(inbox, 4, 5, MPI_INT, 0, 0, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; round++) {
        MPI_Start(&request);
        for (int part = 0; rank == 0 && part < 4; part++) MPI_Pready(part, request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}
#endif
