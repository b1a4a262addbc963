#include "analysis.h"
#include "must.h"

struct analysis *analysis_run(const struct rankline_recording *recording,
                              const struct analysis_options *options)
{
    struct analysis *analysis = must(calloc(1, sizeof *analysis));
    analysis->recording = recording;
    analysis->totals = totals_compute(recording, &(struct totals_options){.by_rank = options->by_rank});
    return analysis;
}

void analysis_free(struct analysis *analysis)
{
    if (!analysis) return;
    totals_free(analysis->totals);
    free(analysis);
}
