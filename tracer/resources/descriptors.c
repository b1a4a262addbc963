#include "descriptors.h"

#include "array.h"
#include "digest.h"
#include "notebook.h"
#include "recording.h"
#include "table.h"
#include "vocabulary.h"
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NAMED_FILE_LIMIT = 4096 };

struct known_file {
    uint64_t key; /* of the path */
    uint32_t object;
};

struct descriptor descriptors[DESCRIPTOR_LIMIT];
int descriptors_end;
static TABLE(struct known_file) files;
/* Under the lock. Not on the stack, since the program's threads may have little of it. */
static char whole_path[2 * PATH_MAX];

static uint32_t define(const char *name)
{
    uint64_t key = digest_text(name, RANKLINE_POSIX_FILE);
    if (*name == '/' && files.count >= NAMED_FILE_LIMIT && !table_find(&files, &key))
        key = digest_text(name = FILES_FURTHER, RANKLINE_POSIX_FILE);
    struct known_file *file = table_put(&files, &key);
    if (!file || file->object) return file ? file->object : FILE_IGNORED;
    struct note_object note = {key, file->object = recording_new_object(), RANKLINE_POSIX_FILE};
    struct note_name named = {note.object};
    NOTE(NOTE_OBJECT, PIECE(note));
    NOTE(NOTE_NAME, PIECE(named), piece_text(name));
    return note.object;
}

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static uint32_t file_at(const char *path)
{
    bool is_kernels = begins_with(path, "/proc/") || begins_with(path, "/sys/") ||
                      (begins_with(path, "/dev/") && !begins_with(path, "/dev/shm/"));
    return *path != '/' || is_kernels ? FILE_IGNORED : define(path);
}

/* Puts the path of a descriptor, or of the working folder, into whole_path. Returns its length, or 0. */
static size_t find_path(int number)
{
    static const char deleted[] = " (deleted)";
    char link[40];
    snprintf(link, sizeof link, number == AT_FDCWD ? "/proc/self/cwd" : "/proc/self/fd/%d", number);
    ssize_t length = readlink(link, whole_path, PATH_MAX);
    if (length < 0) length = 0;
    ssize_t shorter = length - (ssize_t)strlen(deleted);
    if (shorter > 0 && memcmp(whole_path + shorter, deleted, strlen(deleted)) == 0) length = shorter;
    whole_path[length] = '\0';
    return length;
}

uint32_t descriptor_identify(int number)
{
    LOCKED;
    struct stat status;
    if (!descriptor_at(number) || fstat(number, &status) != 0) return FILE_IGNORED;
    uint32_t file = FILE_IGNORED;
    if (S_ISREG(status.st_mode) || S_ISBLK(status.st_mode)) {
        find_path(number);
        file = S_ISBLK(status.st_mode) ? define(whole_path) : file_at(whole_path);
    }
    if (number >= descriptors_end) descriptors_end = number + 1;
    return descriptors[number].file = file;
}

uint32_t descriptor_identify_path(int folder, const char *path)
{
    LOCKED;
    size_t length = 0;
    if (*path != '/' && !(length = find_path(folder))) return FILE_IGNORED;
    while (begins_with(path, "./")) path += strlen("./");
    if (strcmp(path, ".") == 0) path++;
    snprintf(whole_path + length, PATH_MAX, "%s%s", length > 1 && *path ? "/" : "", path);
    return file_at(whole_path);
}

uint32_t descriptor_failures(void)
{
    LOCKED;
    return define(FILES_FAILED);
}
