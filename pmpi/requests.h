/* The open requests and matched messages, by handle.
 *
 * A handle may stand for several at once: MPIs give one handle to all operations that are complete when
 * posted, and another thread may be given a handle again before the first has recorded its completion. So
 * each handle has a stack, and a completion takes only what was posted before its call began. */
#ifndef REQUESTS_H
#define REQUESTS_H

#include "arguments.h"
#include "objects.h"
#include "table.h"
#include <sched.h>

struct request {
    struct request *older;
    const void *variable; /* where the program had the handle put: the best hint of which one it means */
    uint64_t sequence;
    struct operation operation; /* SEND, RECEIVE, COLLECTIVE, ACCESS or IO, as posted */
    struct group *sources;      /* of a wildcard receive, whose communicator may be freed first */
    word comm;                  /* of a persistent request */
    uint32_t site;
    uint32_t send_number; /* of the other half of an MPI_Isendrecv */
    bool is_active;       /* its completion is still to be recorded */
    bool is_persistent;
    bool is_empty;     /* it has no peer, and only holds a place */
    bool is_cancelled; /* or at least was asked to be */
    bool lacks_status; /* so it ends as it was posted */
};

struct request_stack {
    uint64_t key;
    struct request *newest;
};

struct requests {
    /* Emptied stacks stay, since MPI soon uses their handles again; requests_make_room sweeps them. */
    TABLE(struct request_stack) stacks;
    struct request *spare; /* with no sources, send_number or lacks_status */
    uint64_t sequence;
    uint32_t number;
    bool are_shared; /* between threads that call MPI at once */
    bool is_locked;
    bool outlive_pause;
};
extern struct requests requests __attribute__((visibility("hidden")));

/* The inline functions below need this lock. A program with one thread in MPI pays only the test. */
static inline void requests_lock(void)
{
    if (unlikely(requests.are_shared))
        while (__atomic_test_and_set(&requests.is_locked, __ATOMIC_ACQUIRE)) sched_yield();
}

static inline void requests_unlock(void)
{
    if (unlikely(requests.are_shared)) __atomic_clear(&requests.is_locked, __ATOMIC_RELEASE);
}

/* The stack of a handle, with a spare request at hand; or NULL if there is no memory. */
struct request_stack *requests_make_room(word handle);

static inline uint32_t requests_next_number(void)
{
    if (unlikely(!++requests.number)) requests.number++;
    return requests.number;
}

/* Puts a new, inactive request on a handle's stack. NULL if there is no memory. */
static inline struct request *requests_push(word handle, const void *variable, struct operation operation)
{
    struct request_stack *stack = table_find(&requests.stacks, &(uint64_t){handle});
    if (unlikely(!stack || !requests.spare) && !(stack = requests_make_room(handle))) return NULL;
    struct request *request = requests.spare;
    requests.spare = request->older;
    request->older = stack->newest;
    request->variable = variable;
    request->sequence = requests.sequence;
    request->operation = operation;
    request->is_active = request->is_persistent = request->is_empty = request->is_cancelled = false;
    __atomic_store_n(&requests.sequence, requests.sequence + 1, __ATOMIC_RELAXED);
    return stack->newest = request;
}

/* The link to the request that a handle means, among those posted before `sequence`; or NULL. */
static inline struct request **requests_locate(word handle, const void *variable, uint64_t sequence)
{
    enum { HINT_SEARCH_LIMIT = 8 };
    struct request_stack *stack = table_find(&requests.stacks, &(uint64_t){handle});
    if (!stack) return NULL;
    struct request **first = &stack->newest;
    while (*first && unlikely((*first)->sequence >= sequence)) first = &(*first)->older;
    if (!*first) return NULL;
    struct request **link = first;
    for (int step = 0; step < HINT_SEARCH_LIMIT && *link; step++, link = &(*link)->older)
        if (likely((*link)->variable == variable)) return link;
    return first;
}

/* Likewise, but returns the request, and takes it off its stack unless it is persistent. */
static inline struct request *requests_take(word handle, const void *variable, uint64_t sequence)
{
    struct request **link = requests_locate(handle, variable, sequence), *request = link ? *link : NULL;
    if (request && likely(!request->is_persistent)) *link = request->older;
    return request;
}

/* For a request that is on no stack. */
static inline void requests_discard(struct request *request)
{
    if (unlikely(request->sources || request->lacks_status)) {
        group_release(request->sources);
        *request = (struct request){0};
    }
    request->older = requests.spare;
    requests.spare = request;
}

/* Puts a request that was taken on the stack of `handle`. */
void requests_put_back(struct request *request, word handle, const void *variable);

/* These two take the lock themselves. */
void requests_prepare_pause(void);
void requests_count_leaks(void);

/* Numbers a request and records that it begins. `operation` is the request's, from wherever it is at hand. */
static inline void request_start(struct record *record, struct request *request, struct operation operation)
{
    request->is_active = true;
    request->site = record->site;
    if (operation.kind == RANKLINE_OP_COLLECTIVE) {
        operation.request = 0;
        record_add(record, operation);
        operation = (struct operation){.kind = RANKLINE_OP_COLLECTIVE_POST, .object = operation.object};
    } else if (operation.kind == RANKLINE_OP_RECEIVE) {
        operation.kind = RANKLINE_OP_RECEIVE_POST;
        operation.bytes = 0;
    }
    operation.request = request->operation.request = requests_next_number();
    record_add(record, operation);
}

/* Records a call's operation: at once if the call blocks, else as a request. `sources` is for a wildcard.
 * Takes the lock, and returns the request only so that a caller may mark it. */
static inline struct request *request_post(struct record *record, const struct arguments *call,
                                           struct operation operation, bool is_empty, struct group *sources)
{
    if (!call->has_request) {
        if (!is_empty) record_add(record, operation);
        return NULL;
    }
    operation.flags |= RANKLINE_FLAG_NONBLOCKING;
    requests_lock();
    struct request *request = requests_push((word)*call->request, call->request, operation);
    if (likely(request)) {
        if (unlikely(is_empty)) request->is_empty = true;
        if (unlikely(sources)) request->sources = group_retain(sources);
        if (call->is_persistent) {
            request->is_persistent = true;
            request->comm = (word)call->comm;
        } else if (likely(!is_empty)) {
            request_start(record, request, operation);
        }
    }
    requests_unlock();
    return request;
}

/* The receive that `status` tells of. `receive` has it as posted. */
static inline struct operation received(struct operation receive, const struct group *sources,
                                        const MPI_Status *status)
{
    int source = status->MPI_SOURCE;
    if (receive.peer == RANKLINE_PEER_ANY && source >= 0 && (!sources || source < sources->size))
        receive.peer = group_world_rank(sources, source);
    if (receive.tag == RANKLINE_TAG_ANY) receive.tag = status->MPI_TAG;
    receive.bytes = status_bytes(status);
    return receive;
}

/* The operations, at most two, that end a request of any kind. `status` is NULL if it was freed unfinished.
 */
struct request_ending {
    struct operation operations[2];
    int count;
};
struct request_ending request_ending(const struct request *request, const MPI_Status *status);

/* Records the end of a request that was taken, and discards it unless it is persistent. */
static inline void request_finish(struct record *record, struct request *request, const MPI_Status *status)
{
    const struct operation *posted = &request->operation;
    if (likely(request->is_active)) {
        bool is_usual = status && !request->is_cancelled && !request->lacks_status;
        if (likely(is_usual && posted->kind == RANKLINE_OP_SEND)) {
            record_add(record, (struct operation){.kind = RANKLINE_OP_SEND_DONE,
                                                  .request = posted->request,
                                                  .posted_site = request->site});
        } else if (likely(is_usual && posted->kind == RANKLINE_OP_RECEIVE)) {
            struct operation receive = {.kind = RANKLINE_OP_RECEIVE,
                                        .flags = posted->flags,
                                        .size_class = posted->size_class,
                                        .object = posted->object,
                                        .peer = posted->peer,
                                        .request = posted->request,
                                        .tag = posted->tag,
                                        .posted_site = request->site};
            record_add(record, received(receive, request->sources, status));
        } else {
            struct request_ending ending = request_ending(request, status);
            for (int i = 0; i < ending.count; i++) record_add(record, ending.operations[i]);
        }
        request->is_active = false;
    }
    if (likely(!request->is_persistent)) requests_discard(request);
}

static inline void request_intend(struct record *record, const struct request *request)
{
    if (request && request->is_active) record_intend(record, request->operation);
}

#endif
