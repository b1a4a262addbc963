/* Makes the same MPI calls as twin.F90. Two ranks. */
#include <mpi.h>
#include <stddef.h>

static int rank, other, values[10], inbox[10];

static void messages(void)
{
    MPI_Request requests[2] = {MPI_REQUEST_NULL};
    MPI_Status status;
    int which;
    if (rank == 0) MPI_Send(values, 3, MPI_INT, 1, 7, MPI_COMM_WORLD);
    if (rank == 1)
        MPI_Recv(inbox, 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(values, 3, MPI_INT, MPI_PROC_NULL, 7, MPI_COMM_WORLD);

    MPI_Irecv(inbox, 10, MPI_INT, MPI_ANY_SOURCE, 8, MPI_COMM_WORLD, &requests[1]);
    MPI_Ssend(values, 4, MPI_INT, other, 8, MPI_COMM_WORLD);
    MPI_Waitany(2, requests, &which, &status);

    MPI_Recv_init(inbox, 10, MPI_INT, other, 9, MPI_COMM_WORLD, &requests[0]);
    MPI_Send_init(values, 5, MPI_INT, other, 9, MPI_COMM_WORLD, &requests[1]);
    for (int round = 0; round < 3; round++) {
        MPI_Startall(2, requests);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
}

static void collectives(void)
{
    MPI_Datatype absolute, types[] = {MPI_INT, MPI_INT};
    int ones[] = {1, 1}, places[] = {0, 4};
    MPI_Allreduce(MPI_IN_PLACE, inbox, 2, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Gatherv(values, rank + 1, MPI_INT, inbox, (int[]){1, 2}, (int[]){0, 1}, MPI_INT, 0, MPI_COMM_WORLD);
    MPI_Alltoallw(values, ones, places, types, inbox, ones, places, types, MPI_COMM_WORLD);

    MPI_Aint address;
    MPI_Get_address(inbox, &address);
    MPI_Type_create_hindexed(1, (int[]){2}, &address, MPI_INT, &absolute);
    MPI_Type_commit(&absolute);
    MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD);
    MPI_Type_free(&absolute);
    MPI_Barrier(MPI_COMM_WORLD);
}

static void names_and_attributes(void)
{
    MPI_Comm copy;
    char name[MPI_MAX_OBJECT_NAME];
    int length, key, found;
    void *attribute;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_set_name(copy, "the copy");
    MPI_Comm_get_name(copy, name, &length);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &key, NULL);
    MPI_Comm_set_attr(copy, key, name);
    MPI_Comm_get_attr(copy, key, &attribute, &found);
    MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, &attribute, &found);
    MPI_Sendrecv_replace(values, 6, MPI_INT, other, 0, other, 0, copy, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);
    MPI_Comm_free_keyval(&key);
}

static void window_and_file(void)
{
    MPI_Win window;
    MPI_File file;
    MPI_Win_create(inbox, sizeof inbox, sizeof *inbox, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    MPI_Win_fence(0, window);
    MPI_Put(values, 7, MPI_INT, other, 0, 7, MPI_INT, window);
    MPI_Win_fence(0, window);
    MPI_Win_free(&window);
    MPI_File_open(MPI_COMM_WORLD, "twin.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write_at_all(file, 32 * (MPI_Offset)rank, values, 8, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    other = 1 - rank;
    messages();
    collectives();
    names_and_attributes();
    window_and_file();
    return MPI_Finalize();
}
