#include "analysis.h"

#include "must.h"
#include "read_ahead.h"
#include <pthread.h>

/* The analyses that need only each rank's totals. */
struct counting {
    struct analysis *analysis;
    const struct analysis_options *options;
    struct rankline_cursor **counted;
    struct ledger *ledger;
};

static void observe_rank(void *context, uint32_t rank, const struct rankline_total *lines, size_t count)
{
    struct counting *counting = context;
    ledger_add_rank(counting->ledger, rank, lines, count);
    resources_add_rank(&counting->analysis->resources, rank, lines, count);
}

static void *count(void *context)
{
    struct counting *counting = context;
    struct analysis *analysis = counting->analysis;
    const struct rankline_recording *recording = analysis->recording;
    struct totals_options options = {.by_rank = counting->options->by_rank,
                                     .observe = observe_rank,
                                     .context = counting,
                                     .counted = counting->counted};
    counting->ledger = ledger_open(recording);
    resources_begin(&analysis->resources, recording);
    analysis->totals = totals_compute(recording, &options);
    resources_finish(&analysis->resources, analysis->totals);
    ledger_settle(counting->ledger);
    status_find(&analysis->status, recording, counting->ledger);
    misuse_find(&analysis->misuse, recording, counting->ledger);
    ledger_close(counting->ledger);
    if (counting->options->function_sites)
        analysis->function_sites =
            totals_compute(recording, &(struct totals_options){.by_rank = options.by_rank,
                                                               .one_site_per_function = true,
                                                               .counted = options.counted});
    return NULL;
}

static void replay(struct analysis *analysis, const struct analysis_options *options,
                   struct rankline_cursor **counted)
{
    struct replay_observer observers[1];
    size_t observer_count = 0;
    if (options->timeline) analysis->timeline = timeline_begin(analysis->recording);
    if (analysis->timeline) observers[observer_count++] = timeline_observer(analysis->timeline);
    analysis->diagnosis = must(calloc(1, sizeof *analysis->diagnosis));
    diagnosis_replay(analysis->diagnosis, analysis->recording, observers, observer_count, counted);
    if (analysis->timeline) timeline_finish(analysis->timeline);
}

/* Decodes each stream once, for both. All ranks' totals are then in memory at the same time. */
static void replay_then_count(struct counting *counting)
{
    uint32_t stream_count = counting->analysis->recording->stream_count;
    counting->counted = must(calloc(stream_count + 1, sizeof(struct rankline_cursor *)));
    replay(counting->analysis, counting->options, counting->counted);
    count(counting);
    for (uint32_t stream = 0; stream < stream_count; stream++)
        rankline_cursor_close(counting->counted[stream]);
    free(counting->counted);
}

/* With too many streams to read ahead, counting in the replay would add to the work of its one thread. */
static void replay_beside_count(struct counting *counting)
{
    pthread_t counter;
    bool beside = !pthread_create(&counter, NULL, count, counting);
    if (!beside) count(counting);
    replay(counting->analysis, counting->options, NULL);
    if (beside) pthread_join(counter, NULL);
}

struct analysis *analysis_run(const struct rankline_recording *recording,
                              const struct analysis_options *options)
{
    struct analysis *analysis = must(calloc(1, sizeof *analysis));
    analysis->recording = recording;
    struct counting counting = {analysis, options};
    if (options->totals_only)
        count(&counting);
    else if (recording->stream_count <= READ_AHEAD_CURSORS)
        replay_then_count(&counting);
    else
        replay_beside_count(&counting);
    if (analysis->diagnosis) {
        diagnosis_finish(analysis->diagnosis, analysis->totals);
        resources_add_findings(&analysis->resources, analysis->totals, &analysis->diagnosis->findings);
    }
    analysis->verdict = verdict_of(analysis);
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis) return;
    totals_free(analysis->totals);
    totals_free(analysis->function_sites);
    status_free(&analysis->status);
    misuse_free(&analysis->misuse);
    resources_free(&analysis->resources);
    if (analysis->diagnosis) diagnosis_free(analysis->diagnosis);
    free(analysis->diagnosis);
    timeline_free(analysis->timeline);
    free(analysis);
}
