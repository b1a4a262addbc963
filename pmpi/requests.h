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
    union { /* SEND, RECEIVE, COLLECTIVE, ACCESS or IO, as posted, with the request's number */
        struct rankline_operation operation;
        struct packed packed;
    };
    uint32_t tag_or_ordinal;
    struct group *sources; /* of a wildcard receive, whose communicator may be freed first */
    uint32_t starts;       /* of a persistent collective: its ordinal */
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
static inline struct request *requests_push(word handle, const void *variable, struct packed packed)
{
    struct request_stack *stack = table_find(&requests.stacks, &(uint64_t){handle});
    if (unlikely(!stack || !requests.spare) && !(stack = requests_make_room(handle))) return NULL;
    struct request *request = requests.spare;
    requests.spare = request->older;
    request->older = stack->newest;
    request->variable = variable;
    request->sequence = requests.sequence;
    store_packed(&request->packed, packed);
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

/* Numbers a request and records that it begins. `packed` is its operation, with the ordinal if it has one. */
static inline void request_start(struct record *record, struct request *request, unsigned kind,
                                 struct packed packed)
{
    const uint64_t kind_bits = 0xFF, object_bits = pair_of(0, UINT32_MAX);
    uint64_t number = pair_of(0, requests_next_number());
    request->is_active = true;
    request->site = record->site;
    request->tag_or_ordinal = kind == RANKLINE_OP_COLLECTIVE ? packed.link >> 32 : packed.rest;
    request->packed.link = (uint32_t)packed.link | number;
    if (kind == RANKLINE_OP_COLLECTIVE) {
        record_add_packed(record, packed);
        packed = (struct packed){.head = (packed.head & object_bits) | RANKLINE_OP_COLLECTIVE_POST};
    } else if (kind == RANKLINE_OP_RECEIVE) {
        packed.head = (packed.head & ~kind_bits) | RANKLINE_OP_RECEIVE_POST;
        packed.bytes = 0;
    }
    packed.link = (uint32_t)packed.link | number;
    record_add_packed(record, packed);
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
    const struct packed packed = pack(operation);
    requests_lock();
    struct request *request = requests_push((word)*call->request, call->request, packed);
    if (likely(request)) {
        if (unlikely(is_empty)) request->is_empty = true;
        if (unlikely(sources)) request->sources = group_retain(sources);
        if (call->is_persistent) {
            request->is_persistent = true;
            request->starts = 0;
        } else if (likely(!is_empty)) {
            request_start(record, request, operation.kind, packed);
        }
    }
    requests_unlock();
    return request;
}

/* The receive that `status` tells of. `receive` has it as posted. */
static inline struct packed received(struct packed receive, const struct group *sources,
                                     const MPI_Status *status)
{
    if (receive.head & RANKLINE_FLAG_WILDCARD << 8) {
        int source = status->MPI_SOURCE;
        if ((int32_t)receive.link == RANKLINE_PEER_ANY && source >= 0 && (!sources || source < sources->size))
            receive.link = pair_of(group_world_rank(sources, source), receive.link >> 32);
        receive.rest = pair_of(status->MPI_TAG, receive.rest >> 32);
    }
    receive.bytes = status_bytes(status);
    return receive;
}

/* The operations, at most two, that end a request of any kind. `status` is NULL if it was freed unfinished.
 */
struct request_ending {
    struct rankline_operation operations[2];
    int count;
};
struct request_ending request_ending(const struct request *request, const MPI_Status *status);

/* Records the end of a request that was taken, and discards it unless it is persistent. */
static inline void request_finish(struct record *record, struct request *request, const MPI_Status *status)
{
    const struct rankline_operation *posted = &request->operation;
    if (likely(request->is_active)) {
        /* Another thread may have cancelled it while this one had it off its stack. */
        if (unlikely(requests.are_shared) && status && !request->lacks_status &&
            posted->kind == RANKLINE_OP_RECEIVE && status_cancelled(status))
            request->is_cancelled = true;
        bool is_usual = status && !request->is_cancelled && !request->lacks_status;
        if (likely(is_usual && posted->kind == RANKLINE_OP_SEND)) {
            record_add(record, (struct operation){.kind = RANKLINE_OP_SEND_DONE,
                                                  .request = posted->request,
                                                  .posted_site = request->site});
        } else if (likely(is_usual && posted->kind == RANKLINE_OP_RECEIVE)) {
            struct packed receive = {request->packed.head, request->packed.link, 0,
                                     pair_of(posted->tag, request->site)};
            record_add_packed(record, received(receive, request->sources, status));
        } else {
            struct request_ending ending = request_ending(request, status);
            for (int i = 0; i < ending.count; i++) *record->next++ = ending.operations[i];
        }
        request->is_active = false;
    }
    if (likely(!request->is_persistent)) requests_discard(request);
}

static inline void request_intend(struct record *record, const struct request *request)
{
    if (request && request->is_active)
        record_intend_packed(record, request->packed.head, request->operation.peer, request->tag_or_ordinal);
}

#endif
