#include "preload.h"

#include "installation.h"
#include "must.h"
#include <unistd.h>

/* `list` with `item` at its end, and with no tracing library that an outer `rankline run` chose. */
static char *extend(const char *list, const char *item, const char *separators)
{
    char *result = must(calloc(1, strlen(list) + strlen(item) + 2)), *end = result, *rest = strdupa(list);
    for (const char *old; *list && (old = strsep(&rest, separators));)
        if (strcmp(old, item) != 0 && !strstr(basename(old), "librankline")) end += sprintf(end, "%s:", old);
    memcpy(end, item, strlen(item) + 1);
    return result;
}

/* Whether the word at `place` sets a variable, rather than being an argument that only looks so. */
static bool sets_variable(const struct words *command, size_t place)
{
    if (word_is_option(command->items[place - 1], "x|env|genv")) return true;
    while (--place && (strchr(command->items[place], '=') || *command->items[place] == '-')) continue;
    return strcmp(basename(command->items[place]), "env") == 0;
}

/* Slurm's "--export=ALL,NAME=value,OTHER". */
static char *mend_export(char *word, const char *assignment, const char *item, const char *separators)
{
    char *found = strstr(word, assignment);
    if (!found || (found > word && !strchr(",=", found[-1]))) return word;
    char *value = found + strlen(assignment), *end = strchrnul(value, ',');
    char *extended = extend(strndupa(value, (size_t)(end - value)), item, separators);
    return must_format("%.*s%s%s", (int)(value - word), word, extended, end);
}

static void add_to_variable(const char *name, const char *item, struct words *command, struct words *changed)
{
    const char *separators = strcmp(name, "LD_PRELOAD") == 0 ? ": " : ":";
    const char *old = getenv(name), *assignment = must_format("%s=", name);
    setenv(name, extend(old ? old : "", item, separators), 1);
    words_add(changed, name);

    for (size_t place = 1; place < command->count; place++) {
        char **word = &command->items[place];
        if (word_is_option(*word, "export") || strcmp(word[-1], "--export") == 0)
            *word = mend_export(*word, assignment, item, separators);
        else if (strncmp(*word, assignment, strlen(assignment)) == 0 && sets_variable(command, place))
            *word = must_format("%s%s", assignment, extend(*word + strlen(assignment), item, separators));
        else if (strcmp(*word, name) == 0 && place + 1 < command->count &&
                 word_is_option(word[-1], "env|genv"))
            word[1] = extend(word[1], item, separators);
    }
}

void preload_arrange(const struct program *program, struct words *command, struct words *changed)
{
    char *library = installation_library(program->mpi);
    if (access(library, R_OK) != 0) err(EXIT_FAILURE, "%s", library);
    if (strpbrk(library, ":;"))
        errx(EXIT_FAILURE, "the loader cannot use a path with a colon or semicolon; move Rankline from %s",
             library);

    /* A space parts the names in LD_PRELOAD, but not the folders in which the loader looks for them. */
    if (strchr(library, ' ')) {
        char *slash = strrchr(library, '/');
        *slash = '\0';
        add_to_variable("LD_LIBRARY_PATH", library, command, changed);
        library = slash + 1;
    }
    add_to_variable("LD_PRELOAD", library, command, changed);
    /* AddressSanitizer would otherwise refuse to start behind a preloaded library. */
    if (program->address_sanitizer)
        add_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0", command, changed);
}
