#include "status_graph.h"
#include "must.h"

/* A send that a thread is waiting on. */
struct offer {
    const struct status_thread *thread;
    const struct rankline_intent *intent;
};
typedef ARRAY(struct offer) offers;

struct any_sender {
    uint64_t key; /* a group */
    uint32_t node;
};

struct work {
    struct status_graph *graph;
    const struct rankline_recording *recording;
    offers *offers; /* by receiver */
    TABLE(struct any_sender) any_senders;
};

static const struct need MET = {.met = true};

uint32_t status_graph_add_node(struct status_graph *graph, const rank_list *targets, bool any)
{
    struct node *node = must(array_push(&graph->nodes));
    node->any = any;
    ARRAY_EACH(target, targets) rank_list_add(&node->targets, *target);
    return (uint32_t)graph->nodes.count - 1;
}

void status_add_members(rank_list *list, const struct rankline_recording *recording, uint32_t group)
{
    for (uint32_t at = 0; group && at < recording->groups[group].size; at++)
        if (recording->groups[group].members[at] >= 0)
            rank_list_add(list, recording->groups[group].members[at]);
}

static const struct rankline_function *function_of(const struct status_graph *graph,
                                                   const struct status_thread *thread)
{
    return site_function(graph->recording, thread->position->site);
}

/* Whether the thread's sends were made by earlier calls, and so are in the ledger. */
static bool completes_requests(const struct status_graph *graph, const struct status_thread *thread)
{
    enum rankline_role role = function_of(graph, thread)->role;
    return role == RANKLINE_ROLE_WAIT || role == RANKLINE_ROLE_POLL;
}

/* Messages */

/* What the ledger holds of the messages that a receive by `to` would match. */
struct pending {
    int64_t matching;
    int64_t untagged; /* from the right sender, with unknown tags */
    const struct ledger_entry *other;
};

static struct pending find_pending(const struct status_graph *graph, uint32_t to, int32_t source,
                                   const struct rankline_intent *intent)
{
    struct pending pending = {0};
    size_t count;
    const struct ledger_entry *entries = ledger_entries_to(graph->ledger, to, &count);
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (entries[middle].from < source)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < count && (source == RANKLINE_PEER_ANY || entries[low].from == source); low++) {
        const struct ledger_entry *entry = &entries[low];
        if (entry->detailed && entry->object == intent->object &&
            ledger_accepts(source, intent->tag, entry->from, entry->tag)) {
            pending.matching += (int32_t)entry->messages;
            continue;
        }
        if (!entry->detailed) pending.untagged += (int32_t)entry->messages;
        if (entry->messages > 0) pending.other = entry;
    }
    return pending;
}

static uint32_t any_sender_node(struct work *work, uint32_t rank, uint32_t object)
{
    const struct rankline_object *known = &work->recording->objects[object];
    bool own_side = rankline_rank_in_group(work->recording, known->group, (int32_t)rank) >= 0;
    uint64_t group =
        known->kind == RANKLINE_INTERCOMMUNICATOR && own_side ? known->other_group : known->group;
    struct any_sender *any = must(table_put(&work->any_senders, &group));
    if (any->node) return any->node;
    rank_list members = {0};
    status_add_members(&members, work->recording, (uint32_t)group);
    bool all_seen = members.count == work->recording->groups[group].size;
    rank_list_sort(&members);
    any->node = status_graph_add_node(work->graph, &members, true);
    ARRAY_EACH(member, &members) all_seen &= ledger_is_whole(work->graph->ledger, (uint32_t)*member);
    if (!all_seen) work->graph->nodes.items[any->node].doubts = DOUBT_TRANSIENT;
    array_free(&members);
    return any->node;
}

static unsigned book_doubts(const struct status_graph *graph, uint32_t rank, int32_t peer)
{
    bool whole =
        ledger_is_whole(graph->ledger, rank) && (peer < 0 || ledger_is_whole(graph->ledger, (uint32_t)peer));
    return whole ? 0 : DOUBT_BOOKS;
}

static struct need receive_need(struct work *work, const struct status_thread *thread,
                                const struct rankline_intent *intent)
{
    struct status_graph *graph = work->graph;
    struct pending pending = find_pending(graph, thread->rank, intent->peer, intent);
    struct near_miss miss = {thread, intent, pending.other ? *pending.other : (struct ledger_entry){0}};
    /* Earlier receives of the same call take their messages first. */
    int64_t supply = pending.matching + (pending.untagged < 0 ? pending.untagged : 0), taken = 0;
    for (const struct rankline_intent *earlier = thread->position->intents; earlier < intent; earlier++)
        taken += !memcmp(earlier, intent, sizeof *intent);
    ARRAY_EACH(offer, &work->offers[thread->rank]) {
        int32_t from = (int32_t)offer->thread->rank;
        if (intent->peer != RANKLINE_PEER_ANY && intent->peer != from) continue;
        bool booked = completes_requests(graph, offer->thread);
        if (offer->intent->object == intent->object &&
            ledger_accepts(from, intent->tag, from, offer->intent->tag))
            supply += !booked || pending.untagged > 0;
        else if (!booked || pending.untagged > 0)
            miss.sent = (struct ledger_entry){from,
                                              (int32_t)thread->rank,
                                              true,
                                              offer->intent->object,
                                              offer->intent->tag,
                                              offer->thread->position->site,
                                              1,
                                              0};
    }
    if (supply > taken) return MET;
    if (miss.sent.messages) *must(array_push(&graph->near_misses)) = miss;
    unsigned doubts =
        book_doubts(graph, thread->rank, intent->peer) | (pending.untagged > taken ? DOUBT_BOOKS : 0);
    if (intent->peer != RANKLINE_PEER_ANY)
        return (struct need){.node = (uint32_t)intent->peer, .doubts = doubts};
    return (struct need){.node = any_sender_node(work, thread->rank, intent->object), .doubts = doubts};
}

static bool is_receiving(const struct status_graph *graph, int32_t from, const struct rankline_intent *send)
{
    ARRAY_EACH(node, &graph->nodes.items[send->peer].targets)
        INTENTS_EACH(intent, node_thread(graph, (uint32_t)*node))
    if ((intent->kind == RANKLINE_OP_RECEIVE || intent->kind == RANKLINE_OP_PROBE) &&
        intent->object == send->object && ledger_accepts(intent->peer, intent->tag, from, send->tag))
        return true;
    return false;
}

static struct need send_need(const struct status_graph *graph, const struct status_thread *thread,
                             const struct rankline_intent *intent)
{
    int32_t from = (int32_t)thread->rank;
    if (intent->flags & RANKLINE_FLAG_BUFFERED || is_receiving(graph, from, intent)) return MET;
    struct need need = {.node = (uint32_t)intent->peer,
                        .doubts = book_doubts(graph, thread->rank, intent->peer)};
    struct pending pending = find_pending(graph, need.node, from, intent);
    if (!need.doubts && pending.matching + pending.untagged + !completes_requests(graph, thread) <= 0)
        return MET;
    enum ledger_answer posted =
        ledger_has_posted(graph->ledger, need.node, from, intent->object, intent->tag);
    if (posted == LEDGER_YES) return MET;
    if (posted == LEDGER_UNKNOWN) need.doubts |= DOUBT_BOOKS;
    /* A send that could be buffered, and is all that the call waits for, would have returned by now. */
    bool proven = has_lasted(graph, thread) && thread->position->intent_count == 1;
    if (!(intent->flags & RANKLINE_FLAG_SYNCHRONOUS) && !proven) need.doubts |= DOUBT_BUFFERING;
    return need;
}

/* Threads */

static struct need find_need(struct work *work, const struct status_thread *thread,
                             const struct rankline_intent *intent)
{
    bool receives = intent->kind == RANKLINE_OP_RECEIVE || intent->kind == RANKLINE_OP_PROBE;
    if (!intent->object) return MET;
    if (intent->kind == RANKLINE_OP_COLLECTIVE) return status_collective_need(work->graph, thread, intent);
    if (receives && intent->peer == RANKLINE_PEER_ANY) return receive_need(work, thread, intent);
    if (intent->peer < 0 || intent->kind == RANKLINE_OP_IO) return MET;
    if (receives) return receive_need(work, thread, intent);
    if (intent->kind == RANKLINE_OP_SEND) return send_need(work->graph, thread, intent);
    return (struct need){.node = (uint32_t)intent->peer, .doubts = DOUBT_TRANSIENT};
}

static void list_waits(const struct status_graph *graph, struct status_thread *thread,
                       const struct need *needs, size_t count)
{
    rank_list ranks = {0};
    size_t unlisted = 0;
    for (const struct need *need = needs; need < needs + count; need++) {
        if (need->met) continue;
        if (need->node < graph->recording->rank_count) {
            rank_list_add(&ranks, (int32_t)need->node);
            continue;
        }
        const rank_list *shared = &graph->nodes.items[need->node].targets;
        size_t at = 0;
        for (; at < shared->count && at <= STATUS_WAITS_LIMIT; at++)
            if (shared->items[at] != (int32_t)thread->rank) rank_list_add(&ranks, shared->items[at]);
        size_t rest = shared->count - at;
        if (rest && shared->items[at] <= (int32_t)thread->rank &&
            rank_list_has(shared, (int32_t)thread->rank))
            rest--;
        if (rest > unlisted) unlisted = rest;
    }
    rank_list_sort(&ranks);
    thread->waits_for_count = (uint32_t)(ranks.count + unlisted);
    for (size_t at = 0; at < ranks.count && at < STATUS_WAITS_LIMIT; at++)
        thread->waits_for[at] = ranks.items[at];
    array_free(&ranks);
}

static const char *thread_level(const struct rankline_recording *recording, uint32_t rank)
{
    const struct rankline_rank *known = &recording->ranks[rank];
    const char *level = rankline_find_fact(known->facts, known->fact_count, "mpi.thread_level");
    if (!level) level = rankline_find_fact(recording->facts, recording->fact_count, "mpi.thread_level");
    return level ? level : "";
}

static unsigned thread_doubts(const struct status_graph *graph, const struct status_thread *thread,
                              unsigned doubts)
{
    enum rankline_ending ending = graph->recording->ranks[thread->rank].ending;
    if (thread->activity == STATUS_POLLING) doubts |= DOUBT_POLLING;
    /* What a rank did on its way out holds up nobody: its end does. */
    if (ending == RANKLINE_ABORTED || ending == RANKLINE_EXITED) doubts |= DOUBT_TRANSIENT;
    if (ending == RANKLINE_UNKNOWN) doubts |= DOUBT_STALE;
    if (!strcmp(thread_level(graph->recording, thread->rank), "multiple")) doubts |= DOUBT_THREADS;
    /* Only time tells a busy job, which is full of messages on their way, from a stuck one. */
    if (!has_lasted(graph, thread) && (ending == RANKLINE_RUNNING || doubts & (DOUBT_BOOKS | DOUBT_POLLING)))
        doubts |= DOUBT_TRANSIENT;
    return doubts;
}

/* A call that needs all of its requests is held by those that are surely open. If there are none, or if it
 * needs only one, it is held only while none of them can be met. */
static void link_thread(struct status_graph *graph, const struct status_thread *thread,
                        const struct need *needs, size_t count)
{
    const char *name = function_of(graph, thread)->name;
    bool needs_one = strstr(name, "any") || strstr(name, "some"), some_met = thread->position->intents_cut;
    size_t sure_count = 0;
    for (size_t at = 0; at < count; at++) {
        some_met |= needs[at].met;
        sure_count += !needs[at].met && !needs[at].doubts;
    }
    struct node *node = &graph->nodes.items[thread_node(graph, thread)];
    node->any = needs_one || !sure_count;
    unsigned doubts = node->any && some_met ? DOUBT_TRANSIENT : 0;
    for (const struct need *need = needs; need < needs + count; need++) {
        if (need->met || (need->doubts && !node->any)) continue;
        rank_list_add(&node->targets, (int32_t)need->node);
        doubts |= need->doubts;
    }
    node->doubts = thread_doubts(graph, thread, doubts);
}

static void add_thread(struct work *work, struct status_thread *thread)
{
    ARRAY(struct need) needs = {0};
    if (is_finalizing(work->graph, thread))
        *must(array_push(&needs)) = status_collective_need(work->graph, thread, NULL);
    INTENTS_EACH(intent, thread) * must(array_push(&needs)) = find_need(work, thread, intent);
    if (!needs.count) return;
    list_waits(work->graph, thread, needs.items, needs.count);
    link_thread(work->graph, thread, needs.items, needs.count);
    array_free(&needs);
}

void status_graph_build(struct status_graph *graph)
{
    uint32_t rank_count = graph->recording->rank_count;
    struct work work = {graph, graph->recording, must(calloc(rank_count, sizeof(offers))), {{0}}};
    must(array_extend(&graph->nodes, rank_count + graph->status->threads.count));
    ARRAY_EACH(thread, &graph->status->threads) {
        graph->nodes.items[thread->rank].any = true;
        rank_list_add(&graph->nodes.items[thread->rank].targets, (int32_t)thread_node(graph, thread));
        INTENTS_EACH(intent, thread)
        if (intent->kind == RANKLINE_OP_SEND && intent->peer >= 0)
            *must(array_push(&work.offers[intent->peer])) = (struct offer){thread, intent};
    }
    status_gather_collectives(graph);
    ARRAY_EACH(thread, &graph->status->threads) add_thread(&work, thread);
    for (uint32_t rank = 0; rank < rank_count; rank++) array_free(&work.offers[rank]);
    free(work.offers);
    table_free(&work.any_senders);
}

void status_graph_reduce(struct status_graph *graph, unsigned accepted)
{
    size_t count = graph->nodes.count;
    rank_list freed = {0}, *waiters = must(calloc(count, sizeof *waiters));
    size_t *lacking = must(calloc(count, sizeof *lacking));
    for (size_t number = 0; number < count; number++) {
        struct node *node = &graph->nodes.items[number];
        node->stuck = node->targets.count && !(node->doubts & ~accepted);
        if (!node->stuck) rank_list_add(&freed, (int32_t)number);
        lacking[number] = node->any ? 1 : node->targets.count;
        ARRAY_EACH(target, &node->targets) *must(array_push(&waiters[*target])) = (int32_t)number;
    }
    while (freed.count) {
        rank_list *woken = &waiters[freed.items[--freed.count]];
        ARRAY_EACH(waiter, woken) {
            if (!graph->nodes.items[*waiter].stuck || --lacking[*waiter]) continue;
            graph->nodes.items[*waiter].stuck = false;
            rank_list_add(&freed, *waiter);
        }
    }
    for (size_t number = 0; number < count; number++) array_free(&waiters[number]);
    free(waiters);
    free(lacking);
    array_free(&freed);
}

void status_graph_free(struct status_graph *graph)
{
    ARRAY_EACH(node, &graph->nodes) array_free(&node->targets);
    array_free(&graph->nodes);
    TABLE_EACH(gathering, &graph->gatherings) {
        array_free(&gathering->present);
        array_free(&gathering->absent);
        array_free(&gathering->unsure);
    }
    table_free(&graph->gatherings);
    array_free(&graph->near_misses);
}
