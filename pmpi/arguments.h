/* A call's arguments by their meaning, as calls.table names them, so that one hook serves every form of a
 * call.
 *
 * before_<hook> runs ahead of the real call, when the arguments may be wrong, and so never asks MPI about
 * them. after_<hook> runs if the call succeeded, and adds the operations. */
#ifndef ARGUMENTS_H
#define ARGUMENTS_H

#include "library.h"
#include "record.h"

/* An array of int or, in a large-count call, of MPI_Count. */
struct counts {
    const void *items;
    bool wide;
};
#define COUNTS(array) ((struct counts){(array), sizeof *(array) == sizeof(MPI_Count)})

enum { SCRATCH_REQUESTS = 32 };

union saved_request {
    MPI_Request handle;
    struct request *request;
};

/* What hooks hand to MPI. It is apart from the arguments, which can then stay in registers. */
struct scratch {
    MPI_Status statuses[SCRATCH_REQUESTS];
    union saved_request saved[SCRATCH_REQUESTS];
};

struct arguments {
    /* Which form of the call this is. */
    uint8_t variant, flags;
    bool is_poll, is_persistent;
    bool has_request, has_requests, has_flag, has_status, has_statuses, has_message, has_index, has_indices;

    const void *buffer, *receive_buffer;
    MPI_Count count, receive_count;
    struct counts counts, receive_counts;
    MPI_Datatype type, receive_type;
    const MPI_Datatype *types, *receive_types;
    int peer, tag, source, source_tag, root, partitions, lock_type;
    MPI_Op op;
    MPI_Group group;
    const char *name;

    MPI_Comm comm, *new_comm, *old_comm;
    MPI_Win window, *new_window, *old_window;
    MPI_File file, *new_file, *old_file;
    MPI_Datatype *new_type, *old_type;
    MPI_Message *message;

    int request_count;
    MPI_Request *request, *requests, peeked;
    MPI_Status *status, *statuses;
    int *flag, *index, *indices, *done_count;

    /* From the before hook to the after hook. */
    struct scratch *scratch;
    struct object *object;
    union saved_request *saved;
    void *allocated;
    uint64_t sequence, type_size;
    word handle;
    struct operation operation;
    int result;
};

#define HOOK(name)                                                                                           \
    void name(__attribute__((unused)) struct record *record, __attribute__((unused)) struct arguments *call)

static inline HOOK(no_hook)
{
}

/* Programs often ignore the status, which is where the real source, tag and size are. */
static inline void keep_status(struct arguments *call)
{
    if (call->has_status && call->status == MPI_STATUS_IGNORE) call->status = call->scratch->statuses;
}

#endif
