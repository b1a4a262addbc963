/* The records of collectives, on communicators and on windows. */
#include "collective_bytes.h"
#include "records.h"

static const OTF2_CollectiveOp operations[RANKLINE_COLLECTIVE_COUNT] = {
    [RANKLINE_BARRIER] = OTF2_COLLECTIVE_OP_BARRIER,
    [RANKLINE_BCAST] = OTF2_COLLECTIVE_OP_BCAST,
    [RANKLINE_GATHER] = OTF2_COLLECTIVE_OP_GATHER,
    [RANKLINE_GATHERV] = OTF2_COLLECTIVE_OP_GATHERV,
    [RANKLINE_SCATTER] = OTF2_COLLECTIVE_OP_SCATTER,
    [RANKLINE_SCATTERV] = OTF2_COLLECTIVE_OP_SCATTERV,
    [RANKLINE_ALLGATHER] = OTF2_COLLECTIVE_OP_ALLGATHER,
    [RANKLINE_ALLGATHERV] = OTF2_COLLECTIVE_OP_ALLGATHERV,
    [RANKLINE_ALLTOALL] = OTF2_COLLECTIVE_OP_ALLTOALL,
    [RANKLINE_ALLTOALLV] = OTF2_COLLECTIVE_OP_ALLTOALLV,
    [RANKLINE_ALLTOALLW] = OTF2_COLLECTIVE_OP_ALLTOALLW,
    [RANKLINE_ALLREDUCE] = OTF2_COLLECTIVE_OP_ALLREDUCE,
    [RANKLINE_REDUCE] = OTF2_COLLECTIVE_OP_REDUCE,
    [RANKLINE_REDUCE_SCATTER] = OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
    [RANKLINE_REDUCE_SCATTER_BLOCK] = OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK,
    [RANKLINE_SCAN] = OTF2_COLLECTIVE_OP_SCAN,
    [RANKLINE_EXSCAN] = OTF2_COLLECTIVE_OP_EXSCAN,
    /* OTF2 has no neighbourhood operations. The region's name tells them apart. */
    [RANKLINE_NEIGHBOR_ALLGATHER] = OTF2_COLLECTIVE_OP_ALLGATHER,
    [RANKLINE_NEIGHBOR_ALLTOALL] = OTF2_COLLECTIVE_OP_ALLTOALL,
    [RANKLINE_CREATE_HANDLE] = OTF2_COLLECTIVE_OP_CREATE_HANDLE,
    [RANKLINE_DESTROY_HANDLE] = OTF2_COLLECTIVE_OP_DESTROY_HANDLE,
    [RANKLINE_FENCE] = OTF2_COLLECTIVE_OP_BARRIER,
};

/* Making a window or file is recorded on the parent, and written on the window or not at all. */
static uint32_t subject_of(const struct recorder *recorder, const struct rankline_call *call, uint32_t index)
{
    const struct rankline_operation *collective = &call->operations[index];
    if (collective->variant == RANKLINE_CREATE_HANDLE && index + 1 < call->operation_count &&
        collective[1].kind == RANKLINE_OP_CREATE &&
        recorder->catalogue->recording->objects[collective[1].object].kind >= RANKLINE_WINDOW)
        return collective[1].object;
    return collective->object;
}

/* Every member must come to the same answer. */
static bool is_written(const struct catalogue *catalogue, const struct rankline_operation *collective,
                       uint32_t object)
{
    const struct object_entry *entry = &catalogue->objects[object];
    bool neighbours = collective->variant == RANKLINE_NEIGHBOR_ALLGATHER ||
                      collective->variant == RANKLINE_NEIGHBOR_ALLTOALL;
    return entry->communicator != UNDEFINED && entry->handle == UNDEFINED && !entry->joined &&
           collective->variant < RANKLINE_FENCE && collective->peer != RANKLINE_PEER_OUTSIDE &&
           !(neighbours && catalogue->viewer == VIEWER_SCALASCA);
}

struct outcome {
    uint32_t root;
    struct collective_bytes bytes;
};

static struct outcome outcome_of(const struct recorder *recorder, const struct rankline_operation *collective)
{
    const struct rankline_recording *recording = recorder->catalogue->recording;
    const struct rankline_object *object = &recording->objects[collective->object];
    int32_t rank = rankline_rank_in_group(recording, object->group, (int32_t)recorder->rank);
    bool is_root = collective->peer == (int32_t)recorder->rank;
    uint32_t root = catalogue_peer(recorder->catalogue, collective->object, collective->peer);
    if (object->kind == RANKLINE_COMMUNICATOR)
        return (struct outcome){root, collective_bytes(collective, recording->groups[object->group].size,
                                                       (uint64_t)rank, is_root)};
    if (is_root) root = OTF2_COLLECTIVE_ROOT_SELF;
    if (collective->peer == RANKLINE_PEER_THIS_GROUP) root = OTF2_COLLECTIVE_ROOT_THIS_GROUP;
    uint32_t remote = rank < 0 ? object->group : object->other_group;
    return (struct outcome){root, collective_bytes(collective, recording->groups[remote].size, 0, false)};
}

void collective_entry(struct recorder *recorder, const struct rankline_call *call,
                      const struct feed_link *links, uint32_t index)
{
    const struct rankline_operation *collective = &call->operations[index];
    uint32_t object = subject_of(recorder, call, index);
    bool written = is_written(recorder->catalogue, collective, object);
    if (collective->flags & RANKLINE_FLAG_NONBLOCKING) {
        if (written && index + 1 < call->operation_count)
            RECORD(NonBlockingCollectiveRequest, links[index + 1].request);
    } else if (window_of(recorder->catalogue, object) != UNDEFINED) {
        RECORD_PLAIN(RmaCollectiveBegin);
    } else if (written) {
        RECORD_PLAIN(MpiCollectiveBegin);
    }
}

void collective_exit(struct recorder *recorder, const struct rankline_call *call, uint32_t index)
{
    const struct rankline_operation *collective = &call->operations[index];
    if (collective->flags & RANKLINE_FLAG_NONBLOCKING) return;
    uint32_t object = subject_of(recorder, call, index);
    OTF2_RmaWinRef window = window_of(recorder->catalogue, object);
    if (window != UNDEFINED) {
        OTF2_RmaSyncLevel level = OTF2_RMA_SYNC_LEVEL_PROCESS |
                                  (collective->variant == RANKLINE_FENCE ? OTF2_RMA_SYNC_LEVEL_MEMORY : 0);
        RECORD(RmaCollectiveEnd, operations[collective->variant], level, window, OTF2_COLLECTIVE_ROOT_NONE, 0,
               0);
    } else if (is_written(recorder->catalogue, collective, object)) {
        struct outcome outcome = outcome_of(recorder, collective);
        RECORD(MpiCollectiveEnd, operations[collective->variant],
               recorder->catalogue->objects[object].communicator, outcome.root, outcome.bytes.sent,
               outcome.bytes.received);
    }
}

void collective_done(struct recorder *recorder, const struct rankline_operation *done, uint64_t request)
{
    if (!is_written(recorder->catalogue, done, done->object)) return;
    struct outcome outcome = outcome_of(recorder, done);
    RECORD(NonBlockingCollectiveComplete, operations[done->variant],
           recorder->catalogue->objects[done->object].communicator, outcome.root, outcome.bytes.sent,
           outcome.bytes.received, request);
}
