#include "collectives.h"

uint64_t blocks_bytes_slowly(struct blocks blocks, int first, int count, uint64_t absent)
{
    const int *narrow = blocks.counts.items;
    const MPI_Count *wide = blocks.counts.items;
    uint64_t bytes = 0;
    MPI_Count elements = 0;
    /* An all-to-all on a large communicator is worth a loop of its own. */
    if (narrow && !blocks.counts.wide && !blocks.types && !absent) {
        for (int i = first; i < first + count; i++) elements += narrow[i];
        return type_bytes(elements, blocks.type);
    }
    for (int i = first; i < first + count; i++) {
        if (i < 64 && absent >> i & 1) continue;
        elements = !narrow ? blocks.count : blocks.counts.wide ? wide[i] : narrow[i];
        bytes += type_bytes(elements, blocks.types ? blocks.types[i] : blocks.type);
    }
    return bytes;
}

static void find_degrees(struct object *comm, MPI_Comm handle)
{
    int topology, count = 0;
    PMPI(Topo_test)(handle, &topology);
    if (topology == MPI_DIST_GRAPH) {
        PMPI(Dist_graph_neighbors_count)(handle, &comm->in_degree, &comm->out_degree, &(int){0});
    } else if (topology == MPI_GRAPH) {
        PMPI(Graph_neighbors_count)(handle, comm->rank, &count);
        comm->in_degree = comm->out_degree = count;
    } else if (topology == MPI_CART) {
        PMPI(Cartdim_get)(handle, &count);
        comm->in_degree = comm->out_degree = 2 * count;
        for (int dimension = 0; dimension < count && dimension < 32; dimension++) {
            int lower, upper;
            PMPI(Cart_shift)(handle, dimension, 1, &lower, &upper);
            comm->absent_neighbours |= (uint64_t)((lower == MPI_PROC_NULL) | (upper == MPI_PROC_NULL) << 1)
                                       << 2 * dimension;
        }
    }
    comm->has_degrees = true;
}

struct payload neighbourhood_payload(struct object *comm, MPI_Comm handle, struct blocks out,
                                     struct blocks in, bool gathers)
{
    if (!comm->has_degrees) find_degrees(comm, handle);
    uint64_t absent = comm->absent_neighbours;
    bool has_target = comm->out_degree > __builtin_popcountll(absent);
    return (struct payload){gathers ? blocks_bytes(out, 0, has_target)
                                    : blocks_bytes_slowly(out, 0, comm->out_degree, absent),
                            blocks_bytes_slowly(in, 0, comm->in_degree, absent)};
}
