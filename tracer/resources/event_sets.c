#include "event_sets.h"

#include "papi_library.h"

#ifdef RANKLINE_PAPI
#include <ctype.h>
#include <string.h>

/* PAPI runs one set for each of its components. */
static struct set {
    int component, handle;
    size_t count;
    struct event *events[EVENT_LIMIT];
    int codes[EVENT_LIMIT];
} sets[PAPI_PMU_MAX];
static size_t set_count;

static bool find_code(struct event *event, int *code)
{
    char upper[EVENT_NAME_SIZE];
    for (size_t i = 0; i < sizeof upper; i++) upper[i] = (char)toupper((unsigned char)event->name[i]);
    if (strncmp(upper, "PAPI_", strlen("PAPI_")) == 0) memcpy(event->name, upper, sizeof upper);
    return papi.event_name_to_code(event->name, code) == PAPI_OK;
}

static void assign(struct event *event)
{
    int code, component = find_code(event, &code) ? papi.get_event_component(code) : -1;
    struct set *set = sets;
    while (set < sets + set_count && set->component != component) set++;
    if (component < 0 || set == sets + PAPI_PMU_MAX) return;
    if (set == sets + set_count) sets[set_count++].component = component;
    set->events[set->count] = event;
    set->codes[set->count++] = code;
}

static void destroy(struct set *set)
{
    papi.cleanup_eventset(set->handle);
    papi.destroy_eventset(&set->handle);
}

/* Returns how many of its events the new set has taken. */
static size_t create(struct set *set, bool multiplexed)
{
    set->handle = PAPI_NULL;
    papi.create_eventset(&set->handle);
    papi.assign_eventset_component(set->handle, set->component);
    papi.set_opt(PAPI_INHERIT, &(PAPI_option_t){.inherit = {set->handle, PAPI_INHERIT_ALL}});
    /* Only the kernel's multiplexing will do: PAPI's own takes a timer and SIGPROF from the program. */
    const PAPI_component_info_t *component = papi.get_component_info(set->component);
    if (multiplexed && component && component->kernel_multiplex && papi.multiplex_init() == PAPI_OK)
        papi.set_multiplex(set->handle);
    size_t added = 0;
    for (size_t i = 0; i < set->count; i++)
        added += set->events[i]->counted = papi.add_event(set->handle, set->codes[i]) == PAPI_OK;
    return added;
}

/* Returns whether it is multiplexed, which it is only if that lets it count more. */
static bool start(struct set *set)
{
    size_t plain = create(set, false);
    bool multiplexed = false;
    if (plain < set->count) {
        destroy(set);
        multiplexed = create(set, true) > plain;
        if (!multiplexed) destroy(set);
        if (!multiplexed) create(set, false);
    }
    if (papi.start(set->handle) == PAPI_OK) return multiplexed;
    for (size_t i = 0; i < set->count; i++) set->events[i]->counted = false;
    return false;
}

const char *event_sets_start(struct event *events, size_t count, bool *multiplexed)
{
    const char *trouble = papi_open();
    for (size_t i = 0; !trouble && i < count; i++) assign(&events[i]);
    for (size_t i = 0; i < set_count; i++) *multiplexed |= start(&sets[i]);
    return trouble;
}

void event_sets_read(void)
{
    long long values[EVENT_LIMIT];
    for (struct set *set = sets; set < sets + set_count; set++) {
        if (papi.read(set->handle, values) != PAPI_OK) continue;
        for (size_t i = 0, next = 0; i < set->count; i++)
            if (set->events[i]->counted) set->events[i]->value = values[next++];
    }
}

void event_sets_stop(void)
{
    long long values[EVENT_LIMIT];
    for (; set_count; set_count--) {
        papi.stop(sets[set_count - 1].handle, values);
        destroy(&sets[set_count - 1]);
    }
}
#else
const char *event_sets_start(struct event *events, size_t count, bool *multiplexed)
{
    (void)events;
    (void)count;
    *multiplexed = false;
    return "this build has no PAPI";
}

void event_sets_read(void)
{
}
void event_sets_stop(void)
{
}
#endif
