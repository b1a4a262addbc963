#include "global_definitions.h"

#include "digest.h"
#include "must.h"
#include "order.h"
#include "site_function.h"
#include "wording.h"

enum { IO_PARADIGM_MPI, IO_PARADIGM_POSIX };

struct definer {
    OTF2_GlobalDefWriter *writer;
    const struct catalogue *catalogue;
    const struct rankline_recording *recording;
    TABLE(struct numbered) strings, files;
    OTF2_StringRef string_count;
    OTF2_CartDimensionRef dimension_count;
    OTF2_CartTopologyRef topology_count;
};

#define DEFINE(what, ...) OTF2_GlobalDefWriter_Write##what(definer->writer, __VA_ARGS__)

static OTF2_StringRef new_string(struct definer *definer, const char *text)
{
    char *shown = export_text(text);
    DEFINE(String, definer->string_count, shown);
    free(shown);
    return definer->string_count++;
}

/* Defines it on first use, which is before the definition that it is an argument of. */
static OTF2_StringRef string(struct definer *definer, const char *text)
{
    if (!*text) return 0;
    uint64_t key = digest_text(text, 0);
    struct numbered *known = must(table_put(&definer->strings, &key));
    if (!known->number) known->number = new_string(definer, text);
    return known->number;
}

#define STRING(text) string(definer, text)
#define FORMATTED(...) string(definer, phrase_format(__VA_ARGS__).text)

/* Those whose numbers the catalogue has promised. */
static void define_first_strings(struct definer *definer)
{
    const struct catalogue *catalogue = definer->catalogue;
    new_string(definer, "");
    for (uint32_t i = 0; i < catalogue->word_count; i++)
        new_string(definer, definer->recording->arguments[i]);
    for (uint32_t i = 0; i < definer->recording->site_count; i++) {
        if (catalogue->sites[i].stack == UNDEFINED) continue;
        char *stack = export_stack(&definer->recording->sites[i]);
        new_string(definer, stack);
        free(stack);
    }
}

static void define_paradigms(struct definer *definer)
{
    DEFINE(Paradigm, OTF2_PARADIGM_MPI, STRING("MPI"), OTF2_PARADIGM_CLASS_PROCESS);
    DEFINE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_COMM_NAME_TEMPLATE, OTF2_TYPE_STRING,
           (OTF2_AttributeValue){.stringRef = STRING("Comm ${id}")});
    DEFINE(ParadigmProperty, OTF2_PARADIGM_MPI, OTF2_PARADIGM_PROPERTY_RMA_WIN_NAME_TEMPLATE,
           OTF2_TYPE_STRING, (OTF2_AttributeValue){.stringRef = STRING("Win ${id}")});
    DEFINE(IoParadigm, IO_PARADIGM_MPI, STRING("MPI-IO"), STRING("MPI-IO"), OTF2_IO_PARADIGM_CLASS_PARALLEL,
           OTF2_IO_PARADIGM_FLAG_NONE, 0, NULL, NULL, NULL);
    DEFINE(IoParadigm, IO_PARADIGM_POSIX, STRING("POSIX"), STRING("POSIX I/O"), OTF2_IO_PARADIGM_CLASS_SERIAL,
           OTF2_IO_PARADIGM_FLAG_OS, 0, NULL, NULL, NULL);
}

static void define_facts(struct definer *definer, OTF2_SystemTreeNodeRef node,
                         const struct rankline_fact *facts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        DEFINE(SystemTreeNodeProperty, node, STRING(facts[i].key), OTF2_TYPE_STRING,
               (OTF2_AttributeValue){.stringRef = STRING(facts[i].value)});
}

static void define_machine(struct definer *definer)
{
    const struct rankline_recording *recording = definer->recording;
    DEFINE(SystemTreeNode, 0, STRING("machine"), STRING("machine"), OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    DEFINE(SystemTreeNodeDomain, 0, OTF2_SYSTEM_TREE_DOMAIN_MACHINE);
    define_facts(definer, 0, recording->facts, recording->fact_count);
    for (uint32_t i = 0; i < recording->host_count; i++) {
        const struct rankline_host *host = &recording->hosts[i];
        DEFINE(SystemTreeNode, i + 1, STRING(host->name), STRING("node"), 0);
        DEFINE(SystemTreeNodeDomain, i + 1, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
        define_facts(definer, i + 1, host->facts, host->fact_count);
    }
}

static int compare_locations(const void *one, const void *other, void *streams)
{
    OTF2_LocationRef first = location_of((struct rankline_stream *)streams + *(const uint32_t *)one);
    OTF2_LocationRef second = location_of((struct rankline_stream *)streams + *(const uint32_t *)other);
    return ASCENDING(first, second);
}

/* Every rank has its thread 0, with or without events. Other threads are there only if they have some. */
static void define_locations(struct definer *definer, const uint64_t *event_counts)
{
    const struct rankline_recording *recording = definer->recording;
    for (uint32_t i = 0; i < recording->rank_count; i++) {
        const struct rankline_rank *rank = &recording->ranks[i];
        OTF2_SystemTreeNodeRef node = rank->host < recording->host_count ? rank->host + 1 : 0;
        DEFINE(LocationGroup, i, FORMATTED("MPI Rank %u", i), OTF2_LOCATION_GROUP_TYPE_PROCESS, node,
               OTF2_UNDEFINED_LOCATION_GROUP);
        DEFINE(Location, i, STRING("Master thread"), OTF2_LOCATION_TYPE_CPU_THREAD,
               rank->stream_count ? event_counts[rank->first_stream] : 0, i);
    }
    ARRAY(uint32_t) others = {0};
    for (uint32_t i = 0; i < recording->stream_count; i++)
        if (event_counts[i] && recording->streams[i].thread) *must(array_push(&others)) = i;
    ARRAY_SORT_WITH(&others, compare_locations, (void *)recording->streams);
    ARRAY_EACH(number, &others) {
        const struct rankline_stream *stream = &recording->streams[*number];
        DEFINE(Location, location_of(stream), FORMATTED("Thread %u", stream->thread),
               OTF2_LOCATION_TYPE_CPU_THREAD, event_counts[*number], stream->rank);
    }
    array_free(&others);
}

static void define_region(struct definer *definer, OTF2_RegionRef region, const char *name,
                          OTF2_RegionRole role, OTF2_Paradigm paradigm)
{
    /* Scalasca knows MPI's functions by this file. */
    const char *file = paradigm == OTF2_PARADIGM_MPI ? "MPI" : "";
    DEFINE(Region, region, STRING(name), STRING(name), 0, role, paradigm, OTF2_REGION_FLAG_NONE, STRING(file),
           0, 0);
}

static OTF2_RegionRole region_role(const struct rankline_function *function)
{
    switch (function->role) {
    case RANKLINE_ROLE_POINT_TO_POINT:
    case RANKLINE_ROLE_PROBE: return OTF2_REGION_ROLE_POINT2POINT;
    case RANKLINE_ROLE_BARRIER: return OTF2_REGION_ROLE_BARRIER;
    case RANKLINE_ROLE_ONE_TO_ALL: return OTF2_REGION_ROLE_COLL_ONE2ALL;
    case RANKLINE_ROLE_ALL_TO_ONE: return OTF2_REGION_ROLE_COLL_ALL2ONE;
    case RANKLINE_ROLE_ALL_TO_ALL: return OTF2_REGION_ROLE_COLL_ALL2ALL;
    case RANKLINE_ROLE_COLLECTIVE_OTHER: return OTF2_REGION_ROLE_COLL_OTHER;
    case RANKLINE_ROLE_RMA: return OTF2_REGION_ROLE_RMA;
    case RANKLINE_ROLE_ATOMIC: return OTF2_REGION_ROLE_ATOMIC;
    case RANKLINE_ROLE_FILE_IO:
    case RANKLINE_ROLE_POSIX_IO: return OTF2_REGION_ROLE_FILE_IO;
    case RANKLINE_ROLE_FILE_METADATA:
    case RANKLINE_ROLE_POSIX_METADATA: return OTF2_REGION_ROLE_FILE_IO_METADATA;
    default: return OTF2_REGION_ROLE_FUNCTION;
    }
}

/* Score-P defines this beside ProgramBegin, and Scalasca looks for it by both names. */
static void define_program(struct definer *definer, OTF2_RegionRef region)
{
    const char *const *words = definer->recording->arguments;
    uint32_t count = definer->catalogue->word_count;
    char command[LONGEST_TEXT + 1] = "", *end = command;
    for (uint32_t i = 0; i < count; i++) end = stpcpy(stpcpy(end, i ? " " : ""), words[i]);
    DEFINE(Region, region, STRING(count ? basename(words[0]) : ""), STRING(command), 0,
           OTF2_REGION_ROLE_ARTIFICIAL, OTF2_PARADIGM_MEASUREMENT_SYSTEM, OTF2_REGION_FLAG_NONE, 0, 0, 0);
}

static void define_regions(struct definer *definer)
{
    const struct catalogue *catalogue = definer->catalogue;
    const struct rankline_recording *recording = definer->recording;
    OTF2_RegionRef next = 0;
    for (uint32_t i = 0; i < recording->function_count; i++) {
        const struct rankline_function *function = &recording->functions[i];
        if (catalogue->function_regions[i] == next)
            define_region(definer, next++, function->name, region_role(function),
                          role_is_mpi(function->role) ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_NONE);
    }
    for (uint32_t i = 1; i < recording->region_count; i++)
        if (catalogue->user_regions[i] == next)
            define_region(definer, next++, recording->regions[i].name, OTF2_REGION_ROLE_CODE,
                          OTF2_PARADIGM_USER);
    define_region(definer, next + EXTRA_POLLING, FEED_POLLING_NAME, OTF2_REGION_ROLE_LOOP,
                  OTF2_PARADIGM_USER);
    define_region(definer, next + EXTRA_CONTINUED, "MPI call, continued", OTF2_REGION_ROLE_FUNCTION,
                  OTF2_PARADIGM_MPI);
    define_region(definer, next + EXTRA_INHERITED, "Receives posted earlier", OTF2_REGION_ROLE_ARTIFICIAL,
                  OTF2_PARADIGM_MEASUREMENT_SYSTEM);
    define_program(definer, next + EXTRA_PROGRAM);
}

static void define_places(struct definer *definer)
{
    for (uint32_t i = 0; i < definer->recording->site_count; i++) {
        const struct rankline_frame *caller = definer->recording->sites[i].frames;
        OTF2_SourceCodeLocationRef place = definer->catalogue->sites[i].place;
        /* With no debugging information, the caller's name is the best that a viewer can show. */
        if (place != UNDEFINED)
            DEFINE(SourceCodeLocation, place, STRING(*caller->file ? caller->file : caller->function),
                   caller->line);
    }
}

static void define_attributes(struct definer *definer)
{
    static const struct {
        const char *name, *description;
        OTF2_Type type;
    } attributes[ATTRIBUTE_COUNT] = {
        [ATTRIBUTE_SITE] = {"SOURCE_CODE_LOCATION", "Where it was called", OTF2_TYPE_SOURCE_CODE_LOCATION},
        [ATTRIBUTE_STACK] = {"stack", "Its callers, innermost first", OTF2_TYPE_STRING},
        [ATTRIBUTE_CALLS] = {"calls", "How many failed polls this stands for", OTF2_TYPE_UINT64},
        [ATTRIBUTE_INSIDE] = {"inside_ns", "Nanoseconds inside those polls", OTF2_TYPE_UINT64},
        [ATTRIBUTE_CONTINUES] = {"continues", "The call that goes on after a callback", OTF2_TYPE_REGION},
        [ATTRIBUTE_UNFINISHED] = {"unfinished", "The thread was last seen in this call", OTF2_TYPE_UINT8},
        [ATTRIBUTE_PEER] = {"peer", "World rank; -2 for any, -3 for a process of another job",
                            OTF2_TYPE_INT32},
        [ATTRIBUTE_TAG] = {"tag", "Message tag; -1 for any", OTF2_TYPE_INT32},
        [ATTRIBUTE_BYTES] = {"bytes", "Size of a message whose other side is not in the trace",
                             OTF2_TYPE_UINT64},
        [ATTRIBUTE_COMMUNICATOR] = {"communicator", "The communicator of the call", OTF2_TYPE_COMM},
    };
    for (uint32_t i = 0; i < ATTRIBUTE_COUNT; i++)
        DEFINE(Attribute, i, STRING(attributes[i].name), STRING(attributes[i].description),
               attributes[i].type);
}

static void define_groups(struct definer *definer)
{
    uint32_t ranks = definer->recording->rank_count;
    uint64_t *locations = must(calloc(ranks, sizeof *locations));
    for (uint32_t rank = 0; rank < ranks; rank++) locations[rank] = rank;
    DEFINE(Group, GROUP_LOCATIONS, 0, OTF2_GROUP_TYPE_COMM_LOCATIONS, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE,
           ranks, locations);
    free(locations);
    DEFINE(Group, GROUP_SELF, 0, OTF2_GROUP_TYPE_COMM_SELF, OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, 0, NULL);
    OTF2_GroupFlag flags =
        definer->catalogue->world_peers ? OTF2_GROUP_FLAG_GLOBAL_MEMBERS : OTF2_GROUP_FLAG_NONE;
    OTF2_GroupRef next = FIRST_LISTED_GROUP;
    ARRAY_EACH(group, &definer->catalogue->groups)
        DEFINE(Group, next++, 0, OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI, flags, group->size,
               group->members);
}

static void define_coordinates(struct definer *definer, uint32_t number)
{
    const struct rankline_object *object = &definer->recording->objects[number];
    const struct rankline_group *group = &definer->recording->groups[object->group];
    for (uint32_t rank = 0; rank < group->size; rank++) {
        uint32_t coordinates[UINT8_MAX];
        for (uint32_t rest = rank, i = object->dimension_count; i-- > 0; rest /= object->dimensions[i])
            coordinates[i] = rest % object->dimensions[i];
        uint32_t member = catalogue_peer(definer->catalogue, number, group->members[rank]);
        if (member != UNDEFINED)
            DEFINE(CartCoordinate, definer->topology_count, member, (uint8_t)object->dimension_count,
                   coordinates);
    }
}

static void define_topology(struct definer *definer, uint32_t number)
{
    const struct rankline_object *object = &definer->recording->objects[number];
    OTF2_CartDimensionRef dimensions[UINT8_MAX];
    if (!object->dimension_count || object->dimension_count > LENGTH(dimensions)) return;
    for (uint32_t i = 0; i < object->dimension_count; i++) {
        if (!object->dimensions[i]) return;
        dimensions[i] = definer->dimension_count++;
        DEFINE(CartDimension, dimensions[i], FORMATTED("Dimension %u", i), object->dimensions[i],
               object->periodic[i] ? OTF2_CART_PERIODIC_TRUE : OTF2_CART_PERIODIC_FALSE);
    }
    DEFINE(CartTopology, definer->topology_count, STRING(*object->name ? object->name : "Cartesian topology"),
           definer->catalogue->objects[number].communicator, (uint8_t)object->dimension_count, dimensions);
    define_coordinates(definer, number);
    definer->topology_count++;
}

static void define_communicator(struct definer *definer, uint32_t number)
{
    const struct rankline_object *object = &definer->recording->objects[number];
    const struct object_entry *entry = &definer->catalogue->objects[number];
    OTF2_CommRef parent = definer->catalogue->objects[object->parent].communicator;
    bool own = object->kind == RANKLINE_COMMUNICATOR || object->kind == RANKLINE_INTERCOMMUNICATOR;
    OTF2_StringRef name = own ? STRING(object->name) : 0;
    OTF2_CommFlag flags =
        own && entry->has_lifetime ? OTF2_COMM_FLAG_CREATE_DESTROY_EVENTS : OTF2_COMM_FLAG_NONE;
    if (entry->other_group != UNDEFINED && !entry->joined)
        DEFINE(InterComm, entry->communicator, name, entry->group, entry->other_group, OTF2_UNDEFINED_COMM,
               flags);
    else
        DEFINE(Comm, entry->communicator, name, entry->group, entry->joined ? OTF2_UNDEFINED_COMM : parent,
               flags);
    define_topology(definer, number);
}

static void define_file(struct definer *definer, const struct rankline_object *object,
                        const struct object_entry *entry)
{
    uint64_t key = digest_text(object->name, 0);
    if (!table_find(&definer->files, &key)) {
        OTF2_IoFileRef file = (OTF2_IoFileRef)definer->files.count;
        must(table_put(&definer->files, &key))->number = file;
        DEFINE(IoRegularFile, file, STRING(object->name), 0);
    }
    DEFINE(IoHandle, entry->handle, STRING(object->name), table_find(&definer->files, &key)->number,
           object->kind == RANKLINE_MPI_FILE ? IO_PARADIGM_MPI : IO_PARADIGM_POSIX,
           entry->has_lifetime ? OTF2_IO_HANDLE_FLAG_NONE : OTF2_IO_HANDLE_FLAG_PRE_CREATED,
           entry->communicator, OTF2_UNDEFINED_IO_HANDLE);
    if (!entry->has_lifetime)
        DEFINE(IoPreCreatedHandleState, entry->handle, OTF2_IO_ACCESS_MODE_READ_WRITE,
               OTF2_IO_STATUS_FLAG_NONE);
}

static void define_objects(struct definer *definer)
{
    for (uint32_t i = 1; i < definer->recording->object_count; i++) {
        const struct rankline_object *object = &definer->recording->objects[i];
        const struct object_entry *entry = &definer->catalogue->objects[i];
        if (entry->defines_communicator) define_communicator(definer, i);
        if (entry->handle == UNDEFINED) continue;
        if (object->kind == RANKLINE_WINDOW)
            DEFINE(RmaWin, entry->handle, STRING(object->name), entry->communicator,
                   entry->has_lifetime ? OTF2_RMA_WIN_FLAG_CREATE_DESTROY_EVENTS : OTF2_RMA_WIN_FLAG_NONE);
        else
            define_file(definer, object, entry);
    }
}

/* The recording's metric n is member and class n - 1. */
static void define_metrics(struct definer *definer)
{
    for (OTF2_MetricMemberRef member = 0; member + 1 < definer->recording->metric_count; member++) {
        const struct rankline_metric *metric = &definer->recording->metrics[member + 1];
        OTF2_MetricType type =
            strncmp(metric->name, "PAPI_", 5) == 0 ? OTF2_METRIC_TYPE_PAPI : OTF2_METRIC_TYPE_OTHER;
        DEFINE(MetricMember, member, STRING(metric->name), 0, type,
               metric->accumulates ? OTF2_METRIC_ACCUMULATED_START : OTF2_METRIC_ABSOLUTE_POINT,
               OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL, 0, STRING(metric->unit));
        DEFINE(MetricClass, member, 1, &member, OTF2_METRIC_ASYNCHRONOUS, OTF2_RECORDER_KIND_CPU);
    }
}

void write_global_definitions(OTF2_Archive *archive, const struct catalogue *catalogue,
                              const uint64_t *event_counts, uint64_t end)
{
    const struct rankline_recording *recording = catalogue->recording;
    struct definer *definer =
        &(struct definer){OTF2_Archive_GetGlobalDefWriter(archive), catalogue, recording};
    uint64_t from = catalogue->feed->from;
    DEFINE(ClockProperties, 1000000000, from, end > from ? end - from : 1, recording->began_unix_ns + from);
    define_first_strings(definer);
    define_paradigms(definer);
    define_machine(definer);
    define_locations(definer, event_counts);
    define_regions(definer);
    define_places(definer);
    define_attributes(definer);
    define_groups(definer);
    define_objects(definer);
    if (catalogue->metrics) define_metrics(definer);
    table_free(&definer->strings);
    table_free(&definer->files);
    OTF2_Archive_CloseGlobalDefWriter(archive, definer->writer);
}
