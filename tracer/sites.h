/* Call sites: a function with the stack that called it, numbered and described on first use. */
#ifndef SITES_H
#define SITES_H

#include "settings.h"
#include <rankline/call.h>
#include <stddef.h>

/* A function that calls are recorded of. Its address is its identity. */
struct function {
    const char *name;
    enum rankline_role role;
};

/* A site's number with its rows' flags above it, as they lie in a row. Never 0 for a real site. */
typedef uint64_t site_word;

#define CALLER ((uintptr_t)__builtin_return_address(0))

static inline uint64_t site_key(const struct function *function, uintptr_t caller)
{
    return caller + ((uint64_t)(uintptr_t)function << 32);
}

/* The key of a whole stack; for one frame, site_key. */
uint64_t sites_key(const struct function *function, const uintptr_t *frames, size_t count);

/* Takes the settings that say which functions are untraced. They must last. */
void sites_start(const struct settings *settings, bool all_untraced);

/* The site of `function` called by `frames`, innermost first. 0 if there is no memory. Takes the lock. */
site_word sites_find(const struct function *function, const uintptr_t *frames, size_t count);

/* After a library was unloaded, when its addresses may come to mean other code. */
void sites_forget_addresses(void);

#endif
