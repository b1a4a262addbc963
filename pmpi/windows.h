/* Hooks of one-sided communication. Those here are inline because their calls take only nanoseconds. */
#ifndef WINDOWS_H
#define WINDOWS_H

#include "communicators.h"
#include "requests.h"

#define before_access no_hook

static inline HOOK(after_access)
{
    const struct object *window = objects_find((word)call->window);
    struct operation access = {.kind = RANKLINE_OP_ACCESS,
                               .variant = call->variant,
                               .size_class = window->size_class,
                               .object = window->number,
                               .peer = object_peer(window, call->peer)};
    bool is_empty = access.peer == RANKLINE_PEER_NONE;
    if (!is_empty && call->variant >= RANKLINE_FETCH_AND_OP) {
        /* These move one element each way, and a swap also sends the value to compare with. */
        call->count = call->variant == RANKLINE_COMPARE_AND_SWAP ? 2 : 1;
        call->receive_count = 1;
        call->receive_type = call->type;
    }
    if (!is_empty) {
        access.bytes = call->op == MPI_NO_OP ? 0 : type_bytes(call->count, call->type);
        access.received = type_bytes(call->receive_count, call->receive_type);
    }
    request_post(record, call, access, is_empty, NULL);
}

static inline HOOK(before_fence)
{
    call->object = objects_find((word)call->window);
    intend_collective(record, call->object, RANKLINE_FENCE, RANKLINE_PEER_NONE);
}

static inline HOOK(after_fence)
{
    if (call->object->number) record_add(record, collective_on(call->object, RANKLINE_FENCE, true));
}

static inline struct operation synchronisation(const struct arguments *call, int32_t peer)
{
    return (struct operation){.kind = RANKLINE_OP_SYNCHRONISE,
                              .variant = call->variant,
                              .object = call->object->number,
                              .peer = peer};
}

static inline HOOK(before_all_targets)
{
    call->object = objects_find((word)call->window);
    call->operation = synchronisation(call, RANKLINE_PEER_NONE);
    record_intend(record, call->operation);
}

static inline HOOK(before_target)
{
    call->object = objects_find((word)call->window);
    if (call->lock_type == MPI_LOCK_EXCLUSIVE) call->variant = RANKLINE_LOCK_EXCLUSIVE;
    if (call->peer == MPI_PROC_NULL) return;
    call->operation = synchronisation(call, object_peer(call->object, call->peer));
    record_intend(record, call->operation);
}

static inline HOOK(after_target)
{
    if (call->operation.object) record_add(record, call->operation);
}

#define after_all_targets after_target

#define before_new_window before_derive
HOOK(after_new_window);
HOOK(before_epoch);
HOOK(after_epoch);

#endif
