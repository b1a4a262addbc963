#include "source.h"
#include "array.h"
#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>

static bool named_like_source(const char *path)
{
    static const char *const endings[] = {"c",   "h",   "cc",  "hh",  "cpp", "hpp", "cxx", "hxx",
                                          "c++", "ipp", "tpp", "tcc", "inl", "inc", "cu",  "cuh",
                                          "hip", "f",   "for", "ftn", "fpp", "f77", "f90", "f95",
                                          "f03", "f08", "f18", "cuf", "pyx", "rs"};
    const char *dot = strrchr(path, '.');
    for (size_t i = 0; dot && i < LENGTH(endings); i++)
        if (strcasecmp(dot + 1, endings[i]) == 0) return true;
    return false;
}

static bool is_newer(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec > b.tv_nsec;
}

static FILE *open_source(const struct rankline_module *module, const char *name)
{
    /* The name that counts is the one at the end of any links. */
    char path[PATH_MAX];
    struct stat binary, source;
    if (!module->usable || name[0] != '/' || !realpath(name, path) || !named_like_source(path)) return NULL;
    if (stat(module->path, &binary) != 0 || stat(path, &source) != 0) return NULL;
    if (!S_ISREG(source.st_mode) || source.st_size > SOURCE_FILE_BYTES) return NULL;
    return is_newer(source.st_mtim, binary.st_mtim) ? NULL : fopen(path, "re");
}

bool source_read(struct source_excerpt *excerpt, const struct rankline_recording *recording,
                 const struct rankline_frame *frame)
{
    FILE *file = frame->line ? open_source(&recording->modules[frame->module], frame->file) : NULL;
    if (!file) return false;
    excerpt->first_line = frame->line > SOURCE_CONTEXT ? frame->line - SOURCE_CONTEXT : 1;
    char *line = NULL, *end = excerpt->text;
    size_t capacity = 0;
    uint64_t number = 0;
    while (number < (uint64_t)frame->line + SOURCE_CONTEXT && getline(&line, &capacity, file) >= 0) {
        if (++number < excerpt->first_line) continue;
        size_t length = strcspn(line, "\r\n");
        end = mempcpy(end, line, length < SOURCE_LINE_BYTES ? length : SOURCE_LINE_BYTES);
        *end++ = '\n';
    }
    *end = '\0';
    free(line);
    fclose(file);
    return number >= frame->line;
}
