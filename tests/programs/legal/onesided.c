/* One-sided communication with each kind of synchronisation. Each of two ranks targets the other. */
#include "../cases.h"

static int data[16], result[16];

static MPI_Win make_window(int **memory)
{
    MPI_Win window;
    MPI_Win_allocate(100 * sizeof(int), sizeof(int), MPI_INFO_NULL, WORLD, memory, &window);
    memset(*memory, 0, 100 * sizeof(int));
    data[0] = 10 + rank;
    MPI_Barrier(WORLD);
    return window;
}

CASE(fences)
{
    int *memory;
    MPI_Win window = make_window(&memory);
    MPI_Win_fence(0, window);
    MPI_Put(data, 3, MPI_INT, 1 - rank, 0, 3, MPI_INT, window);
    MPI_Put(data, 3, MPI_INT, MPI_PROC_NULL, 0, 3, MPI_INT, window);
    MPI_Get(result, 4, MPI_INT, 1 - rank, 10, 4, MPI_INT, window);
    MPI_Accumulate(data, 5, MPI_INT, 1 - rank, 20, 5, MPI_INT, MPI_SUM, window);
    MPI_Win_fence(0, window);
    REQUIRE(memory[0] == 11 - rank && memory[20] == 11 - rank);
    MPI_Win_free(&window);
}

CASE(locks)
{
    int *memory;
    MPI_Win window = make_window(&memory);
    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1 - rank, 0, window);
    MPI_Get_accumulate(data, 2, MPI_INT, result, 2, MPI_INT, 1 - rank, 0, 2, MPI_INT, MPI_SUM, window);
    MPI_Win_flush(1 - rank, window);
    /* With MPI_NO_OP the origin's arguments are ignored. */
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, result, 3, MPI_INT, 1 - rank, 0, 3, MPI_INT, MPI_NO_OP,
                       window);
    MPI_Win_flush_local(1 - rank, window);
    REQUIRE(result[0] == 10 + rank);
    MPI_Win_unlock(1 - rank, window);
    MPI_Barrier(WORLD);
    MPI_Win_lock_all(0, window);
    MPI_Fetch_and_op(data, result, MPI_INT, 1 - rank, 10, MPI_SUM, window);
    MPI_Win_flush_all(window);
    MPI_Compare_and_swap(data, data + 1, result, MPI_INT, 1 - rank, 11, window);
    MPI_Win_flush_local_all(window);
    MPI_Win_sync(window);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

CASE(with_requests)
{
    int *memory;
    MPI_Win window = make_window(&memory);
    MPI_Request requests[4];
    MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, window);
    MPI_Rput(data, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window, &requests[0]);
    MPI_Rget(result, 2, MPI_INT, 1 - rank, 10, 2, MPI_INT, window, &requests[1]);
    MPI_Raccumulate(data, 3, MPI_INT, 1 - rank, 20, 3, MPI_INT, MPI_SUM, window, &requests[2]);
    MPI_Rget_accumulate(data, 4, MPI_INT, result + 8, 4, MPI_INT, 1 - rank, 30, 4, MPI_INT, MPI_SUM, window,
                        &requests[3]);
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    MPI_Win_unlock(1 - rank, window);
    MPI_Win_free(&window);
}

CASE(epochs)
{
    int *memory, other = 1 - rank;
    MPI_Win window = make_window(&memory);
    MPI_Group everyone, peer;
    MPI_Win_get_group(window, &everyone);
    MPI_Group_incl(everyone, 1, &other, &peer);
    for (int round = 0; round < 2; round++) {
        MPI_Win_post(peer, 0, window);
        MPI_Win_start(peer, 0, window);
        MPI_Put(data, 6, MPI_INT, other, 0, 6, MPI_INT, window);
        MPI_Win_complete(window);
        if (round == 0) MPI_Win_wait(window);
        for (int done = !round; !done;) MPI_Win_test(window, &done);
    }
    REQUIRE(memory[0] == 10 + other);
    MPI_Group_free(&peer);
    MPI_Group_free(&everyone);
    MPI_Win_free(&window);
}

CASE(other_windows)
{
    static int exposed[16];
    int *shared;
    MPI_Win windows[3];
    MPI_Win_create(exposed, sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &windows[0]);
    MPI_Win_allocate_shared(sizeof exposed, sizeof(int), MPI_INFO_NULL, WORLD, &shared, &windows[1]);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &windows[2]);
    for (int at = 0; at < 3; at++) {
        MPI_Win_fence(0, windows[at]);
        if (at < 2) MPI_Put(data, at + 1, MPI_INT, 1 - rank, 0, at + 1, MPI_INT, windows[at]);
        MPI_Win_fence(0, windows[at]);
        MPI_Win_free(&windows[at]);
    }
}
