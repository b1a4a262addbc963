/* Plays a seeded random MPI program against a plain model of MPI, and keeps every fact of it. */
#ifndef RANDOM_RUN_H
#define RANDOM_RUN_H

#include "scene.h"

enum {
    MOST_RANKS = 5,
    MOST_THREADS = 2 * MOST_RANKS,
    MOST_CALLS = 2000,
    MOST_ENDED = 4,
    TAGS = 2,
    MOVES = 900
};

enum item_kind { ITEM_SEND, ITEM_RECEIVE, ITEM_COLLECTIVE };

/* A send, a receive, or one member's part in a collective. */
struct item {
    enum item_kind kind;
    int rank, peer, tag;
    uint32_t request, ordinal;
    bool synchronous, cancelled, claimed;
    struct item *partner;
    struct played *posted, *ended;
};

struct played {
    int thread, item_count;
    uint32_t site;
    uint64_t start, end, index; /* `end` is 0 until then */
    struct item *posts, *ends[MOST_ENDED];
};

struct random_run {
    uint64_t seed, now;
    int ranks, threads, call_count, item_count;
    struct scene scene;
    struct played calls[MOST_CALLS], *current[MOST_THREADS];
    struct item items[MOST_CALLS];
    uint64_t indexes[MOST_THREADS];
    uint32_t streams[MOST_THREADS], ordinals[MOST_RANKS];
};

static int pick(struct random_run *run, int choices)
{
    return (int)(unit_random(&run->seed) % (uint64_t)choices);
}

/* Programs that never cancel take a shorter way through the matching, so half of the runs are such. */
static bool may_cancel(const struct random_run *run)
{
    return run->ranks % 2;
}

static enum rankline_collective variant_of(const struct item *item)
{
    return (enum rankline_collective[]){RANKLINE_BARRIER, RANKLINE_BCAST, RANKLINE_ALLREDUCE,
                                        RANKLINE_REDUCE}[item->ordinal % 4];
}

static int root_of(const struct random_run *run, const struct item *item)
{
    return item->ordinal % 2 ? (int)item->ordinal % run->ranks : RANKLINE_PEER_NONE;
}

static bool depends_on(const struct random_run *run, const struct item *collective, int rank)
{
    if (variant_of(collective) == RANKLINE_BCAST) return rank == root_of(run, collective);
    return variant_of(collective) != RANKLINE_REDUCE || collective->rank == root_of(run, collective);
}

static bool needs_rank(const struct random_run *run, const struct item *item, int rank)
{
    if (item->kind == ITEM_COLLECTIVE)
        return depends_on(run, item, rank) && run->ordinals[rank] < item->ordinal;
    if (item->partner || item->cancelled || (item->kind == ITEM_SEND && !item->synchronous)) return false;
    return rank == (item->peer == RANKLINE_PEER_ANY ? (item->rank + 1) % run->ranks : item->peer);
}

/* An item of `call` that cannot end before `rank` acts, or NULL. */
static const struct item *held_by(const struct random_run *run, const struct played *call, int rank)
{
    for (int at = 0; call && at < call->item_count; at++)
        if (needs_rank(run, call->ends[at], rank)) return call->ends[at];
    return NULL;
}

static bool is_held(const struct random_run *run, const struct played *call)
{
    for (int rank = 0; rank < run->ranks; rank++)
        if (held_by(run, call, rank)) return true;
    return false;
}

/* Waiting only for ranks that wait for nobody rules out a deadlock. */
static bool may_await(const struct random_run *run, const struct item *item)
{
    for (int thread = 0; thread < run->threads; thread++) {
        int rank = thread % run->ranks;
        if (needs_rank(run, item, rank) && (rank == item->rank || is_held(run, run->current[thread])))
            return false;
    }
    return true;
}

static bool fits(const struct item *send, const struct item *receive)
{
    return send->kind == ITEM_SEND && receive->kind == ITEM_RECEIVE && send->peer == receive->rank &&
           (receive->peer == send->rank || receive->peer == RANKLINE_PEER_ANY) &&
           (receive->tag == send->tag || receive->tag == RANKLINE_TAG_ANY);
}

static struct played *begin_call(struct random_run *run, int thread, uint32_t site)
{
    struct played *call = run->current[thread] = &run->calls[run->call_count++];
    *call =
        (struct played){.thread = thread, .site = site, .start = run->now, .index = run->indexes[thread]++};
    return call;
}

/* The lowest number that is free, so that numbers are used again at once. */
static uint32_t free_request(const struct random_run *run, int rank)
{
    bool used[MOST_CALLS + 1] = {0};
    for (const struct item *item = run->items; item < run->items + run->item_count; item++)
        used[item->request] |= item->rank == rank && !(item->ended && item->ended->end);
    uint32_t request = 1;
    while (used[request]) request++;
    return request;
}

static void post_item(struct random_run *run, int thread, struct item wanted, bool blocking)
{
    struct item *item = &run->items[run->item_count++];
    *item = wanted;
    item->rank = thread % run->ranks;
    if (item->kind == ITEM_COLLECTIVE) item->ordinal = ++run->ordinals[item->rank];
    for (struct item *other = run->items; other < item && !item->partner; other++) {
        if (other->partner || other->cancelled || !(fits(item, other) || fits(other, item))) continue;
        item->partner = other;
        other->partner = item;
    }
    blocking = blocking && may_await(run, item);
    const uint32_t sites[][2] = {{run->scene.isend, run->scene.send},
                                 {run->scene.irecv, run->scene.receive},
                                 {run->scene.bcast, run->scene.allreduce}};
    struct played *call = item->posted = begin_call(run, thread, sites[item->kind][blocking]);
    call->posts = item;
    item->claimed = blocking;
    item->request = blocking ? 0 : free_request(run, item->rank);
    if (!blocking) return;
    call->ends[call->item_count++] = item;
    item->ended = call;
}

static void wait_for_some(struct random_run *run, int thread)
{
    struct played *call = begin_call(run, thread, run->scene.wait);
    int offset = run->item_count ? pick(run, run->item_count) : 0, wanted = 1 + pick(run, MOST_ENDED);
    for (int at = 0; at < run->item_count && call->item_count < wanted; at++) {
        struct item *item = &run->items[(at + offset) % run->item_count];
        if (item->rank != thread % run->ranks || item->claimed || !may_await(run, item)) continue;
        item->claimed = true;
        item->ended = call;
        call->ends[call->item_count++] = item;
    }
}

static void cancel_one(struct random_run *run, int thread)
{
    begin_call(run, thread, scene_site(&run->scene, "MPI_Cancel", RANKLINE_ROLE_OTHER, 20));
    for (struct item *item = run->items; item < run->items + run->item_count; item++)
        if (item->rank == thread % run->ranks && item->kind != ITEM_COLLECTIVE && !item->claimed &&
            !item->partner && !pick(run, 3))
            item->cancelled = true;
}

/* Does what another thread is waiting for, if anything. */
static bool help(struct random_run *run, int thread)
{
    for (int other = 0; other < run->threads; other++) {
        const struct item *item = held_by(run, run->current[other], thread % run->ranks);
        if (!item) continue;
        enum item_kind kind = (enum item_kind[]){ITEM_RECEIVE, ITEM_SEND, ITEM_COLLECTIVE}[item->kind];
        post_item(run, thread,
                  (struct item){.kind = kind, .peer = item->rank, .tag = item->tag < 0 ? 0 : item->tag},
                  pick(run, 2));
        return true;
    }
    return false;
}

static void act_at_random(struct random_run *run, int thread)
{
    int choice = pick(run, 20), peer = (thread + 1 + pick(run, run->ranks - 1)) % run->ranks,
        tag = pick(run, TAGS);
    struct item receive = {.kind = ITEM_RECEIVE,
                           .peer = pick(run, 3) ? peer : RANKLINE_PEER_ANY,
                           .tag = pick(run, 4) ? tag : RANKLINE_TAG_ANY};
    if (choice < 5)
        post_item(run, thread,
                  (struct item){.kind = ITEM_SEND, .peer = peer, .tag = tag, .synchronous = !pick(run, 4)},
                  pick(run, 2));
    else if (choice < 10)
        post_item(run, thread, receive, pick(run, 2));
    else if (choice < 11)
        post_item(run, thread, (struct item){.kind = ITEM_COLLECTIVE}, pick(run, 2));
    else if (choice < 12 && may_cancel(run))
        cancel_one(run, thread);
    else if (choice > 15 || !help(run, thread))
        wait_for_some(run, thread);
}

static struct rankline_operation operation_of(const struct random_run *run, const struct item *item,
                                              bool ending)
{
    struct rankline_operation operation = {
        .object = BUILDER_WORLD, .peer = item->peer, .request = item->request};
    if (item->cancelled && ending)
        return (struct rankline_operation){
            .kind = RANKLINE_OP_CANCELLED, .request = item->request, .variant = RANKLINE_OP_RECEIVE_POST};
    if (item->kind == ITEM_COLLECTIVE) {
        operation.kind = ending && item->request ? RANKLINE_OP_COLLECTIVE_DONE : RANKLINE_OP_COLLECTIVE;
        operation.flags = item->request ? RANKLINE_FLAG_NONBLOCKING : 0;
        if (operation.kind == RANKLINE_OP_COLLECTIVE) operation.ordinal = item->ordinal;
        operation.variant = variant_of(item);
        operation.peer = root_of(run, item);
        operation.received = 8;
    } else if (item->kind == ITEM_SEND) {
        if (ending && item->request)
            return (struct rankline_operation){.kind = RANKLINE_OP_SEND_DONE, .request = item->request};
        operation.kind = RANKLINE_OP_SEND;
        operation.flags = item->synchronous ? RANKLINE_FLAG_SYNCHRONOUS : 0;
        operation.tag = item->tag;
    } else {
        operation.kind = ending ? RANKLINE_OP_RECEIVE : RANKLINE_OP_RECEIVE_POST;
        operation.peer = ending ? item->partner->rank : item->peer;
        operation.tag = ending ? item->partner->tag : item->tag;
    }
    return operation;
}

static void end_call(struct random_run *run, int thread)
{
    struct played *call = run->current[thread];
    struct rankline_operation operations[MOST_ENDED];
    size_t count = 0;
    for (int at = 0; at < call->item_count; at++)
        operations[count++] = operation_of(run, call->ends[at], true);
    if (call->posts && call->posts->request) operations[count++] = operation_of(run, call->posts, false);
    if (call->posts && call->posts->request && call->posts->kind == ITEM_COLLECTIVE)
        operations[count++] =
            (struct rankline_operation)OPERATION(COLLECTIVE_POST, .request = call->posts->request);
    call->end = run->now;
    builder_call(run->scene.builder, run->streams[thread], call->site, call->start, call->end, operations,
                 count);
    run->current[thread] = NULL;
}

/* Ends an open request that has a partner, or cancels one that has none. False if there was none. */
static bool tidy_up(struct random_run *run, int thread)
{
    for (struct item *item = run->items; item < run->items + run->item_count; item++) {
        if (item->rank != thread % run->ranks || item->claimed || item->kind == ITEM_COLLECTIVE) continue;
        if (!item->partner && !may_cancel(run)) continue;
        item->cancelled |= !item->partner;
        item->claimed = true;
        item->ended = begin_call(run, thread, run->scene.wait);
        item->ended->ends[item->ended->item_count++] = item;
        return true;
    }
    return false;
}

/* `run` has its seed, ranks, threads and scene. Thread t belongs to rank t % ranks. */
static void random_run_play(struct random_run *run)
{
    for (int thread = 0; thread < run->threads; thread++)
        run->streams[thread] = thread < run->ranks ? (uint32_t)thread
                                                   : builder_stream(run->scene.builder, thread % run->ranks,
                                                                    RANKLINE_STREAM_CALLS, 1);
    if (may_cancel(run)) scene_site(&run->scene, "MPI_Cancel", RANKLINE_ROLE_OTHER, 20);
    for (int move = 0, idle = 0; idle < run->threads; move++) {
        int thread = move < MOVES ? pick(run, run->threads) : move % run->threads;
        run->now += 200 + (uint64_t)pick(run, 2000);
        bool busy = true;
        if (run->current[thread]) {
            if (!is_held(run, run->current[thread])) end_call(run, thread);
        } else if (move < MOVES) {
            act_at_random(run, thread);
        } else {
            busy = help(run, thread) || tidy_up(run, thread);
        }
        idle = busy ? 0 : idle + 1;
    }
}

#endif
