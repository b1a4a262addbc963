/* The least that any tool which times each call can cost: a PMPI wrapper that reads the cycle counter
 * on entry and on exit and keeps nothing else. Covers the calls in callcost.c. */
#include <mpi.h>
#include <x86intrin.h>

volatile unsigned long long floor_ticks;

#define TIMED(name, parameters, arguments)                                                                   \
    int MPI_##name parameters                                                                                \
    {                                                                                                        \
        unsigned long long start = __rdtsc();                                                                \
        int result = PMPI_##name arguments;                                                                  \
        floor_ticks += __rdtsc() - start;                                                                    \
        return result;                                                                                       \
    }

typedef MPI_Datatype Type;
TIMED(Allreduce, (const void *s, void *r, int n, Type t, MPI_Op o, MPI_Comm c), (s, r, n, t, o, c))
TIMED(Send, (const void *b, int n, Type t, int p, int g, MPI_Comm c), (b, n, t, p, g, c))
TIMED(Recv, (void *b, int n, Type t, int p, int g, MPI_Comm c, MPI_Status *s), (b, n, t, p, g, c, s))
TIMED(Isend, (const void *b, int n, Type t, int p, int g, MPI_Comm c, MPI_Request *r), (b, n, t, p, g, c, r))
TIMED(Irecv, (void *b, int n, Type t, int p, int g, MPI_Comm c, MPI_Request *r), (b, n, t, p, g, c, r))
TIMED(Waitall, (int n, MPI_Request r[], MPI_Status s[]), (n, r, s))
TIMED(Iprobe, (int p, int g, MPI_Comm c, int *f, MPI_Status *s), (p, g, c, f, s))
TIMED(Sendrecv,
      (const void *b, int n, Type t, int p, int g, void *rb, int rn, Type rt, int rp, int rg, MPI_Comm c,
       MPI_Status *s),
      (b, n, t, p, g, rb, rn, rt, rp, rg, c, s))
