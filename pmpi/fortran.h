/* Fortran's entry points. They translate nothing: each notes its caller and goes on into the MPI's own
 * binding, whose calls to C are pointed at our wrappers. So Fortran reaches the same hooks, with its handles,
 * sentinels and strings already converted. A call that has no hooks is recorded here, since some never reach
 * C. */
#ifndef FORTRAN_H
#define FORTRAN_H

#include "admission.h"

struct fortran_entry {
    const char *symbol;
    enum function_number function;
    void (*real)(void);
};

struct fortran_call {
    struct fortran_state outer;
    struct record record;
    bool is_recorded;
};

/* Returns the binding's own function. */
void (*fortran_enter(struct fortran_call *call, struct fortran_entry *entry, uintptr_t caller))(void);

/* `error` points to the error code, which mpi_f08 lets programs leave out. */
void fortran_leave(struct fortran_call *call, word error);

#define FORTRAN_ENTRY(name, symbol, parameters, passed, error)                                               \
    EXPORT void symbol parameters;                                                                           \
    void symbol parameters                                                                                   \
    {                                                                                                        \
        static struct fortran_entry entry = {#symbol, FUNCTION_##name, NULL};                                \
        struct fortran_call call;                                                                            \
        ((void(*) parameters)fortran_enter(&call, &entry, CALLER)) passed;                                   \
        fortran_leave(&call, error);                                                                         \
    }

#endif
