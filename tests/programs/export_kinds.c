/* Usage: export_kinds KIND, on 3 ranks. Each kind makes a few calls whose OTF2 records follow from the code.
 */
#include <mpi.h>
#include <string.h>

enum { RANKS = 3 };
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank, next, previous;
static int out[64], in[64];

/* Three messages on a communicator whose ranks run the other way. */
static void reversed(void)
{
    MPI_Comm backwards;
    MPI_Comm_split(WORLD, 0, -rank, &backwards);
    MPI_Comm_set_name(backwards, "backwards");
    MPI_Sendrecv(out, 1 + rank, MPI_INT, RANKS - 1 - next, 5, in, 64, MPI_INT, MPI_ANY_SOURCE, 5, backwards,
                 IGNORE);
    MPI_Bcast(out, 1, MPI_INT, 0, backwards);
    MPI_Comm_free(&backwards);
}

/* Blocks have 2 integers, or rank + 1 in the v forms. The root is rank 1. */
static void collectives(int in_place)
{
    const int counts[] = {1, 2, 3}, places[] = {0, 8, 16};
    void *all = in_place ? MPI_IN_PLACE : out, *root = rank == 1 ? all : out;
    void *target = rank == 1 && in_place ? MPI_IN_PLACE : in;
    MPI_Request request;
    MPI_Barrier(WORLD);
    MPI_Bcast(out, 2, MPI_INT, 1, WORLD);
    MPI_Gather(root, 2, MPI_INT, in, 2, MPI_INT, 1, WORLD);
    MPI_Gatherv(root, rank + 1, MPI_INT, in, counts, places, MPI_INT, 1, WORLD);
    MPI_Scatter(out, 2, MPI_INT, target, 2, MPI_INT, 1, WORLD);
    MPI_Scatterv(out, counts, places, MPI_INT, target, rank + 1, MPI_INT, 1, WORLD);
    MPI_Allgather(all, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    MPI_Allgatherv(all, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoall(all, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    MPI_Reduce(root, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Reduce_scatter(all, in, counts, MPI_INT, MPI_SUM, WORLD);
    MPI_Scan(all, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Exscan(all, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Iallreduce(all, in, 2, MPI_INT, MPI_SUM, WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

/* Rank 0 faces ranks 1 and 2. A second inter-communicator carries nothing. */
static void sides(void)
{
    MPI_Comm side, both, idle;
    MPI_Comm_split(WORLD, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank ? 0 : 1, 1, &both);
    MPI_Comm_dup(both, &idle);
    if (rank == 0) MPI_Send(out, 1, MPI_INT, 1, 5, both);
    if (rank == 2) MPI_Recv(in, 1, MPI_INT, 0, 5, both, IGNORE);
    MPI_Bcast(out, 2, MPI_INT, rank == 0 ? 0 : rank == 1 ? MPI_ROOT : MPI_PROC_NULL, both);
    MPI_Comm_free(&idle);
    MPI_Comm_free(&both);
    MPI_Comm_free(&side);
}

static void grid(void)
{
    MPI_Comm line;
    MPI_Cart_create(WORLD, 2, (int[]){1, RANKS}, (int[]){0, 1}, 0, &line);
    MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line);
    MPI_Comm_free(&line);
    MPI_Sendrecv(out, 1, MPI_INT, 0, 5, in, 1, MPI_INT, 0, 5, MPI_COMM_SELF, IGNORE);
}

static void window(void)
{
    MPI_Win memory;
    MPI_Group world, from, to;
    MPI_Request request;
    int *base;
    MPI_Win_allocate(sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &base, &memory);
    MPI_Win_fence(0, memory);
    MPI_Put(out, 2, MPI_INT, next, 0, 2, MPI_INT, memory);
    MPI_Get(in, 3, MPI_INT, previous, 8, 3, MPI_INT, memory);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, memory);

    MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, memory);
    MPI_Accumulate(out, 1, MPI_INT, next, 0, 1, MPI_INT, MPI_SUM, memory);
    MPI_Win_flush(next, memory);
    MPI_Rput(out, 1, MPI_INT, next, 4, 1, MPI_INT, memory, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Win_unlock(next, memory);
    MPI_Barrier(WORLD);

    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, &previous, &from);
    MPI_Group_incl(world, 1, &next, &to);
    MPI_Win_post(from, 0, memory);
    MPI_Win_start(to, 0, memory);
    MPI_Put(out, 1, MPI_INT, next, 0, 1, MPI_INT, memory);
    MPI_Win_complete(memory);
    MPI_Win_wait(memory);
    MPI_Win_free(&memory);
}

static void file(void)
{
    MPI_File handle;
    MPI_Request request;
    MPI_File_open(WORLD, "kinds.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &handle);
    MPI_File_write_at_all(handle, 40 * rank, out, 10, MPI_INT, IGNORE);
    MPI_File_iread_at(handle, 40 * rank, in, 5, MPI_INT, &request);
    MPI_Wait(&request, IGNORE);
    MPI_File_close(&handle);
}

/* Rank 1 receives four messages of different sizes; the second and third in the other order. */
static void probes(void)
{
    MPI_Message first, second;
    MPI_Request request;
    for (int size = 1; rank == 0 && size <= 4; size++) MPI_Send(out, size, MPI_INT, 1, 5, WORLD);
    if (rank != 1) return;
    MPI_Mprobe(0, 5, WORLD, &first, IGNORE);
    MPI_Mrecv(in, 64, MPI_INT, &first, IGNORE);
    MPI_Mprobe(0, 5, WORLD, &first, IGNORE);
    MPI_Mprobe(0, 5, WORLD, &second, IGNORE);
    MPI_Mrecv(in, 64, MPI_INT, &second, IGNORE);
    MPI_Mrecv(in, 64, MPI_INT, &first, IGNORE);
    MPI_Mprobe(0, 5, WORLD, &first, IGNORE);
    MPI_Imrecv(in, 64, MPI_INT, &first, &request);
    MPI_Wait(&request, IGNORE);

    MPI_Irecv(in, 1, MPI_INT, 2, 6, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, IGNORE);
}

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(WORLD, &rank);
    next = (rank + 1) % RANKS;
    previous = (rank + RANKS - 1) % RANKS;
    const char *kind = arguments[1];
    if (strcmp(kind, "reversed") == 0) reversed();
    if (strcmp(kind, "collectives") == 0) collectives(0);
    if (strcmp(kind, "in-place") == 0) collectives(1);
    if (strcmp(kind, "sides") == 0) sides();
    if (strcmp(kind, "grid") == 0) grid();
    if (strcmp(kind, "window") == 0) window();
    if (strcmp(kind, "file") == 0) file();
    if (strcmp(kind, "probes") == 0) probes();
    return MPI_Finalize();
}
