! User regions from Fortran, whose strings have a length and trailing blanks. Two ranks.
program phases
  use mpi
  implicit none
  character(20) :: padded = 'step'
  integer :: round, error

  call MPI_Init(error)
  call rankline_region_begin("solve")
  do round = 1, 3
    call rankline_region_begin(padded)
    call MPI_Barrier(MPI_COMM_WORLD, error)
    call rankline_region_end("step")
  end do
  call rankline_region_end("solve")
  call MPI_Finalize(error)
end program
