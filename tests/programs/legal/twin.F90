! The Fortran twin of twin.c, for each binding: -DBINDING_HEADER, -DBINDING_MODULE or -DBINDING_F08. Two ranks.
#ifdef BINDING_F08
#define HANDLE(kind) type(kind)
#define SOURCE_OF(status) status%MPI_SOURCE
#else
#define HANDLE(kind) integer
#define SOURCE_OF(status) status(MPI_SOURCE)
#endif

program twin
#if defined(BINDING_F08)
  use mpi_f08
#elif !defined(BINDING_HEADER)
  use mpi
#endif
  implicit none
#ifdef BINDING_HEADER
  include 'mpif.h'
#endif
  integer :: rank, other, error
  integer :: values(10), inbox(10)

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  other = 1 - rank
  values = 10 + rank
  call messages()
  call collectives()
  call names_and_attributes()
  call window_and_file()
  call MPI_Finalize(error)

contains

  subroutine require(condition)
    logical, intent(in) :: condition
    if (.not. condition) error stop 99
  end subroutine

  subroutine messages()
#ifdef BINDING_F08
    type(MPI_Status) :: status
#else
    integer :: status(MPI_STATUS_SIZE)
#endif
    HANDLE(MPI_Request) :: requests(2)
    integer :: which, round
    if (rank == 0) call MPI_Send(values, 3, MPI_INTEGER, 1, 7, MPI_COMM_WORLD, error) ! the first send
    if (rank == 1) call MPI_Recv(inbox, 10, MPI_INTEGER, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &
                                 MPI_STATUS_IGNORE, error)
    call MPI_Send(values, 3, MPI_INTEGER, MPI_PROC_NULL, 7, MPI_COMM_WORLD, error)

    requests(1) = MPI_REQUEST_NULL
    call MPI_Irecv(inbox, 10, MPI_INTEGER, MPI_ANY_SOURCE, 8, MPI_COMM_WORLD, requests(2), error)
    call MPI_Ssend(values, 4, MPI_INTEGER, other, 8, MPI_COMM_WORLD, error)
    call MPI_Waitany(2, requests, which, status, error) ! the wait for any
    call require(SOURCE_OF(status) == other .and. inbox(1) == 10 + other)
    if (rank == 0) print '(a, i0)', 'index ', which

    call MPI_Recv_init(inbox, 10, MPI_INTEGER, other, 9, MPI_COMM_WORLD, requests(1), error)
    call MPI_Send_init(values, 5, MPI_INTEGER, other, 9, MPI_COMM_WORLD, requests(2), error)
    do round = 1, 3
      call MPI_Startall(2, requests, error)
      call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
    end do
    call MPI_Request_free(requests(1), error)
    call MPI_Request_free(requests(2), error)
  end subroutine

  subroutine collectives()
    HANDLE(MPI_Datatype) :: absolute, types(2)
    integer(MPI_ADDRESS_KIND) :: addresses(1)
    integer, volatile :: far(2)
    inbox = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, inbox, 2, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error)
    call require(inbox(1) == 3)
    ! Inside these two, bindings ask for the communicator's size.
    call MPI_Gatherv(values, rank + 1, MPI_INTEGER, inbox, [1, 2], [0, 1], MPI_INTEGER, 0, MPI_COMM_WORLD, error)
    types = MPI_INTEGER
    call MPI_Alltoallw(values, [1, 1], [0, 4], types, inbox, [1, 1], [0, 4], types, MPI_COMM_WORLD, error)
    call require(inbox(1) == 10 .and. inbox(2) == 11)

    far = rank
    call MPI_Get_address(far, addresses(1), error)
    call MPI_Type_create_hindexed(1, [2], addresses, MPI_INTEGER, absolute, error)
    call MPI_Type_commit(absolute, error)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, error)
    call require(far(2) == 1)
    call MPI_Type_free(absolute, error)
    call MPI_Barrier(MPI_COMM_WORLD, error) ! the barrier
  end subroutine

  subroutine names_and_attributes()
    HANDLE(MPI_Comm) :: copy
    character(MPI_MAX_OBJECT_NAME) :: name
    integer :: length, key
    integer(MPI_ADDRESS_KIND) :: attribute, state
    logical :: found
    call MPI_Comm_dup(MPI_COMM_WORLD, copy, error)
    call MPI_Comm_set_name(copy, 'the copy   ', error)
    call MPI_Comm_get_name(copy, name, length, error)
    call require(name == 'the copy' .and. length == 8)
    state = 0
    attribute = 12345
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, state, error)
    call MPI_Comm_set_attr(copy, key, attribute, error)
    attribute = 0
    call MPI_Comm_get_attr(copy, key, attribute, found, error)
    call require(found .and. attribute == 12345)
    call MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, attribute, found, error)
    call require(found .and. attribute >= 32767 .and. attribute <= huge(key))
    call MPI_Sendrecv_replace(values, 6, MPI_INTEGER, other, 0, other, 0, copy, MPI_STATUS_IGNORE, error)
    call MPI_Comm_free(copy, error)
    call MPI_Comm_free_keyval(key, error)
  end subroutine

  subroutine window_and_file()
    HANDLE(MPI_Win) :: window
    HANDLE(MPI_File) :: file
    integer, volatile, save :: exposed(10)
    call MPI_Win_create(exposed, 40_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, window, error)
    call MPI_Win_fence(0, window, error)
    call MPI_Put(values, 7, MPI_INTEGER, other, 0_MPI_ADDRESS_KIND, 7, MPI_INTEGER, window, error)
    call MPI_Win_fence(0, window, error)
    call MPI_Win_free(window, error)
    call MPI_File_open(MPI_COMM_WORLD, 'twin.dat  ', MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file, error)
    call MPI_File_write_at_all(file, 32_MPI_OFFSET_KIND * rank, values, 8, MPI_INTEGER, MPI_STATUS_IGNORE, error)
    call MPI_File_close(file, error)
  end subroutine
end program
