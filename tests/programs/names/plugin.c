/* Once this is stripped, only the exported functions have symbols, and `hidden` lies between two of them. */
#include <mpi.h>

int plugin_first(void);
int plugin_entry(void);

int plugin_first(void)
{
    return 0;
}

static __attribute__((noinline)) int hidden(void)
{
    int size;
    MPI_Comm_size(MPI_COMM_WORLD, &size); /* hidden */
    return size;
}

int plugin_entry(void)
{
    int done;
    MPI_Finalized(&done); /* exported */
    return done + (hidden() < 1);
}
