! The allreduce and halo patterns of callcost.c in Fortran. -DF08 chooses mpi_f08.
! Usage: mpirun -np 2 callcost PATTERN CALLS
program callcost
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_Request) :: requests(8)
#else
  use mpi
  implicit none
  integer :: requests(8)
#endif
  character(32) :: pattern, text
  integer :: rank, side, error, wanted, made
  double precision :: start, seconds, one, total
  double precision, asynchronous :: sent(8), received(8, 4)

  call get_command_argument(1, pattern)
  call get_command_argument(2, text)
  read (text, *) wanted
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Barrier(MPI_COMM_WORLD, error)
  made = 0
  one = 1
  sent = 0
  start = MPI_Wtime()
  if (pattern == 'allreduce') then
    do while (made < wanted)
      call MPI_Allreduce(one, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_SELF, error)
      made = made + 1
    end do
  else
    do while (made < wanted)
      do side = 1, 4
        call MPI_Irecv(received(:, side), 8, MPI_DOUBLE_PRECISION, rank, side, MPI_COMM_WORLD, requests(side), error)
      end do
      do side = 1, 4
        call MPI_Isend(sent, 8, MPI_DOUBLE_PRECISION, rank, side, MPI_COMM_WORLD, requests(4 + side), error)
      end do
      call MPI_Waitall(8, requests, MPI_STATUSES_IGNORE, error)
      made = made + 9
    end do
  end if
  seconds = MPI_Wtime() - start
  if (rank == 0) print '(a, f0.2)', 'ns_per_call ', 1d9 * seconds / made
  call MPI_Finalize(error)
end program callcost
