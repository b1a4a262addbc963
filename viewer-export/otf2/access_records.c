/* The records of one-sided communication. An access with a request is matched by that request's number; one
 * without by its target's slot and its count there, so that an epoch of any length takes constant memory. */
#include "must.h"
#include "records.h"

static uint64_t matching_number(const struct access_target *target, uint32_t count)
{
    return (uint64_t)target->slot << 40 | count;
}

static uint64_t target_key(uint32_t window, int32_t peer)
{
    return (uint64_t)window << 32 | (uint32_t)peer;
}

static uint64_t issue(struct recorder *recorder, const struct rankline_operation *access)
{
    uint64_t key = target_key(access->object, access->peer), window = access->object;
    struct access_target *target = must(table_put(&recorder->targets, &key));
    if (!target->slot) target->slot = (uint32_t)recorder->targets.count;
    if (!target->listed) {
        struct rank_list *listed = &must(table_put(&recorder->windows, &window))->targets;
        *must(array_push(listed)) = key;
    }
    target->listed = true;
    return matching_number(target, target->issued++);
}

static void complete_target(struct recorder *recorder, OTF2_RmaWinRef window, struct access_target *target)
{
    for (; target->completed != target->issued; target->completed++)
        RECORD(RmaOpCompleteNonBlocking, window, matching_number(target, target->completed));
}

void access_complete(struct recorder *recorder, uint32_t window, int32_t peer)
{
    OTF2_RmaWinRef handle = window_of(recorder->catalogue, window);
    if (peer != RANKLINE_PEER_NONE) {
        struct access_target *target = table_find(&recorder->targets, &(uint64_t){target_key(window, peer)});
        if (target) complete_target(recorder, handle, target);
        return;
    }
    struct access_window *all = table_find(&recorder->windows, &(uint64_t){window});
    if (!all) return;
    ARRAY_EACH(key, &all->targets) {
        struct access_target *target = table_find(&recorder->targets, key);
        complete_target(recorder, handle, target);
        target->listed = false;
    }
    all->targets.count = 0;
}

static void record_access(struct recorder *recorder, const struct rankline_operation *access,
                          OTF2_RmaWinRef window, uint32_t peer, uint64_t request)
{
    uint64_t number = request ? request : issue(recorder, access);
    OTF2_RmaAtomicType type = OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
    if (access->variant == RANKLINE_ACCUMULATE) type = OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
    if (access->variant == RANKLINE_COMPARE_AND_SWAP) type = OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP;
    if (access->variant == RANKLINE_PUT)
        RECORD(RmaPut, window, peer, access->bytes, number);
    else if (access->variant == RANKLINE_GET)
        RECORD(RmaGet, window, peer, access->received, number);
    else
        RECORD(RmaAtomic, window, peer, type, access->bytes, access->received, number);
}

void access_entry(struct recorder *recorder, const struct rankline_operation *operation,
                  const struct feed_link *link)
{
    OTF2_RmaWinRef window = window_of(recorder->catalogue, operation->object);
    uint32_t peer = catalogue_peer(recorder->catalogue, operation->object, operation->peer);
    if (window == UNDEFINED || operation->peer == RANKLINE_PEER_OUTSIDE) {
        leave_out(recorder, link->request);
    } else if (operation->kind == RANKLINE_OP_ACCESS) {
        record_access(recorder, operation, window, peer, link->request);
    } else if (operation->variant <= RANKLINE_LOCK_EXCLUSIVE) {
        /* An undefined peer stands for all of them. */
        RECORD(RmaRequestLock, window, peer, 0,
               operation->variant == RANKLINE_LOCK_SHARED ? OTF2_LOCK_SHARED : OTF2_LOCK_EXCLUSIVE);
    }
}

void access_exit(struct recorder *recorder, const struct rankline_operation *operation,
                 const struct feed_link *link)
{
    OTF2_RmaWinRef window = window_of(recorder->catalogue, operation->object);
    if (operation->kind == RANKLINE_OP_ACCESS_DONE) {
        if (!was_left_out(recorder, link->request)) RECORD(RmaOpCompleteNonBlocking, window, link->request);
        return;
    }
    if (window == UNDEFINED || operation->peer == RANKLINE_PEER_OUTSIDE) return;
    switch (operation->variant) {
    case RANKLINE_UNLOCK:
        access_complete(recorder, operation->object, operation->peer);
        RECORD(RmaReleaseLock, window,
               catalogue_peer(recorder->catalogue, operation->object, operation->peer), 0);
        break;
    case RANKLINE_FLUSH:
    case RANKLINE_FLUSH_LOCAL: access_complete(recorder, operation->object, operation->peer); break;
    case RANKLINE_SYNC:
        RECORD(RmaSync, window,
               catalogue_peer(recorder->catalogue, operation->object, (int32_t)recorder->rank),
               OTF2_RMA_SYNC_TYPE_MEMORY);
        break;
    default: break;
    }
}

void access_group_exit(struct recorder *recorder, const struct rankline_call *call)
{
    const struct rankline_operation *operation = find_synchronised_group(call, &recorder->members);
    if (!operation) return;
    OTF2_RmaWinRef window = window_of(recorder->catalogue, operation->object);
    OTF2_GroupRef group =
        catalogue_find_group(recorder->catalogue, recorder->members.items, recorder->members.count);
    if (operation->variant == RANKLINE_COMPLETE)
        access_complete(recorder, operation->object, RANKLINE_PEER_NONE);
    OTF2_RmaSyncLevel level = operation->variant >= RANKLINE_COMPLETE
                                  ? OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY
                                  : OTF2_RMA_SYNC_LEVEL_NONE;
    if (window != UNDEFINED && group != UNDEFINED) RECORD(RmaGroupSync, level, window, group);
}
