#include "reading.h"

#include "digest.h"
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

void *reading_keep(struct reading *reading, const void *bytes, size_t size)
{
    void *kept = must(calloc(1, size ? size : 1));
    if (bytes) memcpy(kept, bytes, size);
    return *must(array_push(&reading->owned)) = kept;
}

const char *reading_text(struct reading *reading, const char *text)
{
    uint64_t key = digest_text(text, 0);
    struct known_text *known = must(table_put(&reading->texts, &key));
    if (!known->text) known->text = reading_keep(reading, text, strlen(text) + 1);
    return known->text;
}

uint32_t reading_number(struct reading *reading, enum numbered table, uint64_t digest, size_t next)
{
    uint64_t parts[] = {digest, table}, key = digest_bytes(parts, sizeof parts, 0);
    struct known_number *known = must(table_put(&reading->numbers, &key));
    if (!known->number) known->number = next + 1;
    return known->number - 1;
}

void reading_damage(struct reading *reading, uint32_t rank, const char *file, struct rankline_span lost,
                    const char *format, ...)
{
    char text[512];
    uint32_t before = reading->rank_sources[rank].damage_count++;
    if (before > DAMAGES_PER_RANK) return;
    if (before == DAMAGES_PER_RANK) lost = WHOLE_RUN;
    int length = snprintf(text, sizeof text, "raw/%u.%s ", rank, file);
    va_list arguments;
    va_start(arguments, format);
    if (before < DAMAGES_PER_RANK)
        vsnprintf(text + length, sizeof text - length, format, arguments);
    else
        snprintf(text + length, sizeof text - length, "is damaged in more places than are listed.");
    va_end(arguments);
    *must(array_push(&reading->damages)) = (struct rankline_damage){rank, lost, reading_text(reading, text)};
}

void reading_refuse(struct reading *reading, const char *format, ...)
{
    if (reading->refusal.text[0]) return;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reading->refusal.text, sizeof reading->refusal.text, format, arguments);
    va_end(arguments);
}

bool reading_refuse_version(struct reading *reading, unsigned version)
{
    if (version <= FORMAT_VERSION) return false;
    reading_refuse(reading,
                   "%s has format version %u, and this Rankline reads version %d: use a newer Rankline",
                   reading->public.directory, version, FORMAT_VERSION);
    return true;
}

struct raw_file raw_open(int folder, const char *name)
{
    struct raw_file file = {.descriptor = -1};
    struct stat status;
    /* Asked first, because merely opening a device can have an effect. */
    if (fstatat(folder, name, &status, 0) != 0) return file;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    if (!S_ISREG(status.st_mode)) return file;
    file.descriptor = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    /* Asked again, because a network file system brings its sizes up to date on opening. */
    if (file.descriptor >= 0) fstat(file.descriptor, &status);
    file.size = status.st_size;
    file.time_ns = (uint64_t)status.st_mtim.tv_sec * 1000000000U + status.st_mtim.tv_nsec;
    return file;
}

struct raw_file raw_open_rank(const struct reading *reading, uint32_t rank, const char *suffix)
{
    char name[32];
    snprintf(name, sizeof name, "%u.%s", rank, suffix);
    return raw_open(reading->folder, name);
}

bool raw_read(const struct raw_file *file, uint64_t offset, void *to, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t length = pread(file->descriptor, (char *)to + done, size - done, (off_t)(offset + done));
        if (length > 0)
            done += length;
        else if (length == 0 || errno != EINTR)
            return false;
    }
    return true;
}

void raw_close(struct raw_file *file)
{
    if (file->descriptor >= 0) close(file->descriptor);
    file->descriptor = -1;
}
