#include "records.h"

#include "must.h"

static OTF2_IoHandleRef file_of(const struct catalogue *catalogue, uint32_t object)
{
    return catalogue->recording->objects[object].kind >= RANKLINE_MPI_FILE ? catalogue->objects[object].handle
                                                                           : UNDEFINED;
}

static bool moves_data(const struct recorder *recorder, const struct rankline_operation *io)
{
    return io->variant < RANKLINE_IO_METADATA && file_of(recorder->catalogue, io->object) != UNDEFINED;
}

static void io_entry(struct recorder *recorder, const struct rankline_operation *io, uint64_t request)
{
    static const OTF2_IoOperationMode modes[] = {OTF2_IO_OPERATION_MODE_READ, OTF2_IO_OPERATION_MODE_WRITE,
                                                 OTF2_IO_OPERATION_MODE_FLUSH};
    if (!moves_data(recorder, io)) return;
    OTF2_IoOperationFlag flags =
        (request ? OTF2_IO_OPERATION_FLAG_NON_BLOCKING : 0) |
        (io->flags & RANKLINE_FLAG_COLLECTIVE ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0);
    RECORD(IoOperationBegin, file_of(recorder->catalogue, io->object), modes[io->variant], flags, io->bytes,
           request);
}

static void io_exit(struct recorder *recorder, const struct rankline_operation *io, uint64_t request)
{
    if (!moves_data(recorder, io)) return;
    OTF2_IoHandleRef file = file_of(recorder->catalogue, io->object);
    if (io->kind == RANKLINE_OP_IO && request)
        RECORD(IoOperationIssued, file, request);
    else
        RECORD(IoOperationComplete, file, io->bytes, request);
}

static void record_lifetime(struct recorder *recorder, uint32_t object, bool made)
{
    const struct object_entry *entry = &recorder->catalogue->objects[object];
    enum rankline_object_kind kind = recorder->catalogue->recording->objects[object].kind;
    if (!entry->has_lifetime || (entry->communicator == UNDEFINED && entry->handle == UNDEFINED)) return;
    if (kind == RANKLINE_MPI_FILE && made)
        RECORD(IoCreateHandle, entry->handle, OTF2_IO_ACCESS_MODE_READ_WRITE, OTF2_IO_CREATION_FLAG_NONE,
               OTF2_IO_STATUS_FLAG_NONE);
    else if (kind == RANKLINE_MPI_FILE)
        RECORD(IoDestroyHandle, entry->handle);
    else if (kind == RANKLINE_WINDOW && made)
        RECORD(RmaWinCreate, entry->handle);
    else if (kind == RANKLINE_WINDOW)
        RECORD(RmaWinDestroy, entry->handle);
    else if (made)
        RECORD(CommCreate, entry->communicator);
    else
        RECORD(CommDestroy, entry->communicator);
}

void leave_out(struct recorder *recorder, uint64_t request)
{
    if (request) must(table_put(&recorder->left_out, &request));
}

bool was_left_out(struct recorder *recorder, uint64_t request)
{
    struct numbered *entry = table_find(&recorder->left_out, &request);
    if (entry) table_remove(&recorder->left_out, entry);
    return entry != NULL;
}

static void record_send(struct recorder *recorder, const struct rankline_operation *send,
                        const struct feed_link *link)
{
    uint32_t peer = message_peer(recorder, send, link);
    OTF2_CommRef communicator = recorder->catalogue->objects[send->object].communicator;
    if (peer == UNDEFINED)
        leave_out(recorder, link->request);
    else if (link->request)
        RECORD(MpiIsend, peer, communicator, (uint32_t)send->tag, send->bytes, link->request);
    else
        RECORD(MpiSend, peer, communicator, (uint32_t)send->tag, send->bytes);
}

static void record_receive(struct recorder *recorder, const struct rankline_operation *receive,
                           const struct feed_link *link)
{
    uint32_t peer = message_peer(recorder, receive, link);
    OTF2_CommRef communicator = recorder->catalogue->objects[receive->object].communicator;
    bool posted =
        link->request && link->request != recorder->probed && !was_left_out(recorder, link->request);
    recorder->probed = 0;
    if (peer == UNDEFINED) return;
    if (posted)
        RECORD(MpiIrecv, peer, communicator, (uint32_t)receive->tag, receive->bytes, link->request);
    else
        RECORD(MpiRecv, peer, communicator, (uint32_t)receive->tag, receive->bytes);
}

static void record_post(struct recorder *recorder, const struct rankline_call *call,
                        const struct rankline_operation *post, uint64_t request)
{
    enum rankline_role role = recorder->catalogue->sites[call->site].role;
    if (post->peer == RANKLINE_PEER_OUTSIDE ||
        recorder->catalogue->objects[post->object].communicator == UNDEFINED)
        leave_out(recorder, request);
    else if (recorder->single_threaded && (role == RANKLINE_ROLE_PROBE || role == RANKLINE_ROLE_POLL))
        recorder->probed = request;
    else
        RECORD(MpiIrecvRequest, request);
}

/* A matched probe has no record, and MPI_Mrecv is a plain receive. But the probe fixed the message's place in
 * the order, so it becomes a request if MPI_Imrecv or another receive comes first. */
static bool overtakes_probe(const struct recorder *recorder, const struct rankline_call *call,
                            const struct feed_link *links)
{
    bool point_to_point = recorder->catalogue->sites[call->site].role == RANKLINE_ROLE_POINT_TO_POINT;
    for (uint32_t i = 0; i < call->operation_count; i++) {
        enum rankline_operation_kind kind = call->operations[i].kind;
        if (kind == RANKLINE_OP_RECEIVE) return !point_to_point || links[i].request != recorder->probed;
        if (kind == RANKLINE_OP_RECEIVE_POST) return true;
    }
    return point_to_point && !call->operation_count;
}

void record_entry(struct recorder *recorder, const struct rankline_call *call, const struct feed_link *links)
{
    if (recorder->probed && overtakes_probe(recorder, call, links)) {
        RECORD(MpiIrecvRequest, recorder->probed);
        recorder->probed = 0;
    }
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct rankline_operation *operation = &call->operations[i];
        if (links[i].lone) continue;
        switch (operation->kind) {
        case RANKLINE_OP_SEND: record_send(recorder, operation, &links[i]); break;
        case RANKLINE_OP_RECEIVE:
            if (links[i].unposted) RECORD(MpiIrecvRequest, links[i].request);
            break;
        case RANKLINE_OP_COLLECTIVE: collective_entry(recorder, call, links, i); break;
        case RANKLINE_OP_ACCESS:
        case RANKLINE_OP_SYNCHRONISE: access_entry(recorder, operation, &links[i]); break;
        case RANKLINE_OP_IO: io_entry(recorder, operation, links[i].request); break;
        default: break;
        }
    }
}

static void operation_exit(struct recorder *recorder, const struct rankline_call *call,
                           const struct rankline_operation *operation, const struct feed_link *link)
{
    switch (operation->kind) {
    case RANKLINE_OP_RECEIVE: record_receive(recorder, operation, link); break;
    case RANKLINE_OP_RECEIVE_POST: record_post(recorder, call, operation, link->request); break;
    case RANKLINE_OP_SEND_DONE:
        if (!was_left_out(recorder, link->request)) RECORD(MpiIsendComplete, link->request);
        break;
    case RANKLINE_OP_CANCELLED:
        if (!was_left_out(recorder, link->request)) RECORD(MpiRequestCancelled, link->request);
        break;
    case RANKLINE_OP_COLLECTIVE_DONE: collective_done(recorder, operation, link->request); break;
    case RANKLINE_OP_CREATE:
    case RANKLINE_OP_DESTROY:
        record_lifetime(recorder, operation->object, operation->kind == RANKLINE_OP_CREATE);
        break;
    case RANKLINE_OP_ACCESS_DONE:
    case RANKLINE_OP_SYNCHRONISE: access_exit(recorder, operation, link); break;
    case RANKLINE_OP_IO:
    case RANKLINE_OP_IO_DONE: io_exit(recorder, operation, link->request); break;
    case RANKLINE_OP_METRIC: record_metric(recorder, operation->object, operation->value); break;
    default: break;
    }
}

void record_exit(struct recorder *recorder, const struct rankline_call *call, const struct feed_link *links)
{
    uint32_t collective = UNDEFINED;
    bool synchronises = false;
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct rankline_operation *operation = &call->operations[i];
        /* A fence completes accesses even if some member's part in it is not in the trace. */
        if (operation->kind == RANKLINE_OP_COLLECTIVE && operation->variant == RANKLINE_FENCE)
            access_complete(recorder, operation->object, RANKLINE_PEER_NONE);
        if (links[i].lone) continue;
        operation_exit(recorder, call, operation, &links[i]);
        synchronises |= operation->kind == RANKLINE_OP_SYNCHRONISE;
        /* A collective ends after what it made or freed. */
        if (operation->kind != RANKLINE_OP_COLLECTIVE) continue;
        if (collective != UNDEFINED) collective_exit(recorder, call, collective);
        collective = i;
    }
    if (collective != UNDEFINED) collective_exit(recorder, call, collective);
    if (synchronises) access_group_exit(recorder, call);
}

void record_metric(struct recorder *recorder, uint32_t metric, uint64_t value)
{
    if (metric && recorder->catalogue->metrics)
        RECORD(Metric, metric - 1, 1, &(OTF2_Type){OTF2_TYPE_UINT64},
               &(OTF2_MetricValue){.unsigned_int = value});
}

void recorder_free(struct recorder *recorder)
{
    TABLE_EACH(window, &recorder->windows) array_free(&window->targets);
    table_free(&recorder->windows);
    table_free(&recorder->targets);
    table_free(&recorder->left_out);
    array_free(&recorder->members);
}
