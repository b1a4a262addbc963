#include "threading.h"

#include "must.h"
#include "ranklist.h"
#include "usage.h"
#include "vocabulary.h"
#include <math.h>

enum {
    CORE_LIMIT = 4096,
    IDLE_THREAD_PART = 50 /* a thread that wants under a fiftieth of the rank's time does no work */
};

struct thread_times {
    uint64_t busiest_worker; /* its CPU time */
    uint64_t all_queued;
};

struct host_threading {
    uint32_t threads, most_queued_rank;
    bool known;
    bool allowed[CORE_LIMIT];
};

static const char *fact_of(const struct rankline_rank *rank, const char *key)
{
    return rankline_find_fact(rank->facts, rank->fact_count, key);
}

static uint32_t number_in(const char *text)
{
    unsigned long number = text ? strtoul(text, NULL, 10) : 0;
    return number < UINT32_MAX ? number : 0;
}

static uint32_t count_of(const bool *cores)
{
    uint32_t count = 0;
    for (size_t core = 0; core < CORE_LIMIT; core++) count += cores[core];
    return count;
}

static bool mark_cores(const struct rankline_rank *rank, bool *cores)
{
    const char *list = fact_of(rank, FACT_RANK_CORES);
    if (!list || !ranklist_valid(list, NULL)) return false;
    ranklist_mark(list, cores, CORE_LIMIT);
    return true;
}

static struct thread_times read_threads(struct rank_threading *own, const char *text, uint64_t elapsed)
{
    struct thread_times times = {0};
    uint64_t wanted = 0;
    for (bool first = true; text; first = false) {
        char *end;
        uint64_t cpu = strtoull(text, &end, 10), queued = strtoull(end, &end, 10);
        own->cpu += cpu;
        own->threads += cpu + queued > elapsed / IDLE_THREAD_PART;
        wanted += cpu + queued;
        times.all_queued += queued;
        if (queued > own->queued) own->queued = queued;
        if (!first && cpu > times.busiest_worker) times.busiest_worker = cpu;
        text = strchr(end, ';');
        if (text) text++;
    }
    /* OpenMP keeps its threads. Others may come one after another, so take how many ran at a time. */
    double at_a_time = ceil(share_of((double)wanted, (double)elapsed) - 0.1);
    if (!own->openmp && at_a_time < own->threads) own->threads = (uint32_t)at_a_time;
    if (!own->threads) own->threads = 1;
    return times;
}

/* A thread that sleeps at a barrier has no samples, so the parallel time is estimated from two sides: what
 * the busiest thread did, and what the serial samples leave of the elapsed time when nobody waits for a core.
 */
static void find_phases(struct rank_threading *own, const uint64_t *sampled, struct thread_times times,
                        uint64_t compute)
{
    uint32_t width = own->cores && own->cores < own->threads ? own->cores : own->threads;
    own->has_phases = true;
    own->serial = sampled[SAMPLED_SERIAL];
    own->computing = sampled[SAMPLED_PARALLEL] + sampled[SAMPLED_WORKER];
    double rest = (double)compute - (double)own->serial;
    double by_cpu = fmax((double)(sampled[SAMPLED_PARALLEL] + sampled[SAMPLED_MAIN_SYNCHRONISING]),
                         (double)times.busiest_worker);
    double parallel = fmin(rest, own->openmp ? fmax(by_cpu, rest - (double)times.all_queued) : by_cpu);
    parallel = fmax(parallel, (double)own->computing / width);
    own->parallel = (uint64_t)parallel;
    own->synchronising = (uint64_t)fmax(0, parallel * width - (double)own->computing);
}

static void read_rank(struct rank_threading *own, const struct rankline_rank *rank,
                      const struct time_split *time, const struct hotspots *hotspots, const uint64_t *sampled)
{
    const char *threads = fact_of(rank, FACT_THREADS);
    if (!threads || !time->app) return;
    bool cores[CORE_LIMIT] = {0};
    own->known = true;
    own->cores = mark_cores(rank, cores) ? count_of(cores) : 0;
    own->openmp = sampled[SAMPLED_MAIN_SYNCHRONISING] || sampled[SAMPLED_WORKER_SYNCHRONISING] ||
                  (sampled[SAMPLED_WORKER] && number_in(fact_of(rank, FACT_OPENMP_THREADS)) > 1);
    struct thread_times times = read_threads(own, threads, rank->end - rank->start);
    if (own->threads > 1 && hotspots->period && !time->paused && !rank->reset)
        find_phases(own, sampled, times, time->compute);
}

static void add_to_means(struct threading *threading, const struct rank_threading *own,
                         const struct rankline_rank *rank)
{
    threading->known_ranks++;
    threading->openmp |= own->openmp;
    if (own->threads > threading->most_threads) threading->most_threads = own->threads;
    threading->busy_cores += share_of((double)own->cpu, (double)(rank->end - rank->start));
    threading->queued += (double)own->queued;
    if (!own->has_phases) return;
    double width = own->cores && own->cores < own->threads ? own->cores : own->threads;
    threading->threaded_ranks++;
    threading->serial += (double)own->serial;
    threading->parallel += (double)own->parallel;
    threading->computing += (double)own->computing;
    threading->synchronising += (double)own->synchronising;
    threading->imbalance_loss += (double)own->synchronising / width;
    threading->serial_loss += (double)own->serial * (1 - 1 / width);
}

static void close_means(struct threading *threading)
{
    double *of_threaded[] = {&threading->serial,        &threading->parallel,       &threading->computing,
                             &threading->synchronising, &threading->imbalance_loss, &threading->serial_loss};
    for (size_t index = 0; index < LENGTH(of_threaded); index++)
        *of_threaded[index] = share_of(*of_threaded[index], threading->threaded_ranks);
    threading->busy_cores = share_of(threading->busy_cores, threading->known_ranks);
    threading->queued = share_of(threading->queued, threading->known_ranks);
}

/* Waiting for a core is blamed on a fault only as far as the lack of cores explains it. */
static void weigh(struct threading *threading, const struct totals *totals, struct placement placement)
{
    if (!placement.cores || placement.threads <= placement.cores) return;
    double explained =
        (double)totals->ranks[placement.rank].time.app * (1 - (double)placement.cores / placement.threads);
    placement.loss = (uint64_t)fmin(explained, (double)threading->ranks[placement.rank].queued);
    if (placement.loss > threading->placement.loss) threading->placement = placement;
}

static void judge_hosts(struct threading *threading, const struct rankline_recording *recording,
                        const struct totals *totals, const struct host_threading *hosts)
{
    uint64_t all_cores = 0;
    for (uint32_t number = 0; number < recording->host_count; number++) {
        const struct rankline_host *defined = &recording->hosts[number];
        const struct host_threading *host = &hosts[number];
        if (!host->known) continue;
        uint32_t cores =
            number_in(rankline_find_fact(defined->facts, defined->fact_count, FACT_LOGICAL_CORES));
        uint32_t rank = host->most_queued_rank;
        const struct rank_threading *own = &threading->ranks[rank];
        all_cores += cores;
        if (cores && host->threads > cores)
            weigh(threading, totals,
                  (struct placement){PLACEMENT_OVERSUBSCRIBED, number, rank, host->threads, cores, 0});
        else if (own->threads > own->cores)
            weigh(threading, totals,
                  (struct placement){PLACEMENT_THREADS_BOUND, number, rank, own->threads, own->cores, 0});
        else
            weigh(threading, totals,
                  (struct placement){PLACEMENT_RANKS_BOUND, number, rank, host->threads,
                                     count_of(host->allowed), 0});
    }
    if (all_cores && threading->known_ranks == recording->rank_count)
        threading->core_use = threading->busy_cores * threading->known_ranks / (double)all_cores;
}

void threading_find(struct threading *threading, const struct rankline_recording *recording,
                    const struct totals *totals, const struct hotspots *hotspots)
{
    *threading = (struct threading){
        .ranks = must(calloc(recording->rank_count + 1, sizeof *threading->ranks)), .core_use = NAN};
    if (is_windowed(recording)) return; /* the threads' facts are of the whole run */
    struct host_threading *hosts = must(calloc(recording->host_count + 1, sizeof *hosts));
    for (uint32_t number = 0; number < recording->rank_count; number++) {
        const struct rankline_rank *rank = &recording->ranks[number];
        struct rank_threading *own = &threading->ranks[number];
        if (totals->ranks[number].counted)
            read_rank(own, rank, &totals->ranks[number].time, hotspots, hotspots->ranks[number].of);
        if (!own->known) continue;
        add_to_means(threading, own, rank);
        struct host_threading *host = &hosts[rank->host];
        if (!host->known || own->queued > threading->ranks[host->most_queued_rank].queued)
            host->most_queued_rank = number;
        host->known = true;
        host->threads += own->threads;
        mark_cores(rank, host->allowed);
    }
    close_means(threading);
    judge_hosts(threading, recording, totals, hosts);
    free(hosts);
}

void threading_free(struct threading *threading)
{
    free(threading->ranks);
}
