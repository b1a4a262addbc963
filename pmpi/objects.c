#include "objects.h"

#include "leaks.h"
#include "table.h"

/* Neither an address nor an int, so no MPI has such a handle. */
#define NO_HANDLE ((word)1 << 62)

struct known_object {
    uint64_t key;
    struct object *object;
};

struct object objects_unknown = {.handle = NO_HANDLE};
struct object *objects_cache[] = {[0 ...(1 << OBJECT_CACHE_BITS) - 1] = &objects_unknown};
static TABLE(struct known_object) objects;
static struct object *spare;

struct group *group_retain(struct group *group)
{
    if (group) __atomic_add_fetch(&group->references, 1, __ATOMIC_RELAXED);
    return group;
}

void group_release(struct group *group)
{
    if (group && __atomic_sub_fetch(&group->references, 1, __ATOMIC_ACQ_REL) == 0) free(group);
}

struct object *objects_find_slowly(word handle)
{
    LOCKED;
    const struct known_object *known = table_find(&objects, &(uint64_t){handle});
    if (!known) return &objects_unknown;
    __atomic_store_n(objects_cached(handle), known->object, __ATOMIC_RELEASE);
    return known->object;
}

static void retire(struct object *object)
{
    __atomic_store_n(&object->handle, NO_HANDLE, __ATOMIC_RELEASE);
    struct group *groups[] = {object->group, object->peers, object->exposed, object->accessed};
    object->group = object->peers = object->exposed = object->accessed = NULL;
    for (size_t i = 0; i < sizeof groups / sizeof groups[0]; i++) group_release(groups[i]);
    object->next_spare = spare;
    spare = object;
}

struct object *objects_add(struct object model)
{
    LOCKED;
    word handle = model.handle;
    if (!spare && !(spare = calloc(1, sizeof *spare))) return &objects_unknown;
    struct known_object *known = table_put(&objects, &(uint64_t){handle});
    if (!known) return &objects_unknown;
    struct object *object = spare;
    spare = object->next_spare;
    if (known->object) retire(known->object);
    static uint64_t count;
    model.serial = ++count;
    model.handle = NO_HANDLE;
    *object = model;
    __atomic_store_n(&object->handle, handle, __ATOMIC_RELEASE);
    __atomic_store_n(objects_cached(handle), object, __ATOMIC_RELEASE);
    return known->object = object;
}

void objects_remove(word handle, uint64_t serial)
{
    LOCKED;
    struct known_object *known = table_find(&objects, &(uint64_t){handle});
    if (!known || known->object->serial != serial) return;
    retire(known->object);
    table_remove(&objects, known);
}

struct object *objects_add_type(MPI_Datatype type, uint32_t site)
{
#ifdef MPICH
    /* MPICH 5 calls it a success when the program's error handler has returned. */
    if (type == MPI_DATATYPE_NULL) return &objects_unknown;
#endif
    MPI_Count size = 0;
    PMPI(Type_size_x)(type, &size);
    struct object model = {
        .handle = (word)type, .type_size = size > 0 ? size : 0, .site = site, .kind = RANKLINE_LEAK_DATATYPE};
    LOCKED;
    /* Two threads may meet a predefined type at once, and the first is by now using its object. */
    struct object *known = site ? &objects_unknown : objects_find_slowly(model.handle);
    return known == &objects_unknown ? objects_add(model) : known;
}

void objects_count_leaks(void)
{
    LOCKED;
    TABLE_EACH(known, &objects)
        if (known->object->site) leaks_add(known->object->kind, known->object->site);
}
