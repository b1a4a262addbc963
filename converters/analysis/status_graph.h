/* Private to status.h: the graph of who waits for whom.
 *
 * A rank can go on if any of its threads can, and a thread if all, or any, of what it needs can. What many
 * threads wait for at once (a collective, any sender on a communicator) is one node, so that the graph is
 * linear in the ranks. A recording does not tell everything, so a node also says what could free it anyway.
 */
#ifndef STATUS_GRAPH_H
#define STATUS_GRAPH_H

#include "sentence.h"
#include "status.h"
#include "table.h"

/* A wait shorter than this may be an ordinary one, seen in passing. */
enum { PATIENCE_NS = 1000000000 };
/* A launcher may outlive the ranks that it kills by this much. */
enum { LAUNCHER_DELAY_NS = 2100000000 };

enum doubt {
    DOUBT_BUFFERING = 1, /* MPI may let the call return before its peer acts */
    DOUBT_BOOKS = 2,     /* the peer may have acted already: the ledger cannot tell */
    DOUBT_THREADS = 4,   /* a thread that has not been seen may act */
    DOUBT_STALE = 8,     /* the rank was seen from another host */
    DOUBT_POLLING = 16,  /* the thread may stop polling */
    DOUBT_TRANSIENT = 32 /* the wait is too young, or of a kind that cannot be judged */
};

/* Nodes are numbered: ranks, then the status's threads, then the shared ones. */
struct node {
    bool any; /* one target that can go on frees it; else it takes all. With no targets it is free. */
    bool stuck;
    unsigned doubts;
    rank_list targets; /* nodes */
};

/* The earliest collective that threads wait for on one object, or with object 0, MPI_Finalize. */
struct gathering {
    uint64_t key; /* the object */
    const struct rankline_intent *intent;
    const struct status_thread *first;
    const struct status_thread *dissenter; /* one that is in another collective at the same turn */
    const struct rankline_intent *dissent;
    rank_list present, absent, unsure; /* the last may have left it already */
    uint32_t node;
    uint32_t later_node; /* for threads in a later collective on the object */
};

/* A receive that has nothing to match, and what its peer sent instead. */
struct near_miss {
    const struct status_thread *thread;
    const struct rankline_intent *intent;
    struct ledger_entry sent;
};

struct status_graph {
    const struct rankline_recording *recording;
    const struct ledger *ledger;
    struct status *status;
    ARRAY(struct node) nodes;
    TABLE(struct gathering) gatherings;
    ARRAY(struct near_miss) near_misses;
};

/* Builds the graph from the status's threads, and fills in their `waits_for`. */
void status_graph_build(struct status_graph *graph);
/* Marks the nodes that can never go on, taking every node with a doubt outside `accepted` as free. */
void status_graph_reduce(struct status_graph *graph, unsigned accepted);
void status_graph_free(struct status_graph *graph);

/* One thing that a thread waits for. */
struct need {
    bool met;
    unsigned doubts;
    uint32_t node;
};

/* Adds a shared node, whose targets are sorted ranks. */
uint32_t status_graph_add_node(struct status_graph *graph, const rank_list *targets, bool any);
/* Adds the members of a group that belong to this job. */
void status_add_members(rank_list *list, const struct rankline_recording *recording, uint32_t group);

/* Fills in the gatherings, once each rank's node lists its threads. */
void status_gather_collectives(struct status_graph *graph);
/* A NULL `intent` stands for MPI_Finalize. */
struct need status_collective_need(struct status_graph *graph, const struct status_thread *thread,
                                   const struct rankline_intent *intent);

/* Fills in the status's diagnoses. */
void status_diagnose(struct status_graph *graph);

/* "MPI_Recv at app.c:20", "polling with ...", "outside MPI since ...". */
void status_say_place(struct sentence *sentence, const struct rankline_recording *recording,
                      const struct status_thread *thread);
/* "from rank 1, tag 5, on MPI_COMM_WORLD", and likewise for the other kinds. */
void status_say_intent(struct sentence *sentence, const struct rankline_recording *recording,
                       const struct rankline_intent *intent);
/* "called MPI_Abort with code 7". */
void status_say_ending(struct sentence *sentence, enum rankline_ending ending, int status, bool several);

#define INTENTS_EACH(intent, thread)                                                                         \
    for (const struct rankline_intent *intent =                                                              \
             (thread)->activity == STATUS_OUTSIDE ? NULL : (thread)->position->intents;                      \
         intent && intent < (thread)->position->intents + (thread)->position->intent_count; intent++)

static inline bool is_finalizing(const struct status_graph *graph, const struct status_thread *thread)
{
    return thread->activity == STATUS_IN_CALL &&
           !strcmp(site_function_name(graph->recording, thread->position->site), "MPI_Finalize");
}

/* Whether the thread has surely been in its place for longer than an ordinary wait. */
static inline bool has_lasted(const struct status_graph *graph, const struct status_thread *thread)
{
    bool ends_with_launcher =
        graph->recording->launcher_ended && graph->recording->ranks[thread->rank].ending == RANKLINE_KILLED;
    return thread->duration >= (uint64_t)PATIENCE_NS + (ends_with_launcher ? LAUNCHER_DELAY_NS : 0);
}

static inline uint32_t thread_node(const struct status_graph *graph, const struct status_thread *thread)
{
    return graph->recording->rank_count + (uint32_t)(thread - graph->status->threads.items);
}

/* The thread that `node` stands for, or NULL. */
static inline const struct status_thread *node_thread(const struct status_graph *graph, uint32_t node)
{
    uint32_t index = node - graph->recording->rank_count;
    return index < graph->status->threads.count ? &graph->status->threads.items[index] : NULL;
}

#endif
