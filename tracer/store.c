#include "store.h"

#include "folder.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

struct file {
    char path[PATH_MAX + 32];
    int descriptor;
    struct stat identity;
    uint64_t size;
};

struct live_header *store_header;
static char folder[PATH_MAX];
static struct file log_file, live_file;
static ARRAY(struct extent *) mapped;

static int open_file(struct file *file, int flags)
{
    int descriptor = open(file->path, O_RDWR | O_CLOEXEC | flags, 0666);
    if (descriptor < 0) return errno;
    /* A program that was started with a standard stream closed must not print into our file. */
    if (descriptor <= STDERR_FILENO) {
        int low = descriptor;
        descriptor = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
        close(low);
    }
    file->descriptor = descriptor;
    return fstat(descriptor, &file->identity) ? errno : 0;
}

/* Programs do close descriptors that are not theirs, and the number may by now be one of their own files. */
static bool still_ours(const struct file *file, struct stat *now)
{
    return fstat(file->descriptor, now) == 0 && now->st_ino == file->identity.st_ino &&
           now->st_dev == file->identity.st_dev;
}

/* 0 if the file may grow by `size`, else an errno. Going past the limit would raise SIGXFSZ. */
static int prepare_growth(struct file *file, uint64_t size)
{
    struct rlimit limit;
    struct stat now;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && file->size + size > limit.rlim_cur) return EFBIG;
    return still_ours(file, &now) ? 0 : open_file(file, 0);
}

void store_add_trouble(enum rankline_trouble trouble, int cause)
{
    store_header->state.troubles |= trouble;
    if (!store_header->state.trouble_errno) store_header->state.trouble_errno = cause;
}

static int write_at(const struct file *file, struct piece bytes, uint64_t offset)
{
    while (bytes.size) {
        ssize_t written = pwrite(file->descriptor, bytes.bytes, bytes.size, (off_t)offset);
        if (written < 0 && errno == EINTR) continue;
        if (written <= 0) return written ? errno : ENOSPC;
        note_take(&bytes, written);
        offset += written;
    }
    return 0;
}

/* Writing has the same effect where a file system cannot preallocate. Returns 0 or an errno. */
static int allocate_live(size_t size)
{
    static char zeros[4096];
    int cause;
    do cause = posix_fallocate(live_file.descriptor, (off_t)live_file.size, (off_t)size);
    while (cause == EINTR);
    if (cause != EOPNOTSUPP && cause != EINVAL && cause != ENOSYS) return cause;
    for (size_t done = 0; done < size; done += sizeof zeros)
        if ((cause = write_at(&live_file, PIECE(zeros), live_file.size + done))) break;
    return cause;
}

/* The blocks are allocated first, since a store to a mapping that finds the disk full raises SIGBUS. */
static struct extent *map_extent(size_t size, int *cause)
{
    if (!array_reserve(&mapped, mapped.count + 1)) *cause = ENOMEM;
    if (!*cause) *cause = prepare_growth(&live_file, size);
    if (*cause) return NULL;
    *cause = allocate_live(size);
    if (!*cause) {
        struct extent *extent =
            mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, live_file.descriptor, (off_t)live_file.size);
        if (extent != MAP_FAILED) {
            live_file.size += size;
            return *array_push(&mapped) = extent;
        }
        *cause = errno;
    }
    if (ftruncate(live_file.descriptor, (off_t)live_file.size)) *cause = errno;
    return NULL;
}

bool store_holds(const struct extent *extent)
{
    ARRAY_EACH(held, &mapped)
        if (*held == extent) return true;
    return false;
}

void *store_add_extent(enum extent_kind kind, size_t size)
{
    size_t page = sysconf(_SC_PAGESIZE);
    size = (size + page - 1) / page * page;
    /* Without its header, the live file would mean nothing. */
    int cause = kind == EXTENT_HEADER || mapped.count ? 0 : EBADF;
    struct extent *extent = map_extent(size, &cause);
    if (!extent) extent = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (extent == MAP_FAILED) return NULL;
    *extent = (struct extent){.magic = LIVE_MAGIC, .version = FORMAT_VERSION, .kind = kind};
    __atomic_store_n(&extent->size, size, __ATOMIC_RELEASE);
    if (kind == EXTENT_HEADER) store_header = (struct live_header *)extent;
    if (cause) store_add_trouble(RANKLINE_TROUBLE_NO_MAPPING, cause);
    return extent;
}

int store_open(const char *directory, uint32_t rank)
{
    snprintf(folder, sizeof folder, "%s/raw", directory);
    snprintf(log_file.path, sizeof log_file.path, "%s/%u.log", folder, rank);
    snprintf(live_file.path, sizeof live_file.path, "%s/%u.live", folder, rank);
    int cause = open_file(&log_file, O_CREAT | O_EXCL);
    /* On a node-local disk, rank 0 has not made the folder. */
    if (cause == ENOENT && !(cause = folder_make(folder))) cause = open_file(&log_file, O_CREAT | O_EXCL);
    if (!cause) cause = open_file(&live_file, O_CREAT | O_EXCL);
    if (cause) return cause;
    if (!store_add_extent(EXTENT_HEADER, sizeof *store_header)) return ENOMEM;
    if (!mapped.count) unlink(live_file.path);
    return 0;
}

bool store_append(struct piece frame, int copies)
{
    int cause = frame.size ? prepare_growth(&log_file, copies * frame.size) : ENOMEM;
    for (int copy = 0; copy < copies && !cause; copy++) {
        cause = write_at(&log_file, frame, log_file.size + copy * frame.size);
        /* Half a frame would look like damage. */
        if (cause && ftruncate(log_file.descriptor, (off_t)log_file.size)) break;
    }
    if (cause)
        store_add_trouble(RANKLINE_TROUBLE_WRITE, cause);
    else
        log_file.size += copies * frame.size;
    return !cause;
}

uint64_t store_log_size(void)
{
    return log_file.size;
}

void store_restore(void)
{
    struct stat now;
    if (!still_ours(&log_file, &now) || access(log_file.path, F_OK) == 0 || now.st_nlink) return;
    store_add_trouble(RANKLINE_TROUBLE_REMOVED, 0);
    struct file removed = log_file;
    if (folder_make(folder) || open_file(&log_file, O_CREAT | O_EXCL)) return;
    off_t copied = 0;
    while (sendfile(log_file.descriptor, removed.descriptor, &copied, INT_MAX) > 0) continue;
    if ((uint64_t)copied < log_file.size) store_add_trouble(RANKLINE_TROUBLE_LOST_CALLS, errno);
    log_file.size = copied;
    close(removed.descriptor);
}

void store_close(bool log_is_whole)
{
    /* Network file systems write a file out, and let it be removed, only once nothing maps it. Another thread
     * may still be about to store a row, so private memory takes the place of each mapping. */
    ARRAY_EACH(extent, &mapped)
        (void)mmap(*extent, (*extent)->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                   -1, 0);
    array_free(&mapped);
    struct stat now;
    if (still_ours(&live_file, &now)) close(live_file.descriptor);
    if (still_ours(&log_file, &now)) close(log_file.descriptor);
    if (log_is_whole) unlink(live_file.path);
}
