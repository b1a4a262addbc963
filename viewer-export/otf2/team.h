/* The processes that write one archive together. `rankline` links no MPI: a module for each MPI, built from
 * mpi/team_mpi.c, fills this in. A serial export has a team of one, with no functions. */
#ifndef TEAM_H
#define TEAM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct OTF2_Archive_struct;

struct team {
    uint32_t index, size;
    /* Collective: replaces each value with its sum over the processes. */
    void (*sum)(uint64_t *values, size_t count);
    /* Collective: gives the archive OTF2's collective callbacks. */
    bool (*attach)(struct OTF2_Archive_struct *archive);
    void (*leave)(void);
};

/* The module's one entry point. */
__attribute__((visibility("default"))) void rankline_team_join(struct team *team);

static inline void team_sum(const struct team *team, uint64_t *values, size_t count)
{
    if (team->size > 1) team->sum(values, count);
}

#endif
