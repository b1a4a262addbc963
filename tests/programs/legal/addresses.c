/* Calls from places that are hard to name. Two ranks. */
#include "../cases.h"
#include <dlfcn.h>

static volatile int keeps_the_frame;

__attribute__((always_inline)) static inline void inlined_caller(void)
{
    MPI_Barrier(WORLD); /* the inlined call */
    keeps_the_frame++;
}

CASE(inlined)
{
    inlined_caller();
    inlined_caller();
}

__attribute__((noinline)) static void inner(void)
{
    MPI_Barrier(WORLD); /* the innermost call */
    keeps_the_frame++;
}

__attribute__((noinline)) static void first_path(void)
{
    inner();
    keeps_the_frame += 1;
}

__attribute__((noinline)) static void second_path(void)
{
    inner();
    inner();
    keeps_the_frame += 2;
}

CASE(two_paths)
{
    for (int round = 0; round < 3; round++) first_path();
    second_path();
}

/* Loads, calls and unloads each library that it is given, so that the next takes the same addresses. */
CASE(plugins)
{
    for (char **path = arguments + 2; *path; path++) {
        void *plugin = dlopen(*path, RTLD_NOW);
        REQUIRE(plugin);
        ((void (*)(void))dlsym(plugin, "plugin_run"))();
        dlclose(plugin);
    }
}
