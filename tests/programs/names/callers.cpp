// MPI calls from C++ functions whose symbols are mangled.
#define OMPI_SKIP_MPICXX
#include <mpi.h>

namespace solver
{
template <typename Value> struct Grid {
    Value value;
    __attribute__((noinline)) void exchange(int count, const char *)
    {
        MPI_Bcast(&value, count, MPI_BYTE, 0, MPI_COMM_WORLD); // method
        value++;
    }
    __attribute__((always_inline)) void wait() const
    {
        MPI_Barrier(MPI_COMM_WORLD); // inlined
    }
};

static __attribute__((noinline)) int rank_of(MPI_Comm communicator)
{
    int rank;
    MPI_Comm_rank(communicator, &rank); // static
    return rank;
}
} // namespace solver

int main(int count, char **arguments)
{
    MPI_Init(&count, &arguments);
    solver::Grid<double> grid{static_cast<double>(solver::rank_of(MPI_COMM_WORLD))};
    grid.exchange(1, "");
    grid.wait();
    MPI_Finalize();
    return 0;
}
