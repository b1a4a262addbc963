#include "phases.h"

#include "digest.h"
#include "notebook.h"
#include "record.h"
#include "recording.h"
#include "resources.h"
#include "table.h"
#include <rankline/regions.h>
#include <stdio.h>

/* Names made from a counter would otherwise fill memory. Past the limit, new names share one region. */
enum { NAME_LIMIT = 1024, REGION_LIMIT = 50000, EARLY_LIMIT = 8 };

struct known_region {
    uint64_t key; /* of the name and the parent */
    uint32_t number;
};

static const struct function begin_function = {"rankline_region_begin", RANKLINE_ROLE_REGION};
static const struct function end_function = {"rankline_region_end", RANKLINE_ROLE_REGION};
static TABLE(struct known_region) regions;

/* Programs often open a region around all of main, and so before MPI_Init. */
static THREAD_LOCAL char *early_names[EARLY_LIMIT];
static THREAD_LOCAL unsigned early_count;

static ARRAY(char *) paths; /* of region 1 onwards */

const char *phases_path(uint32_t region)
{
    return region - 1 < paths.count && paths.items[region - 1] ? paths.items[region - 1] : "";
}

static void keep_path(uint32_t parent, struct piece name)
{
    char **path = *recording_settings.counters ? array_push(&paths) : NULL;
    if (path && asprintf(path, "%s%s%.*s", phases_path(parent), parent ? "/" : "", (int)name.size,
                         (const char *)name.bytes) < 0)
        *path = NULL;
}

static uint32_t define(uint64_t key, uint32_t parent, struct piece name)
{
    LOCKED;
    if (regions.count >= REGION_LIMIT && !table_find(&regions, &key)) {
        static const char others[] = "(further names)";
        name = (struct piece){others, sizeof others - 1};
        key = parent = 0;
    }
    struct known_region *region = table_put(&regions, &key);
    if (!region || region->number) return region ? region->number : 0;
    struct note_region note = {region->number = regions.count, parent};
    NOTE(NOTE_REGION, PIECE(note), name, piece_text(""));
    keep_path(parent, name);
    return region->number;
}

/* The thread's recorder, ready for a row at `site`; or NULL. */
static struct recorder *prepare(const struct function *function, uintptr_t caller, site_word *site)
{
    struct record record;
    *site = record_find(&record, function, caller) ? record.site : record_prepare(function, caller);
    return *site ? recorder_self : NULL;
}

static void begin(struct piece name, uintptr_t caller)
{
    if (recording_gate() == GATE_EARLY) {
        if (early_count < EARLY_LIMIT) early_names[early_count] = strndup(name.bytes, name.size);
        early_count++;
        return;
    }
    site_word site;
    struct recorder *recorder = prepare(&begin_function, caller, &site);
    if (!recorder) return;
    struct live_slot *slot = recorder->stream.slot;
    uint64_t depth = slot->region_count;
    if (depth < LIVE_REGIONS) {
        uint32_t parent = depth ? slot->regions[depth - 1].region : 0;
        uint64_t key = (recorder->region_names[depth] = digest_bytes(name.bytes, name.size, 0)) + parent;
        uint32_t region = recorder_recall(recorder, key);
        if (!region && (region = define(key, parent, name))) recorder_remember(recorder, key, region);
        resources_notify(RESOURCES_REGION_BEGINS, region);
        uint64_t now = clock_now();
        bool paused = recording_gate() != GATE_OPEN;
        slot->regions[depth] = (struct live_region){region, paused, now, slot->inside};
        if (!paused)
            record_whole(site, now, now,
                         &(struct rankline_operation){.kind = RANKLINE_OP_REGION_BEGIN, .object = region});
    }
    __atomic_store_n(&slot->region_count, depth + 1, __ATOMIC_RELEASE);
}

static void end_down_to(struct live_slot *slot, uint64_t depth, site_word site)
{
    while (slot->region_count > depth) {
        if (--slot->region_count >= LIVE_REGIONS) continue;
        const struct live_region *open = &slot->regions[slot->region_count];
        uint64_t now = clock_now();
        if (!open->unrecorded)
            record_whole(site, now, now,
                         &(struct rankline_operation){.kind = RANKLINE_OP_REGION_END,
                                                      .object = open->region,
                                                      .elapsed = now - open->start,
                                                      .inside = slot->inside - open->inside});
        resources_notify(RESOURCES_REGION_ENDS, open->region);
    }
}

static void end(struct piece name, uintptr_t caller)
{
    if (recording_gate() == GATE_EARLY) {
        if (early_count && --early_count < EARLY_LIMIT) free(early_names[early_count]);
        return;
    }
    site_word site;
    struct recorder *recorder = prepare(&end_function, caller, &site);
    if (!recorder) return;
    struct live_slot *slot = recorder->stream.slot;
    uint64_t digest = digest_bytes(name.bytes, name.size, 0), depth = slot->region_count;
    while (depth && depth <= LIVE_REGIONS && recorder->region_names[depth - 1] != digest) depth--;
    if (depth) {
        end_down_to(slot, depth - 1, site);
    } else {
        LOCKED;
        static bool noted;
        char *text = noted ? NULL : strndup(name.bytes, name.size);
        notebook_fact(FACT_OF_RUN, "region_ended_but_not_open", text);
        noted = true;
        free(text);
    }
}

void phases_start(void)
{
    for (unsigned i = 0; i < early_count; i++) {
        char *name = i < EARLY_LIMIT ? early_names[i] : NULL;
        begin((struct piece){name ? name : "", name ? strlen(name) : 0}, (uintptr_t)phases_start + 1);
        free(name);
    }
    early_count = 0;
}

void phases_end_all(void)
{
    struct live_slot *slot = recorder_self->stream.slot;
    site_word site;
    /* A thread that was cancelled inside a call has that call stored now. */
    if (slot && (slot->region_count || slot->in_call) &&
        prepare(&end_function, (uintptr_t)phases_end_all + 1, &site))
        end_down_to(slot, 0, site);
}

static struct piece c_name(const char *name)
{
    return (struct piece){name ? name : "", name ? strnlen(name, NAME_LIMIT) : 0};
}

static struct piece fortran_name(const char *name, size_t length)
{
    /* Some compilers pass the length as an int. */
    length = strnlen(name, (uint32_t)length < NAME_LIMIT ? (uint32_t)length : NAME_LIMIT);
    while (length && name[length - 1] == ' ') length--;
    return (struct piece){name, length};
}

EXPORT void rankline_region_begin(const char *name)
{
    if (recording_gate() != GATE_CLOSED) begin(c_name(name), CALLER);
}

EXPORT void rankline_region_end(const char *name)
{
    if (recording_gate() != GATE_CLOSED) end(c_name(name), CALLER);
}

EXPORT void rankline_region_begin_(const char *name, size_t length);
void rankline_region_begin_(const char *name, size_t length)
{
    if (recording_gate() != GATE_CLOSED) begin(fortran_name(name, length), CALLER);
}

EXPORT void rankline_region_end_(const char *name, size_t length);
void rankline_region_end_(const char *name, size_t length)
{
    if (recording_gate() != GATE_CLOSED) end(fortran_name(name, length), CALLER);
}
