/* A shared library. With -DSECOND it has the same code at the same offsets under another name. */
#include <mpi.h>
#include <stddef.h>

#ifdef SECOND
#define first_worker other_worker
#endif

void plugin_run(void);
void plugin_main(void);
static void first_worker(void);

static volatile int keeps_the_frame;

void plugin_run(void)
{
    first_worker();
    keeps_the_frame++;
}

/* Stripping leaves this without a name, just after a function that keeps its own. */
__attribute__((noinline)) static void first_worker(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* the plugin's call */
    keeps_the_frame++;
}

void plugin_main(void)
{
    MPI_Init(NULL, NULL);
    plugin_run();
    MPI_Finalize();
}
