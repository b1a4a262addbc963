#include "catalogue.h"

#include "digest.h"
#include "must.h"
#include "survey.h"
#include "wording.h"

/* The command is also the name of a region, so a very long one loses its last words. */
static uint32_t count_words(const struct rankline_recording *recording)
{
    uint32_t count = 0;
    for (size_t length = 0; count < recording->argument_count; count++) {
        length += strlen(recording->arguments[count]) + 1;
        if (length > LONGEST_TEXT) break;
    }
    return count;
}

static void number_regions(struct catalogue *catalogue)
{
    const struct rankline_recording *recording = catalogue->recording;
    OTF2_RegionRef count = 0;
    catalogue->function_regions = must(calloc(recording->function_count + 1, sizeof count));
    for (uint32_t i = 0; i < recording->function_count; i++)
        catalogue->function_regions[i] =
            recording->functions[i].role < RANKLINE_ROLE_REGION ? count++ : UNDEFINED;

    /* OTF2 has one region for a name, wherever it is nested. */
    TABLE(struct numbered) names = {0};
    catalogue->user_regions = must(calloc(recording->region_count + 1, sizeof count));
    for (uint32_t i = 1; i < recording->region_count; i++) {
        uint64_t key = digest_text(recording->regions[i].name, 0);
        if (!table_find(&names, &key)) must(table_put(&names, &key))->number = count++;
        catalogue->user_regions[i] = table_find(&names, &key)->number;
    }
    table_free(&names);
    catalogue->first_extra_region = count;
}

static void number_sites(struct catalogue *catalogue)
{
    const struct rankline_recording *recording = catalogue->recording;
    OTF2_SourceCodeLocationRef places = 0;
    catalogue->sites = must(calloc(recording->site_count, sizeof *catalogue->sites));
    for (uint32_t i = 0; i < recording->site_count; i++) {
        enum rankline_role role = site_function(recording, i)->role;
        bool placed = role < RANKLINE_ROLE_REGION;
        catalogue->sites[i] = (struct site_entry){
            .role = role,
            .region = catalogue->function_regions[recording->sites[i].function],
            .place = placed ? places++ : UNDEFINED,
            .stack = placed && recording->sites[i].frame_count > 1 ? catalogue->string_count++ : UNDEFINED,
        };
    }
}

OTF2_GroupRef catalogue_find_group(const struct catalogue *catalogue, const uint64_t *members, size_t size)
{
    uint64_t key = digest_bytes(members, size * sizeof *members, 0);
    const struct numbered *known = table_find(&catalogue->group_numbers, &key);
    return known ? known->number : UNDEFINED;
}

static OTF2_GroupRef add_group(struct catalogue *catalogue, const uint64_t *members, size_t size)
{
    uint64_t key = digest_bytes(members, size * sizeof *members, 0);
    struct numbered *known = must(table_put(&catalogue->group_numbers, &key));
    if (known->number) return known->number;
    known->number = FIRST_LISTED_GROUP + (uint32_t)catalogue->groups.count;
    struct group_entry group = {(uint32_t)size, must(calloc(size + 1, sizeof *members))};
    for (size_t i = 0; i < size; i++) group.members[i] = members[i];
    *must(array_push(&catalogue->groups)) = group;
    return known->number;
}

static void append_members(struct catalogue *catalogue, struct rank_list *list, uint32_t number)
{
    const struct rankline_group *group = &catalogue->recording->groups[number];
    size_t first = list->count;
    for (uint32_t i = 0; i < group->size; i++)
        if (group->members[i] >= 0) *must(array_push(list)) = (uint64_t)group->members[i];
    if (list->count - first == group->size || catalogue->closed_ranks[number]) return;
    uint32_t *closed = catalogue->closed_ranks[number] = must(calloc(group->size, sizeof *closed));
    for (uint32_t i = 1; i < group->size; i++) closed[i] = closed[i - 1] + (group->members[i - 1] >= 0);
}

/* What numbering the objects has to remember. */
struct numbering {
    struct catalogue *catalogue;
    OTF2_GroupRef *groups; /* by the recording's number; 0 until it is needed */
    uint32_t communicators, windows, files;
    OTF2_CommRef self;
};

/* UNDEFINED if it has no member in this job. */
static OTF2_GroupRef number_group(struct numbering *numbering, uint32_t number)
{
    if (numbering->groups[number]) return numbering->groups[number];
    struct rank_list list = {0};
    append_members(numbering->catalogue, &list, number);
    numbering->groups[number] =
        list.count ? add_group(numbering->catalogue, list.items, list.count) : UNDEFINED;
    array_free(&list);
    return numbering->groups[number];
}

static void define_communicator(struct numbering *numbering, struct object_entry *entry, OTF2_GroupRef group)
{
    if (group == UNDEFINED) return;
    entry->group = group;
    entry->communicator = numbering->communicators++;
    entry->defines_communicator = true;
}

static void number_communicator(struct numbering *numbering, const struct rankline_object *object,
                                struct object_entry *entry)
{
    const struct catalogue *catalogue = numbering->catalogue;
    bool self = catalogue->recording->groups[object->group].size == 1 && !object->parent &&
                strcmp(object->name, "MPI_COMM_SELF") == 0;
    if (!self || catalogue->world_peers) {
        define_communicator(numbering, entry, number_group(numbering, object->group));
        return;
    }
    if (numbering->self == UNDEFINED) {
        define_communicator(numbering, entry, GROUP_SELF);
        numbering->self = entry->communicator;
    }
    entry->communicator = numbering->self;
}

static void number_intercommunicator(struct numbering *numbering, const struct rankline_object *object,
                                     struct object_entry *entry)
{
    struct catalogue *catalogue = numbering->catalogue;
    OTF2_GroupRef group = number_group(numbering, object->group);
    OTF2_GroupRef other = number_group(numbering, object->other_group);
    if (group == UNDEFINED || other == UNDEFINED) return;
    entry->joined = catalogue->viewer != VIEWER_VAMPIR;
    entry->other_group = other;
    if (entry->joined) {
        struct rank_list both = {0};
        append_members(catalogue, &both, object->group);
        append_members(catalogue, &both, object->other_group);
        group = add_group(catalogue, both.items, both.count);
        array_free(&both);
    }
    define_communicator(numbering, entry, group);
}

/* A window or MPI file is on the communicator that it was made from, or else on one made up for it. */
static void share_communicator(struct numbering *numbering, const struct rankline_object *object,
                               struct object_entry *entry)
{
    const struct catalogue *catalogue = numbering->catalogue;
    const struct rankline_object *parent = &catalogue->recording->objects[object->parent];
    if (parent->kind == RANKLINE_COMMUNICATOR && parent->group == object->group)
        entry->communicator = catalogue->objects[object->parent].communicator;
    if (entry->communicator == UNDEFINED)
        define_communicator(numbering, entry, number_group(numbering, object->group));
}

static void number_objects(struct catalogue *catalogue, const struct survey *survey)
{
    const struct rankline_recording *recording = catalogue->recording;
    struct numbering numbering = {.catalogue = catalogue, .self = UNDEFINED};
    numbering.groups = must(calloc(recording->group_count + 1, sizeof *numbering.groups));
    catalogue->closed_ranks = must(calloc(recording->group_count + 1, sizeof *catalogue->closed_ranks));
    catalogue->objects = must(calloc(recording->object_count, sizeof *catalogue->objects));
    for (uint32_t i = 0; i < recording->object_count; i++) {
        const struct rankline_object *object = &recording->objects[i];
        struct object_entry *entry = &catalogue->objects[i];
        *entry = (struct object_entry){UNDEFINED, UNDEFINED, UNDEFINED, UNDEFINED};
        if (i == 0) continue;
        /* A POSIX file is one object however often, and by however many ranks, it is opened. */
        entry->has_lifetime = object->site && !object->is_series && !catalogue->feed->has_gaps &&
                              object->kind != RANKLINE_POSIX_FILE;
        switch (object->kind) {
        case RANKLINE_COMMUNICATOR: number_communicator(&numbering, object, entry); break;
        case RANKLINE_INTERCOMMUNICATOR:
            if (survey->carries[i]) number_intercommunicator(&numbering, object, entry);
            break;
        case RANKLINE_WINDOW:
            share_communicator(&numbering, object, entry);
            if (entry->communicator != UNDEFINED) entry->handle = numbering.windows++;
            break;
        case RANKLINE_MPI_FILE: share_communicator(&numbering, object, entry); /* fall through */
        case RANKLINE_POSIX_FILE: entry->handle = numbering.files++; break;
        }
    }
    free(numbering.groups);
}

struct catalogue *catalogue_make(const struct feed *feed, enum otf2_viewer viewer, const struct team *team,
                                 struct share share)
{
    const struct rankline_recording *recording = feed->recording;
    struct catalogue *catalogue = must(calloc(1, sizeof *catalogue));
    catalogue->feed = feed;
    catalogue->recording = recording;
    catalogue->viewer = viewer;
    catalogue->world_peers = viewer == VIEWER_VITE || viewer == VIEWER_PIPIT;
    catalogue->metrics = viewer == VIEWER_VAMPIR || viewer == VIEWER_PIPIT;
    catalogue->word_count = count_words(recording);
    catalogue->string_count = 1 + catalogue->word_count;
    number_regions(catalogue);
    number_sites(catalogue);

    struct survey survey = survey_make(recording, team, share);
    number_objects(catalogue, &survey);
    for (size_t at = 0; at < survey.groups.count; at += 1 + survey.groups.items[at])
        add_group(catalogue, survey.groups.items + at + 1, survey.groups.items[at]);
    survey_free(&survey);
    return catalogue;
}

void catalogue_free(struct catalogue *catalogue)
{
    for (uint32_t i = 0; i < catalogue->recording->group_count; i++) free(catalogue->closed_ranks[i]);
    ARRAY_EACH(group, &catalogue->groups) free(group->members);
    array_free(&catalogue->groups);
    table_free(&catalogue->group_numbers);
    free(catalogue->closed_ranks);
    free(catalogue->sites);
    free(catalogue->objects);
    free(catalogue->function_regions);
    free(catalogue->user_regions);
    free(catalogue);
}

static uint32_t rank_in(const struct catalogue *catalogue, uint32_t group, int32_t world_rank)
{
    const struct rankline_group *about = &catalogue->recording->groups[group];
    bool as_in_world = (uint32_t)world_rank < about->size && about->members[world_rank] == world_rank;
    int32_t rank = as_in_world ? world_rank : rankline_rank_in_group(catalogue->recording, group, world_rank);
    if (rank < 0) return UNDEFINED;
    return catalogue->closed_ranks[group] ? catalogue->closed_ranks[group][rank] : (uint32_t)rank;
}

uint32_t catalogue_peer(const struct catalogue *catalogue, uint32_t object, int32_t world_rank)
{
    const struct object_entry *entry = &catalogue->objects[object];
    const struct rankline_object *about = &catalogue->recording->objects[object];
    if (world_rank < 0 || entry->communicator == UNDEFINED) return UNDEFINED;
    uint32_t rank = rank_in(catalogue, about->group, world_rank);
    if (rank == UNDEFINED && entry->other_group != UNDEFINED) {
        rank = rank_in(catalogue, about->other_group, world_rank);
        const struct group_entry *groups = catalogue->groups.items;
        if (rank != UNDEFINED && entry->joined)
            rank += groups[entry->group - FIRST_LISTED_GROUP].size -
                    groups[entry->other_group - FIRST_LISTED_GROUP].size;
    }
    return rank != UNDEFINED && catalogue->world_peers ? (uint32_t)world_rank : rank;
}
