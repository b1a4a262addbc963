#include "analysis.h"

#include "must.h"
#include <pthread.h>

/* The analyses that need only each rank's totals. */
struct counting {
    struct analysis *analysis;
    const struct analysis_options *options;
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
    struct totals_options options = {
        .by_rank = counting->options->by_rank, .observe = observe_rank, .context = counting};
    counting->ledger = ledger_open(recording);
    resources_begin(&analysis->resources, recording);
    analysis->totals = totals_compute(recording, &options);
    resources_finish(&analysis->resources, analysis->totals);
    ledger_settle(counting->ledger);
    status_find(&analysis->status, recording, counting->ledger);
    misuse_find(&analysis->misuse, recording, counting->ledger);
    ledger_close(counting->ledger);
    if (counting->options->function_sites)
        analysis->function_sites = totals_compute(
            recording, &(struct totals_options){.by_rank = options.by_rank, .one_site_per_function = true});
    return NULL;
}

static void replay(struct analysis *analysis, const struct analysis_options *options)
{
    struct replay_observer observers[1];
    size_t observer_count = 0;
    if (options->timeline) analysis->timeline = timeline_begin(analysis->recording);
    if (analysis->timeline) observers[observer_count++] = timeline_observer(analysis->timeline);
    analysis->diagnosis = must(calloc(1, sizeof *analysis->diagnosis));
    diagnosis_replay(analysis->diagnosis, analysis->recording, observers, observer_count);
    if (analysis->timeline) timeline_finish(analysis->timeline);
}

struct analysis *analysis_run(const struct rankline_recording *recording,
                              const struct analysis_options *options)
{
    struct analysis *analysis = must(calloc(1, sizeof *analysis));
    analysis->recording = recording;
    struct counting counting = {analysis, options, NULL};
    /* The replay is one thread's work, so the counting goes on beside it. */
    pthread_t counter;
    bool beside = !options->totals_only && !pthread_create(&counter, NULL, count, &counting);
    if (!beside) count(&counting);
    if (!options->totals_only) replay(analysis, options);
    if (beside) pthread_join(counter, NULL);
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
