/* The POSIX calls on files, under all the names that the C library's headers turn them into. */
#include "interpose.h"
#include "io.h"
#include <fcntl.h>
#include <stdarg.h>
#include <sys/uio.h>

#define TRANSFER(name, shown, variant, parameters, ...)                                                      \
    INTERPOSE(ssize_t, name, parameters)                                                                     \
    {                                                                                                        \
        struct io io = io_on_descriptor(number);                                                             \
        ssize_t result = REAL(name)(__VA_ARGS__);                                                            \
        if (io.start) io_end(io, IO_CALL(shown, IO), variant, result > 0 ? result : 0);                      \
        return result;                                                                                       \
    }

#define PLAIN(name, variant)                                                                                 \
    TRANSFER(name, #name, variant, (int number, void *data, size_t size), number, data, size)
#define PLACED(name, shown, variant)                                                                         \
    TRANSFER(name, shown, variant, (int number, void *data, size_t size, off_t place), number, data, size,   \
             place)
#define VECTOR(name, variant)                                                                                \
    TRANSFER(name, #name, variant, (int number, const struct iovec *parts, int count), number, parts, count)
#define PLACED_VECTOR(name, shown, variant)                                                                  \
    TRANSFER(name, shown, variant, (int number, const struct iovec *parts, int count, off_t place), number,  \
             parts, count, place)
#define FLAGGED_VECTOR(name, shown, variant)                                                                 \
    TRANSFER(name, shown, variant,                                                                           \
             (int number, const struct iovec *parts, int count, off_t place, int flags), number, parts,      \
             count, place, flags)
#define CHECKED_PREAD(name)                                                                                  \
    TRANSFER(name, "pread", RANKLINE_READ, (int number, void *data, size_t size, off_t place, size_t room),  \
             number, data, size, place, room)

#define ON_DESCRIPTOR(type, name, shown, role, variant, parameters, ...)                                     \
    INTERPOSE(type, name, parameters)                                                                        \
    {                                                                                                        \
        struct io io = io_on_descriptor(number);                                                             \
        type result = REAL(name)(__VA_ARGS__);                                                               \
        if (io.start) io_end(io, IO_CALL(shown, role), variant, 0);                                          \
        return result;                                                                                       \
    }

#define SYNC(name) ON_DESCRIPTOR(int, name, #name, IO, RANKLINE_IO_FLUSH, (int number), number)
#define ABOUT(type, name, shown, ...)                                                                        \
    ON_DESCRIPTOR(type, name, shown, METADATA, RANKLINE_IO_METADATA, __VA_ARGS__)

#define ON_PATH(name, shown, folder, parameters, ...)                                                        \
    INTERPOSE(int, name, parameters)                                                                         \
    {                                                                                                        \
        struct io io = io_on_path();                                                                         \
        int result = REAL(name)(__VA_ARGS__);                                                                \
        if (io.start) io_end_path(io, IO_CALL(shown, METADATA), folder, path, result == 0);                  \
        return result;                                                                                       \
    }

#define OPEN_BODY(name, shown, ...)                                                                          \
    struct io io = io_on_path();                                                                             \
    int result = REAL(name)(__VA_ARGS__);                                                                    \
    io_end_open(io, IO_CALL(shown, METADATA), result);                                                       \
    return result;

#define OPEN(name, shown, parameters, ...)                                                                   \
    INTERPOSE(int, name, parameters)                                                                         \
    {                                                                                                        \
        OPEN_BODY(name, shown, __VA_ARGS__)                                                                  \
    }

#define OPEN_WITH_MODE(name, shown, parameters, ...)                                                         \
    INTERPOSE(int, name, parameters)                                                                         \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, flags);                                                                               \
        mode_t mode = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(rest, mode_t) : 0;        \
        va_end(rest);                                                                                        \
        OPEN_BODY(name, shown, __VA_ARGS__, mode)                                                            \
    }

/* clang-format off */

/* The calls that also have a name for large files. On a 64-bit machine, both are the same function. */
#define SIZED(bits) \
    PLACED(pread##bits, "pread", RANKLINE_READ) \
    PLACED(pwrite##bits, "pwrite", RANKLINE_WRITE) \
    PLACED_VECTOR(preadv##bits, "preadv", RANKLINE_READ) \
    PLACED_VECTOR(pwritev##bits, "pwritev", RANKLINE_WRITE) \
    CHECKED_PREAD(__pread##bits##_chk) \
    ABOUT(off_t, lseek##bits, "lseek", (int number, off_t place, int from), number, place, from) \
    ABOUT(int, ftruncate##bits, "ftruncate", (int number, off_t size), number, size) \
    ABOUT(int, posix_fallocate##bits, "posix_fallocate", (int number, off_t place, off_t size), \
          number, place, size) \
    ON_PATH(truncate##bits, "truncate", AT_FDCWD, (const char *path, off_t size), path, size) \
    OPEN_WITH_MODE(open##bits, "open", (const char *path, int flags, ...), path, flags) \
    OPEN_WITH_MODE(openat##bits, "openat", (int folder, const char *path, int flags, ...), \
                   folder, path, flags) \
    OPEN(__open##bits##_2, "open", (const char *path, int flags), path, flags) \
    OPEN(__openat##bits##_2, "openat", (int folder, const char *path, int flags), folder, path, flags) \
    OPEN(creat##bits, "creat", (const char *path, mode_t mode), path, mode) \
    OPEN(mkstemp##bits, "mkstemp", (char *pattern), pattern) \
    OPEN(mkostemp##bits, "mkostemp", (char *pattern, int flags), pattern, flags) \
    STATS(bits)

#if __GLIBC_PREREQ(2, 33)
#define STATS(bits) \
    ABOUT(int, fstat##bits, "fstat", (int number, void *status), number, status) \
    ON_PATH(stat##bits, "stat", AT_FDCWD, (const char *path, void *status), path, status) \
    ON_PATH(lstat##bits, "lstat", AT_FDCWD, (const char *path, void *status), path, status) \
    ON_PATH(fstatat##bits, "fstatat", folder, (int folder, const char *path, void *status, int flags), \
            folder, path, status, flags)
#else
#define STATS(bits) \
    ABOUT(int, __fxstat##bits, "fstat", (int form, int number, void *status), form, number, status) \
    ON_PATH(__xstat##bits, "stat", AT_FDCWD, (int form, const char *path, void *status), form, path, status) \
    ON_PATH(__lxstat##bits, "lstat", AT_FDCWD, (int form, const char *path, void *status), form, path, status)
#endif

SIZED()
SIZED(64)
PLAIN(read, RANKLINE_READ)
PLAIN(write, RANKLINE_WRITE)
VECTOR(readv, RANKLINE_READ)
VECTOR(writev, RANKLINE_WRITE)
#if __GLIBC_PREREQ(2, 26)
FLAGGED_VECTOR(preadv2, "preadv", RANKLINE_READ)
FLAGGED_VECTOR(preadv64v2, "preadv", RANKLINE_READ)
FLAGGED_VECTOR(pwritev2, "pwritev", RANKLINE_WRITE)
FLAGGED_VECTOR(pwritev64v2, "pwritev", RANKLINE_WRITE)
#endif
TRANSFER(__read_chk, "read", RANKLINE_READ, (int number, void *data, size_t size, size_t room),
         number, data, size, room)
SYNC(fsync)
SYNC(fdatasync)
ON_PATH(access, "access", AT_FDCWD, (const char *path, int mode), path, mode)
ON_PATH(mkdir, "mkdir", AT_FDCWD, (const char *path, mode_t mode), path, mode)
ON_PATH(rmdir, "rmdir", AT_FDCWD, (const char *path), path)
ON_PATH(remove, "remove", AT_FDCWD, (const char *path), path)
ON_PATH(unlink, "unlink", AT_FDCWD, (const char *path), path)
ON_PATH(unlinkat, "unlinkat", folder, (int folder, const char *path, int flags), folder, path, flags)
ON_PATH(rename, "rename", AT_FDCWD, (const char *path, const char *new_path), path, new_path)

INTERPOSE(int, close, (int number))
/* clang-format on */
{
    io_settle(number);
    struct io io = io_on_descriptor(number);
    /* Before as well, since another thread may get the number at once. */
    descriptor_forget(number);
    int result = REAL(close)(number);
    descriptor_forget(number);
    if (io.start) io_end(io, IO_CALL("close", METADATA), RANKLINE_IO_METADATA, 0);
    return result;
}

static int renewed(int number)
{
    descriptor_forget(number);
    return number;
}

INTERPOSE(int, dup, (int number))
{
    return renewed(REAL(dup)(number));
}

INTERPOSE(int, dup2, (int number, int copy))
{
    return renewed(REAL(dup2)(number, copy));
}

INTERPOSE(int, dup3, (int number, int copy, int flags))
{
    return renewed(REAL(dup3)(number, copy, flags));
}

#if __GLIBC_PREREQ(2, 34)
static void forget_all(void)
{
    for (int number = 0; number < descriptors_end; number++) descriptor_forget(number);
}

INTERPOSE(int, close_range, (unsigned first, unsigned last, int flags))
{
    forget_all();
    return REAL(close_range)(first, last, flags);
}

INTERPOSE(void, closefrom, (int first))
{
    forget_all();
    REAL(closefrom)(first);
}
#endif
