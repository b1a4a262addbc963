/* A preloaded stand-in for a file system that refuses what REFUSE names, "mapping" or "preallocation", on
 * files in a folder named raw. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool refuses(const char *what, int file)
{
    const char *refused = getenv("REFUSE");
    if (file < 0 || !refused || strcmp(refused, what) != 0) return false;
    char link[64], path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    if (readlink(link, path, sizeof path - 1) < 0 || !strstr(path, "/raw/")) return false;
    close(open("refused", O_CREAT | O_WRONLY, 0600)); /* tells the test that it was not idle */
    return true;
}

void *mmap(void *address, size_t length, int protection, int flags, int file, off_t offset)
{
    if (flags & MAP_SHARED && protection & PROT_WRITE && refuses("mapping", file)) {
        errno = ENODEV;
        return MAP_FAILED;
    }
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): dlsym may itself map memory */
    return (void *)syscall(SYS_mmap, address, length, protection, flags, file, offset);
}

int fallocate(int file, int mode, off_t offset, off_t length)
{
    if (!refuses("preallocation", file)) return (int)syscall(SYS_fallocate, file, mode, offset, length);
    errno = EOPNOTSUPP;
    return -1;
}

int posix_fallocate(int file, off_t offset, off_t length)
{
    if (refuses("preallocation", file)) return EOPNOTSUPP;
    return ((int (*)(int, off_t, off_t))dlsym(RTLD_NEXT, "posix_fallocate"))(file, offset, length);
}
