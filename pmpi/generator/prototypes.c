#include "calls.h"

#include "must.h"
#include <ctype.h>
#include <fnmatch.h>
#include <stdio.h>

char *read_text(const char *path)
{
    char *text = NULL;
    FILE *file = fopen(path, "r");
    if (!file || getdelim(&text, &(size_t){0}, '\0', file) < 0) err(1, "%s", path);
    fclose(file);
    return text;
}

static bool in_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_';
}

/* Clocks, arithmetic, handle conversions and the tool interface: recording them would cost more than they do.
 */
static bool passes_through(const char *name)
{
    static const char *const patterns[] = {"T_*",       "Wtime",   "Wtick",   "Aint_*",   "*_c2f*",
                                           "*_f2[cf]*", "*_f082*", "*_toint", "*_fromint"};
    for (size_t i = 0; i < LENGTH(patterns); i++)
        if (fnmatch(patterns[i], name, 0) == 0) return true;
    return false;
}

/* "const int counts[]" gives "const int *". */
static const char *type_of(char *parameter)
{
    bool is_array = strchr(parameter, '[');
    parameter += strspn(parameter, " \t\n");
    size_t end = strcspn(parameter, "[");
    while (end && isspace((unsigned char)parameter[end - 1])) end--;
    size_t name = end;
    while (name && in_word(parameter[name - 1])) name--;
    bool unnamed = name == 0 || (name == strlen("const ") && strncmp(parameter, "const ", name) == 0);
    return must_format("%.*s%s", (int)(unnamed ? end : name), parameter, is_array ? "*" : "");
}

static int by_name(const void *left, const void *right)
{
    return strcmp(((const struct mpi_call *)left)->description.name,
                  ((const struct mpi_call *)right)->description.name);
}

void read_prototypes(struct mpi_calls *calls, char *header)
{
    for (char *at = header; (at = strstr(at, " PMPI_"));) {
        char *name = at += strlen(" PMPI_");
        while (in_word(*at)) at++;
        char *parameters = at + strspn(at, " \t\n"), *end = strchr(at, ')');
        if (*parameters++ != '(' || !end) continue;
        *at = *end = '\0';
        at = end + 1;
        struct mpi_call call = {.description = {.name = name, .role = "OTHER"}};
        bool known = false;
        ARRAY_EACH(earlier, calls) known |= by_name(earlier, &call) == 0;
        if (known || passes_through(name)) continue;
        for (char *parameter; (parameter = strsep(&parameters, ","));) {
            if (strcmp(parameter, "void") == 0 || strstr(parameter, "...")) continue;
            if (call.parameter_count == PARAMETER_LIMIT) errx(1, "MPI_%s has too many parameters", name);
            call.types[call.parameter_count++] = type_of(parameter);
        }
        *must(array_push(calls)) = call;
    }
    if (!calls->count) errx(1, "mpi.h declares no PMPI_ function");
    qsort(calls->items, calls->count, sizeof *calls->items, by_name);
}
