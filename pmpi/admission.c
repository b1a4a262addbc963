#include "admission.h"

#include "modules.h"

enum origin { ORIGIN_PROGRAM = 1, ORIGIN_LIBRARY, ORIGIN_PLUGIN, ORIGIN_BINDING };
enum { EARLY_CALL_LIMIT = 1024 };

THREAD_LOCAL struct fortran_state fortran_state;
bool admission_is_finalizing;

static struct {
    enum function_number function;
    uintptr_t caller;
    uint64_t monotonic_ns;
} early_calls[EARLY_CALL_LIMIT];
static uint64_t early_count;

uintptr_t admission_caller(enum function_number function, uintptr_t caller)
{
    if (fortran_state.expected != &library_functions[function]) return caller;
    fortran_state.expected = NULL;
    return fortran_state.caller;
}

/* Parts of MPI, ROMIO above all, call MPI_ names themselves. */
static enum origin origin_of(uintptr_t caller)
{
    struct recorder *recorder = recorder_self;
    enum origin origin = recorder_recall(recorder, caller);
    if (origin) return origin;
    const char *name = modules_name_at(caller);
    origin = library_is_fortran(name)     ? ORIGIN_BINDING
             : !library_is_internal(name) ? ORIGIN_PROGRAM
             : strstr(name, "mca_")       ? ORIGIN_PLUGIN
                                          : ORIGIN_LIBRARY;
    if (recorder->stream.slot) recorder_remember(recorder, caller, origin);
    return origin;
}

/* MPI reaches a callback through a pointer, and its own functions by name. */
static bool follows_call_by_name(uintptr_t caller)
{
#ifdef __aarch64__
    enum { BRANCH_AND_LINK = 0x25 };
    return ((const uint32_t *)caller)[-1] >> 26 == BRANCH_AND_LINK;
#else
    enum { CALL_RELATIVE = 0xE8 };
    return ((const uint8_t *)caller)[-5] == CALL_RELATIVE;
#endif
}

static bool is_programs(uintptr_t caller, enum origin origin)
{
    return origin == ORIGIN_PROGRAM ||
           (origin == ORIGIN_LIBRARY && admission_is_finalizing && !follows_call_by_name(caller)) ||
           (origin == ORIGIN_BINDING && !fortran_state.caller);
}

static void keep_early_call(enum function_number function, uintptr_t caller)
{
    uint64_t place = __atomic_fetch_add(&early_count, 1, __ATOMIC_RELAXED);
    if (place >= EARLY_CALL_LIMIT) return;
    early_calls[place].function = function;
    early_calls[place].monotonic_ns = clock_ns(CLOCK_MONOTONIC);
    __atomic_store_n(&early_calls[place].caller, caller, __ATOMIC_RELEASE);
}

void admission_record_early_calls(void)
{
    for (size_t i = 0; i < EARLY_CALL_LIMIT && __atomic_load_n(&early_calls[i].caller, __ATOMIC_ACQUIRE);
         i++) {
        site_word site = sites_find(&library_functions[early_calls[i].function], &early_calls[i].caller, 1);
        uint64_t time = clock_count_at(early_calls[i].monotonic_ns);
        if (site) record_whole(site, time, time, NULL);
    }
}

static __attribute__((noinline)) struct admission examine(enum function_number number, enum duty duty,
                                                          uintptr_t caller, bool is_from_fortran)
{
    const struct function *function = &library_functions[number];
    if (unlikely(recording_gate() == GATE_EARLY)) {
        library_bind();
        if (!guard_depth && is_programs(caller, origin_of(caller))) keep_early_call(number, caller);
        return (struct admission){0};
    }
    if (guard_depth) return (struct admission){0};
    enum origin origin = is_from_fortran ? ORIGIN_PROGRAM : origin_of(caller);
    if (!is_programs(caller, origin))
        return (struct admission){duty == DUTY_FREES ? recorder_get_silent() : NULL, 0};
    /* A Fortran PMPI_ call comes from the same place in the binding as all MPI_ ones. The hot path must never
     * find a site for that place, so this one is stored a byte off. */
    if (origin == ORIGIN_BINDING) caller--;
    site_word site = recording_gate() == GATE_OPEN ? record_prepare(function, caller) : 0;
    if (likely(site)) return (struct admission){recorder_self, site};
    struct recorder *silent = duty == DUTY_NONE ? NULL : recorder_get_silent();
    return (struct admission){silent,
                              silent && duty == DUTY_MAKES ? recorder_site(silent, function, caller) : 0};
}

/* Most calls that come here are from known sites: Fortran's, and those that share a place in the cache. */
struct admission admit_slowly(enum function_number number, enum duty duty, uintptr_t caller)
{
    const struct function *function = &library_functions[number];
    uintptr_t true_caller = admission_caller(number, caller);
    struct record record;
    if (likely(recording_gate() == GATE_OPEN && !guard_depth) &&
        (likely(record_find(&record, function, true_caller)) ||
         (recording_settings.stack_depth == 1 &&
          recorder_recall(recorder_self, site_key(function, true_caller)) &&
          record_find(&record, function, true_caller))))
        return (struct admission){record.recorder, record.site};
    return examine(number, duty, true_caller, true_caller != caller);
}

struct operation error_operation(int code)
{
    int class = code;
    /* A callback may have returned any number, and asking about a wrong one is itself an error. */
#ifdef OPEN_MPI
    if (code > 0 && code <= MPI_ERR_LASTCODE) PMPI(Error_class)(code, &class);
#else
    PMPI(Error_class)(code, &class);
#endif
    return (struct operation){.kind = RANKLINE_OP_ERROR, .bytes = (uint32_t) class};
}

__attribute__((flatten)) bool plain_enter(struct record *record, enum function_number function,
                                          uintptr_t caller)
{
    if (!admit(record, function, DUTY_NONE, caller)) return false;
    record_enter(record, false);
    return true;
}

__attribute__((flatten)) void plain_leave(struct record *record, int result)
{
    record_returned(record);
    if (unlikely(result != MPI_SUCCESS)) record_add(record, error_operation(result));
    record_leave(record, true);
}
