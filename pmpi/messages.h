/* Hooks of sends, receives and probes. Those here are inline because most calls of most programs are these.
 */
#ifndef MESSAGES_H
#define MESSAGES_H

#include "communicators.h"
#include "requests.h"

static inline struct operation send_of(const struct arguments *call)
{
    const struct object *comm = call->object;
    return (struct operation){.kind = RANKLINE_OP_SEND,
                              .flags = call->flags,
                              .size_class = comm->size_class,
                              .object = comm->number,
                              .peer = object_peer(comm, call->peer),
                              .tag = call->tag};
}

static inline struct operation receive_of(const struct arguments *call)
{
    const struct object *comm = call->object;
    bool any_tag = call->source_tag == MPI_ANY_TAG;
    return (struct operation){.kind = RANKLINE_OP_RECEIVE,
                              .flags = any_tag || call->source == MPI_ANY_SOURCE ? RANKLINE_FLAG_WILDCARD : 0,
                              .size_class = comm->size_class,
                              .object = comm->number,
                              .peer = object_peer(comm, call->source),
                              .tag = any_tag ? RANKLINE_TAG_ANY : call->source_tag};
}

static inline void intend(struct record *record, struct operation operation)
{
    if (operation.peer != RANKLINE_PEER_NONE) record_intend(record, operation);
}

static inline HOOK(before_send)
{
    call->object = objects_find((word)call->comm);
    /* Now, because another thread may free the type while this one waits. */
    call->type_size = objects_find((word)call->type)->type_size;
    if (!call->has_request) intend(record, send_of(call));
}

static inline struct operation sent(struct arguments *call)
{
    know_communicator(call);
    struct operation send = send_of(call);
    if (call->peer != MPI_PROC_NULL)
        send.bytes =
            likely(call->type_size) ? call->count * call->type_size : type_bytes(call->count, call->type);
    return send;
}

static inline HOOK(after_send)
{
    request_post(record, call, sent(call), call->peer == MPI_PROC_NULL, NULL);
}

static inline HOOK(before_receive)
{
    call->object = objects_find((word)call->comm);
    keep_status(call);
    if (!call->has_request) intend(record, receive_of(call));
}

static inline HOOK(after_receive)
{
    know_communicator(call);
    bool is_empty = call->source == MPI_PROC_NULL;
    if (call->has_request)
        request_post(record, call, receive_of(call), is_empty,
                     call->source == MPI_ANY_SOURCE ? call->object->peers : NULL);
    else if (!is_empty)
        record_add_packed(record, received(pack(receive_of(call)), call->object->peers, call->status));
}

static inline HOOK(before_exchange)
{
    before_send(record, call);
    keep_status(call);
    intend(record, receive_of(call));
}

static inline HOOK(after_exchange)
{
    after_send(record, call);
    after_receive(record, call);
}

static inline struct operation probe_of(const struct arguments *call)
{
    struct operation probe = receive_of(call);
    probe.kind = RANKLINE_OP_PROBE;
    return probe;
}

static inline HOOK(before_probe)
{
    keep_status(call);
    if (call->is_poll) return;
    call->object = objects_find((word)call->comm);
    intend(record, probe_of(call));
}

static inline HOOK(after_probe)
{
    bool failed = call->is_poll && (!*call->flag || call->source == MPI_PROC_NULL);
    if (failed && likely(!record_failed_poll(record))) return;
    if (call->is_poll) call->object = objects_find((word)call->comm);
    know_communicator(call);
    if (failed) intend(record, probe_of(call));
    if (failed || call->source == MPI_PROC_NULL) return;

    struct packed found = received(pack(receive_of(call)), call->object->peers, call->status);
    if (call->has_message) {
        requests_lock();
        struct request *request = requests_push((word)*call->message, call->message, found);
        if (request) request_start(record, request, RANKLINE_OP_RECEIVE, found);
        requests_unlock();
    } else {
        record_add_packed(record, (struct packed){pair_of(RANKLINE_OP_PROBE, call->object->number),
                                                  found.link, 0, found.rest});
    }
}

static inline HOOK(before_matched_receive)
{
    keep_status(call);
    if (!call->message) return;
    call->handle = (word)*call->message;
    requests_lock();
    call->sequence = requests.sequence;
    struct request **link = requests_locate(call->handle, call->message, call->sequence);
    request_intend(record, link ? *link : NULL);
    requests_unlock();
}

static inline HOOK(after_matched_receive)
{
    requests_lock();
    /* MPI_MESSAGE_NO_PROC was never stored. */
    struct request *request = requests_take(call->handle, call->message, call->sequence);
    if (request) request->site = record->site;
    if (request && call->has_request) {
        request->operation.flags |= RANKLINE_FLAG_NONBLOCKING;
        requests_put_back(request, (word)*call->request, call->request);
    } else if (request) {
        request_finish(record, request, call->status);
    }
    requests_unlock();
    if (!request) request_post(record, call, (struct operation){0}, true, NULL);
}

HOOK(before_posted_exchange);
HOOK(after_posted_exchange);
#define before_partitioned before_posted_exchange
HOOK(after_partitioned);
#define before_arrival no_hook
HOOK(after_arrival);

#endif
