/* Records the program's file I/O among its thread's calls. Left out are the calls of MPI and of the tracer,
 * and those made where no lock may be taken: in a signal handler, in the child of a vfork, under the loader's
 * lock. Every function here keeps errno.
 *
 *     struct io io = io_on_descriptor(number);   the real call   if (io.start) io_end(...); */
#ifndef IO_H
#define IO_H

#include "clock.h"
#include "descriptors.h"
#include "recorder.h"
#include "recording.h"
#include "watched.h"

/* Who is calling what. Only for use in an interposed function. */
struct io_call {
    const struct function *function;
    uintptr_t caller;
};
#define IO_CALL(name, role)                                                                                  \
    __extension__({                                                                                          \
        static const struct function function = {name, RANKLINE_ROLE_POSIX_##role};                          \
        (struct io_call){&function, (uintptr_t)__builtin_return_address(0)};                                 \
    })

struct io {
    uint64_t start; /* 0 if the call is not recorded */
    uint32_t file;
};

extern bool io_enabled __attribute__((visibility("hidden")));

static inline bool io_is_programs(void)
{
    if (!io_enabled || recording_gate() != GATE_OPEN) return false;
    const struct live_slot *slot = recorder_self->stream.slot;
    return !guard_depth && !watched_self.is_helper && !watched_self.in_io && !(slot && slot->in_call);
}

/* Whether the thread may take the lock and allocate. Costs two system calls. */
bool io_can_record(void);

/* The descriptor, if a call on it is to be recorded. */
static inline struct descriptor *io_descriptor(int number)
{
    struct descriptor *descriptor = io_is_programs() ? descriptor_at(number) : NULL;
    if (!descriptor || descriptor->file == FILE_IGNORED) return NULL;
    if (likely(descriptor->file != FILE_UNKNOWN)) return descriptor;
    return io_can_record() && descriptor_identify(number) != FILE_IGNORED ? descriptor : NULL;
}

static inline struct io io_begin(uint32_t file)
{
    watched_self.in_io = true;
    return (struct io){clock_now(), file};
}

static inline struct io io_on_descriptor(int number)
{
    const struct descriptor *descriptor = io_descriptor(number);
    return descriptor ? io_begin(descriptor->file) : (struct io){0};
}

static inline struct io io_on_path(void)
{
    return io_is_programs() ? io_begin(FILE_UNKNOWN) : (struct io){0};
}

/* False if the call could not be recorded after all. */
bool io_end(struct io io, struct io_call call, enum rankline_io variant, uint64_t bytes);

/* For a call that returned a new descriptor, or -1. Needed also if the call is not recorded. */
void io_end_open(struct io io, struct io_call call, int number);
void io_end_path(struct io io, struct io_call call, int folder, const char *path, bool succeeded);

/* Records the bytes that have only been through a descriptor's stdio buffer, before it is closed. */
void io_settle(int number);
void io_settle_all(void);

void io_start(void);

#endif
