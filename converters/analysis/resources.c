#include "resources.h"

#include "must.h"
#include "site_function.h"
#include "vocabulary.h"
#include <math.h>

void resources_begin(struct resources *resources, const struct rankline_recording *recording)
{
    *resources = (struct resources){
        .recording = recording,
        .has_posix_io = rankline_find_fact(recording->facts, recording->fact_count, FACT_POSIX_IO) != NULL,
        .io_site_times = must(calloc(recording->site_count + 1, sizeof *resources->io_site_times)),
    };
    hotspots_begin(&resources->hotspots, recording);
    usage_begin(&resources->usage, recording);
    counters_begin(&resources->counters, recording);
}

void resources_add_rank(struct resources *resources, uint32_t rank, const struct rankline_total *lines,
                        size_t count)
{
    const struct rankline_recording *recording = resources->recording;
    hotspots_add_rank(&resources->hotspots, rank, lines, count);
    usage_add_rank(&resources->usage, recording, rank, lines, count);
    counters_add_rank(&resources->counters, recording, rank, lines, count);
    for (size_t index = 0; index < count; index++) {
        if (lines[index].family != RANKLINE_TOTAL_CALLS) continue;
        enum rankline_role role = site_function(recording, lines[index].subject)->role;
        if (role >= RANKLINE_ROLE_FILE_IO && role <= RANKLINE_ROLE_POSIX_METADATA)
            resources->io_site_times[lines[index].subject] += lines[index].sum;
    }
}

static void classify_samples(struct resources *resources)
{
    uint64_t counts[INSTRUCTION_CLASS_COUNT] = {0}, known = 0;
    enum instruction_class *classes =
        resources->hotspots.time ? instructions_classify(resources->recording) : NULL;
    for (uint32_t site = 0; classes && site < resources->recording->site_count; site++) {
        if (classes[site] == INSTRUCTION_UNKNOWN) continue;
        counts[classes[site]] += resources->hotspots.site_samples[site];
        known += resources->hotspots.site_samples[site];
    }
    free(classes);
    for (int sort = 0; sort < INSTRUCTION_CLASS_COUNT; sort++)
        resources->instructions[sort] = known ? (double)counts[sort] / (double)known : NAN;
}

void resources_finish(struct resources *resources, const struct totals *totals)
{
    const struct spread *used = resources->usage.spreads;
    hotspots_finish(&resources->hotspots);
    classify_samples(resources);
    usage_finish(&resources->usage, resources->recording);
    counters_finish(&resources->counters, resources->recording, totals,
                    used[USAGE_USER_TIME].sum + used[USAGE_SYSTEM_TIME].sum);
    threading_find(&resources->threading, resources->recording, totals, &resources->hotspots);
}

void resources_free(struct resources *resources)
{
    hotspots_free(&resources->hotspots);
    threading_free(&resources->threading);
    usage_free(&resources->usage);
    counters_free(&resources->counters);
    free(resources->io_site_times);
}
