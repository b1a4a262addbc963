/* The program's own MPI library. Ours is not linked with any, and looks the real one up at the first call. So
 * it is harmless in a shell or a launcher, it serves an MPI that is opened later, as in Python, and it brings
 * no second MPI into a program that was built for another. */
#ifndef LIBRARY_H
#define LIBRARY_H

#include "guard.h"
#include "sites.h"
#include <mpi.h>

/* Wrappers take every argument as one of these. MPIs differ in the size of their handles, and this passes
 * those of any MPI on unchanged. No MPI call takes a floating-point argument. */
typedef uintptr_t word;

enum function_number {
#define FUNCTION(name, role, hooked) FUNCTION_##name,
#include "functions.def"
#undef FUNCTION
    FUNCTION_COUNT
};

#pragma GCC visibility push(hidden)
extern const struct function library_functions[FUNCTION_COUNT];
extern void (*library_entries[FUNCTION_COUNT])(void);

/* The real function, for use once the recording has started. */
#define PMPI(name) ((__typeof__(&PMPI_##name))library_entries[FUNCTION_##name])

/* Open MPI's predefined handles are addresses in its library. */
#ifdef OPEN_MPI
/* clang-format off */
#define PREDEFINED_HANDLES(X)                                                                                \
    X(ompi_mpi_comm_world)                                                                                   \
    X(ompi_mpi_comm_self)                                                                                    \
    X(ompi_mpi_comm_null)                                                                                    \
    X(ompi_request_null)                                                                                     \
    X(ompi_message_no_proc)                                                                                  \
    X(ompi_mpi_byte) X(ompi_mpi_uint64_t) X(ompi_mpi_op_max) X(ompi_mpi_op_sum) X(ompi_mpi_op_bor)           \
        X(ompi_mpi_op_no_op) X(ompi_mpi_info_null) X(ompi_mpi_errors_return)
/* clang-format on */
#define DECLARE_HANDLE(name) extern void *predefined_##name;
PREDEFINED_HANDLES(DECLARE_HANDLE)
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) ((type)predefined_##global)
#endif
#pragma GCC visibility pop

/* Fills library_entries, the first time. If the MPI is not the one that we were built for, says so and closes
 * the gate. */
void library_bind(void);

/* A symbol of the MPI's libraries, Fortran's among them, or NULL. */
void *library_find(const char *symbol);

/* Whether the module with this file name is part of the MPI, or one of its Fortran bindings. */
bool library_is_internal(const char *file_name);
bool library_is_fortran(const char *file_name);

/* The bytes and the fate of a completed operation. The calls for this cost more than the rest of a wrapper.
 */
static inline uint64_t status_bytes(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_ucount;
#else
    return (uint64_t)((unsigned)status->count_hi_and_cancelled >> 1) << 32 | (unsigned)status->count_lo;
#endif
}

static inline bool status_cancelled(const MPI_Status *status)
{
#ifdef OPEN_MPI
    return status->_cancelled;
#else
    return status->count_hi_and_cancelled & 1;
#endif
}

#endif
