/* Every collective in every form, on three ranks. A block is 2 ints; in the v forms rank r's is r + 1 ints.
 * With -DLARGE it uses the large-count functions. */
#include "../cases.h"

#ifdef LARGE
#define FUNCTION(name) MPI_##name##_c
#define INITIALISER(name) MPI_##name##_init_c
typedef MPI_Count count_type;
typedef MPI_Aint place_type;
#else
#define FUNCTION(name) MPI_##name
#define INITIALISER(name) MPI_##name##_init
typedef int count_type, place_type;
#endif

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define HAS_PERSISTENT
#endif

static enum { BLOCKING, NONBLOCKING, PERSISTENT } form;
static MPI_Request request;
static int data[100], result[100];
static const count_type counts[] = {1, 2, 3}, twos[] = {2, 2, 2};
static const place_type places[] = {0, 10, 20}, byte_places[] = {0, 40, 80};

/* A persistent collective runs twice. */
static void finish(void)
{
    if (form == NONBLOCKING) MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (form != PERSISTENT) return;
    for (int round = 0; round < 2; round++) {
        MPI_Start(&request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Request_free(&request);
}

#ifdef HAS_PERSISTENT
#define PREPARE(name, ...) INITIALISER(name)(__VA_ARGS__, MPI_INFO_NULL, &request)
#else
#define PREPARE(name, ...) 0
#endif

#define RUN(name, nonblocking_name, ...)                                                                     \
    ((void)(form == BLOCKING      ? FUNCTION(name)(__VA_ARGS__)                                              \
            : form == NONBLOCKING ? FUNCTION(nonblocking_name)(__VA_ARGS__, &request)                        \
                                  : PREPARE(name, __VA_ARGS__)),                                             \
     finish())

/* What the standard ignores away from the root is null there. */
#define AT_ROOT(value, otherwise) (rank == 1 ? (value) : (otherwise))

static void rooted(void)
{
    MPI_Datatype type = AT_ROOT(MPI_INT, MPI_DATATYPE_NULL);
    int *room = AT_ROOT(result, NULL), *source = AT_ROOT(data, NULL), count = AT_ROOT(2, -1);
    const count_type *root_counts = AT_ROOT(counts, NULL);
    const place_type *root_places = AT_ROOT(places, NULL);
    RUN(Bcast, Ibcast, data, 2, MPI_INT, 1, WORLD);
    RUN(Reduce, Ireduce, data, room, 2, MPI_INT, MPI_SUM, 1, WORLD);
    RUN(Gather, Igather, data, 2, MPI_INT, room, count, type, 1, WORLD);
    RUN(Gatherv, Igatherv, data, rank + 1, MPI_INT, room, root_counts, root_places, type, 1, WORLD);
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION < 40100000
    if (form != PERSISTENT) /* there it fails when started again */
#endif
        RUN(Scatter, Iscatter, source, count, type, result, 2, MPI_INT, 1, WORLD);
    RUN(Scatterv, Iscatterv, source, root_counts, root_places, type, result, rank + 1, MPI_INT, 1, WORLD);
}

static void unrooted(void)
{
    const count_type own[] = {rank + 1, rank + 1, rank + 1};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT, MPI_INT};
    RUN(Allgather, Iallgather, data, 2, MPI_INT, result, 2, MPI_INT, WORLD);
    RUN(Allgatherv, Iallgatherv, data, rank + 1, MPI_INT, result, counts, places, MPI_INT, WORLD);
    RUN(Alltoall, Ialltoall, data, 2, MPI_INT, result, 2, MPI_INT, WORLD);
    RUN(Alltoallv, Ialltoallv, data, counts, places, MPI_INT, result, own, places, MPI_INT, WORLD);
    RUN(Alltoallw, Ialltoallw, data, counts, byte_places, types, result, own, byte_places, types, WORLD);
    RUN(Allreduce, Iallreduce, data, result, 2, MPI_INT, MPI_SUM, WORLD);
    RUN(Reduce_scatter, Ireduce_scatter, data, result, counts, MPI_INT, MPI_SUM, WORLD);
    RUN(Reduce_scatter_block, Ireduce_scatter_block, data, result, 2, MPI_INT, MPI_SUM, WORLD);
    RUN(Scan, Iscan, data, result, 2, MPI_INT, MPI_SUM, WORLD);
    RUN(Exscan, Iexscan, data, result, 2, MPI_INT, MPI_SUM, WORLD);
}

static void neighbours(MPI_Comm line)
{
    const MPI_Aint wide_places[] = {0, 40};
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    RUN(Neighbor_allgather, Ineighbor_allgather, data, 2, MPI_INT, result, 2, MPI_INT, line);
    RUN(Neighbor_allgatherv, Ineighbor_allgatherv, data, 2, MPI_INT, result, twos, places, MPI_INT, line);
    RUN(Neighbor_alltoall, Ineighbor_alltoall, data, 2, MPI_INT, result, 2, MPI_INT, line);
    RUN(Neighbor_alltoallv, Ineighbor_alltoallv, data, twos, places, MPI_INT, result, twos, places, MPI_INT,
        line);
    RUN(Neighbor_alltoallw, Ineighbor_alltoallw, data, twos, wide_places, types, result, twos, wide_places,
        types, line);
    MPI_Comm_free(&line);
}

static void run_all(void)
{
    rooted();
    unrooted();
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, (int[]){3}, (int[]){0}, 0, &line);
    neighbours(line);
}

CASE(blocking)
{
    run_all();
}

CASE(nonblocking)
{
    form = NONBLOCKING;
    run_all();
}

#ifdef HAS_PERSISTENT
CASE(persistent)
{
    form = PERSISTENT;
    run_all();
}

/* Each rank starts them in another order. */
CASE(persistent_in_any_order)
{
    MPI_Request requests[3];
    MPI_Barrier_init(WORLD, MPI_INFO_NULL, &requests[0]);
    MPI_Bcast_init(data, 2, MPI_INT, 1, WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Allreduce_init(data + 10, result, 2, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &requests[2]);
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 3; i++) MPI_Start(&requests[(i + rank) % 3]);
        MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < 3; i++) MPI_Request_free(&requests[i]);
}
#endif

/* The same line of three ranks, as the two kinds of graph. */
CASE(graphs)
{
    MPI_Comm line;
    MPI_Graph_create(WORLD, 3, (int[]){1, 3, 4}, (int[]){1, 0, 2, 1}, 0, &line);
    neighbours(line);
    int degree = rank == 1 ? 2 : 1, others[] = {rank == 1 ? 0 : 1, 2}, weights[] = {1, 1};
    MPI_Dist_graph_create_adjacent(WORLD, degree, others, weights, degree, others, weights, MPI_INFO_NULL, 0,
                                   &line);
    neighbours(line);
}

/* Every argument that MPI_IN_PLACE makes void is null. */
CASE(in_place)
{
    MPI_Datatype none = MPI_DATATYPE_NULL, type = AT_ROOT(none, MPI_INT),
                 types[] = {MPI_INT, MPI_INT, MPI_INT};
    void *buffer = AT_ROOT(MPI_IN_PLACE, data);
    RUN(Reduce, Ireduce, buffer, result, 2, MPI_INT, MPI_SUM, 1, WORLD);
    RUN(Gather, Igather, buffer, AT_ROOT(0, 2), type, result, 2, MPI_INT, 1, WORLD);
    RUN(Gatherv, Igatherv, buffer, AT_ROOT(0, rank + 1), type, result, counts, places, MPI_INT, 1, WORLD);
    RUN(Scatter, Iscatter, result, 2, MPI_INT, buffer, AT_ROOT(0, 2), type, 1, WORLD);
    RUN(Scatterv, Iscatterv, result, counts, places, MPI_INT, buffer, AT_ROOT(0, rank + 1), type, 1, WORLD);
    RUN(Allgather, Iallgather, MPI_IN_PLACE, 0, none, result, 2, MPI_INT, WORLD);
    RUN(Allgatherv, Iallgatherv, MPI_IN_PLACE, 0, none, result, counts, places, MPI_INT, WORLD);
    RUN(Alltoall, Ialltoall, MPI_IN_PLACE, 0, none, result, 2, MPI_INT, WORLD);
    RUN(Alltoallv, Ialltoallv, MPI_IN_PLACE, NULL, NULL, none, result, twos, places, MPI_INT, WORLD);
    RUN(Alltoallw, Ialltoallw, MPI_IN_PLACE, NULL, NULL, NULL, result, twos, byte_places, types, WORLD);
    RUN(Allreduce, Iallreduce, MPI_IN_PLACE, result, 2, MPI_INT, MPI_SUM, WORLD);
    RUN(Reduce_scatter, Ireduce_scatter, MPI_IN_PLACE, result, counts, MPI_INT, MPI_SUM, WORLD);
    RUN(Scan, Iscan, MPI_IN_PLACE, result, 2, MPI_INT, MPI_SUM, WORLD);
}
