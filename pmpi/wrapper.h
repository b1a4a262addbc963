/* The two shapes of a wrapper. The generator writes one line for each MPI function, which names one of them.
 */
#ifndef WRAPPER_H
#define WRAPPER_H

#include "admission.h"
#include "collectives.h"
#include "completions.h"
#include "datatypes.h"
#include "files.h"
#include "messages.h"
#include "windows.h"

enum {
#define FUNCTION(name, role, hooked) IS_POLL_##name = RANKLINE_ROLE_##role == RANKLINE_ROLE_POLL,
#include "functions.def"
#undef FUNCTION
};

/* Calls that make or free something are rare and slow, so their wrappers are compiled for size. */
#define HOT __attribute__((flatten))
#define COLD __attribute__((cold))
#define SPREAD(...) __VA_ARGS__

/* Defines MPI_<name> under another name in C, since mpi.h declares it with its own types. */
#define DEFINE_WRAPPER(name, parameters, attributes)                                                         \
    EXPORT attributes int wrap_##name parameters __asm__("MPI_" #name);                                      \
    int wrap_##name parameters
#define REAL(name, parameters) ((int(*) parameters)library_entries[FUNCTION_##name])

/* Compilers save registers and copy stack arguments before they test the gate. So where calls matter only
 * from gate `least` on, three instructions go first. They are only a short cut: the wrapper tests it too. */
#if defined(__x86_64__) && __has_attribute(naked) && __has_attribute(no_stack_protector)
/* Whatever a compiler added would write to the frame of the caller. */
#define BARE __attribute__((naked, no_stack_protector, no_instrument_function, no_sanitize("undefined")))
#define GATED_WRAPPER(name, parameters, heat, least)                                                         \
    heat static int watch_##name parameters;                                                                 \
    DEFINE_WRAPPER(name, (void), BARE)                                                                       \
    {                                                                                                        \
        __asm__("cmpb %0, %1; jae %P2; jmp *%3"                                                              \
                :                                                                                            \
                : "i"(least), "m"(recording_gate_now), "X"(watch_##name),                                    \
                  "m"(library_entries[FUNCTION_##name]));                                                    \
    }                                                                                                        \
    static int watch_##name parameters
#else
#define GATED_WRAPPER(name, parameters, heat, least) DEFINE_WRAPPER(name, parameters, heat)
#endif

#define PLAIN_WRAPPER(name, parameters, passed)                                                              \
    GATED_WRAPPER(name, parameters, , GATE_OPEN)                                                             \
    {                                                                                                        \
        struct record record;                                                                                \
        if (!plain_enter(&record, FUNCTION_##name, CALLER)) return REAL(name, parameters) passed;            \
        int result = REAL(name, parameters) passed;                                                          \
        plain_leave(&record, result);                                                                        \
        return result;                                                                                       \
    }

/* Records a failure. True if the hook has to run all the same: a truncated message was still received. */
static inline bool wrapper_failed(struct record *record, const struct arguments *call, enum duty duty)
{
    struct operation error = error_operation(call->result);
    record_add(record, error);
    return duty == DUTY_COMPLETES || (error.bytes == MPI_ERR_TRUNCATE && call->has_status);
}

#define HOOKED_WRAPPER(name, parameters, passed, heat, duty, hook, members, passed_when_hooked)              \
    GATED_WRAPPER(name, parameters, heat, (duty) == DUTY_NONE ? GATE_OPEN : GATE_PAUSED)                     \
    {                                                                                                        \
        struct record record;                                                                                \
        if (!admit(&record, FUNCTION_##name, duty, CALLER)) return REAL(name, parameters) passed;            \
        struct scratch scratch;                                                                              \
        struct arguments arguments = {.is_poll = IS_POLL_##name, .scratch = &scratch, SPREAD members};       \
        record_enter(&record, IS_POLL_##name);                                                               \
        before_##hook(&record, &arguments);                                                                  \
        arguments.result = REAL(name, parameters) passed_when_hooked;                                        \
        record_returned(&record);                                                                            \
        if (likely(arguments.result == MPI_SUCCESS) || wrapper_failed(&record, &arguments, duty))            \
            after_##hook(&record, &arguments);                                                               \
        record_leave(&record, true);                                                                         \
        return arguments.result;                                                                             \
    }

#endif
