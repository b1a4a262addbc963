#include "usage.h"

#include "array.h"
#include "clock.h"
#include "metrics.h"
#include "notebook.h"
#include "vocabulary.h"
#include <inttypes.h>
#include <stdio.h>
#include <sys/resource.h>

enum { HISTORY_LENGTH = 64, FIRST_HISTORY_STEP_NS = 100000000 };

static const struct {
    const char *name, *unit;
} tallied[] = {{METRIC_USER_TIME, "ns"},
               {METRIC_SYSTEM_TIME, "ns"},
               {METRIC_MINOR_FAULTS, "faults"},
               {METRIC_MAJOR_FAULTS, "faults"},
               {METRIC_VOLUNTARY_SWITCHES, "switches"},
               {METRIC_INVOLUNTARY_SWITCHES, "switches"}};
static struct tally tallies[LENGTH(tallied)];
static uint32_t resident_metric, peak_metric;
static int status_source;

/* When it is full, every other entry goes and the step doubles. */
static struct {
    uint64_t sizes[HISTORY_LENGTH];
    size_t count;
    uint64_t start, step;
} history;

static uint64_t ns_of(struct timeval time)
{
    return time.tv_sec * UINT64_C(1000000000) + time.tv_usec * UINT64_C(1000);
}

void usage_update(bool counts)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    const uint64_t values[LENGTH(tallied)] = {ns_of(usage.ru_utime), ns_of(usage.ru_stime), usage.ru_minflt,
                                              usage.ru_majflt,       usage.ru_nvcsw,        usage.ru_nivcsw};
    for (size_t i = 0; i < LENGTH(tallies); i++) tally_update(&tallies[i], values[i], counts);
}

void usage_start(void)
{
    /* Not getrusage's peak, which may be that of the launcher that this process was forked from. */
    status_source = metrics_open_source("/proc/self/status");
    resident_metric = metrics_define(METRIC_RESIDENT, "bytes", false);
    peak_metric = metrics_define(METRIC_PEAK, "bytes", false);
    for (size_t i = 0; i < LENGTH(tallies); i++)
        tallies[i].metric = metrics_define(tallied[i].name, tallied[i].unit, true);
    history.start = clock_ns(CLOCK_MONOTONIC);
    history.step = FIRST_HISTORY_STEP_NS;
}

static void extend_history(uint64_t size)
{
    for (uint64_t elapsed = clock_ns(CLOCK_MONOTONIC) - history.start;
         history.count * history.step <= elapsed;) {
        if (history.count == HISTORY_LENGTH) {
            history.count /= 2;
            history.step *= 2;
            for (size_t i = 0; i < history.count; i++) history.sizes[i] = history.sizes[2 * i];
        }
        history.sizes[history.count++] = size;
    }
}

static uint64_t bytes_after(const char *status, const char *label)
{
    const char *line = strstr(status, label);
    return line ? strtoull(line + strlen(label), NULL, 10) << 10 : 0;
}

void usage_put(void)
{
    static char status[8192];
    metrics_read_source(status_source, status, sizeof status);
    uint64_t resident = bytes_after(status, "\nVmRSS:"), peak = bytes_after(status, "\nVmHWM:");
    if (resident) {
        metrics_put(resident_metric, resident);
        extend_history(resident);
    }
    if (peak) metrics_put(peak_metric, peak);
    for (size_t i = 0; i < LENGTH(tallies); i++) metrics_put(tallies[i].metric, tallies[i].total);
}

void usage_note_history(void)
{
    char text[HISTORY_LENGTH * sizeof " 18446744073709551615"] = "";
    for (size_t i = 0, used = 0; i < history.count; i++)
        used += snprintf(text + used, sizeof text - used, "%s%" PRIu64, i ? " " : "", history.sizes[i]);
    notebook_fact(FACT_OF_RANK, FACT_RESIDENT_HISTORY, text);
}
