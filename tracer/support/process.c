#include "process.h"

#include "digest.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *read_short_file(const char *path, char *text, unsigned size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? 0 : read(file, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    if (file >= 0) close(file);
    return text;
}

uint64_t process_boot_identity(void)
{
    char boot[64];
    struct stat namespace = {0};
    stat("/proc/self/ns/pid", &namespace);
    return digest_text(read_short_file("/proc/sys/kernel/random/boot_id", boot, sizeof boot),
                       namespace.st_ino);
}

uint64_t process_start_time(uint32_t process_id)
{
    enum { STATE_FIELD = 3, START_FIELD = 22 };
    char path[32], text[1024];
    snprintf(path, sizeof path, "/proc/%u/stat", process_id);
    /* The second field is the program's name, which may hold spaces and parentheses. */
    const char *field = strrchr(read_short_file(path, text, sizeof text), ')');
    if (!field || strncmp(field, ") Z", 3) == 0) return 0;
    for (int number = STATE_FIELD; field && number <= START_FIELD; number++) field = strchr(field + 1, ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}
