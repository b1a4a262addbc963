/* Gathers the members of each collective, known by its object and ordinal. */
#include "must.h"
#include "replay_state.h"

/* With gaps in the trace, collectives that all who entered have left are given up once there are this many.
 */
enum { OPEN_COLLECTIVES = 65536 };

/* Whose entry a member waits for. */
enum pattern { FOR_NOBODY, FOR_ALL, FOR_ROOT, ROOT_FOR_ALL };

static const struct {
    uint8_t pattern, kind;
    bool strict; /* if it moves any data, MPI cannot let the member go earlier */
} RULES[RANKLINE_COLLECTIVE_COUNT] = {[RANKLINE_BARRIER] = {FOR_ALL, WAIT_AT_BARRIER, true},
                                      [RANKLINE_BCAST] = {FOR_ROOT, WAIT_LATE_BROADCAST, true},
                                      [RANKLINE_GATHER] = {ROOT_FOR_ALL, WAIT_EARLY_REDUCE, true},
                                      [RANKLINE_GATHERV] = {ROOT_FOR_ALL, WAIT_EARLY_REDUCE, false},
                                      [RANKLINE_SCATTER] = {FOR_ROOT, WAIT_LATE_BROADCAST, true},
                                      [RANKLINE_SCATTERV] = {FOR_ROOT, WAIT_LATE_BROADCAST, true},
                                      [RANKLINE_ALLGATHER] = {FOR_ALL, WAIT_AT_NXN, true},
                                      [RANKLINE_ALLGATHERV] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_ALLTOALL] = {FOR_ALL, WAIT_AT_NXN, true},
                                      [RANKLINE_ALLTOALLV] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_ALLTOALLW] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_ALLREDUCE] = {FOR_ALL, WAIT_AT_NXN, true},
                                      [RANKLINE_REDUCE] = {ROOT_FOR_ALL, WAIT_EARLY_REDUCE, true},
                                      [RANKLINE_REDUCE_SCATTER] = {FOR_ALL, WAIT_AT_NXN, true},
                                      [RANKLINE_REDUCE_SCATTER_BLOCK] = {FOR_ALL, WAIT_AT_NXN, true},
                                      [RANKLINE_SCAN] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_EXSCAN] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_NEIGHBOR_ALLGATHER] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_NEIGHBOR_ALLTOALL] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_CREATE_HANDLE] = {FOR_ALL, WAIT_AT_NXN, false},
                                      [RANKLINE_DESTROY_HANDLE] = {FOR_ALL, WAIT_AT_BARRIER, false},
                                      [RANKLINE_FENCE] = {FOR_ALL, WAIT_AT_BARRIER, false}};

static void count_members(const struct replay *replay, struct membership *membership, uint32_t group)
{
    const struct rankline_group *definition = &replay->recording->groups[group];
    for (uint32_t at = 0; at < definition->size; at++) {
        uint32_t rank = (uint32_t)definition->members[at];
        membership->members++;
        membership->present += rank < replay->recording->rank_count && replay->mailboxes[rank].present;
    }
}

static struct membership *membership_of(const struct replay *replay, uint32_t object)
{
    struct membership *membership = &replay->memberships[object];
    if (membership->known) return membership;
    const struct rankline_object *definition = &replay->recording->objects[object];
    membership->known = true;
    count_members(replay, membership, definition->group);
    membership->two_sided = definition->kind == RANKLINE_INTERCOMMUNICATOR;
    if (membership->two_sided) count_members(replay, membership, definition->other_group);
    return membership;
}

bool collective_is_loose(const struct replay *replay, const struct rankline_operation *operation)
{
    return operation->variant >= RANKLINE_COLLECTIVE_COUNT || !RULES[operation->variant].strict ||
           membership_of(replay, operation->object)->two_sided;
}

static void tell_incomplete(struct replay *replay, const struct gathering *gathering)
{
    const struct membership *membership = &replay->memberships[gathering->key.object];
    struct replay_lone lone = {.kind = RANKLINE_OP_COLLECTIVE,
                               .stream = gathering->last.stream,
                               .site = gathering->last.site,
                               .time = gathering->last.time,
                               .object = gathering->key.object,
                               .ordinal = gathering->key.ordinal,
                               .peer = RANKLINE_PEER_NONE,
                               .certain = !replay->interrupted &&
                                          membership->present == membership->members &&
                                          !replay->lanes[gathering->last.stream].mailbox->cut};
    replay->counts.incomplete_collectives++;
    NOTIFY(replay, lone, &lone);
}

/* A member that is dead, paused or filtered leaves collectives open that will never be complete. */
static void give_up_stale(struct replay *replay)
{
    ARRAY(struct gathering) stale = {0};
    TABLE_EACH(gathering, &replay->gatherings)
        if (gathering->left == gathering->entered || gathering->spoiled)
            *must(array_push(&stale)) = *gathering;
    ARRAY_EACH(gathering, &stale) {
        tell_incomplete(replay, gathering);
        table_remove(&replay->gatherings, table_find(&replay->gatherings, &gathering->key));
    }
    array_free(&stale);
    replay->gathering_limit = 2 * replay->gatherings.count;
}

void collective_enter(struct replay *replay, struct lane *lane, const struct rankline_operation *operation)
{
    if (operation->variant >= RANKLINE_COLLECTIVE_COUNT || !membership_of(replay, operation->object)->members)
        return;
    if (!replay->recording->all_calls_traced &&
        replay->gatherings.count > OPEN_COLLECTIVES + replay->gathering_limit)
        give_up_stale(replay);
    const uint32_t key[] = {operation->object, operation->ordinal};
    struct gathering *gathering = must(table_put(&replay->gatherings, key));
    const struct replay_stamp *stamp = &lane->event.stamp;
    if (!gathering->entered++) gathering->variant = operation->variant;
    /* A member that has gone already cannot have been in the same strict collective as a newcomer. */
    gathering->spoiled |= gathering->variant != operation->variant || gathering->closed;
    if (stamp->time >= gathering->last.time) gathering->last = *stamp;
    raise_ideal(&gathering->ideal, stamp->ideal);
    if (operation->peer != (int32_t)lane->event.rank) return;
    gathering->has_root = true;
    gathering->root = *stamp;
}

void collective_abandon(struct replay *replay, uint32_t object, uint32_t ordinal)
{
    const uint32_t key[] = {object, ordinal};
    struct gathering *gathering = table_find(&replay->gatherings, key);
    if (gathering) gathering->spoiled = true;
}

static enum pattern pattern_of(const struct rankline_operation *operation, uint32_t rank)
{
    enum pattern pattern = RULES[operation->variant].pattern;
    bool is_root = operation->peer == (int32_t)rank;
    if (pattern == ROOT_FOR_ALL) return is_root ? FOR_ALL : FOR_NOBODY;
    if (pattern == FOR_ROOT && (is_root || operation->peer < 0)) return FOR_NOBODY;
    return pattern;
}

/* Postpones the call if members that it needs may yet be seen to enter. */
static bool await_members(struct replay *replay, struct lane *lane, struct membership *membership,
                          bool strict)
{
    if (lane->early) return true;
    if (membership->astray) return false;
    uint32_t host = replay->recording->host_count > 1 ? UINT32_MAX : lane->mailbox->host;
    uint64_t tolerance = replay_tolerance(replay, lane, host, strict && !replay->interrupted);
    if (!strict && !replay_outlasts_error(replay, lane, host)) return false;
    if (replay_postpone(replay, lane, host, tolerance)) return true;
    membership->astray = strict;
    return false;
}

static void note_entries(struct replay *replay, struct lane *lane, const struct gathering *gathering,
                         enum pattern pattern, bool strict)
{
    const struct replay_stamp *stamp = pattern == FOR_ROOT ? &gathering->root : &gathering->last;
    struct replay_ideal needs = pattern == FOR_ROOT ? stamp->ideal : gathering->ideal;
    if (!strict && !replay_may_have_waited(replay, lane, stamp)) return;
    if (strict) replay_ends_after(replay, lane, stamp);
    if (gathering->variant == RANKLINE_BARRIER) needs.unbarred = 0;
    /* Where it is not known who depends on whom, only a member that was seen to wait is held to it. */
    if (strict || stamp->time > lane->call->start - lane->event.polled)
        raise_ideal(&lane->event.needs, needs);
    holdups_note(&lane->holdups, stamp, RULES[gathering->variant].kind);
}

bool collective_leave(struct replay *replay, struct lane *lane, const struct rankline_operation *operation,
                      uint32_t ordinal)
{
    const uint32_t key[] = {operation->object, ordinal};
    struct gathering *gathering = table_find(&replay->gatherings, key);
    if (!gathering) return true;
    struct membership *membership = &replay->memberships[operation->object];
    enum pattern pattern =
        gathering->variant == operation->variant ? pattern_of(operation, lane->event.rank) : FOR_NOBODY;
    if (pattern != FOR_NOBODY) {
        bool strict = RULES[operation->variant].strict && !membership->two_sided &&
                      (operation->received || operation->variant == RANKLINE_BARRIER);
        bool all_there =
            pattern == FOR_ROOT ? gathering->has_root : gathering->entered >= membership->present;
        if (!all_there && await_members(replay, lane, membership, strict)) return false;
        gathering->closed |= !all_there && strict && replay->interrupted && pattern == FOR_ALL;
        if (all_there && strict && pattern == FOR_ALL && !gathering->spoiled) membership->astray = false;
        if (!gathering->closed || !gathering->spoiled) note_entries(replay, lane, gathering, pattern, strict);
    }
    if (++gathering->left < membership->present) return true;
    if (gathering->spoiled || membership->present < membership->members)
        tell_incomplete(replay, gathering);
    else
        replay->counts.collectives++;
    table_remove(&replay->gatherings, gathering);
    return true;
}

void collective_finish(struct replay *replay)
{
    TABLE_EACH(gathering, &replay->gatherings) tell_incomplete(replay, gathering);
    table_free(&replay->gatherings);
}
