/* Which file each descriptor is open on. Only regular files and disks are recorded. */
#ifndef DESCRIPTORS_H
#define DESCRIPTORS_H

#include "guard.h"
#include <stddef.h>
#include <stdint.h>

enum { DESCRIPTOR_LIMIT = 65536, FILE_UNKNOWN = 0, FILE_IGNORED = INT32_MAX };

struct descriptor {
    uint32_t file;        /* an object, or one of the two above */
    uint64_t buffered[2]; /* bytes read from and written to a stdio buffer since the last row */
};
extern struct descriptor descriptors[DESCRIPTOR_LIMIT] __attribute__((visibility("hidden")));
/* Above every descriptor that has had a file. */
extern int descriptors_end;

static inline struct descriptor *descriptor_at(int number)
{
    return (unsigned)number < DESCRIPTOR_LIMIT ? &descriptors[number] : NULL;
}

/* The number is closed, or open on something new. Safe anywhere, also in the child of a vfork. */
static inline void descriptor_forget(int number)
{
    struct descriptor *descriptor = descriptor_at(number);
    if (descriptor && descriptor->file != FILE_UNKNOWN) descriptor->file = FILE_UNKNOWN;
}

/* These return an object or FILE_IGNORED, and take the lock. */
uint32_t descriptor_identify(int number);
/* `folder` is a descriptor or AT_FDCWD. The path must be one that the kernel has accepted. */
uint32_t descriptor_identify_path(int folder, const char *path);
/* The one object for calls on a path that failed. */
uint32_t descriptor_failures(void);

#endif
