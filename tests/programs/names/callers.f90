! MPI calls from a module procedure, an external one, a contained one and the main program.
module halo
  use mpi
  implicit none
contains
  subroutine exchange()
    integer :: error
    call MPI_Barrier(MPI_COMM_WORLD, error) ! in a module
  end subroutine
end module

subroutine outside()
  use mpi
  implicit none
  integer :: rank, error
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error) ! external
end subroutine

program weather
  use halo
  implicit none
  integer :: error
  logical :: flag
  call MPI_Init(error)
  call exchange()
  call outside()
  call inner()
  call MPI_Comm_test_inter(MPI_COMM_WORLD, flag, error) ! main program
  call MPI_Finalize(error) ! only variables
contains
  subroutine inner()
    integer :: ranks
    call MPI_Comm_size(MPI_COMM_WORLD, ranks, error) ! contained
  end subroutine
end program
