/* Puts into words what the graph of waits shows. */
#include "must.h"
#include "order.h"
#include "status_graph.h"
#include <ctype.h>

enum { CYCLES_SHOWN = 3, STEPS_SHOWN = 6, DIAGNOSES_OF_A_CAUSE = 8 };

static void add_diagnosis(struct status *status, enum status_cause cause, bool certain,
                          const rank_list *ranks, struct sentence *sentence)
{
    char *text = sentence_take(sentence);
    text[0] = (char)toupper((unsigned char)text[0]);
    *must(array_push(&status->diagnoses)) =
        (struct status_diagnosis){cause, certain, rank_list_text(ranks), text};
}

/* A short wait in a running job says nothing. */
static bool is_telling(const struct status_graph *graph, const struct status_thread *thread)
{
    return has_lasted(graph, thread) || graph->recording->ranks[thread->rank].ending != RANKLINE_RUNNING;
}

static void sentence_whereabouts(struct sentence *sentence, const struct status_graph *graph, int32_t rank)
{
    const struct rankline_rank *known = &graph->recording->ranks[rank];
    const rank_list *threads = &graph->nodes.items[rank].targets;
    sentence_add(sentence, "Rank %d ", rank);
    if (!threads->count || known->ending == RANKLINE_EXITED || known->ending == RANKLINE_ABORTED) {
        status_say_ending(sentence, known->ending, known->status, false);
    } else {
        const struct status_thread *thread = node_thread(graph, (uint32_t)threads->items[0]);
        sentence_add(sentence, "%s %s", known->ending == RANKLINE_KILLED ? "was" : "is",
                     thread->activity == STATUS_IN_CALL ? "in " : "");
        status_say_place(sentence, graph->recording, thread);
    }
    sentence_add(sentence, ".");
}

/* Cycles */

static uint32_t next_stuck(const struct status_graph *graph, uint32_t node, uint32_t from_rank)
{
    /* A receive from any source waits for its own rank too, which is the least helpful thing to say. */
    uint32_t own = 0;
    ARRAY_EACH(target, &graph->nodes.items[node].targets) {
        if (!graph->nodes.items[*target].stuck) continue;
        if ((uint32_t)*target != from_rank) return (uint32_t)*target;
        own = from_rank;
    }
    return own;
}

static void sentence_doubts(struct sentence *sentence, unsigned doubts)
{
    if (doubts & DOUBT_POLLING)
        sentence_add(sentence, " They are stuck unless one that polls goes on by itself.");
    if (doubts & DOUBT_BUFFERING)
        sentence_add(sentence,
                     " MPI may let such a call return early, as it does for small messages, but a program "
                     "must not count on that.");
    if (doubts & DOUBT_BOOKS)
        sentence_add(sentence, " The recording cannot rule out that a matching call was made earlier.");
    if (doubts & DOUBT_THREADS)
        sentence_add(sentence, " A thread that has not called MPI yet could still break it.");
    if (doubts & DOUBT_STALE) sentence_add(sentence, " This view from another host may be out of date.");
}

static void add_cycle(struct status_graph *graph, const int32_t *nodes, size_t count, unsigned doubts)
{
    ARRAY(const struct status_thread *) threads = {0};
    rank_list ranks = {0};
    for (size_t at = 0; at < count; at++) {
        const struct status_thread *thread = node_thread(graph, (uint32_t)nodes[at]);
        if (!thread) continue;
        *must(array_push(&threads)) = thread;
        rank_list_add(&ranks, (int32_t)thread->rank);
    }
    struct sentence sentence = {0};
    bool polls = doubts & DOUBT_POLLING;
    sentence_add(&sentence, polls ? "Circular wait: " : doubts ? "Probable deadlock: " : "Deadlock: ");
    for (size_t at = 0; at < threads.count && at < STEPS_SHOWN; at++) {
        sentence_add(&sentence, "%srank %u (", at ? "; " : "", threads.items[at]->rank);
        status_say_place(&sentence, graph->recording, threads.items[at]);
        sentence_add(&sentence, ") waits for rank %u", threads.items[(at + 1) % threads.count]->rank);
    }
    if (threads.count > STEPS_SHOWN)
        sentence_add(&sentence, "; and so on, in a cycle of %zu ranks", threads.count);
    sentence_add(&sentence, ".");
    sentence_doubts(&sentence, doubts);
    rank_list_sort(&ranks);
    add_diagnosis(graph->status, polls ? STATUS_POLLING_CIRCLE : STATUS_DEADLOCK, !doubts, &ranks, &sentence);
    array_free(&ranks);
    array_free(&threads);
}

/* Every stuck node has a stuck target, so a walk from one ends in a cycle: a new one, or one seen before. */
static size_t find_cycles(struct status_graph *graph)
{
    unsigned doubts = 0;
    ARRAY_EACH(node, &graph->nodes)
        if (node->stuck) doubts |= node->doubts;
    size_t cycle_count = 0, *step_of = must(calloc(graph->nodes.count, sizeof *step_of));
    rank_list walked = {0};
    for (uint32_t start = 0; start < graph->recording->rank_count; start++) {
        size_t first_step = walked.count;
        uint32_t node = start;
        for (uint32_t rank = start; graph->nodes.items[node].stuck && !step_of[node];) {
            *must(array_push(&walked)) = (int32_t)node;
            step_of[node] = walked.count;
            if (node < graph->recording->rank_count) rank = node;
            node = next_stuck(graph, node, rank);
        }
        if (step_of[node] > first_step && cycle_count++ < CYCLES_SHOWN)
            add_cycle(graph, walked.items + step_of[node] - 1, walked.count - step_of[node] + 1, doubts);
    }
    if (cycle_count > CYCLES_SHOWN) {
        struct status_diagnosis *last = &graph->status->diagnoses.items[graph->status->diagnoses.count - 1];
        struct sentence sentence = {0};
        sentence_add(&sentence, "%s There are %zu such cycles in all.", last->text, cycle_count);
        free(last->text);
        last->text = sentence_take(&sentence);
    }
    free(step_of);
    array_free(&walked);
    return cycle_count;
}

/* Looks for the surest explanation first. */
static void diagnose_cycles(struct status_graph *graph)
{
    static const unsigned accepted[] = {0, DOUBT_THREADS | DOUBT_STALE, DOUBT_POLLING - 1,
                                        DOUBT_TRANSIENT - 1};
    for (size_t pass = 0; pass < LENGTH(accepted); pass++) {
        status_graph_reduce(graph, accepted[pass]);
        if (find_cycles(graph)) return;
    }
}

/* Collectives */

static void sentence_collective(struct sentence *sentence, const struct status_graph *graph,
                                const struct status_thread *thread, const struct rankline_intent *intent)
{
    sentence_add(sentence, "rank %u is in ", thread->rank);
    sentence_site(sentence, graph->recording, thread->position->site);
    if (intent->peer >= 0) sentence_add(sentence, " with root %d", intent->peer);
}

static void diagnose_dissent(struct status_graph *graph, const struct gathering *gathering)
{
    struct sentence sentence = {0};
    sentence_add(&sentence, "Mismatched collectives on ");
    sentence_object(&sentence, graph->recording, gathering->intent->object);
    sentence_add(&sentence, ": ");
    sentence_collective(&sentence, graph, gathering->first, gathering->intent);
    sentence_add(&sentence, ", but ");
    sentence_collective(&sentence, graph, gathering->dissenter, gathering->dissent);
    sentence_add(&sentence,
                 ". All members must call the same collectives in the same order, or they deadlock.");
    add_diagnosis(graph->status, STATUS_WRONG_COLLECTIVE, true, &gathering->present, &sentence);
}

static void diagnose_absence(struct status_graph *graph, const struct gathering *gathering)
{
    bool sure = gathering->absent.count;
    const rank_list *missing = sure ? &gathering->absent : &gathering->unsure;
    if (!missing->count || !is_telling(graph, gathering->first)) return;
    struct sentence sentence = {0};
    sentence_ranks(&sentence, missing);
    sentence_add(&sentence, " %s missing from ", missing->count == 1 ? "is" : "are");
    sentence_site(&sentence, graph->recording, gathering->first->position->site);
    sentence_add(&sentence, " on ");
    sentence_object(&sentence, graph->recording, gathering->intent->object);
    sentence_add(&sentence, ", where ");
    sentence_ranks(&sentence, &gathering->present);
    sentence_add(&sentence, gathering->present.count == 1 ? " waits" : " wait");
    sentence_add(&sentence, sure ? ". " : " (not yet there, or already past it). ");
    sentence_whereabouts(&sentence, graph, missing->items[0]);
    add_diagnosis(graph->status, STATUS_MISSING_RANK, sure, missing, &sentence);
}

static int compare_gatherings(const void *first, const void *second)
{
    const struct gathering *left = first, *right = second;
    if (left->present.count != right->present.count)
        return DESCENDING(left->present.count, right->present.count);
    return ASCENDING(left->key, right->key);
}

static void diagnose_collectives(struct status_graph *graph, enum status_cause cause)
{
    ARRAY(struct gathering) largest = {0};
    TABLE_EACH(gathering, &graph->gatherings)
        if (gathering->intent) *must(array_push(&largest)) = *gathering;
    ARRAY_SORT(&largest, compare_gatherings);
    size_t limit = graph->status->diagnoses.count + DIAGNOSES_OF_A_CAUSE;
    ARRAY_EACH(gathering, &largest) {
        if (graph->status->diagnoses.count == limit) break;
        if (cause == STATUS_MISSING_RANK)
            diagnose_absence(graph, gathering);
        else if (gathering->dissenter)
            diagnose_dissent(graph, gathering);
    }
    array_free(&largest);
}

/* Threads. Those with one trouble at one site share a diagnosis, which describes the first of them. */

struct shared_trouble {
    uint32_t site;
    bool certain;
    struct sentence sentence;
    rank_list ranks;
};
typedef ARRAY(struct shared_trouble) shared_troubles;

/* Returns the entry if it is new and so needs its sentence, else NULL. */
static struct shared_trouble *share_trouble(shared_troubles *troubles, const struct status_thread *thread)
{
    ARRAY_EACH(trouble, troubles)
        if (trouble->site == thread->position->site) {
            rank_list_add(&trouble->ranks, (int32_t)thread->rank);
            return NULL;
        }
    if (troubles->count == DIAGNOSES_OF_A_CAUSE) return NULL;
    struct shared_trouble *trouble = must(array_push(troubles));
    trouble->site = thread->position->site;
    rank_list_add(&trouble->ranks, (int32_t)thread->rank);
    return trouble;
}

static void add_troubles(struct status *status, enum status_cause cause, shared_troubles *troubles)
{
    ARRAY_EACH(trouble, troubles) {
        if (trouble->ranks.count > 1) {
            sentence_add(&trouble->sentence, " The like holds for ");
            sentence_ranks(&trouble->sentence, &trouble->ranks);
            sentence_add(&trouble->sentence, ".");
        }
        add_diagnosis(status, cause, trouble->certain, &trouble->ranks, &trouble->sentence);
        array_free(&trouble->ranks);
    }
    array_free(troubles);
}

static bool has_ended(const struct status_graph *graph, uint32_t rank, const struct status_thread *waiter)
{
    enum rankline_ending ending = graph->recording->ranks[rank].ending;
    if (ending == RANKLINE_KILLED) return graph->recording->ranks[waiter->rank].ending == RANKLINE_RUNNING;
    return ending == RANKLINE_ENDED_CLEANLY || ending == RANKLINE_EXITED || ending == RANKLINE_ABORTED;
}

static void sentence_near_miss(struct sentence *sentence, const struct rankline_recording *recording,
                               const struct near_miss *miss)
{
    const struct ledger_entry *sent = &miss->sent;
    sentence_add(sentence, "Rank %u waits in ", miss->thread->rank);
    sentence_site(sentence, recording, miss->thread->position->site);
    sentence_add(sentence, " for a message ");
    status_say_intent(sentence, recording, miss->intent);
    if (!sent->detailed) {
        sentence_add(sentence,
                     ". It has not received %s that rank %d has sent, perhaps with another tag or "
                     "communicator: a trace would tell.",
                     phrase_counted((uint64_t)sent->messages, "message").text, sent->from);
        return;
    }
    bool same_object = sent->object == miss->intent->object;
    sentence_add(sentence, ". No pending send has that %s: the one from rank %d has tag %d",
                 same_object ? "tag" : "communicator", sent->from, sent->tag);
    if (!same_object) {
        sentence_add(sentence, " on ");
        sentence_object(sentence, recording, sent->object);
    }
    sentence_add(sentence, " (");
    sentence_site(sentence, recording, sent->site);
    sentence_add(sentence, ").");
}

static void diagnose_near_misses(struct status_graph *graph, enum status_cause cause)
{
    shared_troubles troubles = {0};
    ARRAY_EACH(miss, &graph->near_misses) {
        if (miss->sent.detailed != (cause == STATUS_WRONG_TAG) || !is_telling(graph, miss->thread)) continue;
        struct shared_trouble *trouble = share_trouble(&troubles, miss->thread);
        if (!trouble) continue;
        uint32_t sender = (uint32_t)miss->sent.from;
        trouble->certain = miss->sent.detailed &&
                           (graph->nodes.items[sender].stuck || has_ended(graph, sender, miss->thread));
        sentence_near_miss(&trouble->sentence, graph->recording, miss);
    }
    add_troubles(graph->status, cause, &troubles);
}

static void diagnose_ended_peers(struct status_graph *graph)
{
    shared_troubles troubles = {0};
    ARRAY_EACH(thread, &graph->status->threads) {
        struct node *node = &graph->nodes.items[thread_node(graph, thread)];
        if (!is_telling(graph, thread) || (node->any && node->targets.count > 1)) continue;
        ARRAY_EACH(target, &node->targets) {
            if ((uint32_t)*target >= graph->recording->rank_count ||
                !has_ended(graph, (uint32_t)*target, thread))
                continue;
            struct shared_trouble *trouble = share_trouble(&troubles, thread);
            if (!trouble) break;
            const struct rankline_rank *peer = &graph->recording->ranks[*target];
            trouble->certain = !node->doubts;
            sentence_add(&trouble->sentence, "Rank %u (", thread->rank);
            status_say_place(&trouble->sentence, graph->recording, thread);
            sentence_add(&trouble->sentence, ") waits for rank %d, which ", *target);
            status_say_ending(&trouble->sentence, peer->ending, peer->status, false);
            sentence_add(&trouble->sentence, ".");
        }
    }
    add_troubles(graph->status, STATUS_PEER_ENDED, &troubles);
}

void status_diagnose(struct status_graph *graph)
{
    diagnose_cycles(graph);
    diagnose_collectives(graph, STATUS_WRONG_COLLECTIVE);
    diagnose_near_misses(graph, STATUS_WRONG_TAG);
    diagnose_near_misses(graph, STATUS_UNRECEIVED);
    diagnose_ended_peers(graph);
    diagnose_collectives(graph, STATUS_MISSING_RANK);
}
