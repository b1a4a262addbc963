#include "requests.h"

#include "leaks.h"

struct requests requests;

static void sweep(void)
{
    enum { SLACK = 4096 };
    static size_t limit = SLACK;
    if (requests.stacks.count < limit) return;
    /* A removal may move a later entry into this place. */
    for (size_t place = 0; place < requests.stacks.capacity; place++)
        while (requests.stacks.used[place] && !requests.stacks.entries[place].newest)
            table_remove(&requests.stacks, &requests.stacks.entries[place]);
    limit = requests.stacks.count + requests.stacks.capacity / 4 + SLACK;
}

struct request_stack *requests_make_room(word handle)
{
    GUARDED;
    if (!requests.spare && !(requests.spare = calloc(1, sizeof *requests.spare))) return NULL;
    sweep();
    return table_put(&requests.stacks, &(uint64_t){handle});
}

void requests_put_back(struct request *request, word handle, const void *variable)
{
    if (request->is_persistent) return;
    struct request *pushed = requests_push(handle, variable, request->packed);
    if (pushed) {
        size_t kept = offsetof(struct request, operation);
        memcpy((char *)pushed + kept, (char *)request + kept, sizeof *request - kept);
        request->sources = NULL;
    }
    requests_discard(request);
}

static struct rankline_operation ending_of(const struct request *request, const MPI_Status *status)
{
    struct rankline_operation operation = request->operation;
    if (!status) operation.flags |= RANKLINE_FLAG_RELEASED;
    if (request->is_cancelled &&
        (status ? status_cancelled(status) : operation.kind == RANKLINE_OP_RECEIVE)) {
        operation.variant = operation.kind == RANKLINE_OP_RECEIVE ? RANKLINE_OP_RECEIVE_POST : operation.kind;
        operation.kind = RANKLINE_OP_CANCELLED;
        operation.posted_site = request->site;
        return operation;
    }
    switch (operation.kind) {
    case RANKLINE_OP_SEND:
        return (struct rankline_operation){.kind = RANKLINE_OP_SEND_DONE,
                                           .flags = operation.flags & RANKLINE_FLAG_RELEASED,
                                           .request = operation.request,
                                           .posted_site = request->site};
    case RANKLINE_OP_RECEIVE:
        if (status && !request->lacks_status)
            store_packed(&operation, received(request->packed, request->sources, status));
        operation.posted_site = request->site;
        break;
    case RANKLINE_OP_COLLECTIVE: operation.kind = RANKLINE_OP_COLLECTIVE_DONE; break;
    case RANKLINE_OP_ACCESS:
        return (struct rankline_operation){
            .kind = RANKLINE_OP_ACCESS_DONE, .object = operation.object, .request = operation.request};
    default:
        operation.kind = RANKLINE_OP_IO_DONE;
        operation.posted_site = request->site;
        /* A read may meet the end of the file. */
        if (status && operation.variant == RANKLINE_READ && status_bytes(status) < operation.bytes)
            operation.bytes = status_bytes(status);
    }
    return operation;
}

struct request_ending request_ending(const struct request *request, const MPI_Status *status)
{
    if (request->operation.kind != RANKLINE_OP_RECEIVE || !request->send_number)
        return (struct request_ending){{ending_of(request, status)}, 1};
    struct rankline_operation sent = {
        .kind = RANKLINE_OP_SEND_DONE, .request = request->send_number, .posted_site = request->site};
    return (struct request_ending){{sent, ending_of(request, status)}, 2};
}

static void visit_active(void (*visit)(const struct request *request))
{
    requests_lock();
    TABLE_EACH(stack, &requests.stacks)
        for (const struct request *request = stack->newest; request; request = request->older)
            if (request->is_active) visit(request);
    requests_unlock();
}

static void note_outliving(const struct request *request)
{
    (void)request;
    requests.outlive_pause = true;
}

void requests_prepare_pause(void)
{
    requests.outlive_pause = false;
    visit_active(note_outliving);
}

static void count_leak(const struct request *request)
{
    leaks_add(RANKLINE_LEAK_REQUEST, request->site);
}

void requests_count_leaks(void)
{
    visit_active(count_leak);
}
