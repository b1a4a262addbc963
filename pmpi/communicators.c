#include "communicators.h"

#include "digest.h"
#include "groups.h"
#include "notebook.h"
#include "recording.h"
#include "requests.h"

struct assembled {
    uint64_t key;
    uint64_t count;
};

/* How often each set of members has made a communicator by itself, with no parent to count on. */
static TABLE(struct assembled) assembled;

static uint64_t mix(uint64_t identity, uint64_t value)
{
    return digest_bytes(&value, sizeof value, identity);
}

/* Returns the new object's number. Its runs are those of the group, then from `group_runs` on those of the
 * peers. */
static uint32_t announce(const struct object *model, enum rankline_object_kind kind,
                         const struct object *parent, const struct runs *runs, uint32_t group_runs)
{
    LOCKED;
    struct note_object note = {model->identity, recording_new_object(),  kind, parent->number, model->site,
                               group_runs,      runs->count - group_runs};
    NOTE(NOTE_OBJECT, PIECE(note), {runs->items, runs->count * sizeof *runs->items});
    return note.object;
}

static struct object *define(struct object model, enum rankline_object_kind kind, const struct object *parent,
                             const struct runs *runs, uint32_t group_runs)
{
    LOCKED;
    model.number = announce(&model, kind, parent, runs, group_runs);
    model.size_class = 32 - __builtin_clz(model.peer_count | 1);
    model.kind = kind == RANKLINE_WINDOW     ? RANKLINE_LEAK_WINDOW
                 : kind == RANKLINE_MPI_FILE ? RANKLINE_LEAK_FILE
                                             : RANKLINE_LEAK_COMMUNICATOR;
    return objects_add(model);
}

static uint64_t next_child(struct object *parent)
{
    return mix(parent->identity, ++parent->child_count);
}

uint32_t communicators_add_series(struct object *comm, uint32_t site)
{
    struct object model = {.identity = next_child(comm), .site = site};
    return announce(&model, comm->is_inter ? RANKLINE_INTERCOMMUNICATOR : RANKLINE_COMMUNICATOR, comm,
                    &(struct runs){0}, 0);
}

void name_object(const struct object *object, const char *name)
{
    struct note_name note = {object->number};
    if (note.object) NOTE(NOTE_NAME, PIECE(note), piece_text(name));
}

static void note_cartesian(const struct object *object, MPI_Comm handle)
{
    enum { DIMENSION_LIMIT = 32 };
    int topology = MPI_UNDEFINED, count = 0, sizes[DIMENSION_LIMIT], periods[DIMENSION_LIMIT],
        place[DIMENSION_LIMIT];
    if (!object->is_inter) PMPI(Topo_test)(handle, &topology);
    if (topology == MPI_CART) PMPI(Cartdim_get)(handle, &count);
    if (!count || count > DIMENSION_LIMIT) return;
    PMPI(Cart_get)(handle, count, sizes, periods, place);
    struct note_dimension dimensions[DIMENSION_LIMIT];
    for (int i = 0; i < count; i++) dimensions[i] = (struct note_dimension){sizes[i], periods[i] != 0};
    struct note_cartesian note = {object->number, count};
    NOTE(NOTE_CARTESIAN, PIECE(note), {dimensions, count * sizeof *dimensions});
}

static struct group *group_from(int (*get)(MPI_Comm, MPI_Group *), MPI_Comm handle)
{
    MPI_Group group;
    if (get(handle, &group) != MPI_SUCCESS) return NULL;
    struct group *translated = group_translate(group);
    PMPI(Group_free)(&group);
    return translated;
}

/* `origin` is what its members agree on besides each other. If that may recur, they count the times. */
static struct object *describe(MPI_Comm handle, const struct object *parent, uint32_t site, uint64_t origin,
                               bool may_recur)
{
    GUARDED;
    int is_inter = 0;
    PMPI(Comm_test_inter)(handle, &is_inter);
    struct object model = {.handle = (word)handle,
                           .is_inter = is_inter,
                           .site = site,
                           .group = group_from(PMPI(Comm_group), handle)};
    model.peers = is_inter ? group_from(PMPI(Comm_remote_group), handle) : group_retain(model.group);
    if (!model.group || !model.peers) {
        group_release(model.group);
        group_release(model.peers);
        return &objects_unknown;
    }
    PMPI(Comm_rank)(handle, &model.rank);
    model.size = model.group->size;
    model.peer_count = model.peers->size;

    struct runs runs = {0};
    uint64_t members = group_add_runs(model.group, &runs);
    uint32_t group_runs = runs.count;
    /* A sum, because the two sides have the groups the other way round. */
    if (is_inter) members += group_add_runs(model.peers, &runs);
    model.identity = mix(origin, members);
    if (may_recur) {
        struct guard lock = guard_enter(true);
        struct assembled *times = table_put(&assembled, &model.identity);
        if (times) model.identity = mix(model.identity, times->count++);
        guard_leave(&lock);
    }
    struct object *object = define(model, is_inter ? RANKLINE_INTERCOMMUNICATOR : RANKLINE_COMMUNICATOR,
                                   parent, &runs, group_runs);
    array_free(&runs);
    if (object != &objects_unknown) note_cartesian(object, handle);
    return object;
}

void communicators_start(void)
{
    struct object world = {.handle = (word)MPI_COMM_WORLD, .identity = digest_text("world", 0)};
    PMPI(Comm_rank)(MPI_COMM_WORLD, &world.rank);
    PMPI(Comm_size)(MPI_COMM_WORLD, &world.size);
    world.peer_count = world.size;
    struct runs runs = {&(struct note_run){0, 1, world.size}, 1, 1};
    name_object(define(world, RANKLINE_COMMUNICATOR, &objects_unknown, &runs, 1), "MPI_COMM_WORLD");
    name_object(describe(MPI_COMM_SELF, &objects_unknown, 0, digest_text("self", 0), false), "MPI_COMM_SELF");
}

struct object *communicators_adopt(MPI_Comm handle)
{
    if (handle == MPI_COMM_NULL) return &objects_unknown; /* see objects_add_type */
    return describe(handle, &objects_unknown, 0, digest_text("adopted", 0), true);
}

static void add_creation(struct record *record, const struct object *object)
{
    if (object->number)
        record_add(record, (struct operation){.kind = RANKLINE_OP_CREATE, .object = object->number});
}

HOOK(before_derive)
{
    call->object = objects_find((word)call->comm);
    intend_collective(record, call->object, RANKLINE_CREATE_HANDLE, RANKLINE_PEER_NONE);
}

/* Records the parent's part in making an object, and returns the new one's origin. */
static uint64_t take_part(struct record *record, struct arguments *call)
{
    know_communicator(call);
    struct object *parent = call->object;
    request_post(record, call, collective_on(parent, RANKLINE_CREATE_HANDLE, true),
                 parent == &objects_unknown, NULL);
    return parent == &objects_unknown ? 0 : next_child(parent);
}

HOOK(after_derive)
{
    uint64_t origin = take_part(record, call);
    if (*call->new_comm != MPI_COMM_NULL)
        add_creation(record, describe(*call->new_comm, call->object, record->site, origin, false));
}

struct object *make_alike(struct record *record, struct arguments *call, word handle,
                          enum rankline_object_kind kind)
{
    uint64_t origin = take_part(record, call);
    const struct object *parent = call->object;
    if (parent == &objects_unknown) return &objects_unknown;
    struct object model = {.handle = handle,
                           .group = group_retain(parent->group),
                           .peers = group_retain(parent->peers),
                           .peer_count = parent->peer_count,
                           .is_inter = parent->is_inter,
                           .rank = parent->rank,
                           .size = parent->size,
                           .identity = origin,
                           .site = record->site};
    struct object *object =
        define(model, parent->is_inter ? RANKLINE_INTERCOMMUNICATOR : kind, parent, &(struct runs){0}, 0);
    add_creation(record, object);
    return object;
}

/* Asks nothing about the copy, which after MPI_Comm_idup may not be used yet. */
HOOK(after_duplicate)
{
    const struct object *copy = make_alike(record, call, (word)*call->new_comm, RANKLINE_COMMUNICATOR);
    if (copy != &objects_unknown) note_cartesian(copy, call->comm);
}

/* Made by its members alone. Only MPI_Comm_create_group has a parent that they all share. */
HOOK(after_assemble)
{
    if (*call->new_comm == MPI_COMM_NULL) return;
    const struct object *parent = objects_find((word)call->comm);
    uint64_t origin = digest_text(call->name ? call->name : "", mix(parent->identity, call->tag));
    struct object *object = describe(*call->new_comm, parent, record->site, origin, true);
    if (object->number) record_add(record, collective_on(object, RANKLINE_CREATE_HANDLE, true));
    add_creation(record, object);
}

HOOK(before_destroy)
{
    call->handle = call->old_comm     ? (word)*call->old_comm
                   : call->old_window ? (word)*call->old_window
                   : call->old_file   ? (word)*call->old_file
                                      : 0;
    call->object = objects_find(call->handle);
    call->sequence = call->object->serial;
    intend_collective(record, call->object, RANKLINE_DESTROY_HANDLE, RANKLINE_PEER_NONE);
    /* Once MPI has freed the handle, another thread may be given it, and our object with it. */
    call->operation = collective_on(call->object, RANKLINE_DESTROY_HANDLE, false);
    call->operation.ordinal = call->object->ordinal + 1;
}

HOOK(after_destroy)
{
    uint32_t number = call->operation.object;
    if (!number) return;
    /* A delete callback may have made collectives of its own on it. */
    if (call->object->number == number) call->operation.ordinal = call->object->ordinal + 1;
    record_add(record, call->operation);
    record_add(record, (struct operation){.kind = RANKLINE_OP_DESTROY, .object = number});
    objects_remove(call->handle, call->sequence);
}

HOOK(after_name)
{
    name_object(objects_find(call->comm ? (word)call->comm : (word)call->window), call->name);
}
