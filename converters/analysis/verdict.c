#include "verdict.h"

#include "analysis.h"
#include <math.h>

/* A lesser part of the time is named from this share up. */
static const double NOTABLE = 0.1;

static struct phrase about_mpi(const struct analysis *analysis)
{
    const struct totals *totals = analysis->totals;
    if (2 * totals->time.unfinished > totals->time.mpi)
        return phrase_format(", mostly in calls that had not returned");
    if (analysis->diagnosis && analysis->diagnosis->replayed) {
        const struct wait_split *split = &analysis->diagnosis->waits.total;
        if (split->waiting > split->transfer) return phrase_format(", mostly waiting for other ranks");
    }
    if (!totals->call_time) return (struct phrase){""};
    return phrase_format(", with the largest part in %s",
                         analysis->recording->functions[totals->functions.items->function].name);
}

static struct phrase besides_compute(const struct analysis *analysis, const struct verdict *verdict)
{
    if (verdict->mpi >= NOTABLE && verdict->mpi >= verdict->io)
        return phrase_format(", but %s goes to MPI%s", phrase_percent(verdict->mpi).text,
                             about_mpi(analysis).text);
    if (verdict->io >= NOTABLE)
        return phrase_format(", but %s goes to files", phrase_percent(verdict->io).text);
    return (struct phrase){""};
}

struct verdict verdict_of(const struct analysis *analysis)
{
    const struct time_split *time = &analysis->totals->time;
    double app = time->app ? (double)time->app : NAN;
    struct verdict verdict = {
        .compute = (double)time->compute / app,
        .mpi = (double)(time->mpi - time->mpi_io) / app,
        .io = (double)(time->mpi_io + time->posix_io) / app,
        .tracer = (double)time->tracer / app,
    };
    if (!time->app) {
        verdict.text = phrase_format("No application time was recorded.");
    } else if (verdict.io > verdict.compute && verdict.io > verdict.mpi) {
        verdict.bound = "io";
        verdict.text = phrase_format("The run is I/O-bound: %s of its time goes to files.",
                                     phrase_percent(verdict.io).text);
    } else if (verdict.mpi > verdict.compute) {
        verdict.bound = "mpi";
        verdict.text = phrase_format("The run is MPI-bound: %s of its time goes to MPI%s.",
                                     phrase_percent(verdict.mpi).text, about_mpi(analysis).text);
    } else {
        verdict.bound = "compute";
        verdict.text =
            phrase_format("The run is compute-bound: %s of its time goes to its own code%s.",
                          phrase_percent(verdict.compute).text, besides_compute(analysis, &verdict).text);
    }
    if (!analysis->resources.has_posix_io && !time->mpi_io && !time->posix_io) verdict.io = NAN;
    return verdict;
}
