/* Hooks of the calls that make, name and free communicators, and what windows and files share with them.
 *
 * All members compute one identity for an object without talking: from its parent, how many objects the
 * parent had before it, and its members. */
#ifndef COMMUNICATORS_H
#define COMMUNICATORS_H

#include "arguments.h"
#include "objects.h"

/* Describes MPI_COMM_WORLD and MPI_COMM_SELF. */
void communicators_start(void);

/* Learns of a valid communicator that no wrapper saw made, such as that of MPI_Comm_get_parent. */
struct object *communicators_adopt(MPI_Comm handle);

/* For after hooks whose before hook has looked the communicator up. */
static inline void know_communicator(struct arguments *call)
{
    if (unlikely(call->object == &objects_unknown)) call->object = communicators_adopt(call->comm);
}

static inline void intend_collective(struct record *record, const struct object *object, uint8_t variant,
                                     int32_t root)
{
    record_intend(record, (struct operation){.kind = RANKLINE_OP_COLLECTIVE,
                                             .variant = variant,
                                             .object = object->number,
                                             .peer = root,
                                             .ordinal = object->ordinal + 1});
}

/* A collective with no root and no data. If it `happens` now, it takes the object's next ordinal. */
static inline struct operation collective_on(struct object *object, uint8_t variant, bool happens)
{
    return (struct operation){.kind = RANKLINE_OP_COLLECTIVE,
                              .variant = variant,
                              .size_class = object->size_class,
                              .object = object->number,
                              .peer = RANKLINE_PEER_NONE,
                              .ordinal = happens && object != &objects_unknown ? ++object->ordinal : 0};
}

/* Records that all of the call's communicator have made an object with its members. */
struct object *make_alike(struct record *record, struct arguments *call, word handle,
                          enum rankline_object_kind kind);

/* Ranks may start the persistent collectives of a communicator in different orders. So each is recorded on a
 * copy of its own, whose number this returns. */
uint32_t communicators_add_series(struct object *comm, uint32_t site);

void name_object(const struct object *object, const char *name);

HOOK(before_derive);
HOOK(after_derive);
#define before_duplicate before_derive
HOOK(after_duplicate);
#define before_assemble no_hook
HOOK(after_assemble);
HOOK(before_destroy);
HOOK(after_destroy);
#define before_name no_hook
HOOK(after_name);

#endif
