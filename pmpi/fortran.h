/* Fortran's entry points. They translate nothing: each notes its caller and goes on into the MPI's own
 * binding, whose calls to C are pointed at our wrappers. So Fortran reaches the same hooks, with its handles,
 * sentinels and strings already converted. A call that has no hooks is recorded here, since some never reach
 * C. */
#ifndef FORTRAN_H
#define FORTRAN_H

#include "admission.h"

enum {
#define FUNCTION(name, role, hooked) HAS_HOOKS_##name = (hooked),
#include "functions.def"
#undef FUNCTION
};

struct fortran_entry {
    const char *symbol;
    void (*real)(void); /* the binding's own function */
};

void fortran_bind(struct fortran_entry *entry);

/* For when the binding saw that there was nothing to do, as in an MPI_Waitall of no requests. */
void fortran_record_empty(enum function_number function, uintptr_t caller);

struct fortran_call {
    uintptr_t outer_caller;
    bool is_recorded;
};

#define FORTRAN_INLINE static inline __attribute__((always_inline))

FORTRAN_INLINE struct fortran_call fortran_enter(struct record *record, enum function_number function,
                                                 bool has_hooks, uintptr_t caller)
{
    struct fortran_call call = {fortran_state.caller};
    /* One binding may be written in terms of another. */
    if (unlikely(fortran_state.expected)) return call;
    call.is_recorded = !has_hooks && plain_enter(record, function, caller);
    fortran_state = (struct fortran_state){has_hooks ? &library_functions[function] : NULL, caller};
    return call;
}

/* `error` points to the error code, which mpi_f08 lets programs leave out. */
FORTRAN_INLINE void fortran_leave(struct fortran_call call, struct record *record, word error)
{
    struct fortran_state state = fortran_state;
    fortran_state = (struct fortran_state){NULL, call.outer_caller};
    if (call.is_recorded)
        plain_leave(record, error ? *(const MPI_Fint *)error : MPI_SUCCESS);
    else if (unlikely(state.expected))
        fortran_record_empty(state.expected - library_functions, state.caller);
}

#define FORTRAN_ENTRY(name, symbol, parameters, passed, error)                                               \
    EXPORT void symbol parameters;                                                                           \
    void symbol parameters                                                                                   \
    {                                                                                                        \
        static struct fortran_entry entry = {#symbol, NULL};                                                 \
        if (unlikely(!__atomic_load_n(&entry.real, __ATOMIC_ACQUIRE))) fortran_bind(&entry);                 \
        struct record record;                                                                                \
        struct fortran_call call = fortran_enter(&record, FUNCTION_##name, HAS_HOOKS_##name, CALLER);        \
        ((void(*) parameters)entry.real) passed;                                                             \
        fortran_leave(call, &record, error);                                                                 \
    }

#endif
