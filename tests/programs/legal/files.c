/* MPI-IO on "shared file.dat" in the current folder. Two ranks. */
#include "../cases.h"

static int data[100], inbox[100];

static MPI_File open_file(void)
{
    MPI_File file;
    REQUIRE(MPI_File_open(WORLD, "shared file.dat",
                          MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                          &file) == MPI_SUCCESS);
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    data[0] = 10 + rank;
    return file;
}

/* Inside these, MPI-IO libraries call MPI themselves. Writes 1 + 2 + 3 + 4 ints, and reads twice as many. */
CASE(blocking)
{
    MPI_File file = open_file();
    MPI_File_set_view(file, 400 * (MPI_Offset)rank, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_write(file, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_all(file, data, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at(file, 10, data, 3, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_at_all(file, 20, data, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_sync(file);
    MPI_File_seek(file, 0, MPI_SEEK_SET);
    MPI_File_read(file, inbox, 2, MPI_INT, MPI_STATUS_IGNORE);
    REQUIRE(inbox[0] == 10 + rank);
    MPI_File_read_all(file, inbox, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at(file, 0, inbox, 6, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, inbox, 8, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Writes 1 + 2 + 3 + 4 + 5 ints and reads 1 + 2 + 3. */
CASE(overlapped)
{
    MPI_File file = open_file();
    MPI_Offset place = 400 * (MPI_Offset)rank;
    MPI_Request request;
    MPI_File_write_shared(file, data, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_ordered(file, data, 2, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at(file, place, data, 3, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_iwrite_at_all(file, place, data, 4, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_write_at_all_begin(file, place, data, 5, MPI_INT);
    MPI_File_write_at_all_end(file, data, MPI_STATUS_IGNORE);
    MPI_File_iread_at(file, place, inbox, 1, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_iread_at_all(file, place, inbox, 2, MPI_INT, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_File_read_at_all_begin(file, place, inbox, 3, MPI_INT);
    MPI_File_read_at_all_end(file, inbox, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

/* Rank 0 asks for 100 ints of a file that has 5. */
CASE(short_read)
{
    MPI_File file = open_file();
    if (rank == 0) {
        MPI_File_write_at(file, 0, data, 5, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at(file, 0, inbox, 100, MPI_INT, MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
}
