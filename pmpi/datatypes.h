/* Hooks of the calls that make and free datatypes, whose handles MPI reuses. */
#ifndef DATATYPES_H
#define DATATYPES_H

#include "arguments.h"
#include "objects.h"

#define before_new_type no_hook

static inline HOOK(after_new_type)
{
    objects_add_type(*call->new_type, record->site);
}

static inline HOOK(before_free_type)
{
    call->handle = call->old_type ? (word)*call->old_type : 0;
    call->sequence = objects_find(call->handle)->serial;
}

static inline HOOK(after_free_type)
{
    objects_remove(call->handle, call->sequence);
}

#endif
