/* Turns MPI's groups into world ranks, with no communication. */
#ifndef GROUPS_H
#define GROUPS_H

#include "array.h"
#include "notes.h"
#include "objects.h"

/* Takes over the group that world ranks count in. groups_forget_world frees it. */
void groups_set_world(MPI_Group world);
void groups_forget_world(void);

/* A new group with one reference; NULL if there is no memory. */
struct group *group_create(int size);
struct group *group_translate(MPI_Group handle);

struct runs {
    struct note_run *items;
    size_t count, capacity;
};

/* Appends the members as runs, and returns a digest of them that every process computes alike. */
uint64_t group_add_runs(const struct group *group, struct runs *runs);

#endif
