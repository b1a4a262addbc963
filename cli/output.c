#include "output.h"

#include "array.h"
#include "must.h"
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    FILE *stream;
    char path[PATH_MAX];
    char temporary[PATH_MAX + 32]; /* empty if `path` is written directly */
    struct output *next;
};

static struct output *volatile outputs;

static void remove_temporaries(void)
{
    for (const struct output *output = outputs; output; output = output->next)
        if (*output->temporary) unlink(output->temporary);
}

static void end_by_signal(int number)
{
    remove_temporaries();
    signal(number, SIG_DFL);
    raise(number);
}

static void clean_up_at_end(void)
{
    static bool arranged;
    if (arranged) return;
    arranged = true;
    atexit(remove_temporaries);
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM, SIGXFSZ};
    for (size_t i = 0; i < LENGTH(numbers); i++) {
        struct sigaction old;
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            signal(numbers[i], end_by_signal);
    }
}

/* `old` is the file that it will replace, whose permissions it keeps; or NULL. */
static FILE *open_temporary(struct output *output, const struct stat *old)
{
    clean_up_at_end();
    snprintf(output->temporary, sizeof output->temporary, "%s.partial-XXXXXX", output->path);
    int file = mkostemp(output->temporary, O_CLOEXEC);
    if (file < 0) return NULL;
    mode_t mask = umask(0);
    umask(mask);
    fchmod(file, old ? old->st_mode & 0777 : 0666 & ~mask);
    return must(fdopen(file, "w"));
}

static bool is_named_raw(const char *path)
{
    return strcmp(basename(strdupa(path)), "raw") == 0;
}

char *output_beside_raw(const char *directory, const char *name)
{
    char *folder = strdupa(directory), *inner = must_format("%s/raw", directory), real[PATH_MAX];
    if (access(inner, F_OK) != 0) {
        /* The name as given comes first, because raw/ may be a link to another disk. */
        if (is_named_raw(folder))
            folder = dirname(folder);
        else if (realpath(directory, real) && is_named_raw(real))
            folder = dirname(real);
    }
    free(inner);
    int length = (int)strlen(folder);
    while (length && folder[length - 1] == '/') length--;
    return must_format("%.*s/%s", length, folder, name);
}

bool output_is_standard(const char *path)
{
    return !path || strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

FILE *output_open(const char *path)
{
    if (output_is_standard(path)) return stdout;
    struct output *output = must(calloc(1, sizeof *output));
    /* A link keeps pointing at the result. */
    if (!realpath(path, output->path)) snprintf(output->path, sizeof output->path, "%s", path);
    struct stat old;
    bool exists = stat(path, &old) == 0;
    output->stream =
        exists && !S_ISREG(old.st_mode) ? fopen(path, "we") : open_temporary(output, exists ? &old : NULL);
    if (!output->stream) {
        warn("cannot write %s", path);
        free(output);
        return NULL;
    }
    output->next = outputs;
    outputs = output;
    return output->stream;
}

static bool finish(FILE *stream, bool keep)
{
    struct output *volatile *place = &outputs;
    while (*place && (*place)->stream != stream) place = &(*place)->next;
    struct output *output = *place;
    if (!output) return true; /* standard output, which main checks */

    bool written = !ferror(stream);
    written = fclose(stream) == 0 && written;
    if (keep && written && *output->temporary) written = rename(output->temporary, output->path) == 0;
    if (keep && !written) warn("cannot write %s", output->path);
    if (*output->temporary && !(keep && written)) unlink(output->temporary);
    *place = output->next;
    free(output);
    return written;
}

bool output_close(FILE *stream)
{
    return finish(stream, true);
}

void output_discard(FILE *stream)
{
    finish(stream, false);
}
