#include "papi_library.h"

#ifdef RANKLINE_PAPI
#include <dlfcn.h>
#include <stdbool.h>
#include <string.h>

struct papi papi;

const char *papi_open(void)
{
    void *library = dlopen(RANKLINE_PAPI, RTLD_NOW | RTLD_LOCAL);
    if (!library) return "the PAPI library " RANKLINE_PAPI " cannot be opened";
#define FIND(name)                                                                                           \
    if (!(papi.name = (__typeof__(papi.name))dlsym(library, "PAPI_" #name)))                                 \
        return "PAPI lacks "                                                                                 \
               "PAPI_" #name;
    PAPI_FUNCTIONS(FIND)
    if (papi.is_initialized()) return "the program uses PAPI itself";
    return papi.library_init(PAPI_VER_CURRENT) == PAPI_VER_CURRENT ? NULL : "PAPI does not start";
}

static bool can_count(int code)
{
    int set = PAPI_NULL;
    bool added = papi.create_eventset(&set) == PAPI_OK && papi.add_event(set, code) == PAPI_OK;
    papi.cleanup_eventset(set);
    papi.destroy_eventset(&set);
    return added;
}

const char *papi_list_counters(void (*tell)(const char *name, const char *meaning, void *context),
                               void *context)
{
    const char *trouble = papi_open();
    if (trouble) return trouble;
    PAPI_event_info_t event;
    int code = PAPI_PRESET_MASK;
    for (int next = PAPI_ENUM_FIRST; papi.enum_event(&code, next) == PAPI_OK; next = PAPI_PRESET_ENUM_AVAIL)
        if (papi.get_event_info(code, &event) == PAPI_OK && event.count && can_count(code))
            tell(event.symbol, event.long_descr, context);
    code = PAPI_NATIVE_MASK;
    for (int next = PAPI_ENUM_FIRST; papi.enum_cmp_event(&code, next, 0) == PAPI_OK; next = PAPI_ENUM_EVENTS)
        if (papi.get_event_info(code, &event) == PAPI_OK && strstr(event.symbol, "PERF_COUNT_SW_") &&
            can_count(code))
            tell(event.symbol, "A software event of the kernel", context);
    return NULL;
}
#else
const char *papi_list_counters(void (*tell)(const char *name, const char *meaning, void *context),
                               void *context)
{
    (void)tell;
    (void)context;
    return "this build has no PAPI";
}
#endif
