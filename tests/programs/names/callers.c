/* MPI calls from places that are hard to name. The argument is a plugin to load, call and unload. */
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

static inline __attribute__((always_inline)) void innermost(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* inlined */
}

static inline __attribute__((always_inline)) void middle(void)
{
    innermost();
}

static int call_plugin(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    int (*entry)(void) = plugin ? (int (*)(void))dlsym(plugin, "plugin_entry") : NULL;
    return entry ? entry() + dlclose(plugin) : 1;
}

int main(int count, char **arguments)
{
    int rank;
    MPI_Init(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank); /* plain */
    middle();
    middle();
    int status = count > 1 ? call_plugin(arguments[1]) : 0;
    MPI_Finalize();
    return status;
}
