#include "calls.h"

#include "must.h"
#include <ctype.h>
#include <stdio.h>

static unsigned parse_option(const char *word)
{
    static const char *const names[] = {"+nonblocking", "+persistent", "+makes",
                                        "+frees",       "+completes",  "+own"};
    for (size_t i = 0; i < LENGTH(names); i++)
        if (strcmp(word, names[i]) == 0) return 1U << i;
    errx(1, "the table has an unknown option %s", word);
}

static struct description parse_line(char *line)
{
    struct description description = {.name = strtok(line, " ")};
    description.role = strtok(NULL, " ");
    description.hook = strtok(NULL, " ");
    if (!description.hook) errx(1, "the table's line for %s is too short", description.name);
    if (strcmp(description.hook, "-") == 0) description.hook = NULL;
    size_t position = 0;
    for (const char *word; (word = strtok(NULL, " "));) {
        if (*word == '+')
            description.options |= parse_option(word);
        else if (strncmp(word, "variant=", strlen("variant=")) == 0)
            description.variant = strchr(word, '=') + 1;
        else if (strncmp(word, "flags=", strlen("flags=")) == 0)
            description.flags = strchr(word, '=') + 1;
        else if (position < PARAMETER_LIMIT)
            description.meanings[position++] = strcmp(word, "-") == 0 ? NULL : word;
    }
    return description;
}

/* Describes the call `name` and its large-count form. In a `posted` form, a request ends the parameters. */
static void apply(struct mpi_calls *calls, const char *name, const struct description *description,
                  bool posted)
{
    size_t length = strlen(name);
    ARRAY_EACH(call, calls) {
        const char *own = call->description.name;
        if (strncmp(own, name, length) != 0 || (own[length] && strcmp(own + length, "_c") != 0)) continue;
        call->description = *description;
        call->description.name = own;
        const char **meanings = call->description.meanings;
        for (int i = 0; i < PARAMETER_LIMIT; i++) {
            if (meanings[i] && i >= call->parameter_count)
                errx(1, "MPI_%s has no parameter for %s", own, meanings[i]);
            if (posted && meanings[i] && strcmp(meanings[i], "status") == 0) meanings[i] = NULL;
        }
        if (posted) meanings[call->parameter_count - 1] = "request";
    }
}

void describe_calls(struct mpi_calls *calls, char *table)
{
    for (char *line; (line = strsep(&table, "\n"));) {
        if (!*line || *line == '#') continue;
        struct description description = parse_line(line);
        const char *name = description.name;
        char form[128];
        apply(calls, name, &description, false);
        if (description.options & OPTION_NONBLOCKING) {
            if (strncmp(name, "File_", strlen("File_")) == 0)
                snprintf(form, sizeof form, "File_i%s", name + strlen("File_"));
            else
                snprintf(form, sizeof form, "I%c%s", tolower(*name), name + 1);
            apply(calls, form, &description, true);
        }
        if (description.options & OPTION_PERSISTENT) {
            snprintf(form, sizeof form, "%s_init", name);
            description.is_persistent = true;
            description.options = OPTION_MAKES;
            apply(calls, form, &description, true);
        }
    }
}
