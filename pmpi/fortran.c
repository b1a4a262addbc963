#include "fortran.h"

#include "redirect.h"
#include <unistd.h>

static void *wrapper_for(const char *symbol)
{
#define FUNCTION(name, role, hooked) extern char wrapper_##name[] __asm__("MPI_" #name);
#include "functions.def"
#undef FUNCTION
    static void *const wrappers[FUNCTION_COUNT] = {
#define FUNCTION(name, role, hooked) hooked ? wrapper_##name : NULL,
#include "functions.def"
#undef FUNCTION
    };
    if (strncmp(symbol, "PMPI_", strlen("PMPI_")) != 0) return NULL;
    /* The functions are sorted by name. */
    size_t low = 0;
    for (size_t high = FUNCTION_COUNT - 1; low < high;) {
        size_t middle = (low + high) / 2;
        if (strcmp(library_functions[middle].name, symbol + 1) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return strcmp(library_functions[low].name, symbol + 1) == 0 ? wrappers[low] : NULL;
}

void fortran_bind(struct fortran_entry *entry)
{
    library_bind();
    void *real = library_find(entry->symbol);
    if (!real) {
        /* The loader would have ended the program in the same way. */
        say("undefined symbol: %s", entry->symbol);
        _exit(127);
    }
    if (recording_gate() != GATE_CLOSED) redirect_calls(library_is_fortran, wrapper_for);
    __atomic_store_n(&entry->real, (void (*)(void))real, __ATOMIC_RELEASE);
}

void fortran_record_empty(enum function_number function, uintptr_t caller)
{
    struct record record;
    if (plain_enter(&record, function, caller)) plain_leave(&record, MPI_SUCCESS);
}
