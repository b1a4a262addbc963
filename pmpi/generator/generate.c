/* Writes the wrappers of one MPI, from its preprocessed mpi.h and calls.table.
 *
 *     generate list|c|fortran|coverage HEADER TABLE OUTPUT
 *
 * What it writes holds no logic: that is in the macros and functions of wrapper.h and fortran.h. */
#include "calls.h"

#include <ctype.h>
#include <err.h>
#include <stdio.h>

/* "(word a0, word a1)" or "(a0, a1)". */
static void print_words(int count, bool declare)
{
    printf("(%s", declare && !count ? "void" : "");
    for (int i = 0; i < count; i++) printf("%s%sa%d", i ? ", " : "", declare ? "word " : "", i);
    printf(")");
}

static bool is_status(const char *meaning)
{
    return meaning && strncmp(meaning, "status", strlen("status")) == 0;
}

static void print_arguments(const struct mpi_call *call)
{
    const struct description *description = &call->description;
    printf("(");
    for (int i = 0; i < call->parameter_count; i++) {
        const char *meaning = description->meanings[i];
        if (meaning)
            printf(".%s = %s((%s)a%d), ", meaning, strstr(meaning, "counts") ? "COUNTS" : "", call->types[i],
                   i);
    }
    if (description->variant) printf(".variant = RANKLINE_%s, ", description->variant);
    if (description->flags) printf(".flags = RANKLINE_FLAG_%s, ", description->flags);
    /* The standard lets several of these be null, so a hook cannot tell from them which call it has. */
    static const char *const optional[] = {"request",  "requests", "flag",  "status",
                                           "statuses", "message",  "index", "indices"};
    for (int i = 0; i < call->parameter_count; i++)
        for (size_t j = 0; description->meanings[i] && j < LENGTH(optional); j++)
            if (strcmp(description->meanings[i], optional[j]) == 0) printf(".has_%s = true, ", optional[j]);
    printf(".is_persistent = %d), (", description->is_persistent);
    /* A hook may have put its own status in place of an ignored one. */
    for (int i = 0; i < call->parameter_count; i++) {
        printf("%s", i ? ", " : "");
        if (is_status(description->meanings[i]))
            printf("(word)arguments.%s", description->meanings[i]);
        else
            printf("a%d", i);
    }
    printf(")");
}

static void print_wrapper(const struct mpi_call *call)
{
    const struct description *description = &call->description;
    unsigned options = description->options;
    if (options & OPTION_OWN) return;
    printf("%s(%s, ", description->hook ? "HOOKED_WRAPPER" : "PLAIN_WRAPPER", description->name);
    print_words(call->parameter_count, true);
    printf(", ");
    print_words(call->parameter_count, false);
    if (description->hook) {
        printf(", %s, %s, %s, ", options & (OPTION_MAKES | OPTION_FREES) ? "COLD" : "HOT",
               options & OPTION_FREES       ? "DUTY_FREES"
               : options & OPTION_MAKES     ? "DUTY_MAKES"
               : options & OPTION_COMPLETES ? "DUTY_COMPLETES"
                                            : "DUTY_NONE",
               description->hook);
        print_arguments(call);
    }
    printf(")\n");
}

static void print_fortran(const struct mpi_call *call)
{
    const struct description *description = &call->description;
    char name[128] = "";
    for (size_t i = 0; description->name[i] && i + 1 < sizeof name; i++)
        name[i] = (char)tolower(description->name[i]);
    size_t length = strlen(name);
    bool large = length > 2 && strcmp(name + length - 2, "_c") == 0, has_buffer = false;
    if (large) name[length - 2] = '\0';
    /* The error code follows C's parameters, and the length of each string follows that. */
    int count = call->parameter_count + 1;
    for (int i = 0; i < call->parameter_count; i++) {
        count += strstr(call->types[i], "char") != NULL;
        has_buffer |= strstr(call->types[i], "void") != NULL;
    }
    const char *suffixes[] = {large ? "_f08_large_" : "_f08_",
                              !has_buffer ? NULL
                              : large     ? "_f08ts_large_"
                                          : "_f08ts_",
                              large ? NULL : "_", strstr(name, "alloc") && !large ? "_cptr_" : NULL};
    for (size_t i = 0; i < LENGTH(suffixes); i++) {
        if (!suffixes[i]) continue;
        printf("FORTRAN_ENTRY(%s, mpi_%s%s, ", description->name, name, suffixes[i]);
        print_words(count, true);
        printf(", ");
        print_words(count, false);
        /* Fortran's MPI_Info_create_env lacks two of C's parameters. */
        printf(", a%d)\n", call->parameter_count - (strcmp(name, "info_create_env") == 0 ? 2 : 0));
    }
}

static void print_listed(const struct mpi_call *call)
{
    const struct description *description = &call->description;
    printf("FUNCTION(%s, %s, %d)\n", description->name, description->role,
           description->hook || description->options & OPTION_OWN);
}

static void print_coverage(const struct mpi_call *call)
{
    const struct description *description = &call->description;
    printf("MPI_%s\t%s\t%s", description->name, description->role,
           description->options & OPTION_OWN ? "lifecycle"
           : description->hook               ? description->hook
                                             : "-");
    for (int i = 0; i < call->parameter_count; i++) printf("\t%s", call->types[i]);
    printf("\n");
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name, *opening;
        void (*print)(const struct mpi_call *call);
    } outputs[] = {{"list", "", print_listed},
                   {"c", "#include \"wrapper.h\"\n", print_wrapper},
                   {"fortran", "#include \"fortran.h\"\n", print_fortran},
                   {"coverage", "", print_coverage}};
    static struct mpi_calls calls;
    for (size_t i = 0; count == 5 && i < LENGTH(outputs); i++) {
        if (strcmp(arguments[1], outputs[i].name) != 0) continue;
        read_prototypes(&calls, read_text(arguments[2]));
        describe_calls(&calls, read_text(arguments[3]));
        if (!freopen(arguments[4], "w", stdout)) err(1, "%s", arguments[4]);
        printf("%s", outputs[i].opening);
        ARRAY_EACH(call, &calls) outputs[i].print(call);
        if (fclose(stdout)) err(1, "%s", arguments[4]);
        return 0;
    }
    errx(2, "usage: generate list|c|fortran|coverage HEADER TABLE OUTPUT");
}
