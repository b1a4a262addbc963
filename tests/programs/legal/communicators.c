/* Ways to make communicators. Three ranks, unless a case says otherwise. */
#include "../cases.h"

static int data[100], inbox[100];

/* The last rank of the communicator sends `count` ints to its first, and all meet. Then it is freed. */
static void use(MPI_Comm communicator, int count)
{
    if (communicator == MPI_COMM_NULL) return;
    int own, members;
    MPI_Comm_rank(communicator, &own);
    MPI_Comm_size(communicator, &members);
    if (own == members - 1) MPI_Send(data, count, MPI_INT, 0, 0, communicator);
    if (own == 0) MPI_Recv(inbox, 100, MPI_INT, MPI_ANY_SOURCE, 0, communicator, MPI_STATUS_IGNORE);
    MPI_Barrier(communicator);
    MPI_Comm_free(&communicator);
}

/* Rank 0 faces ranks 2 and 1, in that order. */
static MPI_Comm make_sides(void)
{
    MPI_Comm side, between;
    MPI_Comm_split(WORLD, rank > 0, -rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank ? 0 : 2, 7, &between);
    MPI_Comm_free(&side);
    return between;
}

CASE(unequal_sides)
{
    MPI_Comm between = make_sides(), copy;
    if (rank == 0) {
        MPI_Send(data, 1, MPI_INT, 0, 0, between);
        MPI_Send(data, 2, MPI_INT, 1, 0, between);
    } else {
        MPI_Recv(inbox, 9, MPI_INT, MPI_ANY_SOURCE, 0, between, MPI_STATUS_IGNORE);
    }
    MPI_Comm_dup(between, &copy);
    if (rank == 1) MPI_Send(data, 3, MPI_INT, 0, 0, copy);
    if (rank == 0) MPI_Recv(inbox, 9, MPI_INT, MPI_ANY_SOURCE, 0, copy, MPI_STATUS_IGNORE);
    MPI_Comm_free(&copy);

    int root = rank == 2 ? MPI_ROOT : rank == 1 ? MPI_PROC_NULL : 0;
    MPI_Bcast(data, 5, MPI_INT, root, between);
    if (rank == 0)
        MPI_Gather(NULL, 0, MPI_DATATYPE_NULL, inbox, 3, MPI_INT, MPI_ROOT, between);
    else
        MPI_Gather(data, 3, MPI_INT, NULL, 0, MPI_DATATYPE_NULL, 0, between);
    MPI_Allgather(data, 1, MPI_INT, inbox, 1, MPI_INT, between);
    /* The arrays have the length of the other side. */
    MPI_Alltoallv(data, (int[]){2, rank ? 99 : 2, 99}, (int[]){0, 2}, MPI_INT, inbox,
                  (int[]){2, rank ? 99 : 2, 99}, (int[]){0, 2}, MPI_INT, between);
    MPI_Comm_free(&between);
}

CASE(merged)
{
    MPI_Comm between = make_sides(), whole;
    MPI_Intercomm_merge(between, rank == 0, &whole);
    use(whole, 1);
    MPI_Intercomm_merge(between, rank > 0, &whole);
    use(whole, 2);
    MPI_Comm_free(&between);
}

/* Ranks complete the two in different orders. */
CASE(duplicated_without_blocking)
{
    MPI_Comm copies[2];
    MPI_Request requests[2];
    MPI_Comm_idup(WORLD, &copies[0], &requests[0]);
    MPI_Comm_idup(WORLD, &copies[1], &requests[1]);
    MPI_Wait(&requests[rank % 2], MPI_STATUS_IGNORE);
    MPI_Wait(&requests[1 - rank % 2], MPI_STATUS_IGNORE);
    use(copies[0], 1);
    use(copies[1], 2);
}

/* Only members make these, so ranks have made different numbers of communicators when the last is made. */
CASE(from_groups)
{
    static const int members[][2] = {{0, 1}, {0, 1}, {2, 1}, {0, 2}};
    MPI_Group everyone, pair;
    MPI_Comm communicator;
    MPI_Comm_group(WORLD, &everyone);
    for (int at = 0; at < 4; at++) {
        MPI_Group_incl(everyone, 2, members[at], &pair);
        communicator = MPI_COMM_NULL;
        if (at == 3)
            MPI_Comm_create(WORLD, pair, &communicator);
        else if (rank == members[at][0] || rank == members[at][1])
            MPI_Comm_create_group(WORLD, pair, 5, &communicator);
        use(communicator, at + 1);
        MPI_Group_free(&pair);
    }
    MPI_Group_free(&everyone);
    MPI_Comm_dup(WORLD, &communicator);
    use(communicator, 5);
}

CASE(splits)
{
    MPI_Comm communicator;
    MPI_Comm_split(WORLD, rank == 1 ? MPI_UNDEFINED : 0, -rank, &communicator);
    use(communicator, 1);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &communicator);
    use(communicator, 2);
    MPI_Comm_dup_with_info(WORLD, MPI_INFO_NULL, &communicator);
    use(communicator, 3);
    MPI_Sendrecv(data, 4, MPI_INT, 0, 0, inbox, 4, MPI_INT, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
}

/* Four ranks. */
CASE(named_grid)
{
    MPI_Comm grid, row;
    MPI_Cart_create(WORLD, 2, (int[]){2, 2}, (int[]){1, 0}, 0, &grid);
    MPI_Comm_set_name(grid, "the grid");
    MPI_Cart_sub(grid, (int[]){0, 1}, &row);
    use(row, 1);
    use(grid, 2);
}

/* One rank, which starts two more. */
CASE(spawn)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL) {
        char *commands[] = {arguments[0], arguments[0]}, **words[] = {arguments + 1, arguments + 1};
        if (strcmp(arguments[2], "Comm_spawn") == 0)
            MPI_Comm_spawn(*commands, *words, 2, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
        else
            MPI_Comm_spawn_multiple(2, commands, words, (int[]){1, 1},
                                    (MPI_Info[]){MPI_INFO_NULL, MPI_INFO_NULL}, 0, WORLD, &other,
                                    MPI_ERRCODES_IGNORE);
        MPI_Send(data, 3, MPI_INT, 1, 0, other);
    } else {
        if (rank == 1) MPI_Recv(inbox, 3, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
        MPI_Sendrecv(data, 5, MPI_INT, 1 - rank, 0, inbox, 5, MPI_INT, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    }
    MPI_Comm_disconnect(&other);
}

/* Two ranks meet twice through a port. */
CASE(connected)
{
    char port[MPI_MAX_PORT_NAME] = "";
    if (rank == 0) MPI_Open_port(MPI_INFO_NULL, port);
    MPI_Bcast(port, sizeof port, MPI_CHAR, 0, WORLD);
    for (int count = 1; count <= 2; count++) {
        MPI_Comm other;
        (rank ? MPI_Comm_connect : MPI_Comm_accept)(port, MPI_INFO_NULL, 0, MPI_COMM_SELF, &other);
        if (rank == 1) MPI_Send(data, count, MPI_INT, 0, 0, other);
        if (rank == 0) MPI_Recv(inbox, 9, MPI_INT, MPI_ANY_SOURCE, 0, other, MPI_STATUS_IGNORE);
        MPI_Comm_disconnect(&other);
    }
    if (rank == 0) MPI_Close_port(port);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
/* Two ranks, and no MPI_Init. */
WHOLE_CASE(session)
{
    MPI_Session own;
    MPI_Group group;
    MPI_Comm communicator;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &own);
    MPI_Group_from_session_pset(own, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &communicator);
    MPI_Group_free(&group);
    use(communicator, 6);
    MPI_Session_finalize(&own);
}
#endif

/* Each argument is a world rank. In that order they make a communicator, in which each sends to the next. */
CASE(in_given_order)
{
    int place = 0;
    while (atoi(arguments[2 + place]) != rank) place++;
    MPI_Comm ordered;
    MPI_Comm_split(WORLD, 0, place, &ordered);
    MPI_Sendrecv(data, 1, MPI_INT, (place + 1) % size, 0, inbox, 1, MPI_INT, MPI_ANY_SOURCE, 0, ordered,
                 MPI_STATUS_IGNORE);
    MPI_Comm_free(&ordered);
}
