/* Opens and closes a recording. reading.h lists the steps. */
#include "clock_map.h"
#include "codec.h"
#include "definitions.h"
#include "process.h"
#include "rank_load.h"
#include "rank_settle.h"
#include "ranklist.h"
#include "site_names.h"
#include "stream_load.h"
#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static bool refused(const struct reading *reading)
{
    return reading->refusal.text[0];
}

static void open_folder(struct reading *reading)
{
    const char *directory = reading->public.directory;
    reading->folder = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (reading->folder < 0) {
        reading_refuse(reading, "%s is not a recording: %s", directory,
                       errno == ENOTDIR ? "a recording is a folder, and this is a file" : strerror(errno));
        return;
    }
    int raw = openat(reading->folder, "raw", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (raw < 0 && errno != ENOENT && errno != ENOTDIR)
        reading_refuse(reading, "%s/raw cannot be read: %s", directory, strerror(errno));
    if (raw < 0) return;
    close(reading->folder);
    reading->folder = raw;
}

static int compare_ranks(const void *one, const void *other)
{
    uint32_t a = *(const uint32_t *)one, b = *(const uint32_t *)other;
    return ASCENDING(a, b);
}

/* The ranks that have a file, in order. A rank with both files is there twice. */
static struct numbering list_ranks(const struct reading *reading)
{
    struct numbering ranks = {0};
    DIR *folder = must(fdopendir(dup(reading->folder)));
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char *suffix;
        unsigned long rank = strtoul(entry->d_name, &suffix, 10);
        if (isdigit((unsigned char)entry->d_name[0]) && rank <= UINT32_MAX &&
            (strcmp(suffix, ".log") == 0 || strcmp(suffix, ".live") == 0))
            *must(array_push(&ranks)) = rank;
    }
    closedir(folder);
    ARRAY_SORT(&ranks, compare_ranks);
    return ranks;
}

/* The lowest rank that can be read says which run this is. */
static void identify_run(struct reading *reading, const struct numbering *ranks)
{
    const char *directory = reading->public.directory;
    struct note_rank note;
    size_t i = 0;
    while (i < ranks->count && !rank_identify(reading, ranks->items[i], &note) && !refused(reading)) i++;
    if (!ranks->count) {
        reading_refuse(reading, "%s is not a recording: it has no files such as raw/0.log", directory);
    } else if (i == ranks->count) {
        struct raw_file log = raw_open_rank(reading, ranks->items[0], "log");
        reading_refuse(reading, "%s is not a recording that can be read: raw/%u.log: %s", directory,
                       ranks->items[0],
                       log.descriptor < 0 ? strerror(errno)
                       : log.size         ? "damaged, or not written by Rankline"
                                          : "empty");
        raw_close(&log);
    } else if (!refused(reading) && note.rank_count > RANK_LIMIT) {
        reading_refuse(reading, "%s has %u ranks, and the limit is %d", directory, note.rank_count,
                       RANK_LIMIT);
    } else if (!refused(reading)) {
        reading->run = note.run;
        reading->public.rank_count = note.rank_count;
        reading->public.traced = note.traced;
        reading->public.uses_mpi = note.uses_mpi;
    }
}

static void select_ranks(struct reading *reading)
{
    const struct rankline_selection *selection = &reading->public.selection;
    const char *list = selection->ranks ? selection->ranks : "all";
    uint32_t count = reading->public.rank_count, highest = 0;
    if (!ranklist_valid(list, &highest))
        reading_refuse(reading, "'%s' is not " RANKLIST_EXPECTED, list);
    else if (highest >= count)
        reading_refuse(reading, "%s has no rank %u: its ranks are 0 to %u", reading->public.directory,
                       highest, count - 1);
    if (selection->from >= selection->to) reading_refuse(reading, "the time window ends before it starts");
    if (!reading->public.traced && (selection->from > 0 || selection->to < UINT64_MAX))
        reading_refuse(reading, "%s was recorded in profile mode, so it has no times to take a window from",
                       reading->public.directory);
    if (refused(reading)) return;
    reading->ranks = reading_keep(reading, NULL, count * sizeof *reading->ranks);
    reading->rank_sources = reading_keep(reading, NULL, count * sizeof *reading->rank_sources);
    bool *chosen = must(calloc(count, sizeof *chosen));
    ranklist_mark(list, chosen, count);
    for (uint32_t rank = 0; rank < count; rank++) reading->ranks[rank].selected = chosen[rank];
    free(chosen);
}

/* One damage covers a row of ranks without files: a whole node's, as a rule. */
static void add_missing(struct reading *reading, uint32_t first, uint32_t limit)
{
    if (limit == first + 1) reading_damage(reading, first, "log", WHOLE_RUN, "is missing.");
    if (limit > first + 1)
        reading_damage(reading, first, "log", WHOLE_RUN, "to raw/%u.log are missing.", limit - 1);
    for (uint32_t rank = first; rank < limit; rank++) stream_load_missing(reading, rank);
}

static void load_ranks(struct reading *reading, const struct numbering *ranks)
{
    uint32_t next = 0;
    definitions_begin(reading);
    ARRAY_EACH(rank, ranks) {
        if (*rank < next || *rank >= reading->public.rank_count || refused(reading)) continue;
        add_missing(reading, next, *rank);
        rank_load(reading, *rank);
        if (!reading->rank_sources[*rank].readable) stream_load_missing(reading, *rank);
        next = *rank + 1;
    }
    add_missing(reading, next, reading->public.rank_count);
    if (!reading->clocks.count)
        reading_refuse(reading, "%s changed while it was read", reading->public.directory);
}

static void load_launcher(struct reading *reading)
{
    struct bytes bytes = log_read_notes(reading, "launcher.log");
    struct piece notes = {bytes.items, bytes.count}, body;
    for (uint32_t type; note_next(&notes, &type, &body);) {
        const struct note_launcher *note = type == NOTE_LAUNCHER ? note_take(&body, sizeof *note) : NULL;
        if (!note) continue;
        reading->public.launcher_ended = true;
        reading->public.launcher_status = note->status;
        reading->public.launcher_signal = note->signal;
        reading->launcher_unix_ns = note->unix_ns;
    }
    array_free(&bytes);
}

static void judge(struct reading *reading)
{
    bool complete = !reading->damages.count, whole = !reading_has_window(reading);
    for (const struct rankline_rank *rank = reading->ranks;
         rank < reading->ranks + reading->public.rank_count; rank++) {
        complete &= rank->ending == RANKLINE_ENDED_CLEANLY &&
                    !(rank->troubles & (RANKLINE_TROUBLE_LOST_CALLS | RANKLINE_TROUBLE_LOST_NOTES));
        whole &= rank->selected && !rank->has_untraced && !rank->pause_count;
    }
    reading->public.complete = complete;
    reading->public.all_calls_traced = complete && whole;
}

static void publish(struct reading *reading)
{
    struct rankline_recording *public = &reading->public;
    for (size_t i = 0; i < reading->hosts.count; i++) {
        reading->hosts.items[i].facts = reading->host_facts.items[i].items;
        reading->hosts.items[i].fact_count = reading->host_facts.items[i].count;
    }
    public->ranks = reading->ranks;
#define PUBLISH(name)                                                                                        \
    (public->name##s = reading->name##s.items, public->name##_count = reading->name##s.count)
    PUBLISH(argument);
    PUBLISH(fact);
    PUBLISH(host);
    PUBLISH(stream);
    PUBLISH(function);
    PUBLISH(module);
    PUBLISH(site);
    PUBLISH(group);
    PUBLISH(object);
    PUBLISH(region);
    PUBLISH(metric);
    PUBLISH(damage);
#undef PUBLISH
}

static void load(struct reading *reading)
{
    open_folder(reading);
    if (refused(reading)) return;
    struct numbering ranks = list_ranks(reading);
    /* First, so that a launcher that has ended vouches for all that is read afterwards. */
    load_launcher(reading);
    identify_run(reading, &ranks);
    if (!refused(reading)) select_ranks(reading);
    if (!refused(reading)) load_ranks(reading, &ranks);
    array_free(&ranks);
    if (refused(reading)) return;
    site_names_resolve(reading);
    clock_map_solve(reading);
    rank_settle_all(reading);
    if (reading->public.selection.from > reading->public.end)
        reading_refuse(reading, "the time window starts after the run, which lasted %.6f s",
                       (double)reading->public.end / 1e9);
    judge(reading);
    publish(reading);
}

struct rankline_recording *rankline_open(const char *directory, const struct rankline_selection *selection,
                                         struct rankline_error *error)
{
    struct reading *reading = must(calloc(1, sizeof *reading));
    reading->boot_identity = process_boot_identity();
    reading->public.directory = reading_text(reading, directory);
    reading->public.selection = selection ? *selection : (struct rankline_selection){.to = UINT64_MAX};
    if (selection && selection->ranks)
        reading->public.selection.ranks = reading_text(reading, selection->ranks);
    load(reading);
    if (reading->encoder) encoder_destroy(reading->encoder);
    table_free(&reading->numbers);
    table_free(&reading->texts);
    if (!refused(reading)) return &reading->public;
    if (error) *error = reading->refusal;
    rankline_close(&reading->public);
    return NULL;
}

static void free_rank(struct rank_source *source)
{
    void *arrays[] = {source->sites.items,   source->objects.items, source->regions.items,
                      source->metrics.items, source->chunks.items,  source->pauses.items,
                      source->leaks.items,   source->facts.items};
    for (size_t i = 0; i < LENGTH(arrays); i++) free(arrays[i]);
}

void rankline_close(struct rankline_recording *recording)
{
    struct reading *reading = (struct reading *)recording;
    if (!reading) return;
    for (uint32_t rank = 0; reading->rank_sources && rank < recording->rank_count; rank++)
        if (reading->rank_sources[rank].readable) free_rank(&reading->rank_sources[rank]);
    ARRAY_EACH(facts, &reading->host_facts) free(facts->items);
    ARRAY_EACH(memory, &reading->owned) free(*memory);
    void *arrays[] = {reading->streams.items,       reading->stream_sources.items, reading->hosts.items,
                      reading->host_facts.items,    reading->clocks.items,         reading->functions.items,
                      reading->modules.items,       reading->module_sources.items, reading->addresses.items,
                      reading->address_sites.items, reading->site_addresses.items, reading->sites.items,
                      reading->groups.items,        reading->group_indexes.items,  reading->objects.items,
                      reading->regions.items,       reading->metrics.items,        reading->damages.items,
                      reading->arguments.items,     reading->facts.items,          reading->owned.items};
    for (size_t i = 0; i < LENGTH(arrays); i++) free(arrays[i]);
    if (reading->folder >= 0) close(reading->folder);
    free(reading);
}

const char *rankline_find_fact(const struct rankline_fact *facts, size_t count, const char *key)
{
    for (size_t i = 0; i < count; i++)
        if (strcmp(facts[i].key, key) == 0) return facts[i].value;
    return NULL;
}
