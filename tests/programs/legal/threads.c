/* MPI_THREAD_MULTIPLE. */
#include "../cases.h"
#include <pthread.h>

enum { THREADS = 3, ROUNDS = 200 };
static const int data[100];

static void run_threads(int count, void *(*work)(void *))
{
    static int numbers[] = {0, 1, 2, 3};
    pthread_t threads[4];
    for (int at = 0; at < count; at++) REQUIRE(!pthread_create(&threads[at], NULL, work, &numbers[at]));
    for (int at = 0; at < count; at++) pthread_join(threads[at], NULL);
}

/* Threads take requests from one pool, so each reuses handles that another has only just completed. */
static void *exchange(void *number)
{
    int tag = *(int *)number, inbox[100];
    for (int round = 0; round < ROUNDS; round++) {
        MPI_Request request;
        if (rank == 0) MPI_Isend(data, tag + 1, MPI_INT, 1, tag, WORLD, &request);
        if (rank == 1) MPI_Irecv(inbox, 100, MPI_INT, 0, tag, WORLD, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    return NULL;
}

/* Two ranks. */
THREADED_CASE(side_by_side)
{
    run_threads(THREADS, exchange);
}

static void *talk_to_self(void *number)
{
    int tag = *(int *)number, inbox[100];
    for (int round = 0; round < 50 * ROUNDS; round++) {
        MPI_Request requests[2];
        MPI_Irecv(inbox, 100, MPI_INT, 0, tag, WORLD, &requests[0]);
        MPI_Isend(data, tag + 1, MPI_INT, 0, tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

/* One rank, whose threads never wait for another rank and so race as hard as they can. */
THREADED_CASE(racing_for_handles)
{
    run_threads(THREADS, talk_to_self);
}

static MPI_Request handed[ROUNDS];

static void *complete_handed(void *number)
{
    for (int at = *(int *)number; at < ROUNDS; at += 2) MPI_Wait(&handed[at], MPI_STATUS_IGNORE);
    return NULL;
}

/* Two ranks. */
THREADED_CASE(completed_elsewhere)
{
    static int inbox[ROUNDS][2];
    for (int at = 0; at < ROUNDS; at++) {
        if (rank == 0) MPI_Isend(data, 2, MPI_INT, 1, 0, WORLD, &handed[at]);
        if (rank == 1) MPI_Irecv(inbox[at], 2, MPI_INT, 0, 0, WORLD, &handed[at]);
    }
    run_threads(2, complete_handed);
}

static MPI_Comm parents[2];

static void *make_and_use(void *number)
{
    int own = *(int *)number, inbox[2];
    for (int round = 0; round < 5; round++) {
        MPI_Comm copy;
        MPI_Comm_dup(parents[own], &copy);
        if (rank == 0) MPI_Send(data, own + 1, MPI_INT, 1, 0, copy);
        if (rank == 1) MPI_Recv(inbox, 2, MPI_INT, 0, 0, copy, MPI_STATUS_IGNORE);
        MPI_Comm_free(&copy);
    }
    return NULL;
}

/* Two ranks, whose threads make communicators in whatever order they happen to run. */
THREADED_CASE(communicators_at_once)
{
    for (int at = 0; at < 2; at++) MPI_Comm_dup(WORLD, &parents[at]);
    run_threads(2, make_and_use);
    for (int at = 0; at < 2; at++) MPI_Comm_free(&parents[at]);
}

static void *call_once(void *number)
{
    int tag = *(int *)number, inbox;
    MPI_Sendrecv(data, 1, MPI_INT, 0, tag, &inbox, 1, MPI_INT, 0, tag, WORLD, MPI_STATUS_IGNORE);
    return NULL;
}

/* One rank. Starts as many threads as its argument says, two at a time. */
THREADED_CASE(short_lived)
{
    for (long left = strtol(arguments[2], NULL, 10) / 2; left; left--) run_threads(2, call_once);
}
