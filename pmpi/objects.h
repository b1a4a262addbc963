/* What we know of each live communicator, window, file and datatype, found by its handle. */
#ifndef OBJECTS_H
#define OBJECTS_H

#include "library.h"

/* World ranks by rank in the group. NULL stands for the world itself, which so takes no memory. */
struct group {
    uint32_t references;
    int size;
    int32_t members[];
};

struct object {
    word handle;
    uint64_t type_size;
    struct group *peers; /* whom its calls' ranks name: the remote side of an inter-communicator */
    uint32_t number;
    int peer_count;
    uint32_t size_class; /* GCC would spill a byte and reload a word, which stalls */
    bool is_inter;
    uint32_t ordinal; /* of its latest collective */
    int rank, size;

    struct group *group;
    uint64_t identity;
    uint64_t serial; /* tells it from other objects that have had its handle */
    uint32_t child_count;
    uint32_t site; /* where the program made it, and so has to free it; else 0 */
    enum rankline_leak kind;
    /* Of a topology; known from its first neighbourhood collective on. */
    bool has_degrees;
    int in_degree, out_degree;
    uint64_t absent_neighbours;       /* a bit for each edge of a Cartesian grid that leads nowhere */
    struct group *exposed, *accessed; /* a window's open epochs */
    uint64_t split_bytes;             /* of a file's split collective */
    struct object *next_spare;
};

enum { OBJECT_CACHE_BITS = 10 };

#pragma GCC visibility push(hidden)
/* Stands for every handle that we do not know. Its number is 0, and it is never written. */
extern struct object objects_unknown;
/* Read with no lock. That is safe because objects are reused but never freed, and a handle that a thread may
 * legally use is in no object but its own. */
extern struct object *objects_cache[1 << OBJECT_CACHE_BITS];
#pragma GCC visibility pop

static inline struct object **objects_cached(word handle)
{
    return &objects_cache[handle * 0x9E3779B97F4A7C15U >> (64 - OBJECT_CACHE_BITS)];
}

struct object *objects_find_slowly(word handle);

/* Never NULL, and safe on a wrong handle. */
static inline struct object *objects_find(word handle)
{
    struct object *object = __atomic_load_n(objects_cached(handle), __ATOMIC_ACQUIRE);
    return likely(__atomic_load_n(&object->handle, __ATOMIC_ACQUIRE) == handle) ? object
                                                                                : objects_find_slowly(handle);
}

/* Stores a copy of `model`, with the references to its groups, in place of any object with its handle. */
struct object *objects_add(struct object model);

/* Forgets an object, unless its handle has passed to a newer one in the meantime. */
void objects_remove(word handle, uint64_t serial);

/* Counts in leaks.h what the program made and has not freed. */
void objects_count_leaks(void);

struct group *group_retain(struct group *group);
void group_release(struct group *group);

/* The world rank that `rank`, a valid one, stands for. */
static inline int32_t group_world_rank(const struct group *group, int rank)
{
    return group ? group->members[rank] : rank;
}

/* Likewise for any rank that a call may name. */
static inline int32_t object_peer(const struct object *object, int rank)
{
    if (likely((unsigned)rank < (unsigned)object->peer_count)) return group_world_rank(object->peers, rank);
    return rank == MPI_ANY_SOURCE ? RANKLINE_PEER_ANY : RANKLINE_PEER_NONE;
}

/* Learns of a valid datatype that the program made at `site`, or with 0 that it did not make. */
struct object *objects_add_type(MPI_Datatype type, uint32_t site);

/* For use after a call has succeeded. A type that goes with no elements is never looked at. */
static inline uint64_t type_bytes(MPI_Count count, MPI_Datatype type)
{
    if (count <= 0) return 0;
    const struct object *object = objects_find((word)type);
    if (unlikely(object == &objects_unknown)) object = objects_add_type(type, 0);
    return count * object->type_size;
}

#endif
