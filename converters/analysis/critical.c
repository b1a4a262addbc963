/* Each thread has a path: the chain of steps, free of waiting, that leads to where it is. A thread that waits
 * drops its own and takes up the one that it waited for. The critical path is the one that ends last. */
#include "account.h"
#include "must.h"

enum { FEWEST_NEW_STEPS = 8192, NEW_STEPS_PER_KEPT = 3 };

void path_mark(struct account *account, struct thread *thread, uint64_t time)
{
    *must(array_push(&account->steps)) = (struct step){.parent = thread->path,
                                                       .transfer = thread->stream,
                                                       .compute = time,
                                                       .origin = thread->origin,
                                                       .marked = thread->stream};
    thread->path = (uint32_t)account->steps.count - 1;
}

/* By step: 0 if nothing leads to it, INNER if only one child does, else JOINT. Later, its new number. */
enum { INNER = 1, JOINT = 2 };

struct compaction {
    uint32_t *states;
    size_t holders;
};

static void hold(void *context, uint32_t *path)
{
    struct compaction *compaction = context;
    compaction->states[*path] = JOINT;
    compaction->holders++;
}

static void renumber(void *context, uint32_t *path)
{
    *path = ((const struct compaction *)context)->states[*path];
}

static void visit_paths(struct account *account, struct replay *replay, void (*visit)(void *, uint32_t *),
                        struct compaction *compaction)
{
    replay_visit_paths(replay, visit, compaction);
    for (uint32_t stream = 0; stream < account->recording->stream_count; stream++)
        visit(compaction, &account->threads[stream].path);
}

/* Nothing branches between two joints, so there the steps of one stretch can be added up in the latest. */
static void merge_chain(struct account *account, uint32_t *states, uint32_t joint)
{
    struct step *steps = account->steps.items;
    uint32_t chain = ++account->chains, kept = joint, at = joint;
    do {
        struct step *step = &steps[at];
        struct stretch *stretch = &account->stretches.items[step->stretch];
        if (step->stretch && stretch->chain == chain) {
            steps[stretch->kept_step].transfer += step->transfer;
            steps[stretch->kept_step].compute += step->compute;
            steps[kept].parent = step->parent;
            states[at] = 0;
        } else {
            stretch->chain = chain;
            stretch->kept_step = kept = at;
        }
        at = step->parent;
    } while (states[at] == INNER);
}

void paths_compact(struct account *account, struct replay *replay)
{
    struct step *steps = account->steps.items;
    uint32_t count = (uint32_t)account->steps.count, kept = 1;
    struct compaction compaction = {.states = must(calloc(count, sizeof *compaction.states))};
    uint32_t *states = compaction.states;
    visit_paths(account, replay, hold, &compaction);
    states[0] = JOINT;
    for (uint32_t at = count - 1; at > 0; at--)
        if (states[at]) states[steps[at].parent] = states[steps[at].parent] ? JOINT : INNER;
    for (uint32_t at = count - 1; at > 0; at--)
        if (states[at] == JOINT) merge_chain(account, states, at);
    states[0] = 0;
    for (uint32_t at = 1; at < count; at++) {
        if (!states[at]) continue;
        steps[kept] = steps[at];
        steps[kept].parent = states[steps[at].parent];
        states[at] = kept++;
    }
    visit_paths(account, replay, renumber, &compaction);
    free(states);
    account->steps.count = kept;
    account->step_limit = kept + later(FEWEST_NEW_STEPS, NEW_STEPS_PER_KEPT * (kept + compaction.holders));
}

static const struct thread *last_thread(const struct account *account)
{
    const struct thread *last = NULL;
    for (const struct thread *thread = account->threads;
         thread < account->threads + account->recording->stream_count; thread++)
        if (thread->is_main && (!last || thread->last_end > last->last_end)) last = thread;
    return last;
}

static void put_segments_in_order(struct critical_path *path, uint64_t start)
{
    struct critical_segment *segments = path->segments.items;
    for (size_t low = 0, high = path->segments.count; low + 1 < high; low++, high--) {
        struct critical_segment first = segments[low];
        segments[low] = segments[high - 1];
        segments[high - 1] = first;
    }
    if (path->segments.count) segments[0].start = start;
}

void critical_path_find(struct account *account, struct critical_path *path)
{
    const struct thread *last = last_thread(account);
    uint64_t end = last ? last->last_end : 0;
    for (uint32_t at = last ? last->path : 0; at; at = account->steps.items[at].parent) {
        const struct step *step = &account->steps.items[at];
        struct stretch *stretch = &account->stretches.items[step->stretch];
        if (step->stretch) {
            stretch->charges.on_path += step->compute;
            account->spots.items[stretch->from_spot].charges.on_path += step->transfer;
        } else if (step->compute < end) {
            *must(array_push(&path->segments)) =
                (struct critical_segment){(uint32_t)step->transfer, step->compute, end};
            end = step->compute;
        }
    }
    put_segments_in_order(path, account->start);
    path->resolution = (uint64_t)1 << account->marker_bits;

    activities by_rank = {0};
    activities_collect(account, false, &by_rank, &path->by_activity, &path->rank_times);
    array_free(&by_rank);
    uint64_t *parts[] = {
        [ACTIVITY_CODE] = &path->code, [ACTIVITY_MPI] = &path->mpi, [ACTIVITY_TRACER] = &path->tracer};
    ARRAY_EACH(activity, &path->by_activity) *parts[activity->kind] += activity->time;
    path->length = path->code + path->mpi + path->tracer;
}
