! Writes a file through the Fortran library and reads it back.
program units
  implicit none
  integer :: i, number
  open (10, file='data')
  do i = 1, 50000
    write (10, *) i
  end do
  close (10)
  open (10, file='data')
  do i = 1, 50000
    read (10, *) number
  end do
  close (10)
end program units
