/* Calls at odd times, and other processes. Two ranks. */
#include "../cases.h"
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

static void exchange(void)
{
    int value = rank;
    MPI_Sendrecv_replace(&value, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    REQUIRE(value == 1 - rank);
}

static int close_library(MPI_Comm communicator, int key, void *value, void *private_communicator)
{
    (void)communicator, (void)key, (void)value;
    exchange();
    MPI_Barrier(*(MPI_Comm *)private_communicator);
    return MPI_Comm_free(private_communicator);
}

/* As HDF5 closes its files. */
CASE(callback_in_finalize)
{
    static MPI_Comm private_communicator;
    int key;
    MPI_Comm_dup(WORLD, &private_communicator);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_library, &key, &private_communicator);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    MPI_Comm_free_keyval(&key);
}

/* As PETSc frees its inner communicator. */
CASE(callback_in_free)
{
    MPI_Comm outer, inner;
    int key;
    MPI_Comm_dup(WORLD, &outer);
    MPI_Comm_dup(WORLD, &inner);
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, close_library, &key, &inner);
    MPI_Comm_set_attr(outer, key, NULL);
    MPI_Comm_free(&outer);
    MPI_Comm_free_keyval(&key);
}

static int finalize_at_the_end;

__attribute__((destructor)) static void finalize_late(void)
{
    if (!finalize_at_the_end) return;
    exchange();
    MPI_Finalize();
}

WHOLE_CASE(finalize_in_destructor)
{
    start_mpi(START_PLAIN);
    exchange();
    finalize_at_the_end = 1;
}

static void finalize_now(void)
{
    exchange();
    MPI_Finalize();
}

/* Registered before MPI_Init, so it runs after any handler that a tracer registers there. */
WHOLE_CASE(finalize_at_exit)
{
    atexit(finalize_now);
    start_mpi(START_PLAIN);
    exchange();
}

WHOLE_CASE(no_finalize)
{
    start_mpi(START_PLAIN);
    exchange();
    exchange();
    /* The launcher kills whoever is left when the first rank exits. */
    PMPI_Barrier(WORLD);
}

WHOLE_CASE(before_and_after)
{
    int flag, version, subversion;
    MPI_Initialized(&flag);
    REQUIRE(!flag);
    MPI_Get_version(&version, &subversion);
    start_mpi(START_PLAIN);
    exchange();
    exchange();
    MPI_Finalize();
    MPI_Finalized(&flag);
    REQUIRE(flag);
    MPI_Get_version(&version, &subversion);
}

WHOLE_CASE(no_mpi_call)
{
    puts("nothing to do");
}

CASE(children)
{
    exchange();
    pid_t child = fork();
    if (child == 0) exit(3);
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) == 3);
    /* NOLINTNEXTLINE(cert-env33-c): the shell is the subject */
    REQUIRE(WEXITSTATUS(system("ls / >/dev/null && exit 4")) == 4);
    exchange();
}

CASE(changes_folder)
{
    exchange();
    REQUIRE(chdir("/") == 0);
    exchange();
}

/* Enough calls to fill several chunks, none of which may show in errno. */
CASE(errno_is_kept)
{
    for (int round = 0; round < 200000; round++) {
        errno = EDOM;
        MPI_Comm_rank(WORLD, &rank);
        REQUIRE(errno == EDOM);
    }
    exchange();
    exchange();
}
