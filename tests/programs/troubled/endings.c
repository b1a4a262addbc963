/* Jobs that end badly. Two ranks exchange ROUNDS messages; then rank 1 waits for one more, and rank 0 fails.
 */
#include "../cases.h"
#include <signal.h>
#include <unistd.h>

/* More than one chunk holds. */
enum { ROUNDS = 50, LOCAL_CALLS = 40000 };

static void work(void)
{
    int value = 0;
    for (int call = 1; call < LOCAL_CALLS; call++) MPI_Comm_size(WORLD, &size);
    for (int round = 0; round < ROUNDS; round++)
        MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Recv(&value, 1, MPI_INT, 0, 42, WORLD, MPI_STATUS_IGNORE); /* where rank 1 waits */
    usleep(300000);
}

CASE(aborts)
{
    work();
    MPI_Abort(WORLD, 7);
}

CASE(faults)
{
    work();
    volatile int *volatile nowhere = NULL;
    *nowhere = 1; /* NOLINT(clang-analyzer-core.NullDereference): the subject */
}

CASE(is_killed)
{
    work();
    raise(SIGKILL);
}

CASE(exits)
{
    work();
    exit(5);
}

CASE(deadlocks)
{
    work();
    puts("stuck");
    fflush(stdout);
    MPI_Recv(&size, 1, MPI_INT, 1, 43, WORLD, MPI_STATUS_IGNORE); /* where rank 0 waits */
}

/* The cases below have one rank. */

/* Prints which signals are handled, ignored or blocked. */
CASE(lists_signals)
{
    sigset_t blocked;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    for (int call = 0; call < LOCAL_CALLS; call++) MPI_Comm_size(WORLD, &size);
    for (int number = 1; number < SIGRTMIN - 2; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        const char *state = action.sa_handler == SIG_IGN ? "ignored" : "handled";
        printf("%d %s %d\n", number, action.sa_handler == SIG_DFL ? "default" : state,
               sigismember(&blocked, number));
    }
}

static void leave_quietly(int number)
{
    _exit(number + 50);
}

WHOLE_CASE(handles_its_fault)
{
    start_mpi(START_PLAIN);
    signal(SIGSEGV, leave_quietly);
    MPI_Barrier(WORLD);
    raise(SIGSEGV);
}

CASE(dumps_core)
{
    MPI_Barrier(WORLD);
    signal(SIGABRT, SIG_DFL);
    abort();
}
