#include "account.h"
#include "must.h"

static const struct {
    const char *key, *name;
} KINDS[WAIT_KIND_COUNT] = {[WAIT_LATE_SENDER] = {"late_sender", "late sender"},
                            [WAIT_LATE_RECEIVER] = {"late_receiver", "late receiver"},
                            [WAIT_AT_BARRIER] = {"wait_at_barrier", "wait at barrier"},
                            [WAIT_AT_NXN] = {"wait_at_nxn", "wait at NxN"},
                            [WAIT_LATE_BROADCAST] = {"late_broadcast", "late broadcast"},
                            [WAIT_EARLY_REDUCE] = {"early_reduce", "early reduce"}};

const char *wait_kind_key(enum wait_kind kind)
{
    return KINDS[kind].key;
}

const char *wait_kind_name(enum wait_kind kind)
{
    return KINDS[kind].name;
}

static void add_split(struct wait_split *sum, const struct wait_split *split)
{
    for (int kind = 0; kind < WAIT_KIND_COUNT; kind++) {
        sum->time[kind] += split->time[kind];
        sum->count[kind] += split->count[kind];
    }
    sum->waiting += split->waiting;
    sum->transfer += split->transfer;
}

static int compare_sites(const void *first, const void *second)
{
    const struct wait_row *one = first, *other = second;
    if (one->split.waiting != other->split.waiting)
        return DESCENDING(one->split.waiting, other->split.waiting);
    if (one->split.transfer != other->split.transfer)
        return DESCENDING(one->split.transfer, other->split.transfer);
    return DESCENDING(other->site, one->site);
}

static int compare_site_ranks(const void *first, const void *second, void *sites)
{
    const struct wait_row *one = first, *other = second, *by_site = sites;
    if (one->site != other->site) return compare_sites(&by_site[one->site], &by_site[other->site]);
    return DESCENDING(other->rank, one->rank);
}

void waits_collect(const struct account *account, struct waits *waits)
{
    const struct rankline_recording *recording = account->recording;
    struct wait_row *by_site = must(calloc(recording->site_count + 1, sizeof *by_site));
    struct wait_row *by_rank = must(calloc(recording->rank_count + 1, sizeof *by_rank));
    uint64_t *longest = must(calloc(recording->site_count + 1, sizeof *longest));
    ARRAY_EACH(spot, &account->spots) {
        by_site[spot->site].site = spot->site;
        add_split(&waits->total, &spot->split);
        add_split(&by_site[spot->site].split, &spot->split);
        add_split(&by_rank[spot->rank].split, &spot->split);
        if (spot->split.waiting)
            *must(array_push(&waits->site_ranks)) = (struct wait_row){spot->site, spot->rank, spot->split};
        if (spot->split.waiting <= longest[spot->site]) continue;
        longest[spot->site] = spot->split.waiting;
        by_site[spot->site].rank = spot->rank;
    }
    for (uint32_t site = 0; site < recording->site_count; site++)
        if (by_site[site].split.waiting || by_site[site].split.transfer)
            *must(array_push(&waits->sites)) = by_site[site];
    for (uint32_t rank = 0; rank < recording->rank_count; rank++)
        if (recording->ranks[rank].stream_count &&
            account->threads[recording->ranks[rank].first_stream].started)
            *must(array_push(&waits->ranks)) = (struct wait_row){0, rank, by_rank[rank].split};
    ARRAY_SORT(&waits->sites, compare_sites);
    ARRAY_SORT_WITH(&waits->site_ranks, compare_site_ranks, by_site);
    free(by_site);
    free(by_rank);
    free(longest);
}
