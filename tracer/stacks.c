#include "stacks.h"

#include "notebook.h"
#include <dlfcn.h>
#define UNW_LOCAL_ONLY
#include <libunwind.h>

int stacks_depth;
__typeof__(&unw_backtrace) stacks_backtrace;

void stacks_start(unsigned depth)
{
    stacks_depth = (int)depth;
    if (depth <= 1) return;
    /* Local, because libunwind also defines the C++ unwinder's functions and must not replace them. */
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (library) stacks_backtrace = (__typeof__(stacks_backtrace))dlsym(library, "unw_backtrace");
    if (!stacks_backtrace) notebook_fact(FACT_OF_RUN, "stack_error", dlerror());
}
