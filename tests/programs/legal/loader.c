/* Knows no MPI, and opens a library that does, as an interpreter would. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    void *plugin = count == 2 ? dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    if (!plugin) return fprintf(stderr, "%s\n", dlerror());
    ((void (*)(void))dlsym(plugin, "plugin_main"))();
    return 0;
}
