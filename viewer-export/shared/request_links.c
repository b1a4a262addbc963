#include "request_links.h"

#include "must.h"

static void set_void(struct request_links *requests, uint64_t serial)
{
    size_t word = serial / 64;
    if (word >= requests->voided.count)
        must(array_extend(&requests->voided, word + 1 - requests->voided.count));
    requests->voided.items[word] |= 1ULL << serial % 64;
}

static bool is_void(const struct request_links *requests, uint64_t serial)
{
    return serial / 64 < requests->voided.count && requests->voided.items[serial / 64] >> serial % 64 & 1;
}

static inline void link_serial(struct request_links *requests, uint64_t serial, struct feed_link *link)
{
    if (link->lone) set_void(requests, serial);
    link->lone = is_void(requests, serial);
    link->request = requests->inherited + serial;
}

static inline void post(struct request_links *requests, const struct rankline_operation *operation,
                        uint64_t end, struct feed_link *link)
{
    uint64_t key = operation->request;
    struct linked_request *request = must(table_put(&requests->open, &key));
    request->older = request->serial;
    request->serial = ++requests->posted;
    request->posted_at = end;
    link_serial(requests, request->serial, link);
}

/* The serial that a call which began at `start` completes, or 0. */
static uint64_t take(struct request_links *requests, uint64_t key, uint64_t start)
{
    struct linked_request *request = table_find(&requests->open, &key);
    if (!request) return 0;
    /* Another thread may have taken the number again while this call was still returning. */
    bool is_older = request->older && (!request->serial || start < request->posted_at);
    uint64_t *place = is_older ? &request->older : &request->serial, serial = *place;
    *place = 0;
    if (!request->serial && !request->older) table_remove(&requests->open, request);
    return serial;
}

static void complete_unposted(struct request_links *requests, const struct rankline_operation *operation,
                              struct feed_link *link)
{
    link->lone |= operation->kind != RANKLINE_OP_RECEIVE;
    if (link->lone) return;
    if (requests->inherits) {
        link->request = ++requests->adopted;
    } else {
        link->request = ++requests->posted;
        link->unposted = true;
    }
}

static void complete(struct request_links *requests, const struct rankline_operation *operation,
                     uint64_t start, struct feed_link *link)
{
    /* Nothing tells what a released receive got, and a cancelled send is no message. */
    link->lone |= is_freed_receive(operation);
    link->lone |= operation->kind == RANKLINE_OP_CANCELLED && operation->variant == RANKLINE_OP_SEND;
    uint64_t serial = take(requests, operation->request, start);
    if (serial)
        link_serial(requests, serial, link);
    else
        complete_unposted(requests, operation, link);
}

void request_links_add(struct request_links *requests, const struct rankline_call *call, uint64_t start,
                       uint64_t end, struct feed_link *links)
{
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct rankline_operation *operation = &call->operations[i];
        if (!operation->request) continue;
        switch (operation->kind) {
        case RANKLINE_OP_COLLECTIVE_POST:
            /* It stands or falls with the collective that it follows. */
            links[i].lone |= i == 0 || links[i - 1].lone;
            post(requests, operation, end, &links[i]);
            if (i > 0) links[i - 1].lone = links[i].lone;
            break;
        case RANKLINE_OP_SEND:
        case RANKLINE_OP_RECEIVE_POST:
        case RANKLINE_OP_ACCESS:
        case RANKLINE_OP_IO: post(requests, operation, end, &links[i]); break;
        case RANKLINE_OP_RECEIVE:
        case RANKLINE_OP_SEND_DONE:
        case RANKLINE_OP_CANCELLED:
        case RANKLINE_OP_COLLECTIVE_DONE:
        case RANKLINE_OP_ACCESS_DONE:
        case RANKLINE_OP_IO_DONE: complete(requests, operation, start, &links[i]); break;
        default: break;
        }
    }
}

void request_links_rewind(struct request_links *requests)
{
    table_free(&requests->open);
    requests->inherited = requests->adopted;
    requests->posted = requests->adopted = 0;
}

void request_links_free(struct request_links *requests)
{
    table_free(&requests->open);
    array_free(&requests->voided);
}
