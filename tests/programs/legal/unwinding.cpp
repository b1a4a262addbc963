// Exceptions and thread cancellation around MPI calls, and MPI_Finalize from a static destructor. Two ranks.
#include <atomic>
#include <cstdio>
#include <mpi.h>
#include <pthread.h>
#include <stdexcept>
#include <unistd.h>

namespace solver
{
static std::atomic<int> destroyed, started;

struct Guard {
    ~Guard()
    {
        destroyed++;
    }
};

struct Environment {
    ~Environment()
    {
        MPI_Finalize();
    }
};
static Environment environment;

template <typename Value> struct Grid {
    __attribute__((noinline)) void exchange()
    {
        Guard guard;
        MPI_Barrier(MPI_COMM_WORLD);
        throw std::runtime_error("after a call");
    }
};

static void throw_error(MPI_Comm *, int *, ...)
{
    throw std::runtime_error("through a call");
}

static void *wait_for_cancellation(void *)
{
    Guard guard;
    MPI_Barrier(MPI_COMM_SELF);
    started = 1;
    for (;;) pause();
}
} // namespace solver

int main(int count, char **)
{
    using namespace solver;
    int provided, caught = 0;
    bool through_mpi = count > 1;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    try {
        Grid<double>().exchange();
    } catch (const std::runtime_error &) {
        caught++;
    }

    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(throw_error, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Errhandler_free(&handler);
    try {
        if (through_mpi) MPI_Send(&provided, 1, MPI_INT, 1000, 0, MPI_COMM_WORLD);
    } catch (const std::runtime_error &) {
        caught++;
    }

    pthread_t thread;
    pthread_create(&thread, nullptr, wait_for_cancellation, nullptr);
    while (!started) usleep(1000);
    pthread_cancel(thread);
    pthread_join(thread, nullptr);
    MPI_Allreduce(MPI_IN_PLACE, &caught, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
    std::printf("caught %d, destroyed %d\n", caught, destroyed.load());
}
