/* Included before callcost.c, makes it ask for MPI_THREAD_MULTIPLE. */
#include <mpi.h>

#define MPI_Init(count, arguments) MPI_Init_thread(count, arguments, MPI_THREAD_MULTIPLE, &(int){0})
