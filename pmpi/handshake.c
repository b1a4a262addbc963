#include "handshake.h"

#include "clock.h"
#include "library.h"
#include "notebook.h"
#include "recording.h"
#include "summaries.h"
#include <stdlib.h>
#include <string.h>

static MPI_Comm all, leaders;
static int rank;
static bool is_leader, has_several_clocks;

/* MPICH takes leave of its launcher in an exit handler. If MPI_Finalize comes after that, as in a static
 * destructor, the launcher kills every rank that outlives the first, so all must wait for the summary. */
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION >= 40100000
enum { LEAVES_AT_EXIT = true };
#else
enum { LEAVES_AT_EXIT = false };
#endif
static bool is_exiting;

static void note_exit(void)
{
    is_exiting = true;
}

void handshake_share(uint64_t *run)
{
    if (LEAVES_AT_EXIT) atexit(note_exit);
    PMPI(Comm_dup)(MPI_COMM_WORLD, &all);
    PMPI(Comm_rank)(all, &rank);
    PMPI(Bcast)(run, 1, MPI_UINT64_T, 0, all);
    if (*run)
        PMPI(Bcast)(&recording_settings, sizeof recording_settings, MPI_BYTE, 0, all);
    else
        PMPI(Comm_free)(&all);
}

static uint64_t combine(uint64_t value, MPI_Op op)
{
    PMPI(Allreduce)(MPI_IN_PLACE, &value, 1, MPI_UINT64_T, op, all);
    return value;
}

enum { ROUND_TRIPS = 12 };

static void answer(int asker)
{
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        PMPI(Recv)(NULL, 0, MPI_BYTE, asker, 0, leaders, MPI_STATUS_IGNORE);
        uint64_t reply[] = {rank, clock_ns(CLOCK_MONOTONIC)};
        PMPI(Send)(reply, 2, MPI_UINT64_T, asker, 0, leaders);
    }
}

static void ask(int reference)
{
    struct note_offset best = {.round_trip_ns = UINT64_MAX};
    for (int trip = 0; trip < ROUND_TRIPS; trip++) {
        uint64_t reply[2], start = clock_ns(CLOCK_MONOTONIC);
        PMPI(Send)(NULL, 0, MPI_BYTE, reference, 0, leaders);
        PMPI(Recv)(reply, 2, MPI_UINT64_T, reference, 0, leaders, MPI_STATUS_IGNORE);
        uint64_t time = clock_ns(CLOCK_MONOTONIC) - start;
        if (time < best.round_trip_ns)
            best = (struct note_offset){reply[0], start + time / 2, reply[1], time};
    }
    NOTE(NOTE_OFFSET, PIECE(best));
}

/* Down a binomial tree, so that the time grows with the logarithm of the hosts. */
static void compare_clocks(void)
{
    if (!has_several_clocks) return;
    if (is_leader) {
        int place, count;
        PMPI(Comm_rank)(leaders, &place);
        PMPI(Comm_size)(leaders, &count);
        for (int step = 1; step < count; step *= 2) {
            if (place < step && place + step < count) answer(place + step);
            if (place >= step && place < 2 * step) ask(place - step);
        }
    }
    /* Else the leaders would look late in the program's first exchange. */
    PMPI(Barrier)(all);
}

/* The lowest rank on each clock leads. A colour has 31 bits, too few to tell thousands of hosts apart. */
static void choose_leaders(uint64_t clock)
{
    MPI_Comm similar, same;
    int place;
    PMPI(Comm_split)(all, (int)(clock & INT_MAX), rank, &similar);
    PMPI(Comm_split)(similar, (int)(clock >> 33), rank, &same);
    PMPI(Comm_rank)(same, &place);
    is_leader = place == 0;
    PMPI(Comm_split)(all, is_leader ? 0 : MPI_UNDEFINED, rank, &leaders);
    PMPI(Comm_free)(&same);
    PMPI(Comm_free)(&similar);
}

void handshake_started(int cause)
{
    uint64_t clock = clock_identity(), bits[] = {clock, ~clock, cause};
    PMPI(Allreduce)(MPI_IN_PLACE, bits, 3, MPI_UINT64_T, MPI_BOR, all);
    if (bits[2]) {
        uint64_t count = combine(cause != 0, MPI_SUM), worst = combine(cause, MPI_MAX);
        if (rank == 0) recording_say_failure((int)worst, count);
    }
    has_several_clocks = bits[0] & bits[1];
    if (has_several_clocks) choose_leaders(clock);
    compare_clocks();
}

void handshake_arrive(void)
{
    PMPI(Barrier)(all);
    compare_clocks();
}

void handshake_finished(struct rank_state state)
{
    bool troubled = state.troubles;
    state.troubles = combine(state.troubles, MPI_BOR);
    if (state.troubles) {
        uint64_t count = combine(troubled, MPI_SUM);
        state.trouble_errno = (int)combine(state.trouble_errno, MPI_MAX);
        if (rank == 0) recording_say_troubles(state, count);
    }
    if (LEAVES_AT_EXIT && combine(is_exiting, MPI_MAX)) {
        summaries_write();
        PMPI(Barrier)(all);
    }
    if (is_leader) PMPI(Comm_free)(&leaders);
    PMPI(Comm_free)(&all);
}
