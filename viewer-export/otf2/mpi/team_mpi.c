#include "team.h"

#include <mpi.h>
#include <otf2/OTF2_MPI_Collectives.h>

static void sum(uint64_t *values, size_t count)
{
    enum { MOST_AT_ONCE = 1 << 24 };
    for (size_t at = 0; at < count; at += MOST_AT_ONCE) {
        int part = count - at < MOST_AT_ONCE ? (int)(count - at) : MOST_AT_ONCE;
        MPI_Allreduce(MPI_IN_PLACE, values + at, part, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    }
}

static bool attach(OTF2_Archive *archive)
{
    return OTF2_MPI_Archive_SetCollectiveCallbacks(archive, MPI_COMM_WORLD, MPI_COMM_NULL) == OTF2_SUCCESS;
}

static void leave(void)
{
    MPI_Finalize();
}

void rankline_team_join(struct team *team)
{
    int provided, index, size;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &index);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    *team = (struct team){(uint32_t)index, (uint32_t)size, sum, attach, leave};
}
