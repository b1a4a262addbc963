#include "interpose.h"

#include <dlfcn.h>

extern struct real_function first_real[] __asm__("__start_rankline_real")
    __attribute__((visibility("hidden")));
extern struct real_function end_of_real[] __asm__("__stop_rankline_real")
    __attribute__((visibility("hidden")));

void *interpose_find(struct real_function *real)
{
    void *address = dlsym(RTLD_NEXT, real->name);
    /* Where this library came in behind the C library, nothing is next. */
    return real->address = address ? address : dlsym(RTLD_DEFAULT, real->name);
}

/* Now, because a first use may be in a signal handler, where dlsym is not safe. */
__attribute__((constructor(101))) static void find_all(void)
{
    GUARDED;
    for (struct real_function *real = first_real; real != end_of_real; real++) interpose_find(real);
    dlerror();
}
