#include "counters.h"

#include "array.h"
#include "event_sets.h"
#include "guard.h"
#include "metrics.h"
#include "notebook.h"
#include "phases.h"
#include "recording.h"
#include "table.h"
#include "vocabulary.h"
#include <stdio.h>

struct region_count {
    struct {
        uint32_t region, event;
    } key;
    uint32_t metric;
    bool changed;
    uint64_t total;
};

static struct event events[EVENT_LIMIT];
static struct tally tallies[EVENT_LIMIT];
static size_t event_count;

static uint64_t at_begin[LIVE_REGIONS][EVENT_LIMIT];
static size_t open_regions;
static TABLE(struct region_count) region_counts;

static void add_name(char list[SETTING_TEXT_SIZE], const char *name)
{
    size_t used = strlen(list);
    snprintf(list + used, SETTING_TEXT_SIZE - used, "%s%.127s", used ? "," : "", name);
}

static void list_events(char missing[SETTING_TEXT_SIZE])
{
    char *rest = strdupa(recording_settings.counters);
    for (const char *name; (name = strsep(&rest, " \t\r\n,;|"));) {
        bool is_new = *name;
        for (size_t i = 0; i < event_count; i++) is_new &= strcasecmp(events[i].name, name) != 0;
        if (is_new && event_count == EVENT_LIMIT)
            add_name(missing, name);
        else if (is_new)
            snprintf(events[event_count++].name, EVENT_NAME_SIZE, "%s", name);
    }
}

void counters_start(bool speak)
{
    char missing[SETTING_TEXT_SIZE] = "";
    bool multiplexed = false;
    list_events(missing);
    const char *trouble = event_sets_start(events, event_count, &multiplexed);
    LOCKED;
    for (size_t i = 0; i < event_count; i++) {
        if (events[i].counted)
            tallies[i].metric = metrics_define(events[i].name, UNIT_COUNTER, true);
        else
            add_name(missing, events[i].name);
    }
    if (multiplexed) notebook_fact(FACT_OF_RUN, FACT_COUNTERS_MULTIPLEXED, "yes");
    notebook_fact(FACT_OF_RUN, FACT_COUNTERS_MISSING, missing);
    if (speak && *missing)
        say("cannot count %s: %s. The run goes on.", missing,
            trouble ? trouble : "missing on this machine (`rankline info` lists what it has)");
}

void counters_update(bool counts)
{
    event_sets_read();
    for (size_t i = 0; i < event_count; i++) tally_update(&tallies[i], events[i].value, counts);
}

void counters_put(bool all)
{
    for (size_t i = 0; i < event_count; i++)
        if (tallies[i].metric) metrics_put(tallies[i].metric, tallies[i].total);
    TABLE_EACH(count, &region_counts) {
        if (all || count->changed) metrics_put(count->metric, count->total);
        count->changed = false;
    }
}

void counters_begin_region(void)
{
    for (size_t i = 0; i < event_count && open_regions < LIVE_REGIONS; i++)
        at_begin[open_regions][i] = tallies[i].total;
    open_regions++;
}

static uint32_t define_in_region(const struct event *event, uint32_t region)
{
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%.127s@%s", event->name, phases_path(region));
    return metrics_define(name, UNIT_REGION_COUNTER, true);
}

void counters_end_region(uint32_t region)
{
    if (!open_regions || --open_regions >= LIVE_REGIONS) return;
    for (uint32_t i = 0; i < event_count; i++) {
        struct region_count wanted = {{region, i}};
        struct region_count *count = tallies[i].metric ? table_put(&region_counts, &wanted.key) : NULL;
        if (!count) continue;
        if (!count->metric) count->metric = define_in_region(&events[i], region);
        count->total += tallies[i].total - at_begin[open_regions][i];
        count->changed = true;
    }
}

void counters_finish(void)
{
    event_sets_stop();
}
