/* PAPI, opened only when it is asked for, so that nothing else depends on it. */
#ifndef PAPI_LIBRARY_H
#define PAPI_LIBRARY_H

/* Calls `tell` with each preset and each of the kernel's software events that can be counted here. Returns
 * NULL, or why there is no PAPI to ask. */
const char *papi_list_counters(void (*tell)(const char *name, const char *meaning, void *context),
                               void *context);

#ifdef RANKLINE_PAPI
#include <papi.h>

#define PAPI_FUNCTIONS(each)                                                                                 \
    each(library_init) each(is_initialized) each(multiplex_init) each(event_name_to_code) each(enum_event)   \
        each(enum_cmp_event) each(get_event_info) each(get_event_component) each(create_eventset)            \
            each(assign_eventset_component) each(set_opt) each(set_multiplex) each(add_event)                \
                each(cleanup_eventset) each(destroy_eventset) each(get_component_info) each(start)           \
                    each(read) each(stop)

#define PAPI_POINTER(name) __typeof__ (&PAPI_##name)(name);
extern struct papi {
    PAPI_FUNCTIONS(PAPI_POINTER)
} papi;

/* Fills `papi` and initialises the library. Returns NULL, or why it cannot be used. */
const char *papi_open(void);
#endif

#endif
