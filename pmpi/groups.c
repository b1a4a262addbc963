#include "groups.h"

#include "digest.h"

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

struct group *group_translate(MPI_Group handle)
{
    int size = 0;
    PMPI(Group_size)(handle, &size);
    struct group *group = group_create(size);
    int *ranks = malloc((size + 1) * sizeof *ranks);
    if (group && ranks && has_world) {
        for (int rank = 0; rank < size; rank++) ranks[rank] = rank;
        if (size) PMPI(Group_translate_ranks)(handle, size, ranks, world_group, group->members);
        for (int rank = 0; rank < size; rank++)
            if (group->members[rank] < 0) group->members[rank] = RANKLINE_PEER_OUTSIDE;
    } else {
        free(group);
        group = NULL;
    }
    free(ranks);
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
