#include "energy.h"

#include "metrics.h"
#include "process.h"
#include "vocabulary.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { METER_LIMIT = 32, SUBZONE_LIMIT = 4, UJ_PER_JOULE = 1000000 };

static struct meter {
    int source;
    uint64_t unit_uj, range, last;
} meters[METER_LIMIT];
static size_t meter_count;
static uint32_t metric;
static uint64_t total;

static uint64_t read_meter(const struct meter *meter)
{
    char text[64];
    return strtoull(metrics_read_source(meter->source, text, sizeof text), NULL, 10);
}

static bool add_meter(const char *path, uint64_t unit_uj, uint64_t range)
{
    struct meter meter = {meter_count < METER_LIMIT ? metrics_open_source(path) : -1, unit_uj, range};
    if (meter.source < 0) return false;
    meter.last = read_meter(&meter);
    meters[meter_count++] = meter;
    return true;
}

/* Adds a RAPL zone if it is a processor or its memory; the other zones overlap these. False if there is none.
 */
static bool add_zone(int package, int subzone)
{
    char zone[64], path[128], name[32], range[32];
    snprintf(zone, sizeof zone,
             subzone < 0 ? "/sys/class/powercap/intel-rapl:%d" : "/sys/class/powercap/intel-rapl:%d:%d",
             package, subzone);
    snprintf(path, sizeof path, "%s/name", zone);
    if (!*read_short_file(path, name, sizeof name)) return false;
    if (!strstr(name, "package") && !strstr(name, "dram")) return true;
    snprintf(path, sizeof path, "%s/max_energy_range_uj", zone);
    read_short_file(path, range, sizeof range);
    snprintf(path, sizeof path, "%s/energy_uj", zone);
    return add_meter(path, 1, strtoull(range, NULL, 10));
}

void energy_start(void)
{
    /* A Cray node meters all of itself. */
    if (!add_meter("/sys/cray/pm_counters/energy", UJ_PER_JOULE, 0))
        for (int package = 0; add_zone(package, -1); package++)
            for (int subzone = 0; subzone < SUBZONE_LIMIT && add_zone(package, subzone);) subzone++;
    if (meter_count) metric = metrics_define(METRIC_ENERGY, "uJ", true);
}

void energy_put(void)
{
    for (struct meter *meter = meters; meter < meters + meter_count; meter++) {
        uint64_t now = read_meter(meter);
        if (!now) continue;
        if (now >= meter->last || meter->range >= meter->last)
            total += (now - meter->last + (now < meter->last ? meter->range : 0)) * meter->unit_uj;
        meter->last = now;
    }
    if (metric) metrics_put(metric, total);
}
