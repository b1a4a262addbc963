#include "messages.h"

HOOK(before_posted_exchange)
{
    before_send(record, call);
}

/* One request stands for both halves. */
HOOK(after_posted_exchange)
{
    struct operation send = sent(call), receive = receive_of(call);
    if (call->source == MPI_PROC_NULL) {
        request_post(record, call, send, call->peer == MPI_PROC_NULL, NULL);
        return;
    }
    if (call->peer != MPI_PROC_NULL) {
        send.flags |= RANKLINE_FLAG_NONBLOCKING;
        requests_lock();
        send.request = requests_next_number();
        requests_unlock();
        record_add(record, send);
    }
    /* The _replace form has one count and type. */
    receive.bytes = call->receive_type ? type_bytes(call->receive_count, call->receive_type)
                                       : type_bytes(call->count, call->type);
    struct request *request = request_post(record, call, receive, false,
                                           call->source == MPI_ANY_SOURCE ? call->object->peers : NULL);
    if (!request) return;
    request->send_number = send.request;
    request->lacks_status = true; /* MPICH leaves it empty, or as an earlier request left it */
}

/* All partitions together are one message. */
HOOK(after_partitioned)
{
    call->count *= call->partitions;
    call->is_persistent = true;
    struct operation message = sent(call);
    message.kind = call->variant;
    struct request *request = request_post(record, call, message, call->peer == MPI_PROC_NULL, NULL);
    if (request) request->lacks_status = true;
}

HOOK(after_arrival)
{
    if (!*call->flag) record_failed_poll(record);
}
