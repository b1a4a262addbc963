#include "windows.h"

#include "groups.h"
#include "requests.h"

HOOK(after_new_window)
{
    make_alike(record, call, (word)*call->new_window, RANKLINE_WINDOW);
}

HOOK(after_access)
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

HOOK(before_fence)
{
    call->object = objects_find((word)call->window);
    intend_collective(record, call->object, RANKLINE_FENCE, RANKLINE_PEER_NONE);
}

HOOK(after_fence)
{
    if (call->object->number) record_add(record, collective_on(call->object, RANKLINE_FENCE, true));
}

static struct operation synchronisation(const struct arguments *call, int32_t peer)
{
    return (struct operation){.kind = RANKLINE_OP_SYNCHRONISE,
                              .variant = call->variant,
                              .object = call->object->number,
                              .peer = peer};
}

HOOK(before_all_targets)
{
    call->object = objects_find((word)call->window);
    call->operation = synchronisation(call, RANKLINE_PEER_NONE);
    record_intend(record, call->operation);
}

HOOK(before_target)
{
    call->object = objects_find((word)call->window);
    if (call->lock_type == MPI_LOCK_EXCLUSIVE) call->variant = RANKLINE_LOCK_EXCLUSIVE;
    if (call->peer == MPI_PROC_NULL) return;
    call->operation = synchronisation(call, object_peer(call->object, call->peer));
    record_intend(record, call->operation);
}

HOOK(after_target)
{
    if (call->operation.object) record_add(record, call->operation);
}

static struct group **epoch_group(const struct arguments *call)
{
    bool exposes = call->variant == RANKLINE_POST || call->variant == RANKLINE_WAIT;
    return exposes ? &call->object->exposed : &call->object->accessed;
}

static void intend_epoch(struct record *record, const struct arguments *call)
{
    const struct group *group = *epoch_group(call);
    for (int i = 0; group && i < group->size && i <= LIVE_INTENTS; i++) {
        struct operation operation = synchronisation(call, group->members[i]);
        record_intend(record, operation);
    }
}

HOOK(before_epoch)
{
    call->object = objects_find((word)call->window);
    if (!call->is_poll) intend_epoch(record, call);
}

HOOK(after_epoch)
{
    if (call->has_flag && !*call->flag) {
        if (record_failed_poll(record)) intend_epoch(record, call);
        return;
    }
    if (call->object == &objects_unknown) return;
    struct group **group = epoch_group(call);
    bool opens = call->variant == RANKLINE_POST || call->variant == RANKLINE_START;
    if (opens) {
        group_release(*group);
        *group = group_translate(call->group);
    }
    for (int i = 0; *group && i < (*group)->size; i++) {
        record_make_room(record);
        record_add(record, synchronisation(call, (*group)->members[i]));
    }
    if (opens) return;
    group_release(*group);
    *group = NULL;
}
