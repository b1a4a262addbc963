/* Who is in each collective that a thread waits for, and who is not. */
#include "must.h"
#include "status_graph.h"

/* Whether no rank can leave it before all have come. */
static bool synchronises(const struct rankline_intent *collective)
{
    switch (collective->variant) {
    case RANKLINE_BARRIER:
    case RANKLINE_ALLGATHER:
    case RANKLINE_ALLGATHERV:
    case RANKLINE_ALLTOALL:
    case RANKLINE_ALLREDUCE:
    case RANKLINE_REDUCE_SCATTER:
    case RANKLINE_REDUCE_SCATTER_BLOCK:
    case RANKLINE_CREATE_HANDLE:
    case RANKLINE_FENCE: return true;
    default: return false;
    }
}

/* A pause leaves collectives uncounted, so that the ordinals of ranks no longer agree. */
static bool same_turn(const struct status_graph *graph, const struct gathering *gathering,
                      const struct status_thread *thread, const struct rankline_intent *intent, bool *sure)
{
    const struct rankline_rank *ranks = graph->recording->ranks;
    *sure = !ranks[thread->rank].pause_count && !ranks[gathering->first->rank].pause_count;
    return !*sure || intent->ordinal == gathering->intent->ordinal;
}

static void propose_collective(struct status_graph *graph, const struct status_thread *thread,
                               const struct rankline_intent *intent)
{
    uint64_t key = intent ? intent->object : 0;
    struct gathering *gathering = must(table_put(&graph->gatherings, &key));
    if (gathering->first && (!intent || gathering->intent->ordinal <= intent->ordinal)) return;
    gathering->first = thread;
    gathering->intent = intent;
}

/* Enters the thread as present if it is in the earliest collective. */
static void join_collective(struct status_graph *graph, const struct status_thread *thread,
                            const struct rankline_intent *intent)
{
    uint64_t key = intent ? intent->object : 0;
    struct gathering *gathering = table_find(&graph->gatherings, &key);
    bool sure = false;
    if (intent && !same_turn(graph, gathering, thread, intent, &sure)) return;
    rank_list_add(&gathering->present, (int32_t)thread->rank);
    if (!sure || gathering->dissenter) return;
    bool one_root = graph->recording->objects[intent->object].kind == RANKLINE_COMMUNICATOR;
    if (intent->variant != gathering->intent->variant ||
        (one_root && intent->peer != gathering->intent->peer)) {
        gathering->dissenter = thread;
        gathering->dissent = intent;
    }
}

/* MPI_Finalize has no intent. */
static void visit_collectives(struct status_graph *graph,
                              void (*visit)(struct status_graph *, const struct status_thread *,
                                            const struct rankline_intent *))
{
    ARRAY_EACH(thread, &graph->status->threads) {
        if (is_finalizing(graph, thread)) visit(graph, thread, NULL);
        INTENTS_EACH(intent, thread)
        {
            if (intent->kind == RANKLINE_OP_COLLECTIVE && intent->object) visit(graph, thread, intent);
        }
    }
}

static enum ledger_answer has_passed(const struct status_graph *graph, const struct gathering *gathering,
                                     uint32_t rank)
{
    const struct rankline_rank *known = &graph->recording->ranks[rank];
    if (!gathering->intent) return known->ending == RANKLINE_ENDED_CLEANLY ? LEDGER_YES : LEDGER_NO;
    rank_list *threads = &graph->nodes.items[rank].targets;
    bool moved = !threads->count; /* since the collective began */
    ARRAY_EACH(node, threads) {
        const struct status_thread *thread = node_thread(graph, (uint32_t)*node);
        moved |= thread->position->since >= gathering->first->position->since;
        INTENTS_EACH(intent, thread)
        if (intent->kind == RANKLINE_OP_COLLECTIVE && intent->object == gathering->intent->object)
            return LEDGER_YES;
    }
    enum ledger_answer answer =
        ledger_has_passed(graph->ledger, rank, gathering->first->rank, gathering->intent);
    if (answer != LEDGER_UNKNOWN || !synchronises(gathering->intent) ||
        gathering->intent->flags & RANKLINE_FLAG_NONBLOCKING)
        return answer;
    return moved ? LEDGER_UNKNOWN : LEDGER_NO;
}

static void call_the_roll(struct status_graph *graph, struct gathering *gathering)
{
    const struct rankline_recording *recording = graph->recording;
    rank_list members = {0};
    for (uint32_t rank = 0; !gathering->intent && rank < recording->rank_count; rank++)
        rank_list_add(&members, (int32_t)rank);
    status_add_members(&members, recording, recording->objects[gathering->key].group);
    status_add_members(&members, recording, recording->objects[gathering->key].other_group);
    rank_list_sort(&members);
    ARRAY_EACH(member, &members) {
        if (rank_list_has(&gathering->present, *member)) continue;
        enum ledger_answer passed = has_passed(graph, gathering, (uint32_t)*member);
        if (passed != LEDGER_YES)
            rank_list_add(passed == LEDGER_NO ? &gathering->absent : &gathering->unsure, *member);
    }
    array_free(&members);
    bool sure = gathering->absent.count;
    gathering->node = status_graph_add_node(graph, sure ? &gathering->absent : &gathering->unsure, !sure);
    gathering->later_node = status_graph_add_node(graph, &gathering->present, false);
}

void status_gather_collectives(struct status_graph *graph)
{
    visit_collectives(graph, propose_collective);
    visit_collectives(graph, join_collective);
    TABLE_EACH(gathering, &graph->gatherings) call_the_roll(graph, gathering);
}

struct need status_collective_need(struct status_graph *graph, const struct status_thread *thread,
                                   const struct rankline_intent *intent)
{
    uint64_t key = intent ? intent->object : 0;
    const struct gathering *gathering = table_find(&graph->gatherings, &key);
    bool sure;
    if (intent && !same_turn(graph, gathering, thread, intent, &sure))
        return (struct need){.node = gathering->later_node, .doubts = DOUBT_BOOKS};
    struct need need = {.node = gathering->node, .doubts = gathering->absent.count ? 0 : DOUBT_BOOKS};
    need.met = !gathering->absent.count && !gathering->unsure.count;
    if (!intent || synchronises(intent)) return need;
    bool spreads = intent->variant == RANKLINE_BCAST || intent->variant == RANKLINE_SCATTER;
    bool collects = intent->variant == RANKLINE_REDUCE || intent->variant == RANKLINE_GATHER;
    if (spreads && rank_list_has(&gathering->absent, intent->peer))
        return (struct need){.node = (uint32_t)intent->peer};
    if (!collects || intent->peer != (int32_t)thread->rank) need.doubts |= DOUBT_BUFFERING;
    return need;
}
