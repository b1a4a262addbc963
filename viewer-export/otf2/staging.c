#include "staging.h"

#include "array.h"
#include "must.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define PREFIX ".rankline-partial-"

/* The anchor is last: a folder with no anchor passes for no archive. */
static const char *const parts[] = {"traces", "traces.def", "traces.otf2"};

static struct {
    pthread_mutex_t lock;
    char *target;
    char *temporary; /* holds `fresh`, and in the end the earlier archive */
    char *fresh;
    bool exists, beside;
    sem_t signalled;
    atomic_int signal;
} staging = {.lock = PTHREAD_MUTEX_INITIALIZER};

static char *join(const char *folder, const char *name)
{
    return must_format("%s/%s", folder, name);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

static void remove_tree(const char *path)
{
    nftw(path, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void discard(void)
{
    pthread_mutex_lock(&staging.lock);
    if (staging.temporary) {
        /* Under another name, writers that are still running can add nothing to it. */
        char *doomed = join(staging.temporary, "doomed");
        rename(staging.fresh, doomed);
        remove_tree(staging.temporary);
        free(doomed);
        free(staging.temporary);
        staging.temporary = NULL;
    }
    pthread_mutex_unlock(&staging.lock);
}

static void note_signal(int number)
{
    staging.signal = number;
    sem_post(&staging.signalled);
}

/* Removing a tree is too much for a signal handler. */
static void *await_signal(void *unused)
{
    while (sem_wait(&staging.signalled) != 0) continue;
    /* The writers' complaints about their vanished folder would mislead. */
    flockfile(stderr);
    discard();
    signal(staging.signal, SIG_DFL);
    raise(staging.signal);
    return unused;
}

static void discard_at_end(void)
{
    sem_init(&staging.signalled, 0, 0);
    pthread_t thread;
    errno = pthread_create(&thread, NULL, await_signal, NULL);
    if (errno) err(EXIT_FAILURE, "cannot start a thread");
    pthread_detach(thread);
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            signal(numbers[i], note_signal);
    }
    signal(SIGXFSZ, SIG_IGN); /* a file-size limit is then a failed write like any other */
    atexit(discard);
}

static bool is_temporary(const char *name)
{
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 && strlen(name) == strlen(PREFIX "XXXXXX");
}

static bool is_archive_part(const char *name)
{
    for (size_t i = 0; i < LENGTH(parts); i++)
        if (strcmp(name, parts[i]) == 0) return true;
    return is_temporary(name);
}

static bool is_location_file(const char *name)
{
    const char *ending = name + strspn(name, "0123456789");
    return ending > name && (strcmp(ending, ".evt") == 0 || strcmp(ending, ".def") == 0);
}

static void refuse_strangers(const char *folder, bool (*belongs)(const char *name))
{
    DIR *listing = opendir(folder);
    if (!listing && errno == ENOENT) return;
    if (!listing) err(EXIT_FAILURE, "cannot write an archive into %s", folder);
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0 && !belongs(entry->d_name))
            errx(EXIT_FAILURE,
                 "%s holds \"%s\", which is no part of an OTF2 archive; name another folder with -o", folder,
                 entry->d_name);
    closedir(listing);
}

static void check_replaceable(const char *folder)
{
    char *locations = join(folder, parts[0]);
    refuse_strangers(folder, is_archive_part);
    refuse_strangers(locations, is_location_file);
    free(locations);
}

/* An export holds a lock on its temporary folder, so one with no lock was left by SIGKILL. */
static void remove_abandoned(const char *home)
{
    DIR *listing = opendir(home);
    for (const struct dirent *entry; listing && (entry = readdir(listing));) {
        if (!is_temporary(entry->d_name)) continue;
        char *path = join(home, entry->d_name), *mark = join(path, "locked");
        int file = open(mark, O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
        if (file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0) remove_tree(path);
        if (file >= 0) close(file);
        free(mark);
        free(path);
    }
    if (listing) closedir(listing);
}

/* The mark gets its name only once it is locked, and stays open until the command ends. */
static void claim(const char *temporary)
{
    char *early = join(temporary, "locking"), *mark = join(temporary, "locked");
    int file = open(early, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (file >= 0 && flock(file, LOCK_EX | LOCK_NB) == 0) rename(early, mark);
    free(early);
    free(mark);
}

static void make_parents(char *path)
{
    for (char *slash = path + 1; (slash = strchr(slash, '/')) && slash[strspn(slash, "/")]; slash++) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static bool on_one_file_system(const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev;
}

const char *staging_open(const char *folder)
{
    check_replaceable(folder);
    staging.target = realpath(folder, NULL);
    staging.exists = staging.target != NULL;
    if (!staging.exists) make_parents(staging.target = must(strdup(folder)));

    char *copy = must(strdup(staging.target));
    const char *parent = dirname(copy);
    staging.beside = !staging.exists || (access(parent, W_OK) == 0 && on_one_file_system(parent, folder));
    const char *home = staging.beside ? parent : staging.target;
    remove_abandoned(home);
    discard_at_end();
    pthread_mutex_lock(&staging.lock);
    staging.temporary = mkdtemp(join(home, PREFIX "XXXXXX"));
    if (staging.temporary) staging.fresh = join(staging.temporary, "new");
    pthread_mutex_unlock(&staging.lock);
    if (!staging.fresh) err(EXIT_FAILURE, "cannot write %s", folder);
    claim(staging.temporary);
    free(copy);
    return staging.fresh;
}

static bool move_part(const char *from, const char *to, size_t part)
{
    char *source = join(from, parts[part]), *destination = join(to, parts[part]);
    bool moved = rename(source, destination) == 0 || errno == ENOENT;
    free(source);
    free(destination);
    return moved;
}

/* For a folder that must itself stay, and for file systems that cannot exchange two names. */
static bool replace_parts(void)
{
    size_t kept = LENGTH(parts), placed = 0;
    while (kept > 0 && move_part(staging.target, staging.temporary, kept - 1)) kept--;
    while (!kept && placed < LENGTH(parts) && move_part(staging.fresh, staging.target, placed)) placed++;
    if (placed == LENGTH(parts)) return true;
    int cause = errno;
    while (placed > 0) move_part(staging.target, staging.fresh, --placed);
    while (kept < LENGTH(parts)) move_part(staging.temporary, staging.target, kept++);
    errno = cause;
    return false;
}

static bool put_in_place(void)
{
    if (!staging.exists) return rename(staging.fresh, staging.target) == 0;
    char *current = getcwd(NULL, 0);
    bool may_go = staging.beside && !(current && strcmp(current, staging.target) == 0);
    free(current);
    struct stat old;
    if (may_go && stat(staging.target, &old) == 0 && chmod(staging.fresh, old.st_mode & 07777) == 0 &&
        renameat2(AT_FDCWD, staging.fresh, AT_FDCWD, staging.target, RENAME_EXCHANGE) == 0)
        return true;
    return replace_parts();
}

void staging_commit(void)
{
    check_replaceable(staging.target); /* a long export leaves time to put something there */
    pthread_mutex_lock(&staging.lock);
    bool placed = staging.temporary && put_in_place();
    pthread_mutex_unlock(&staging.lock);
    if (!placed) err(EXIT_FAILURE, "cannot write %s", staging.target);
    discard();
}
