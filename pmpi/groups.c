#include "groups.h"

#include "digest.h"
#include <sys/param.h>

static MPI_Group world_group;
static bool has_world;

void groups_set_world(MPI_Group world)
{
    world_group = world;
    has_world = true;
}

void groups_forget_world(void)
{
    if (has_world) PMPI(Group_free)(&world_group);
    has_world = false;
}

struct group *group_create(int size)
{
    struct group *group = malloc(sizeof *group + size * sizeof *group->members);
    if (group) *group = (struct group){1, size};
    return group;
}

/* Open MPI searches the world from its start for each member, which is quadratic. So where the last two
 * members suggest the next ones, it searches only among those. MPICH looks a member up, but is slow to make
 * the group of a guess. */
#ifdef OPEN_MPI
enum { GUESSES_MEMBERS = true };
#else
enum { GUESSES_MEMBERS = false };
#endif
enum { BATCH_LIMIT = 64 };

/* Translates at most `count` ranks from `first` on. Returns how many, up to the first that was not guessed.
 */
static int guess_members(MPI_Group handle, int first, int count, int32_t *members)
{
    int world_size, ranks[BATCH_LIMIT], guesses[BATCH_LIMIT], places[BATCH_LIMIT], made = 0, found = 0;
    if (first < 2 || members[first - 1] < 0 || members[first - 2] < 0) return 0;
    PMPI(Group_size)(world_group, &world_size);
    int64_t stride = members[first - 1] - members[first - 2], next = members[first - 1] + stride;
    for (; made < count && next >= 0 && next < world_size; made++, next += stride) {
        ranks[made] = first + made;
        guesses[made] = (int)next;
    }
    MPI_Group guessed;
    if (!made || PMPI(Group_incl)(world_group, made, guesses, &guessed) != MPI_SUCCESS) return 0;
    PMPI(Group_translate_ranks)(handle, made, ranks, guessed, places);
    PMPI(Group_free)(&guessed);
    for (; found < made && places[found] >= 0; found++) members[first + found] = guesses[places[found]];
    return found;
}

struct group *group_translate(MPI_Group handle)
{
    int size = 0;
    PMPI(Group_size)(handle, &size);
    struct group *group = has_world ? group_create(size) : NULL;
    /* Batches double while the guesses hold, so that wrong ones cost little. */
    for (int rank = 0, found = 1; group && rank < size; rank += found) {
        int count = MIN(MIN(2 * found, BATCH_LIMIT), size - rank);
        if (GUESSES_MEMBERS && (found = guess_members(handle, rank, count, group->members))) continue;
        found = 1;
        PMPI(Group_translate_ranks)(handle, 1, &rank, world_group, &group->members[rank]);
        if (group->members[rank] < 0) group->members[rank] = RANKLINE_PEER_OUTSIDE;
    }
    return group;
}

uint64_t group_add_runs(const struct group *group, struct runs *runs)
{
    struct note_run *run = NULL;
    for (int rank = 0; rank < group->size; rank++) {
        int32_t member = group->members[rank];
        /* Outsiders share a run only with each other. */
        if (run && run->count == 1 && (member < 0) == (run->first < 0)) run->stride = member - run->first;
        if (run && member == run->first + (int64_t)run->count * run->stride &&
            (member < 0) == (run->first < 0))
            run->count++;
        else if ((run = array_push(runs)))
            *run = (struct note_run){member, 0, 1};
    }
    return digest_bytes(group->members, group->size * sizeof *group->members, 0);
}
