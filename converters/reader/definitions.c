#include "definitions.h"

#include "clock_map.h"
#include "digest.h"
#include "group_table.h"
#include "kept_names.h"
#include <stdio.h>

void definitions_begin(struct reading *reading)
{
    *must(array_push(&reading->functions)) = (struct rankline_function){.name = "unknown"};
    *must(array_push(&reading->modules)) = (struct rankline_module){.path = "", .build_id = ""};
    must(array_push(&reading->module_sources));
    must(array_push(&reading->address_sites));
    must(array_push(&reading->objects))->name = "";
    must(array_push(&reading->regions))->name = "";
    *must(array_push(&reading->metrics)) = (struct rankline_metric){.name = "", .unit = ""};
    group_table_add(reading, NULL, 0);
}

static struct rank_source *source_of(const struct defining *defining)
{
    return &defining->reading->rank_sources[defining->rank];
}

static struct rankline_rank *rank_of(const struct defining *defining)
{
    return &defining->reading->ranks[defining->rank];
}

static bool give_number(const struct defining *defining, struct numbering *numbering, uint64_t own,
                        uint32_t number)
{
    if (own == 0 || own > defining->number_limit) return false;
    if (own >= numbering->count) must(array_extend(numbering, own + 1 - numbering->count));
    numbering->items[own] = number;
    return true;
}

void definitions_begin_rank(struct defining *defining, const struct note_rank *note, const char *host)
{
    struct reading *reading = defining->reading;
    struct rankline_rank *rank = rank_of(defining);
    rank->process_id = note->process_id;
    rank->has_untraced = note->filtered || !note->traced;
    rank->host = reading_number(reading, NUMBERED_HOST, digest_text(host, 0), reading->hosts.count);
    if (rank->host == reading->hosts.count) {
        must(array_push(&reading->hosts))->name = reading_text(reading, host);
        must(array_push(&reading->host_facts));
    }
    source_of(defining)->clock = clock_map_join(reading, note);
    defining->owns_run_facts = reading->facts.count == 0;
    defining->owns_host_facts = reading->host_facts.items[rank->host].count == 0;
}

void definitions_end_rank(struct defining *defining)
{
    array_free(&defining->modules);
    array_free(&defining->streams);
    table_free(&defining->named_objects);
}

static bool add_command(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    if (reading->arguments.count) return true;
    for (const char *word; (word = note_take_text(&body));)
        *must(array_push(&reading->arguments)) = reading_text(reading, word);
    return true;
}

static bool add_fact(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    const struct note_fact *note = note_take(&body, sizeof *note);
    const char *key = note_take_text(&body), *value = note_take_text(&body);
    if (!note || !key || !value) return false;
    struct fact_list *facts = &source_of(defining)->facts;
    bool may_replace = true;
    if (note->scope == FACT_OF_RUN) {
        facts = &reading->facts;
        may_replace = defining->owns_run_facts;
    } else if (note->scope == FACT_OF_HOST) {
        facts = &reading->host_facts.items[rank_of(defining)->host];
        may_replace = defining->owns_host_facts;
    }
    key = reading_text(reading, key);
    ARRAY_EACH(fact, facts) {
        if (fact->key != key) continue;
        if (may_replace) fact->value = reading_text(reading, value);
        return true;
    }
    if (facts->count == FACT_LIMIT) return false;
    *must(array_push(facts)) = (struct rankline_fact){key, reading_text(reading, value)};
    return true;
}

static bool add_anchor(struct defining *defining, struct piece body)
{
    const struct note_anchor *note = note_take(&body, sizeof *note);
    struct rank_source *source = source_of(defining);
    if (!note) return false;
    clock_map_add_anchor(&defining->reading->clocks.items[source->clock], note);
    source->last_seen = later(source->last_seen, note->count);
    return true;
}

static bool add_offset(struct defining *defining, struct piece body)
{
    const struct note_offset *note = note_take(&body, sizeof *note);
    if (!note || note->reference_rank >= defining->rank) return false;
    clock_map_add_offset(&defining->reading->clocks.items[source_of(defining)->clock], note);
    return true;
}

static bool add_module(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    const struct note_module *note = note_take(&body, sizeof *note);
    const char *path = note_take_text(&body), *build_id = note_take_text(&body);
    if (!note || !path || !build_id) return false;
    uint64_t identity = kept_module_identity(note, path, build_id);
    uint32_t number = reading_number(reading, NUMBERED_MODULE, identity, reading->modules.count);
    if (number == reading->modules.count) {
        *must(array_push(&reading->modules)) = (struct rankline_module){
            .path = reading_text(reading, path), .build_id = reading_text(reading, build_id)};
        *must(array_push(&reading->module_sources)) =
            (struct module_source){identity, note->file_size, note->file_time_ns};
    }
    return give_number(defining, &defining->modules, note->module, number);
}

static uint32_t function_number(struct reading *reading, const char *name, unsigned role)
{
    if (role >= RANKLINE_ROLE_COUNT) role = RANKLINE_ROLE_OTHER;
    uint32_t number =
        reading_number(reading, NUMBERED_FUNCTION, digest_text(name, role), reading->functions.count);
    if (number == reading->functions.count)
        *must(array_push(&reading->functions)) =
            (struct rankline_function){reading_text(reading, name), role};
    return number;
}

static uint32_t address_number(struct defining *defining, const struct note_frame *frame, bool sampled)
{
    struct reading *reading = defining->reading;
    uint32_t module = numbering_get(&defining->modules, frame->module);
    uint64_t digest =
        kept_address_digest(reading->module_sources.items[module].identity, frame->offset, sampled);
    uint32_t number = reading_number(reading, NUMBERED_ADDRESS, digest, reading->addresses.count);
    if (number == reading->addresses.count)
        *must(array_push(&reading->addresses)) =
            (struct code_address){.frame = {.module = module, .offset = frame->offset}, .sampled = sampled};
    return number;
}

static bool add_site(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    const struct note_site *note = note_take(&body, sizeof *note);
    const struct note_frame *frames = note ? note_take(&body, note->frame_count * sizeof *frames) : NULL;
    const char *name = note_take_text(&body);
    if (!frames || !name || note->frame_count > STACK_LIMIT) return false;
    struct address_site site = {function_number(reading, name, note->role), note->frame_count,
                                reading->site_addresses.count};
    uint32_t *addresses = must(array_extend(&reading->site_addresses, site.frame_count));
    for (uint32_t i = 0; i < site.frame_count; i++)
        addresses[i] = address_number(defining, &frames[i], i == 0 && note->role == RANKLINE_ROLE_SAMPLE);
    uint64_t digest = digest_bytes(addresses, site.frame_count * sizeof *addresses, 0);
    digest = digest_bytes(&site.function, sizeof site.function, digest);
    uint32_t number = reading_number(reading, NUMBERED_ADDRESS_SITE, digest, reading->address_sites.count);
    if (number == reading->address_sites.count)
        *must(array_push(&reading->address_sites)) = site;
    else
        reading->site_addresses.count = site.first_frame;
    return give_number(defining, &source_of(defining)->sites, note->site, number);
}

static bool add_object(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    struct rank_source *source = source_of(defining);
    const struct note_object *note = note_take(&body, sizeof *note);
    if (!note || note->kind > RANKLINE_POSIX_FILE) return false;
    const struct note_run *runs = note_take(&body, note->run_count * sizeof *runs);
    const struct note_run *remote_runs = note_take(&body, note->remote_run_count * sizeof *runs);
    if (!runs || !remote_runs) return false;
    uint32_t number = reading_number(reading, NUMBERED_OBJECT, note->identity, reading->objects.count);
    if (number == reading->objects.count) {
        struct rankline_object object = {.kind = note->kind,
                                         .name = "",
                                         .parent = numbering_get(&source->objects, note->parent),
                                         .site = numbering_get(&source->sites, note->site)};
        const struct rankline_object *parent = &reading->objects.items[object.parent];
        bool inherits = !note->run_count && !note->remote_run_count;
        object.group = inherits ? parent->group : group_table_add(reading, runs, note->run_count);
        object.other_group =
            inherits ? parent->other_group : group_table_add(reading, remote_runs, note->remote_run_count);
        uint32_t maker = reading->address_sites.items[object.site].function;
        object.is_series = object.parent && strstr(reading->functions.items[maker].name, "_init");
        if (object.is_series && *parent->name) {
            char name[256];
            snprintf(name, sizeof name, "%s (persistent)", parent->name);
            object.name = reading_text(reading, name);
        }
        *must(array_push(&reading->objects)) = object;
    }
    return give_number(defining, &source->objects, note->object, number);
}

/* The lowest rank that names an object has the say. */
static bool add_name(struct defining *defining, struct piece body)
{
    const struct note_name *note = note_take(&body, sizeof *note);
    const char *name = note_take_text(&body);
    if (!note || !name) return false;
    uint64_t number = numbering_get(&source_of(defining)->objects, note->object);
    struct rankline_object *object = &defining->reading->objects.items[number];
    if (!number || (object->name[0] && !table_find(&defining->named_objects, &number))) return true;
    must(table_put(&defining->named_objects, &number));
    object->name = reading_text(defining->reading, name);
    return true;
}

static bool add_cartesian(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    const struct note_cartesian *note = note_take(&body, sizeof *note);
    const struct note_dimension *given =
        note ? note_take(&body, note->dimension_count * sizeof *given) : NULL;
    if (!given || note->dimension_count > DIMENSION_LIMIT) return false;
    uint32_t number = numbering_get(&source_of(defining)->objects, note->object);
    struct rankline_object *object = &reading->objects.items[number];
    if (!number || object->dimension_count || !note->dimension_count) return true;
    uint64_t cells = 1;
    for (uint32_t i = 0; i < note->dimension_count && cells <= UINT32_MAX; i++) cells *= given[i].size;
    if (cells == 0 || cells > UINT32_MAX) return false;
    uint32_t *dimensions = reading_keep(reading, NULL, note->dimension_count * sizeof *dimensions);
    bool *periodic = reading_keep(reading, NULL, note->dimension_count * sizeof *periodic);
    for (uint32_t i = 0; i < note->dimension_count; i++) {
        dimensions[i] = given[i].size;
        periodic[i] = given[i].periodic;
    }
    object->dimension_count = note->dimension_count;
    object->dimensions = dimensions;
    object->periodic = periodic;
    return true;
}

static bool add_region(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    struct numbering *regions = &source_of(defining)->regions;
    const struct note_region *note = note_take(&body, sizeof *note);
    const char *name = note_take_text(&body);
    if (!note || !name) return false;
    uint32_t parent = numbering_get(regions, note->parent);
    uint64_t digest = digest_bytes(&parent, sizeof parent, digest_text(name, 0));
    uint32_t number = reading_number(reading, NUMBERED_REGION, digest, reading->regions.count);
    if (number == reading->regions.count)
        *must(array_push(&reading->regions)) = (struct rankline_region){reading_text(reading, name), parent};
    return give_number(defining, regions, note->region, number);
}

static bool add_metric(struct defining *defining, struct piece body)
{
    struct reading *reading = defining->reading;
    const struct note_metric *note = note_take(&body, sizeof *note);
    const char *name = note_take_text(&body), *unit = note_take_text(&body);
    if (!note || !name || !unit) return false;
    uint32_t number = reading_number(reading, NUMBERED_METRIC, digest_text(name, 0), reading->metrics.count);
    if (number == reading->metrics.count)
        *must(array_push(&reading->metrics)) = (struct rankline_metric){
            reading_text(reading, name), reading_text(reading, unit), note->accumulates};
    return give_number(defining, &source_of(defining)->metrics, note->metric, number);
}

static bool add_stream(struct defining *defining, struct piece body)
{
    const struct note_stream *note = note_take(&body, sizeof *note);
    if (!note || note->kind > RANKLINE_STREAM_METRICS) return false;
    *must(array_push(&defining->streams)) = *note;
    return true;
}

static bool add_mark(struct defining *defining, struct piece body)
{
    const struct note_mark *note = note_take(&body, sizeof *note);
    if (!note) return false;
    struct rank_source *source = source_of(defining);
    struct rankline_rank *rank = rank_of(defining);
    struct rankline_span *pause =
        source->pauses.count ? &source->pauses.items[source->pauses.count - 1] : NULL;
    bool paused = pause && pause->end == UINT64_MAX;
    if (note->kind == MARK_BEGIN && !rank->start) rank->start = note->time;
    if (note->kind == MARK_END) rank->end = note->time;
    if (note->kind == MARK_RESET) rank->reset = note->time;
    if (note->kind == MARK_RESUME && paused) pause->end = note->time;
    if (note->kind == MARK_PAUSE && !paused)
        *must(array_push(&source->pauses)) = (struct rankline_span){note->time, UINT64_MAX};
    source->last_seen = later(source->last_seen, note->time);
    return true;
}

static bool add_leak(struct defining *defining, struct piece body)
{
    const struct note_leak *note = note_take(&body, sizeof *note);
    if (!note || note->kind > RANKLINE_LEAK_FILE) return false;
    *must(array_push(&source_of(defining)->leaks)) =
        (struct rankline_leaked){note->kind, note->site, note->count};
    return true;
}

static bool add_state(struct defining *defining, struct piece body)
{
    const struct rank_state *note = note_take(&body, sizeof *note);
    if (!note) return false;
    source_of(defining)->state = *note;
    source_of(defining)->has_state = true;
    return true;
}

bool definitions_add(struct defining *defining, uint32_t type, struct piece body)
{
    static bool (*const adders[])(struct defining *, struct piece) = {
        [NOTE_COMMAND] = add_command, [NOTE_FACT] = add_fact,     [NOTE_ANCHOR] = add_anchor,
        [NOTE_OFFSET] = add_offset,   [NOTE_MODULE] = add_module, [NOTE_SITE] = add_site,
        [NOTE_OBJECT] = add_object,   [NOTE_NAME] = add_name,     [NOTE_CARTESIAN] = add_cartesian,
        [NOTE_REGION] = add_region,   [NOTE_METRIC] = add_metric, [NOTE_STREAM] = add_stream,
        [NOTE_MARK] = add_mark,       [NOTE_LEAK] = add_leak,     [NOTE_STATE] = add_state};
    return type >= LENGTH(adders) || !adders[type] || adders[type](defining, body);
}
