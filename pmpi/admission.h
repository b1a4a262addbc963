/* Decides whether a call is recorded, and whose call it is. */
#ifndef ADMISSION_H
#define ADMISSION_H

#include "recording.h"
#include "requests.h"

/* When a call's hooks have to run although it is not recorded; calls.table explains them. */
enum duty { DUTY_NONE, DUTY_COMPLETES, DUTY_MAKES, DUTY_FREES };

struct admission {
    struct recorder *recorder; /* NULL if the call is only passed on */
    site_word site;
};

struct admission admit_slowly(enum function_number function, enum duty duty, uintptr_t caller);

/* False if the call is only to be passed on. */
static inline __attribute__((always_inline)) bool admit(struct record *record, enum function_number function,
                                                        enum duty duty, uintptr_t caller)
{
    enum gate gate = recording_gate();
    if (gate < GATE_OPEN) {
        if (gate == GATE_CLOSED || duty == DUTY_NONE || (duty == DUTY_COMPLETES && !requests.outlive_pause))
            return false;
    } else if (likely(record_find(record, &library_functions[function], caller))) {
        return true;
    }
    struct admission admission = admit_slowly(function, duty, caller);
    if (admission.recorder) record_use(record, admission.recorder, admission.site);
    return admission.recorder;
}

/* The Fortran call that this thread is in. Its binding reaches the C wrapper of `expected`, among others. */
struct fortran_state {
    const struct function *expected; /* NULL once that has happened, or if the entry point records the call */
    uintptr_t caller;                /* 0 outside Fortran calls */
};
extern THREAD_LOCAL struct fortran_state fortran_state __attribute__((visibility("hidden")));

/* Who in the program made this call: `caller`, or the Fortran code behind it. */
uintptr_t admission_caller(enum function_number function, uintptr_t caller);

/* Within MPI_Finalize, a callback that ends with a call to MPI looks as if MPI had made that call. */
extern bool admission_is_finalizing;

/* Records the calls that were made before the recording started. */
void admission_record_early_calls(void);

/* The operation of a call that returned the error `code`. */
struct operation error_operation(int code);

/* A call with no hooks, in two steps that are not inline, so that hundreds of wrappers stay small. */
bool plain_enter(struct record *record, enum function_number function, uintptr_t caller);
void plain_leave(struct record *record, int result);

#endif
