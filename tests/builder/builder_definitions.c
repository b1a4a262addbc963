/* The builder's sites, objects, regions and metrics, and each rank's notes about them. */
#include "building.h"
#include "digest.h"
#include "kept_names.h"

/* Whether `key` is new, in which case it gets the number `next`. */
static bool is_new(struct builder *builder, uint64_t key, size_t next, uint32_t *number)
{
    struct built_number *known = must(table_put(&builder->known, &key));
    bool added = !known->number;
    if (added) known->number = next;
    *number = known->number;
    return added;
}

/* A made-up address, with its names in raw/names as if they had been looked up. */
static struct note_frame frame_address(struct builder *builder, struct rankline_frame frame, bool sampled)
{
    if (!frame.function) frame.function = "";
    if (!frame.file) frame.file = "";
    if (!frame.outer_function) frame.outer_function = "";
    uint64_t digest = digest_text(frame.function, digest_text(frame.file, frame.line));
    digest = digest_bytes(frame.before, frame.before_size, digest_text(frame.outer_function, digest));
    uint32_t number;
    bool added = is_new(builder, digest_bytes(frame.code, frame.code_size, digest + sampled),
                        builder->known.count + 1, &number);
    struct note_frame address = {1, 0x1000 + (uint64_t)16 * number};
    uint64_t module = kept_module_identity(&builder->module, builder->module_path, "");
    if (added) kept_names_add(&builder->names, kept_address_digest(module, address.offset, sampled), &frame);
    return address;
}

uint32_t builder_stack(struct builder *builder, const char *function, enum rankline_role role,
                       const struct rankline_frame *frames, uint32_t frame_count)
{
    struct note_frame *addresses = must(calloc(frame_count + 1, sizeof *addresses));
    for (uint32_t i = 0; i < frame_count; i++)
        addresses[i] = frame_address(builder, frames[i], i == 0 && role == RANKLINE_ROLE_SAMPLE);
    uint64_t key = digest_bytes(addresses, frame_count * sizeof *addresses, digest_text(function, role));
    uint32_t number;
    if (is_new(builder, key, builder->sites.count + 1, &number))
        *must(array_push(&builder->sites)) =
            (struct built_site){must(strdup(function)), role, frame_count, addresses};
    else
        free(addresses);
    return number;
}

uint32_t builder_site(struct builder *builder, const char *function, enum rankline_role role,
                      const char *caller, const char *file, uint32_t line)
{
    return builder_stack(builder, function, role,
                         &(struct rankline_frame){.function = caller, .file = file, .line = line}, 1);
}

static uint32_t add_runs(struct built_object *object, const int32_t *members, uint32_t count)
{
    size_t before = object->runs.count;
    struct note_run *run = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (run && run->count == 1) run->stride = members[i] - run->first;
        if (!run || members[i] - members[i - 1] != run->stride)
            *(run = must(array_push(&object->runs))) = (struct note_run){.first = members[i]};
        run->count++;
    }
    return object->runs.count - before;
}

uint32_t builder_object(struct builder *builder, struct builder_object given)
{
    uint32_t size = given.member_count + given.remote_count;
    if (!size && given.parent) size = builder->objects.items[given.parent - 1].size;
    struct built_object *object = must(array_push(&builder->objects));
    object->note = (struct note_object){
        .identity = builder->objects.count, .kind = given.kind, .parent = given.parent, .site = given.site};
    object->note.run_count = add_runs(object, given.members, given.member_count);
    object->note.remote_run_count = add_runs(object, given.remote_members, given.remote_count);
    for (uint32_t i = 0; i < given.dimension_count; i++)
        *must(array_push(&object->dimensions)) = (struct note_dimension){given.dimensions[i], true};
    object->name = given.name ? must(strdup(given.name)) : NULL;
    object->size = size;
    return builder->objects.count;
}

uint32_t builder_region(struct builder *builder, const char *name, uint32_t parent)
{
    uint32_t number;
    if (is_new(builder, ~digest_text(name, parent), builder->regions.count + 1, &number))
        *must(array_push(&builder->regions)) = (struct built_name){must(strdup(name)), NULL, parent};
    return number;
}

uint32_t builder_metric(struct builder *builder, const char *name, const char *unit, bool accumulates)
{
    uint32_t number;
    if (is_new(builder, ~digest_text(name, UINT64_MAX), builder->metrics.count + 1, &number))
        *must(array_push(&builder->metrics)) =
            (struct built_name){must(strdup(name)), must(strdup(unit)), accumulates};
    return number;
}

static void note_site(struct builder *builder, uint32_t rank, uint32_t number, uint32_t own)
{
    const struct built_site *site = &builder->sites.items[number - 1];
    struct note_site note = {own, site->role, site->frame_count};
    building_note(builder, rank, NOTE_SITE,
                  PIECES(PIECE(note), {site->frames, site->frame_count * sizeof *site->frames},
                         piece_text(site->function)));
}

static void note_object(struct builder *builder, uint32_t rank, uint32_t number, uint32_t own)
{
    const struct built_object *object = &builder->objects.items[number - 1];
    struct note_object note = object->note;
    note.object = own;
    note.parent = building_own(builder, rank, DEFINED_OBJECT, note.parent);
    note.site = building_own(builder, rank, DEFINED_SITE, note.site);
    building_note(builder, rank, NOTE_OBJECT,
                  PIECES(PIECE(note), {object->runs.items, object->runs.count * sizeof(struct note_run)}));
    struct note_name name = {own};
    if (object->name) building_note(builder, rank, NOTE_NAME, PIECES(PIECE(name), piece_text(object->name)));
    struct note_cartesian grid = {own, object->dimensions.count};
    struct piece dimensions = {object->dimensions.items,
                               grid.dimension_count * sizeof(struct note_dimension)};
    if (grid.dimension_count) building_note(builder, rank, NOTE_CARTESIAN, PIECES(PIECE(grid), dimensions));
}

static void note_region(struct builder *builder, uint32_t rank, uint32_t number, uint32_t own)
{
    const struct built_name *region = &builder->regions.items[number - 1];
    struct note_region note = {own, building_own(builder, rank, DEFINED_REGION, region->detail)};
    building_note(builder, rank, NOTE_REGION, PIECES(PIECE(note), piece_text(region->name)));
}

static void note_metric(struct builder *builder, uint32_t rank, uint32_t number, uint32_t own)
{
    const struct built_name *metric = &builder->metrics.items[number - 1];
    struct note_metric note = {own, metric->detail};
    building_note(builder, rank, NOTE_METRIC,
                  PIECES(PIECE(note), piece_text(metric->name), piece_text(metric->unit)));
}

static size_t count_of(const struct builder *builder, enum defined what)
{
    return (size_t[]){builder->sites.count, builder->objects.count, builder->regions.count,
                      builder->metrics.count}[what];
}

uint32_t building_own(struct builder *builder, uint32_t rank, enum defined what, uint32_t number)
{
    static void (*const notes[])(struct builder *, uint32_t, uint32_t, uint32_t) = {note_site, note_object,
                                                                                    note_region, note_metric};
    struct built_rank *built = &builder->ranks[rank];
    uint64_t key = (uint64_t)what << 32 | number;
    /* A number that nothing has stays as it is, for tests of bad input. */
    if (!number || number > count_of(builder, what)) return number;
    const struct built_number *known = table_find(&built->numbers, &key);
    if (known) return known->number;
    while (rank == 0 && built->defined[what] + 1 < number)
        building_own(builder, 0, what, built->defined[what] + 1);
    uint32_t own = must(table_put(&built->numbers, &key))->number = ++built->defined[what];
    notes[what](builder, rank, number, own);
    return own;
}

void building_define_all(struct builder *builder, uint32_t rank)
{
    for (enum defined what = 0; what < DEFINED_COUNT; what++)
        building_own(builder, rank, what, count_of(builder, what));
}

void building_free_definitions(struct builder *builder)
{
    ARRAY_EACH(site, &builder->sites) {
        free(site->function);
        free(site->frames);
    }
    ARRAY_EACH(object, &builder->objects) {
        free(object->name);
        array_free(&object->runs);
        array_free(&object->dimensions);
    }
    ARRAY_EACH(region, &builder->regions) free(region->name);
    ARRAY_EACH(metric, &builder->metrics) {
        free(metric->name);
        free(metric->unit);
    }
    array_free(&builder->sites);
    array_free(&builder->objects);
    array_free(&builder->regions);
    array_free(&builder->metrics);
    array_free(&builder->names);
    table_free(&builder->known);
}
