/* The stdio calls. Most only touch the stream's buffer, and get no row: their bytes are added to the next
 * call that reaches the file. The buffer's pointers, which glibc's own macros use, tell the two kinds apart.
 */
#include "interpose.h"
#include "io.h"
#include <stdarg.h>
#include <stdio.h>

enum { IS_FILE_BUFFER = 0x2000 }; /* in glibc's flags; a stream in memory has no descriptor */
#define SIZE_UNKNOWN SIZE_MAX

struct transfer {
    struct descriptor *descriptor; /* NULL if the call is not recorded */
    struct io io;                  /* not begun if the call is sure to stay in the buffer */
    const char *place, *limit;     /* in the buffer, before the call */
};

static int number_of(const FILE *stream)
{
    return stream && stream->_flags & IS_FILE_BUFFER ? stream->_fileno : -1;
}

static const char *place_in(const FILE *stream, enum rankline_io variant)
{
    return variant == RANKLINE_READ ? stream->_IO_read_ptr : stream->_IO_write_ptr;
}

static inline struct transfer begin(const FILE *stream, enum rankline_io variant, size_t size)
{
    struct transfer transfer = {io_enabled ? io_descriptor(number_of(stream)) : NULL};
    if (!transfer.descriptor) return transfer;
    transfer.place = place_in(stream, variant);
    transfer.limit = variant == RANKLINE_READ ? stream->_IO_read_end : stream->_IO_write_end;
    if (transfer.place > transfer.limit || size > (size_t)(transfer.limit - transfer.place))
        transfer.io = io_begin(transfer.descriptor->file);
    return transfer;
}

static void add_buffered(struct descriptor *descriptor, enum rankline_io variant, uint64_t bytes)
{
    __atomic_fetch_add(&descriptor->buffered[variant], bytes, __ATOMIC_RELAXED);
}

static void end_with_row(const struct transfer *transfer, struct io_call call, enum rankline_io variant,
                         size_t bytes)
{
    bytes += __atomic_exchange_n(&transfer->descriptor->buffered[variant], 0, __ATOMIC_RELAXED);
    if (!io_end(transfer->io, call, variant, bytes)) add_buffered(transfer->descriptor, variant, bytes);
}

static inline void end(const struct transfer *transfer, const FILE *stream, struct io_call call,
                       enum rankline_io variant, size_t bytes)
{
    if (transfer->io.start && (uintptr_t)place_in(stream, variant) - (uintptr_t)transfer->place != bytes) {
        end_with_row(transfer, call, variant, bytes);
    } else {
        watched_self.in_io = false;
        add_buffered(transfer->descriptor, variant, bytes);
    }
}

/* What fscanf took, which it does not say. Right unless it went through a whole buffer. */
static size_t scanned(const struct transfer *transfer, const FILE *stream)
{
    if (stream->_IO_read_end == transfer->limit && stream->_IO_read_ptr >= transfer->place)
        return stream->_IO_read_ptr - transfer->place;
    return (transfer->limit - transfer->place) + (stream->_IO_read_ptr - stream->_IO_read_base);
}

/* `size` is what the call may move at most, and `bytes` what it did move, given its `result`. */
#define BODY(type, shown, variant, stream, size, bytes, call)                                                \
    struct transfer transfer = begin(stream, variant, size);                                                 \
    type result = call;                                                                                      \
    if (transfer.descriptor) end(&transfer, stream, IO_CALL(shown, IO), variant, bytes);

#define TRANSFER(type, name, shown, variant, stream, size, bytes, parameters, ...)                           \
    INTERPOSE(type, name, parameters)                                                                        \
    {                                                                                                        \
        BODY(type, shown, variant, stream, size, bytes, REAL(name)(__VA_ARGS__))                             \
        return result;                                                                                       \
    }

/* A function that takes a format and a va_list, and its twin that takes the arguments themselves. */
#define LIST(...) __VA_ARGS__
#define FORMATTED(name, v_name, shown, variant, stream, bytes, parameters, ...)                              \
    TRANSFER(int, v_name, shown, variant, stream, SIZE_UNKNOWN, bytes, (LIST parameters, va_list rest),      \
             __VA_ARGS__, rest)                                                                              \
    INTERPOSE(int, name, (LIST parameters, ...))                                                             \
    {                                                                                                        \
        va_list rest;                                                                                        \
        va_start(rest, format);                                                                              \
        BODY(int, shown, variant, stream, SIZE_UNKNOWN, bytes, REAL(v_name)(__VA_ARGS__, rest))              \
        va_end(rest);                                                                                        \
        return result;                                                                                       \
    }

#define PRINT(name, v_name, shown, stream, ...)                                                              \
    FORMATTED(name, v_name, shown, RANKLINE_WRITE, stream, result > 0 ? result : 0, __VA_ARGS__)
#define SCAN(prefix)                                                                                         \
    FORMATTED(prefix##fscanf, prefix##vfscanf, "fscanf", RANKLINE_READ, stream, scanned(&transfer, stream),  \
              (FILE * stream, const char *format), stream, format)                                           \
    FORMATTED(prefix##scanf, prefix##vscanf, "scanf", RANKLINE_READ, stdin, scanned(&transfer, stdin),       \
              (const char *format), format)

#define READ(type, name, shown, ...) TRANSFER(type, name, shown, RANKLINE_READ, __VA_ARGS__)
#define WRITE(type, name, shown, ...) TRANSFER(type, name, shown, RANKLINE_WRITE, __VA_ARGS__)

/* Writes out the buffer, if it holds anything. */
#define FLUSH(name)                                                                                          \
    INTERPOSE(int, name, (FILE * stream))                                                                    \
    {                                                                                                        \
        bool holds = stream && stream->_IO_write_ptr > stream->_IO_write_base;                               \
        struct transfer transfer =                                                                           \
            holds ? begin(stream, RANKLINE_WRITE, SIZE_UNKNOWN) : (struct transfer){0};                      \
        int result = REAL(name)(stream);                                                                     \
        if (transfer.descriptor) end_with_row(&transfer, IO_CALL("fflush", IO), RANKLINE_WRITE, 0);          \
        return result;                                                                                       \
    }

#define SEEK(name)                                                                                           \
    INTERPOSE(int, name, (FILE * stream, off_t place, int from))                                             \
    {                                                                                                        \
        struct io io = io_on_descriptor(number_of(stream));                                                  \
        int result = REAL(name)(stream, place, from);                                                        \
        if (io.start) io_end(io, IO_CALL("fseek", METADATA), RANKLINE_IO_METADATA, 0);                       \
        return result;                                                                                       \
    }

#define OPEN(name, shown, closed, parameters, ...)                                                           \
    INTERPOSE(FILE *, name, parameters)                                                                      \
    {                                                                                                        \
        io_settle(closed);                                                                                   \
        descriptor_forget(closed);                                                                           \
        struct io io = io_on_path();                                                                         \
        FILE *result = REAL(name)(__VA_ARGS__);                                                              \
        io_end_open(io, IO_CALL(shown, METADATA), number_of(result));                                        \
        return result;                                                                                       \
    }

/* clang-format off */
#define LOCKING(form) \
    READ(size_t, fread##form, "fread", stream, size * count, size * result, \
         (void *data, size_t size, size_t count, FILE *stream), data, size, count, stream) \
    READ(size_t, __fread##form##_chk, "fread", stream, size * count, size * result, \
         (void *data, size_t room, size_t size, size_t count, FILE *stream), \
         data, room, size, count, stream) \
    READ(char *, fgets##form, "fgets", stream, size, result ? strlen(result) : 0, \
         (char *line, int size, FILE *stream), line, size, stream) \
    READ(char *, __fgets##form##_chk, "fgets", stream, size, result ? strlen(result) : 0, \
         (char *line, size_t room, int size, FILE *stream), line, room, size, stream) \
    READ(int, fgetc##form, "fgetc", stream, 1, result != EOF, (FILE *stream), stream) \
    READ(int, getc##form, "fgetc", stream, 1, result != EOF, (FILE *stream), stream) \
    WRITE(size_t, fwrite##form, "fwrite", stream, size * count, size * result, \
          (const void *data, size_t size, size_t count, FILE *stream), data, size, count, stream) \
    WRITE(int, fputs##form, "fputs", stream, SIZE_UNKNOWN, result < 0 ? 0 : strlen(text), \
          (const char *text, FILE *stream), text, stream) \
    WRITE(int, fputc##form, "fputc", stream, 1, result != EOF, (int letter, FILE *stream), letter, stream) \
    WRITE(int, putc##form, "fputc", stream, 1, result != EOF, (int letter, FILE *stream), letter, stream) \
    WRITE(int, putchar##form, "putchar", stdout, 1, result != EOF, (int letter), letter) \
    FLUSH(fflush##form)

#define SIZED(bits) \
    SEEK(fseeko##bits) \
    OPEN(fopen##bits, "fopen", -1, (const char *path, const char *mode), path, mode) \
    OPEN(freopen##bits, "freopen", number_of(stream), (const char *path, const char *mode, FILE *stream), \
         path, mode, stream) \
    OPEN(tmpfile##bits, "tmpfile", -1, (void), )

#define DELIMITED(name) \
    READ(ssize_t, name, "getline", stream, SIZE_UNKNOWN, result > 0 ? result : 0, \
         (char **line, size_t *room, int delimiter, FILE *stream), line, room, delimiter, stream)

LOCKING()
LOCKING(_unlocked)
SIZED()
SIZED(64)
SEEK(fseek)
DELIMITED(getdelim)
DELIMITED(__getdelim)
READ(ssize_t, getline, "getline", stream, SIZE_UNKNOWN, result > 0 ? result : 0,
     (char **line, size_t *room, FILE *stream), line, room, stream)
WRITE(int, puts, "puts", stdout, SIZE_UNKNOWN, result < 0 ? 0 : strlen(text) + 1, (const char *text), text)
PRINT(fprintf, vfprintf, "fprintf", stream, (FILE *stream, const char *format), stream, format)
PRINT(__fprintf_chk, __vfprintf_chk, "fprintf", stream, (FILE *stream, int level, const char *format),
      stream, level, format)
PRINT(printf, vprintf, "printf", stdout, (const char *format), format)
PRINT(__printf_chk, __vprintf_chk, "printf", stdout, (int level, const char *format), level, format)
SCAN()
SCAN(__isoc99_)
#if __GLIBC_PREREQ(2, 38)
SCAN(__isoc23_)
#endif

INTERPOSE(int, fclose, (FILE *stream))
/* clang-format on */
{
    int number = number_of(stream);
    io_settle(number);
    struct io io = io_on_descriptor(number);
    descriptor_forget(number);
    int result = REAL(fclose)(stream);
    descriptor_forget(number);
    if (io.start) io_end(io, IO_CALL("fclose", METADATA), RANKLINE_IO_METADATA, 0);
    return result;
}
