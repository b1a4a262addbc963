#include "files.h"

#include "requests.h"

static void add_metadata(struct record *record, uint32_t file)
{
    if (file)
        record_add(record, (struct operation){.kind = RANKLINE_OP_IO,
                                              .flags = RANKLINE_FLAG_COLLECTIVE,
                                              .variant = RANKLINE_IO_METADATA,
                                              .object = file});
}

HOOK(after_open_file)
{
    const struct object *file = make_alike(record, call, (word)*call->new_file, RANKLINE_MPI_FILE);
    name_object(file, call->name);
    add_metadata(record, file->number);
}

HOOK(after_close_file)
{
    add_metadata(record, call->operation.object);
    after_destroy(record, call);
}

HOOK(before_io)
{
    call->object = objects_find((word)call->file);
    call->operation = (struct operation){.kind = RANKLINE_OP_IO,
                                         .flags = call->flags,
                                         .variant = call->variant,
                                         .object = call->object->number};
    struct operation intent = call->operation;
    intent.peer = RANKLINE_PEER_NONE;
    record_intend(record, intent);
    keep_status(call);
}

/* Only a read can succeed with fewer bytes than were asked for. */
static void add_transfer(struct record *record, struct arguments *call, uint64_t bytes)
{
    if (bytes && call->has_status && call->variant == RANKLINE_READ && status_bytes(call->status) < bytes)
        bytes = status_bytes(call->status);
    call->operation.bytes = bytes;
    request_post(record, call, call->operation, !call->operation.object, NULL);
}

HOOK(after_io)
{
    add_transfer(record, call, type_bytes(call->count, call->type));
}

HOOK(after_split_begin)
{
    if (call->object != &objects_unknown) call->object->split_bytes = type_bytes(call->count, call->type);
    add_metadata(record, call->object->number);
}

HOOK(after_split_end)
{
    call->operation.flags = RANKLINE_FLAG_COLLECTIVE;
    add_transfer(record, call, call->object->split_bytes);
}
