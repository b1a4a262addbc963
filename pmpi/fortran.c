#include "fortran.h"

#include "redirect.h"
#include <unistd.h>

static const bool has_hooks[FUNCTION_COUNT] = {
#define FUNCTION(name, role, hooked) hooked,
#include "functions.def"
#undef FUNCTION
};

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

static __attribute__((noinline)) void bind_entry(struct fortran_entry *entry)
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

void (*fortran_enter(struct fortran_call *call, struct fortran_entry *entry, uintptr_t caller))(void)
{
    if (unlikely(!__atomic_load_n(&entry->real, __ATOMIC_ACQUIRE))) bind_entry(entry);
    call->outer = fortran_state;
    call->is_recorded = false;
    /* One binding may be written in terms of another. */
    if (unlikely(fortran_state.expected)) {
        call->outer.expected = NULL;
        return entry->real;
    }
    if (!has_hooks[entry->function]) call->is_recorded = plain_enter(&call->record, entry->function, caller);
    fortran_state = (struct fortran_state){
        has_hooks[entry->function] ? &library_functions[entry->function] : NULL, caller};
    return entry->real;
}

void fortran_leave(struct fortran_call *call, word error)
{
    struct fortran_state state = fortran_state;
    fortran_state = call->outer;
    if (call->is_recorded) {
        plain_leave(&call->record, error ? *(const MPI_Fint *)error : MPI_SUCCESS);
    } else if (unlikely(state.expected) &&
               plain_enter(&call->record, state.expected - library_functions, state.caller)) {
        /* The binding saw that there was nothing to do, as in an MPI_Waitall of no requests. */
        plain_leave(&call->record, MPI_SUCCESS);
    }
}
