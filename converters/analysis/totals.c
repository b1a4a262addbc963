/* Folds the ranks on several threads, gathers them in order, and sorts the results. */
#include "totals.h"

#include "cores.h"
#include "must.h"
#include "order.h"
#include "totals_gather.h"
#include <pthread.h>

/* Reports often run on login nodes, which others need too. */
enum { THREAD_LIMIT = 8 };

struct folded_rank {
    bool ready;
    struct rankline_total *lines;
    size_t count;
};

/* Threads fold ranks into a ring. Whichever completes the oldest one gathers all that are ready. */
enum { RING_SIZE = 64 };
struct work {
    struct gather gather;
    pthread_mutex_t lock;
    pthread_cond_t room;
    uint32_t next_to_fold, next_to_gather;
    struct folded_rank ring[RING_SIZE];
};

static bool is_counted(const struct rankline_rank *rank)
{
    return rank->selected && rank->ending != RANKLINE_MISSING;
}

static void gather_ready_ranks(struct work *work)
{
    const struct totals_options *options = work->gather.options;
    for (struct folded_rank *folded; (folded = &work->ring[work->next_to_gather % RING_SIZE])->ready;) {
        uint32_t rank = work->next_to_gather++;
        if (is_counted(&work->gather.recording->ranks[rank])) {
            if (options->observe) options->observe(options->context, rank, folded->lines, folded->count);
            gather_rank(&work->gather, rank, folded->lines, folded->count);
        }
        free(folded->lines);
        folded->ready = false;
    }
    pthread_cond_broadcast(&work->room);
}

static struct folded_rank fold_rank(const struct gather *gather, uint32_t rank)
{
    const struct rankline_rank *about = &gather->recording->ranks[rank];
    struct rankline_cursor *const *counted = gather->options->counted;
    struct folded_rank folded = {.ready = true};
    if (is_counted(about))
        folded.lines =
            rankline_totals_counted(gather->recording, rank, counted ? counted + about->first_stream : NULL,
                                    counted ? about->stream_count : 0, &folded.count);
    return folded;
}

static void *fold_ranks(void *context)
{
    struct work *work = context;
    const struct rankline_recording *recording = work->gather.recording;
    pthread_mutex_lock(&work->lock);
    while (work->next_to_fold < recording->rank_count) {
        if (work->next_to_fold - work->next_to_gather == RING_SIZE) {
            pthread_cond_wait(&work->room, &work->lock);
            continue;
        }
        uint32_t rank = work->next_to_fold++;
        pthread_mutex_unlock(&work->lock);
        struct folded_rank folded = fold_rank(&work->gather, rank);
        pthread_mutex_lock(&work->lock);
        work->ring[rank % RING_SIZE] = folded;
        gather_ready_ranks(work);
    }
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

static void fold_on_all_cores(struct work *work)
{
    uint32_t wanted = earlier(usable_cores(), work->gather.recording->rank_count);
    pthread_t helpers[THREAD_LIMIT - 1];
    size_t count = 0;
    while (count + 1 < wanted && count < LENGTH(helpers) &&
           !pthread_create(&helpers[count], NULL, fold_ranks, work))
        count++;
    fold_ranks(work);
    while (count) pthread_join(helpers[--count], NULL);
}

static int by_function_time(const void *one, const void *other)
{
    const struct function_totals *first = one, *second = other;
    if (first->in_app_time != second->in_app_time) return first->in_app_time ? -1 : 1;
    if (first->time.sum != second->time.sum) return ASCENDING(second->time.sum, first->time.sum);
    return ASCENDING(first->function, second->function);
}

static int by_site_time(const void *one, const void *other)
{
    const struct site_totals *first = one, *second = other;
    uint64_t first_time = first->measures[MEASURE_TIME].sum, second_time = second->measures[MEASURE_TIME].sum;
    if (first->in_app_time != second->in_app_time) return first->in_app_time ? -1 : 1;
    if (first_time != second_time) return ASCENDING(second_time, first_time);
    return ASCENDING(first->site, second->site);
}

static int by_bin(const void *one, const void *other)
{
    const struct function_bin *first = one, *second = other;
    if (first->function != second->function) return ASCENDING(first->function, second->function);
    if (first->ranks_class != second->ranks_class) return first->ranks_class - second->ranks_class;
    if (first->bytes_class != second->bytes_class) return first->bytes_class - second->bytes_class;
    return first->collective - second->collective;
}

static int by_file_time(const void *one, const void *other)
{
    const struct file_totals *first = one, *second = other;
    if (first->time != second->time) return ASCENDING(second->time, first->time);
    int order = strcmp(first->path, second->path);
    return order ? order : first->posix - second->posix;
}

static bool is_heavier(const struct pair_totals *one, const struct pair_totals *other)
{
    return one->bytes != other->bytes ? one->bytes > other->bytes : one->messages > other->messages;
}

static void find_heaviest_pairs(struct totals *totals)
{
    ARRAY_EACH(pair, &totals->pairs) {
        if (totals->heaviest_pairs.count < HEAVIEST_PAIRS)
            must_exist(array_push(&totals->heaviest_pairs));
        else if (!is_heavier(pair, &totals->heaviest_pairs.items[HEAVIEST_PAIRS - 1]))
            continue;
        struct pair_totals *place = &totals->heaviest_pairs.items[totals->heaviest_pairs.count - 1];
        for (; place > totals->heaviest_pairs.items && is_heavier(pair, place - 1); place--)
            *place = place[-1];
        *place = *pair;
    }
}

static int by_region_time(const void *one, const void *other)
{
    const struct region_totals *first = one, *second = other;
    if (first->time.sum != second->time.sum) return ASCENDING(second->time.sum, first->time.sum);
    return ASCENDING(first->region, second->region);
}

/* Lists the regions that were entered, and those around them, depth first. */
static void order_regions(struct gather *gather)
{
    const struct rankline_region *defined = gather->recording->regions;
    uint32_t count = gather->recording->region_count;
    struct links {
        uint32_t first_child, sibling;
        bool listed;
    } *links = must(calloc(count + 1, sizeof *links));
    ARRAY(struct region_totals) sorted = {0};
    for (uint32_t region = count; region-- > 1;) {
        if (!links[region].listed && !gather->regions[region].visits) continue;
        links[defined[region].parent].listed = true;
        gather->regions[region].region = region;
        *must(array_push(&sorted)) = gather->regions[region];
    }
    ARRAY_SORT(&sorted, by_region_time);
    for (size_t index = sorted.count; index--;) {
        uint32_t region = sorted.items[index].region, parent = defined[region].parent;
        links[region].sibling = links[parent].first_child;
        links[parent].first_child = region;
    }
    for (uint32_t region = links[0].first_child; region;) {
        uint32_t parent = defined[region].parent;
        gather->regions[region].depth = parent ? gather->regions[parent].depth + 1 : 0;
        *must(array_push(&gather->totals->regions)) = gather->regions[region];
        if (links[region].first_child) {
            region = links[region].first_child;
            continue;
        }
        while (region && !links[region].sibling) region = defined[region].parent;
        region = links[region].sibling;
    }
    array_free(&sorted);
    free(links);
}

static void put_in_order(struct gather *gather)
{
    struct totals *totals = gather->totals;
    totals->wall = beyond(gather->span.end, gather->span.start);
    ARRAY_SORT(&totals->functions, by_function_time);
    ARRAY_SORT(&totals->sites, by_site_time);
    ARRAY_EACH(site, &totals->sites) totals->site_ids[site->site] = site->id = site - totals->sites.items + 1;
    TABLE_EACH(bin, &gather->bins) *must(array_push(&totals->function_bins)) = bin->value;
    ARRAY_SORT(&totals->function_bins, by_bin);
    TABLE_EACH(file, &gather->files) *must(array_push(&totals->files)) = file->value;
    ARRAY_SORT(&totals->files, by_file_time);
    find_heaviest_pairs(totals);
    order_regions(gather);
}

struct totals *totals_compute(const struct rankline_recording *recording,
                              const struct totals_options *options)
{
    struct work work = {.lock = PTHREAD_MUTEX_INITIALIZER, .room = PTHREAD_COND_INITIALIZER};
    gather_open(&work.gather, recording, options);
    fold_on_all_cores(&work);
    put_in_order(&work.gather);
    gather_close(&work.gather);
    return work.gather.totals;
}

void totals_free(struct totals *totals)
{
    if (!totals) return;
    ARRAY_EACH(site, &totals->sites) array_free(&site->ranks);
    free(totals->ranks);
    free(totals->site_ids);
    array_free(&totals->functions);
    array_free(&totals->sites);
    array_free(&totals->function_bins);
    array_free(&totals->pairs);
    array_free(&totals->heaviest_pairs);
    array_free(&totals->regions);
    array_free(&totals->files);
    free(totals);
}

const struct site_totals *totals_of_site(const struct totals *totals, uint32_t site)
{
    return totals->site_ids[site] ? &totals->sites.items[totals->site_ids[site] - 1] : NULL;
}
