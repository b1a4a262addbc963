#include "machine.h"

#include "process.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define FIRST_CORE "/sys/devices/system/cpu/cpu0/"

enum { VALUE_SIZE = 256, CACHE_LIMIT = 8 };

struct listener {
    void (*tell)(const char *key, const char *value, void *context);
    void *context;
};

static void tell_text(struct listener listener, const char *key, const char *value)
{
    if (*value) listener.tell(key, value, listener.context);
}

static void tell_number(struct listener listener, const char *key, long long number)
{
    char value[VALUE_SIZE];
    snprintf(value, sizeof value, "%lld", number);
    if (number > 0) tell_text(listener, key, value);
}

/* The value in the first line of /proc/cpuinfo that has `label`, or "". */
static char *labelled(const char *lines, const char *label, char value[VALUE_SIZE])
{
    const char *line = strstr(lines, label);
    if (!line || sscanf(line, "%*[^:]:%*[ ]%255[^\n]", value) != 1) *value = '\0';
    return value;
}

static void describe_processor(struct listener listener)
{
    /* Only the first core's lines: the kernel takes long to write those of hundreds. */
    char lines[1024], value[VALUE_SIZE], maker[VALUE_SIZE], part[VALUE_SIZE];
    read_short_file("/proc/cpuinfo", lines, sizeof lines);
    if (!*labelled(lines, "model name", value) && *labelled(lines, "CPU part", part))
        snprintf(value, sizeof value, "Arm implementer %.16s, part %.16s",
                 labelled(lines, "CPU implementer", maker), part);
    tell_text(listener, "processor", value);
    long long khz =
        strtoll(read_short_file(FIRST_CORE "cpufreq/cpuinfo_max_freq", value, sizeof value), NULL, 10);
    tell_number(listener, "processor_mhz",
                khz ? khz / 1000 : strtoll(labelled(lines, "cpu MHz", value), NULL, 10));
}

static int threads_per_core(void)
{
    char mask[1024];
    int count = 0;
    read_short_file(FIRST_CORE "topology/thread_siblings", mask, sizeof mask);
    for (char *word = mask; *word; word += *word != '\0')
        count += __builtin_popcountl(strtoul(word, &word, 16));
    return count;
}

static char *cache_property(int cache, const char *name, char value[VALUE_SIZE])
{
    char path[VALUE_SIZE];
    snprintf(path, sizeof path, FIRST_CORE "cache/index%d/%s", cache, name);
    return read_short_file(path, value, VALUE_SIZE);
}

static void describe_caches(struct listener listener)
{
    char caches[CACHE_LIMIT * 48] = "", value[VALUE_SIZE];
    for (int cache = 0; cache < CACHE_LIMIT; cache++) {
        long kib = strtol(cache_property(cache, "size", value), NULL, 10);
        if (!kib) break;
        char level = *cache_property(cache, "level", value), type = *cache_property(cache, "type", value);
        const char *suffix = type == 'D' ? "d" : type == 'I' ? "i" : "";
        size_t used = strlen(caches);
        snprintf(caches + used, sizeof caches - used, "%sL%c%s %ld KiB", used ? ", " : "", level, suffix,
                 kib);
    }
    tell_text(listener, "caches", caches);
}

void machine_describe(void (*tell)(const char *key, const char *value, void *context), void *context)
{
    struct listener listener = {tell, context};
    struct utsname system;
    char kernel[sizeof system];
    uname(&system);
    snprintf(kernel, sizeof kernel, "%s %s", system.sysname, system.release);
    describe_processor(listener);
    tell_text(listener, "architecture", system.machine);
    tell_number(listener, "logical_cores", sysconf(_SC_NPROCESSORS_ONLN));
    tell_number(listener, "threads_per_core", threads_per_core());
    describe_caches(listener);
    tell_number(listener, "memory_bytes", (long long)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
    tell_text(listener, "kernel", kernel);
}
