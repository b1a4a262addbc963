#include "account.h"
#include "must.h"

void intervals_flush(struct account *account, struct thread *thread)
{
    struct interval *interval = &account->intervals.items[thread->interval];
    struct usage usage = thread->usage;
    thread->usage = (struct usage){0};
    if (!usage.traced) return;
    if (!interval->ranks++ || usage.useful > interval->most.useful) interval->busiest_rank = thread->rank;
    interval->useful_sum += usage.useful;
    interval->most =
        (struct usage){later(interval->most.traced, usage.traced), later(interval->most.useful, usage.useful),
                       later(interval->most.ideal, usage.ideal)};
}

static uint64_t move_part(uint64_t *from, double share)
{
    uint64_t part = share < 1 ? earlier((uint64_t)((double)*from * share + 0.5), *from) : *from;
    *from -= part;
    return part;
}

/* How much of the time from the thread's clock until `time` was recorded. */
static uint64_t traced_until(const struct account *account, const struct thread *thread, uint64_t time)
{
    struct rankline_span span = {thread->clock, time};
    return beyond(beyond(time, thread->clock), replay_untraced(account->replay, thread->rank, span));
}

void intervals_cross(struct account *account, struct thread *thread, uint64_t until, struct usage usage)
{
    /* Another thread may have paused the recording during this one's call. */
    usage.traced = earlier(usage.traced, traced_until(account, thread, until));
    for (;; thread->interval++) {
        /* The last interval also takes what a repair of the clocks has pushed past its end. */
        bool last = thread->interval + 1 == account->intervals.count;
        thread->interval_end =
            last ? UINT64_MAX : account->start + (thread->interval + 1) * account->interval_length;
        uint64_t reached = later(earlier(until, thread->interval_end), thread->clock);
        uint64_t part = traced_until(account, thread, reached), whole = traced_until(account, thread, until);
        double share = reached >= until ? 1 : (double)part / (double)later(whole, 1);
        thread->usage.traced += move_part(&usage.traced, share);
        thread->usage.useful += move_part(&usage.useful, share);
        thread->usage.ideal += move_part(&usage.ideal, share);
        thread->clock = reached;
        if (until <= thread->interval_end) return;
        intervals_flush(account, thread);
    }
}

/* Takes `elapsed`, the useful times, and `ideal_network` if `has_ideal`. */
static struct efficiency completed(struct efficiency efficiency)
{
    uint64_t most = efficiency.useful_maximum;
    efficiency.elapsed = later(efficiency.elapsed, most);
    if (!efficiency.elapsed) return (struct efficiency){0};
    double elapsed = (double)efficiency.elapsed;
    efficiency.known = true;
    efficiency.load_balance = most ? (double)efficiency.useful_mean / (double)most : 1;
    efficiency.communication = (double)most / elapsed;
    efficiency.parallel = efficiency.load_balance * efficiency.communication;
    efficiency.perfect_balance = efficiency.elapsed - beyond(most, efficiency.useful_mean);
    efficiency.ideal_network =
        efficiency.has_ideal ? earlier(later(efficiency.ideal_network, most), efficiency.elapsed) : 0;
    if (!efficiency.has_ideal) return efficiency;
    efficiency.serialization = efficiency.ideal_network ? (double)most / (double)efficiency.ideal_network : 1;
    efficiency.transfer = (double)efficiency.ideal_network / elapsed;
    return efficiency;
}

bool account_is_representative(const struct account *account)
{
    if (!account || account->traced_ranks < account->recording->rank_count) return false;
    for (uint32_t at = 0; at < account->recording->rank_count; at++) {
        const struct rankline_rank *rank = &account->recording->ranks[at];
        if (rank->trace_end == UINT64_MAX ? rank->has_untraced
                                          : rank->trace_end < account->recording->selection.to)
            return false;
    }
    return true;
}

uint64_t useful_time(const struct account *account, const struct rankline_recording *recording,
                     const struct totals *totals, uint32_t rank)
{
    const struct time_split *time = &totals->ranks[rank].time;
    bool followed = account && recording->ranks[rank].stream_count;
    return beyond(time->compute + time->posix_io,
                  followed ? account->threads[recording->ranks[rank].first_stream].spinning : 0);
}

static struct efficiency of_run(const struct account *account, const struct rankline_recording *recording,
                                const struct totals *totals)
{
    struct efficiency run = {0};
    uint64_t sum = 0, paused = UINT64_MAX, unfinished = 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        if (!totals->ranks[rank].counted) continue;
        uint64_t useful = useful_time(account, recording, totals, rank);
        if (!sum || useful > run.useful_maximum) run.busiest_rank = rank;
        sum += useful;
        run.useful_maximum = later(run.useful_maximum, useful);
        paused = earlier(paused, totals->ranks[rank].time.paused);
        unfinished = later(unfinished, totals->ranks[rank].time.unfinished);
    }
    if (!totals->counted_ranks) return run;
    run.useful_mean = sum / totals->counted_ranks;
    run.elapsed = beyond(totals->wall, paused);
    /* No network would have ended a hang. */
    run.has_ideal = account_is_representative(account) && unfinished <= run.elapsed / 10;
    run.ideal_network = run.has_ideal ? account->ideal_end.time : 0;
    return completed(run);
}

static void find_for_regions(struct account *account, const struct rankline_recording *recording,
                             const struct totals *totals, struct efficiencies *efficiencies)
{
    struct efficiency *by_region = must(calloc(recording->region_count + 1, sizeof *by_region));
    ARRAY_EACH(region, &totals->regions)
        by_region[region->region] =
            (struct efficiency){.elapsed = region->time.maximum,
                                .useful_mean = region->useful.sum / later(region->useful.ranks, 1),
                                .useful_maximum = region->useful.maximum,
                                .busiest_rank = region->useful.maximum_rank};
    if (account && efficiencies->run.has_ideal) {
        TABLE_EACH(time, &account->region_times) {
            struct efficiency *region = &by_region[time->key.second];
            region->has_ideal = true;
            region->ideal_network = later(region->ideal_network, time->number);
        }
    }
    for (uint32_t region = 1; region < recording->region_count; region++)
        if (by_region[region].elapsed)
            *must(array_push(&efficiencies->regions)) =
                (struct efficiency_of_region){region, completed(by_region[region])};
    free(by_region);
}

static void find_for_intervals(const struct account *account, struct efficiencies *efficiencies)
{
    bool has_ideal = account_is_representative(account);
    uint64_t start = account->start;
    ARRAY_EACH(interval, &account->intervals) {
        struct efficiency efficiency = {.has_ideal = has_ideal,
                                        .elapsed = interval->most.traced,
                                        .useful_mean = interval->useful_sum / later(interval->ranks, 1),
                                        .useful_maximum = interval->most.useful,
                                        .busiest_rank = interval->busiest_rank,
                                        .ideal_network = interval->most.ideal};
        uint64_t end = earlier(start + account->interval_length, account->end);
        *must(array_push(&efficiencies->intervals)) =
            (struct efficiency_of_interval){start, end, completed(efficiency)};
        start = end;
    }
}

void efficiencies_find(struct account *account, const struct rankline_recording *recording,
                       const struct totals *totals, struct efficiencies *efficiencies)
{
    if (!recording->uses_mpi) return;
    efficiencies->run = of_run(account, recording, totals);
    find_for_regions(account, recording, totals, efficiencies);
    if (account) find_for_intervals(account, efficiencies);
}
