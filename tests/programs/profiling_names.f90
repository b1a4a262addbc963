! One barrier by its profiling name, and then three by their own.
program profiling_names
  use mpi
  implicit none
  integer :: error, i
  call MPI_Init(error)
  call PMPI_Barrier(MPI_COMM_WORLD, error)
  do i = 1, 3
    call MPI_Barrier(MPI_COMM_WORLD, error)
  end do
  call MPI_Finalize(error)
end program
