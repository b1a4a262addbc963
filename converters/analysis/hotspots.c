#include "hotspots.h"

#include "digest.h"
#include "must.h"
#include "order.h"
#include "table.h"
#include "vocabulary.h"

static const char OPENMP_RUNTIME[] = "[OpenMP runtime]";

/* What a sample site counts towards. Functions and lines are places in their arrays, from 1; 0 for none. */
struct sample_site {
    bool known;
    enum sample_kind kind;
    uint32_t function, line;
};

struct numbered {
    uint64_t key;
    uint32_t number; /* from 1 */
};

/* A function's or line's time on the rank in hand, and how far its spread has got. */
struct share {
    uint64_t time;
    uint32_t first_absent; /* the place among the counted ranks of the first that lacks it */
    uint32_t last_stack;   /* the latest site whose time went into its total */
};
typedef ARRAY(struct share) shares;

struct hotspots_work {
    const struct rankline_recording *recording;
    struct sample_site *sites;
    uint64_t *site_times;
    TABLE(struct numbered) functions, lines, nodes;
    shares function_shares, line_shares;
    ARRAY(uint32_t) ranks; /* those added */
};

void hotspots_begin(struct hotspots *hotspots, const struct rankline_recording *recording)
{
    const char *period = rankline_find_fact(recording->facts, recording->fact_count, FACT_SAMPLE_PERIOD);
    *hotspots = (struct hotspots){
        .period = period ? strtoull(period, NULL, 10) : 0,
        .ranks = must(calloc(recording->rank_count + 1, sizeof *hotspots->ranks)),
        .site_samples = must(calloc(recording->site_count + 1, sizeof *hotspots->site_samples)),
        .work = must(calloc(1, sizeof *hotspots->work)),
    };
    hotspots->work->recording = recording;
    hotspots->work->sites = must(calloc(recording->site_count + 1, sizeof *hotspots->work->sites));
    hotspots->work->site_times = must(calloc(recording->site_count + 1, sizeof *hotspots->work->site_times));
}

static bool starts_with(const char *text, const char *start)
{
    return !strncmp(text, start, strlen(start));
}

static bool is_openmp_runtime(const struct rankline_recording *recording, const struct rankline_frame *frame)
{
    static const char *const libraries[] = {"libgomp",  "libomp.",  "libomp-",
                                            "libiomp5", "libnvomp", "libcraymp"};
    static const char *const functions[] = {"GOMP_", "gomp_", "__kmp"}; /* where it is linked statically */
    for (size_t index = 0; index < LENGTH(libraries); index++)
        if (starts_with(basename(recording->modules[frame->module].path), libraries[index])) return true;
    for (size_t index = 0; index < LENGTH(functions); index++)
        if (starts_with(frame->outer_function, functions[index])) return true;
    return false;
}

static uint32_t function_of(struct hotspots *hotspots, const struct rankline_frame *frame)
{
    const char *address = strstr(frame->outer_function, "+0x");
    char *name = is_openmp_runtime(hotspots->work->recording, frame) ? must_format("%s", OPENMP_RUNTIME)
                 : address
                     ? must_format("[%.*s]", (int)(address - frame->outer_function), frame->outer_function)
                     : must_format("%s", frame->outer_function);
    struct numbered *known = must(table_put(&hotspots->work->functions, &(uint64_t){digest_text(name, 0)}));
    if (known->number) {
        free(name);
        return known->number;
    }
    must(array_push(&hotspots->functions))->name = name;
    must_exist(array_push(&hotspots->work->function_shares));
    return known->number = hotspots->functions.count;
}

static uint32_t line_of(struct hotspots *hotspots, uint32_t site, uint32_t function)
{
    const struct rankline_frame *frame = hotspots->work->recording->sites[site].frames;
    if (!frame->line) return 0;
    uint64_t key = digest_text(frame->file, (uint64_t)function << 32 | frame->line);
    struct numbered *known = must(table_put(&hotspots->work->lines, &key));
    if (known->number) return known->number;
    must(array_push(&hotspots->lines))->site = site;
    must_exist(array_push(&hotspots->work->line_shares));
    return known->number = hotspots->lines.count;
}

static enum sample_kind kind_of(const struct rankline_recording *recording, const struct rankline_site *site)
{
    const char *name = recording->functions[site->function].name;
    if (!strcmp(name, SAMPLE_TRACER)) return SAMPLED_TRACER;
    if (!strcmp(name, SAMPLE_IO) || !strcmp(name, SAMPLE_WORKER_IO)) return SAMPLED_IO;
    if (!strcmp(name, SAMPLE_MPI) || !strcmp(name, SAMPLE_WORKER_MPI) || !strcmp(name, SAMPLE_HELPER))
        return SAMPLED_MPI;
    bool worker = !strcmp(name, SAMPLE_WORKER);
    if (is_openmp_runtime(recording, site->frames))
        return worker ? SAMPLED_WORKER_SYNCHRONISING : SAMPLED_MAIN_SYNCHRONISING;
    return worker ? SAMPLED_WORKER : !strcmp(name, SAMPLE_PARALLEL) ? SAMPLED_PARALLEL : SAMPLED_SERIAL;
}

/* NULL unless the line counts samples. */
static const struct sample_site *sample_site_of(struct hotspots *hotspots, const struct rankline_total *line)
{
    const struct rankline_recording *recording = hotspots->work->recording;
    if (line->family != RANKLINE_TOTAL_CALLS || !line->count) return NULL;
    const struct rankline_site *defined = &recording->sites[line->subject];
    if (recording->functions[defined->function].role != RANKLINE_ROLE_SAMPLE) return NULL;
    struct sample_site *site = &hotspots->work->sites[line->subject];
    if (site->known) return site;
    *site = (struct sample_site){.known = true, .kind = kind_of(recording, defined)};
    if (site->kind >= SAMPLED_MPI) return site;
    site->function = function_of(hotspots, defined->frames);
    site->line = line_of(hotspots, line->subject, site->function);
    hotspots->has_stacks |= defined->frame_count > 1;
    return site;
}

static void close_share(const struct hotspots_work *work, struct share *share, struct spread *spread)
{
    if (!share->time) return;
    size_t place = work->ranks.count - 1;
    spread_add(spread, work->ranks.items[place], share->time);
    if (share->first_absent == place) share->first_absent++;
    share->time = 0;
}

void hotspots_add_rank(struct hotspots *hotspots, uint32_t rank, const struct rankline_total *lines,
                       size_t count)
{
    struct hotspots_work *work = hotspots->work;
    if (!hotspots->period) return;
    *must(array_push(&work->ranks)) = rank;
    for (size_t index = 0; index < count; index++) {
        const struct sample_site *site = sample_site_of(hotspots, &lines[index]);
        if (!site) continue;
        uint64_t time = lines[index].count * hotspots->period;
        hotspots->time += time;
        work->site_times[lines[index].subject] += time;
        hotspots->by_kind.of[site->kind] += time;
        hotspots->ranks[rank].of[site->kind] += time;
        if (site->kind <= SAMPLED_WORKER) hotspots->site_samples[lines[index].subject] += lines[index].count;
        if (site->function) work->function_shares.items[site->function - 1].time += time;
        if (site->line) work->line_shares.items[site->line - 1].time += time;
    }
    for (size_t index = 0; index < count; index++) {
        const struct sample_site *site = sample_site_of(hotspots, &lines[index]);
        if (site && site->function)
            close_share(work, &work->function_shares.items[site->function - 1],
                        &hotspots->functions.items[site->function - 1].self);
        if (site && site->line)
            close_share(work, &work->line_shares.items[site->line - 1],
                        &hotspots->lines.items[site->line - 1].self);
    }
}

/* Ranks with no sample there spent no time there. */
static void count_absent_ranks(const struct hotspots_work *work, const struct share *share,
                               struct spread *spread)
{
    if (spread->ranks == work->ranks.count) return;
    spread->ranks = work->ranks.count;
    spread->mean = (double)spread->sum / spread->ranks;
    spread->minimum = 0;
    spread->minimum_rank = work->ranks.items[share->first_absent];
}

/* Adds a site's stack to the graph, and its time to each function on it, once even if that recurses. */
static void add_stack(struct hotspots *hotspots, uint32_t number)
{
    struct hotspots_work *work = hotspots->work;
    const struct rankline_site *site = &work->recording->sites[number];
    uint64_t time = work->site_times[number];
    uint32_t node = 0;
    for (uint32_t level = site->frame_count; level--;) {
        uint32_t function = function_of(hotspots, &site->frames[level]);
        struct share *share = &work->function_shares.items[function - 1];
        if (share->last_stack != number) hotspots->functions.items[function - 1].total += time;
        share->last_stack = number;
        if (!hotspots->has_stacks) continue;
        struct numbered *known = must(table_put(&work->nodes, &(uint64_t){(uint64_t)node << 32 | function}));
        if (!known->number) {
            *must(array_push(&hotspots->graph)) =
                (struct call_node){node, site->frame_count - 1 - level,
                                   .function = hotspots->functions.items[function - 1].name};
            known->number = hotspots->graph.count;
        }
        node = known->number;
        hotspots->graph.items[node - 1].total += time;
    }
    if (node) hotspots->graph.items[node - 1].self += time;
}

static int by_parent_and_time(const void *one, const void *other, void *context)
{
    const struct call_node *first = (const struct call_node *)context + *(const uint32_t *)one;
    const struct call_node *second = (const struct call_node *)context + *(const uint32_t *)other;
    if (first->parent != second->parent) return ASCENDING(first->parent, second->parent);
    if (first->total != second->total) return DESCENDING(first->total, second->total);
    return strcmp(first->function, second->function);
}

/* A node's place is its parent's, and then the sizes of the trees of its elder siblings. */
static void order_graph(struct hotspots *hotspots)
{
    size_t count = hotspots->graph.count;
    if (!count) return;
    struct call_node *nodes = hotspots->graph.items,
                     *ordered = must(calloc(hotspots->graph.capacity, sizeof *ordered));
    struct placing {
        uint32_t size, place, next_child;
    } *placings = must(calloc(count + 1, sizeof *placings));
    uint32_t *order = must(calloc(count, sizeof *order));
    for (size_t index = count; index--;) {
        order[index] = index;
        placings[nodes[index].parent].size += ++placings[index + 1].size;
    }
    qsort_r(order, count, sizeof *order, by_parent_and_time, nodes);
    for (size_t index = 0; index < count; index++) {
        const struct call_node *node = &nodes[order[index]];
        struct placing *own = &placings[order[index] + 1], *parent = &placings[node->parent];
        own->place = own->next_child = parent->next_child + 1;
        parent->next_child += own->size;
        ordered[own->place - 1] = *node;
        ordered[own->place - 1].parent = parent->place;
    }
    hotspots->graph.items = ordered;
    free(nodes);
    free(placings);
    free(order);
}

static int by_function_time(const void *one, const void *other)
{
    const struct hot_function *first = one, *second = other;
    if (first->self.sum != second->self.sum) return DESCENDING(first->self.sum, second->self.sum);
    if (first->total != second->total) return DESCENDING(first->total, second->total);
    return strcmp(first->name, second->name);
}

static int by_line_time(const void *one, const void *other)
{
    const struct hot_line *first = one, *second = other;
    if (first->self.sum != second->self.sum) return DESCENDING(first->self.sum, second->self.sum);
    return ASCENDING(first->site, second->site);
}

static void free_work(struct hotspots_work *work)
{
    free(work->sites);
    free(work->site_times);
    table_free(&work->functions);
    table_free(&work->lines);
    table_free(&work->nodes);
    array_free(&work->function_shares);
    array_free(&work->line_shares);
    array_free(&work->ranks);
    free(work);
}

void hotspots_finish(struct hotspots *hotspots)
{
    struct hotspots_work *work = hotspots->work;
    for (uint32_t site = 1; site < work->recording->site_count; site++)
        if (work->sites[site].function) add_stack(hotspots, site);
    for (size_t index = 0; index < hotspots->functions.count; index++)
        count_absent_ranks(work, &work->function_shares.items[index], &hotspots->functions.items[index].self);
    for (size_t index = 0; index < hotspots->lines.count; index++)
        count_absent_ranks(work, &work->line_shares.items[index], &hotspots->lines.items[index].self);
    ARRAY_SORT(&hotspots->lines, by_line_time);
    ARRAY_EACH(line, &hotspots->lines) {
        struct hot_function *function = &hotspots->functions.items[work->sites[line->site].function - 1];
        if (!function->site) function->site = line->site;
    }
    ARRAY_SORT(&hotspots->functions, by_function_time);
    order_graph(hotspots);
    free_work(work);
    hotspots->work = NULL;
}

void hotspots_free(struct hotspots *hotspots)
{
    ARRAY_EACH(function, &hotspots->functions) free(function->name);
    array_free(&hotspots->functions);
    array_free(&hotspots->lines);
    array_free(&hotspots->graph);
    free(hotspots->ranks);
    free(hotspots->site_samples);
}
