#include "site_names.h"

#include "digest.h"
#include "kept_names.h"
#include "log_scan.h"
#include "module_lookup.h"
#include <inttypes.h>
#include <stdio.h>

static uint64_t digest_of(const struct reading *reading, const struct code_address *address)
{
    return kept_address_digest(reading->module_sources.items[address->frame.module].identity,
                               address->frame.offset, address->sampled);
}

static void take_kept_names(struct reading *reading, const struct bytes *kept)
{
    struct piece notes = {kept->items, kept->count};
    struct rankline_frame frame;
    for (uint64_t digest; kept_names_next(&notes, &digest, &frame);) {
        uint32_t number = reading_number(reading, NUMBERED_ADDRESS, digest, reading->addresses.count);
        if (number == reading->addresses.count) continue;
        struct code_address *address = &reading->addresses.items[number];
        frame.module = address->frame.module;
        frame.offset = address->frame.offset;
        frame.function = reading_text(reading, frame.function);
        frame.file = reading_text(reading, frame.file);
        frame.outer_function = reading_text(reading, frame.outer_function);
        address->frame = frame;
        address->named = reading->modules.items[frame.module].named = true;
    }
}

static int compare_lookups(const void *one, const void *other)
{
    const struct lookup *a = one, *b = other;
    if (a->frame->module != b->frame->module) return ASCENDING(a->frame->module, b->frame->module);
    return ASCENDING(a->address, b->address);
}

/* Looks up what is not named yet, a module at a time, and appends it to `kept`. */
static void look_up_names(struct reading *reading, struct bytes *kept)
{
    struct lookup *lookups = must(calloc(reading->addresses.count + 1, sizeof *lookups)), *end = lookups;
    /* A return address may already belong to the next line, or to the next function. */
    ARRAY_EACH(address, &reading->addresses)
        if (!address->named && address->frame.module)
            *end++ = (struct lookup){.address = address->frame.offset - !address->sampled,
                                     .sampled = address->sampled,
                                     .frame = &address->frame};
    qsort(lookups, end - lookups, sizeof *lookups, compare_lookups);
    struct lookup *next = lookups;
    for (uint32_t number = 1; number < reading->modules.count; number++) {
        struct lookup *first = next;
        while (next < end && next->frame->module == number) next++;
        struct rankline_module *module = &reading->modules.items[number];
        module->usable = module_lookup(reading, number, first, next - first);
        module->named |= module->usable;
        for (; module->usable && first < next; first++)
            kept_names_add(kept, digest_of(reading, (const struct code_address *)first->frame), first->frame);
    }
    free(lookups);
}

static void name_by_offset(struct reading *reading, struct rankline_frame *frame)
{
    const char *module = basename(reading->modules.items[frame->module].path);
    char name[NAME_MAX + 32];
    snprintf(name, sizeof name, "%.*s+0x%" PRIx64, NAME_MAX, module[0] ? module : "unknown", frame->offset);
    frame->function = reading_text(reading, name);
}

/* Equal for copies of one source line. Texts are kept once, so their addresses stand for them. */
static uint64_t place_digest(const struct code_address *address, uint64_t seed)
{
    const struct rankline_frame *frame = &address->frame;
    uint64_t by_line[] = {(uintptr_t)frame->function, (uintptr_t)frame->file, frame->line, seed};
    uint64_t by_address[] = {frame->module, frame->offset, seed};
    return frame->line && !address->sampled ? digest_bytes(by_line, sizeof by_line, 0)
                                            : digest_bytes(by_address, sizeof by_address, 0);
}

static uint32_t add_site(struct reading *reading, const struct address_site *site)
{
    static const struct rankline_frame unknown = {
        .function = "unknown", .file = "", .outer_function = "unknown"};
    const struct code_address *addresses = reading->addresses.items;
    const uint32_t *numbers = reading->site_addresses.items;
    uint64_t digest = site->function;
    for (uint32_t i = 0; i < site->frame_count; i++)
        digest = place_digest(&addresses[numbers[site->first_frame + i]], digest);
    uint32_t number = reading_number(reading, NUMBERED_SITE, digest, reading->sites.count);
    if (number < reading->sites.count) return number;
    struct rankline_frame *frames = reading_keep(reading, NULL, site->frame_count * sizeof *frames);
    for (uint32_t i = 0; i < site->frame_count; i++)
        frames[i] = addresses[numbers[site->first_frame + i]].frame;
    *must(array_push(&reading->sites)) =
        site->frame_count ? (struct rankline_site){site->function, site->frame_count, frames}
                          : (struct rankline_site){site->function, 1, &unknown};
    return number;
}

static void make_sites(struct reading *reading)
{
    uint32_t *merged = must(calloc(reading->address_sites.count, sizeof *merged));
    for (size_t i = 0; i < reading->address_sites.count; i++)
        merged[i] = add_site(reading, &reading->address_sites.items[i]);
    for (uint32_t rank = 0; rank < reading->public.rank_count; rank++)
        ARRAY_EACH(site, &reading->rank_sources[rank].sites) *site = merged[*site];
    ARRAY_EACH(object, &reading->objects) object->site = merged[object->site];
    free(merged);
}

void site_names_resolve(struct reading *reading)
{
    struct bytes kept = log_read_notes(reading, KEPT_NAMES_FILE);
    size_t known = kept.count;
    ARRAY_EACH(address, &reading->addresses)
        address->frame.function = address->frame.file = address->frame.outer_function = "";
    take_kept_names(reading, &kept);
    look_up_names(reading, &kept);
    if (kept.count > known) kept_names_write(reading->folder, &kept);
    array_free(&kept);
    ARRAY_EACH(address, &reading->addresses) {
        if (!address->frame.function[0]) name_by_offset(reading, &address->frame);
        if (!address->frame.outer_function[0]) address->frame.outer_function = address->frame.function;
    }
    make_sites(reading);
}
