#include "findings.h"
#include "must.h"
#include <stdio.h>

enum { MOST_FINDINGS = 8 };

static const double HEALTHY_EFFICIENCY = 0.85;

static void free_finding(struct finding *finding)
{
    free(finding->title);
    free(finding->evidence);
    free(finding->remedy);
}

void findings_add(struct findings *findings, struct finding finding)
{
    if (finding.gain > findings->run_time) finding.gain = findings->run_time;
    if (!finding.gain || (double)finding.gain * 100 < (double)findings->run_time) {
        free_finding(&finding);
        return;
    }
    struct finding *place = must(array_push(&findings->list));
    for (; place > findings->list.items && place[-1].gain < finding.gain; place--) *place = place[-1];
    *place = finding;
    if (findings->list.count > MOST_FINDINGS) free_finding(&findings->list.items[--findings->list.count]);
}

const char *findings_all_clear(const struct findings *findings)
{
    if (!findings->judged)
        return "Nothing stands out so far, but the run is incomplete, so it cannot be judged.";
    if (findings->parallel_efficiency > 0 && findings->parallel_efficiency < HEALTHY_EFFICIENCY)
        return "Time is lost, but no single cause of it stands out.";
    return "This run is healthy: nothing was found that is worth fixing.";
}

void findings_free(struct findings *findings)
{
    ARRAY_EACH(finding, &findings->list) free_finding(finding);
    array_free(&findings->list);
}
