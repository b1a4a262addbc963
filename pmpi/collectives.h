/* The hook of all collectives. It reads no argument that the standard ignores on this rank. */
#ifndef COLLECTIVES_H
#define COLLECTIVES_H

#include "communicators.h"
#include "requests.h"

/* One side of a collective: a block for each peer, alike or each with its own count and type. */
struct blocks {
    MPI_Count count;
    struct counts counts;
    MPI_Datatype type;
    const MPI_Datatype *types;
};

/* The bytes of blocks `first` to `first + count - 1`, but for those among the first 64 that `absent` marks.
 */
uint64_t blocks_bytes_slowly(struct blocks blocks, int first, int count, uint64_t absent);

static inline uint64_t blocks_bytes(struct blocks blocks, int first, int count)
{
    return blocks.counts.items ? blocks_bytes_slowly(blocks, first, count, 0)
                               : type_bytes(blocks.count * count, blocks.type);
}

struct payload {
    uint64_t sent, received;
};

struct payload neighbourhood_payload(struct object *comm, MPI_Comm handle, struct blocks out,
                                     struct blocks in, bool gathers);

static inline bool is_rooted(unsigned variant)
{
    return (variant >= RANKLINE_BCAST && variant <= RANKLINE_SCATTERV) || variant == RANKLINE_REDUCE;
}

static inline struct payload payload_of(const struct arguments *call, bool in_place)
{
    struct object *comm = call->object;
    const struct blocks out = {call->count, call->counts, call->type, call->types};
    const struct blocks in = {call->receive_count, call->receive_counts, call->receive_type,
                              call->receive_types};
    /* On an inter-communicator, the root's side has no other part in a rooted collective. */
    bool rooted = is_rooted(call->variant);
    bool is_root = !rooted || call->root == (comm->is_inter ? MPI_ROOT : comm->rank),
         is_leaf = !rooted || call->root >= 0;
    uint64_t bytes;
    switch (call->variant) {
    case RANKLINE_BARRIER: return (struct payload){0};
    case RANKLINE_BCAST:
        bytes = is_root || is_leaf ? blocks_bytes(out, 0, 1) : 0;
        return is_root ? (struct payload){bytes, 0} : (struct payload){0, bytes};
    case RANKLINE_GATHER:
    case RANKLINE_GATHERV:
    case RANKLINE_ALLGATHER:
    case RANKLINE_ALLGATHERV:
        bytes = !is_leaf ? 0 : in_place ? blocks_bytes(in, comm->rank, 1) : blocks_bytes(out, 0, 1);
        return (struct payload){bytes, is_root ? blocks_bytes(in, 0, comm->peer_count) : 0};
    case RANKLINE_SCATTER:
    case RANKLINE_SCATTERV:
        bytes = !is_leaf ? 0 : in_place ? blocks_bytes(out, comm->rank, 1) : blocks_bytes(in, 0, 1);
        return (struct payload){is_root ? blocks_bytes(out, 0, comm->peer_count) : 0, bytes};
    case RANKLINE_ALLTOALL:
    case RANKLINE_ALLTOALLV:
    case RANKLINE_ALLTOALLW:
        bytes = blocks_bytes(in, 0, comm->peer_count) - (in_place ? blocks_bytes(in, comm->rank, 1) : 0);
        return (struct payload){in_place ? bytes : blocks_bytes(out, 0, comm->peer_count), bytes};
    case RANKLINE_REDUCE_SCATTER:
    case RANKLINE_REDUCE_SCATTER_BLOCK:
        return (struct payload){blocks_bytes(out, 0, comm->size), blocks_bytes(out, comm->rank, 1)};
    case RANKLINE_NEIGHBOR_ALLGATHER:
    case RANKLINE_NEIGHBOR_ALLTOALL:
        return neighbourhood_payload(comm, call->comm, out, in, call->variant == RANKLINE_NEIGHBOR_ALLGATHER);
    case RANKLINE_EXSCAN: is_root = comm->rank != 0; break;
    default: break;
    }
    bytes = is_root || is_leaf ? blocks_bytes(out, 0, 1) : 0;
    return (struct payload){is_leaf ? bytes : 0, is_root ? bytes : 0};
}

static inline int32_t root_of(const struct arguments *call)
{
    const struct object *comm = call->object;
    if (!is_rooted(call->variant)) return RANKLINE_PEER_NONE;
    if (unlikely(comm->is_inter && call->root < 0))
        return call->root == MPI_ROOT ? group_world_rank(comm->group, comm->rank) : RANKLINE_PEER_THIS_GROUP;
    return object_peer(comm, call->root);
}

static inline HOOK(before_collective)
{
    call->object = objects_find((word)call->comm);
    if (!call->has_request) intend_collective(record, call->object, call->variant, root_of(call));
}

static inline HOOK(after_collective)
{
    know_communicator(call);
    if (unlikely(call->object == &objects_unknown)) return;
    /* Only the root of a rooted collective can be in place; elsewhere the buffer may be anything. */
    bool in_place = (call->buffer == MPI_IN_PLACE || call->receive_buffer == MPI_IN_PLACE) &&
                    (!is_rooted(call->variant) || call->root == call->object->rank) &&
                    !call->object->is_inter;
    struct payload payload = payload_of(call, in_place);
    struct operation operation = collective_on(call->object, call->variant, !call->is_persistent);
    if (call->is_persistent) operation.object = communicators_add_series(call->object, record->site);
    operation.flags = in_place ? RANKLINE_FLAG_IN_PLACE : 0;
    operation.peer = root_of(call);
    operation.bytes = payload.sent;
    operation.received = payload.received;
    request_post(record, call, operation, false, NULL);
}

#endif
