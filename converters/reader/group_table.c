#include "group_table.h"

#include "digest.h"

static int compare_places(const void *one, const void *other)
{
    const struct group_place *a = one, *b = other;
    return ASCENDING(a->world_rank, b->world_rank);
}

static struct group_index index_group(struct reading *reading, const int32_t *members, uint32_t size)
{
    struct group_index index = {.first = size ? members[0] : 0,
                                .stride = size > 1 ? members[1] - members[0] : 1};
    for (uint32_t i = 1; i < size; i++)
        if (members[i] - members[i - 1] != index.stride) index.stride = 0;
    if (index.stride) return index;
    struct group_place *sorted = reading_keep(reading, NULL, size * sizeof *sorted);
    for (uint32_t i = 0; i < size; i++) sorted[i] = (struct group_place){members[i], (int32_t)i};
    qsort(sorted, size, sizeof *sorted, compare_places);
    index.sorted = sorted;
    return index;
}

static uint32_t add_members(struct reading *reading, const struct note_run *runs, size_t run_count,
                            uint32_t size)
{
    int32_t *members = must(calloc(size + 1, sizeof *members)), *member = members;
    for (const struct note_run *run = runs; run_count--; run++)
        for (int64_t i = 0, rank = run->first; i < run->count; i++, rank += run->stride)
            *member++ =
                rank >= 0 && rank < reading->public.rank_count ? (int32_t)rank : RANKLINE_PEER_OUTSIDE;
    size_t bytes = size * sizeof *members;
    uint32_t number =
        reading_number(reading, NUMBERED_GROUP, digest_bytes(members, bytes, 0), reading->groups.count);
    if (number == reading->groups.count) {
        *must(array_push(&reading->groups)) =
            (struct rankline_group){size, reading_keep(reading, members, bytes)};
        *must(array_push(&reading->group_indexes)) = index_group(reading, members, size);
    }
    free(members);
    return number;
}

uint32_t group_table_add(struct reading *reading, const struct note_run *runs, size_t run_count)
{
    /* Thousands of copies of one large communicator must not each cost its size. */
    uint64_t key = digest_bytes(runs, run_count * sizeof *runs, NUMBERED_GROUP), size = 0;
    const struct known_number *known = table_find(&reading->numbers, &key);
    if (known) return known->number - 1;
    for (size_t i = 0; i < run_count; i++) size += runs[i].count;
    reading->group_members += size;
    if (size > RANK_LIMIT || reading->group_members > GROUP_MEMBER_LIMIT) {
        reading_refuse(reading, "%s is past the limit of %d members in a communicator, or of %d in all",
                       reading->public.directory, RANK_LIMIT, GROUP_MEMBER_LIMIT);
        return 0;
    }
    uint32_t number = add_members(reading, runs, run_count, size);
    must(table_put(&reading->numbers, &key))->number = number + 1;
    return number;
}

int32_t rankline_rank_in_group(const struct rankline_recording *recording, uint32_t group, int32_t world_rank)
{
    if (group >= recording->group_count || world_rank < 0) return -1;
    const struct group_index *index = &reading_of(recording)->group_indexes.items[group];
    uint32_t size = recording->groups[group].size;
    if (index->stride) {
        int64_t distance = (int64_t)world_rank - index->first;
        int64_t rank = index->stride == 1 ? distance : distance / index->stride;
        return rank >= 0 && rank < size && rank * index->stride == distance ? (int32_t)rank : -1;
    }
    const struct group_place wanted = {.world_rank = world_rank};
    const struct group_place *place = bsearch(&wanted, index->sorted, size, sizeof wanted, compare_places);
    return place ? place->rank : -1;
}
