#include "folder.h"

#include "guard.h"
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { NAME_ROOM = 64, NUMBER_LIMIT = 100000 };

int folder_make(const char *path)
{
    if (mkdir(path, 0777) == 0 || errno == EEXIST) return 0;
    const char *slash = strrchr(path, '/');
    if (errno != ENOENT || !slash || slash == path) return errno;
    char *parent = strndup(path, slash - path);
    int cause = parent ? folder_make(parent) : ENOMEM;
    free(parent);
    return cause || mkdir(path, 0777) == 0 || errno == EEXIST ? cause : errno;
}

static void default_name(char *name, const struct settings *settings, uint32_t rank_count, uint64_t run)
{
    /* Ranks that do not talk would not agree on the time, nor in an MPMD job on the program. */
    char when[32];
    struct tm local;
    if (run)
        snprintf(when, sizeof when, "%08" PRIx32, (uint32_t)run);
    else
        strftime(when, sizeof when, "%Y%m%d-%H%M%S", localtime_r(&(time_t){time(NULL)}, &local));
    snprintf(name, PATH_MAX, "%.3000s%srankline-%.200s-%u-%s", settings->parent, *settings->parent ? "/" : "",
             run ? "job" : program_invocation_short_name, rank_count, when);
}

/* Returns 0 if `path` is now this run's, EEXIST if it is another's, else an errno. */
static int claim(const char *path, uint64_t run)
{
    char raw[PATH_MAX + 2 * NAME_ROOM], mark[sizeof raw + NAME_ROOM], draft[sizeof mark];
    int cause = folder_make(path);
    if (cause) return cause;
    snprintf(raw, sizeof raw, "%s/raw", path);
    if (!run) return mkdir(raw, 0777) ? errno : 0;

    /* raw/ appears by one rename, with the run's mark already in it, so no rank can find it unmarked. */
    snprintf(draft, sizeof draft, "%s.XXXXXX", raw);
    struct stat outer;
    if (stat(path, &outer) || !mkdtemp(draft)) return errno;
    snprintf(mark, sizeof mark, "%.*s/run-%016" PRIx64, (int)sizeof raw, draft, run);
    if (chmod(draft, outer.st_mode & 07777) == 0 && mkdir(mark, 0777) == 0 && rename(draft, raw) == 0)
        return 0;
    cause = errno == ENOTEMPTY ? EEXIST : errno;
    rmdir(mark);
    rmdir(draft);
    snprintf(mark, sizeof mark, "%s/run-%016" PRIx64, raw, run);
    return access(mark, F_OK) == 0 ? 0 : cause;
}

bool folder_claim(struct settings *settings, uint32_t rank_count, bool spawned, uint64_t run, bool speak)
{
    char wanted[PATH_MAX], path[PATH_MAX + NAME_ROOM];
    bool named = *settings->directory;
    if (named)
        memcpy(wanted, settings->directory, sizeof wanted);
    else
        default_name(wanted, settings, rank_count, run);
    for (size_t length = strlen(wanted); length > 1 && wanted[length - 1] == '/';) wanted[--length] = '\0';

    int cause = EEXIST, number = 0;
    while (cause == EEXIST && number++ < NUMBER_LIMIT) {
        const char *last = strrchr(wanted, '/') ? strrchr(wanted, '/') + 1 : wanted;
        if (number == 2 && (strcmp(last, ".") == 0 || strcmp(last, "..") == 0) && realpath(wanted, path))
            memcpy(wanted, path, sizeof wanted);
        if (spawned && named)
            snprintf(path, sizeof path, "%s/spawn-%d", wanted, number);
        else
            snprintf(path, sizeof path, number == 1 ? "%s" : "%s-%d", wanted, number);
        cause = claim(path, run);
    }
    if (!cause && !realpath(path, settings->directory)) cause = errno;
    if (!cause && strlen(settings->directory) >= PATH_MAX - NAME_ROOM) cause = ENAMETOOLONG;
    if (speak && cause) say("cannot record into %s: %s. The program runs untraced.", path, strerror(cause));
    if (speak && !cause && named && !spawned && number > 1)
        say("%s already holds a recording, so this one goes to %s", wanted, path);
    return !cause;
}
