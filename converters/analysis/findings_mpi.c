/* Findings about time inside MPI that is not waiting. Each site's cost, which is its time on the critical
 * path, goes to at most one of them. */
#include "account.h"
#include "must.h"
#include "phrase.h"

enum {
    SMALL_BYTES = 1024,
    MANY_CALLS = 1000,
    /* A small message that takes longer is held up by something else than its number. */
    SLOWEST_SMALL_CALL_NS = 100000,
    SLOWEST_BYTE_NS = 10,
    FAILURES_PER_SUCCESS = 10
};

/* Every program must move some data, so that alone is mentioned only from this share of the run. */
static const double SMALLEST_TRANSFER = 0.05;
/* A path that has this many times any one rank's time at a site passes through several ranks in turn. */
static const double SERIAL = 2.2;

enum group {
    GROUP_NONE,
    GROUP_POLLING,
    GROUP_BARRIERS,
    GROUP_CHAIN,
    GROUP_MESSAGES,
    GROUP_COLLECTIVES,
    GROUP_TRANSFER,
    GROUP_COUNT
};

struct cost {
    uint64_t time;
    uint64_t most, sum;       /* of the ranks' own time at the site, waiting left out where it is known */
    uint64_t messages, bytes; /* that its calls completed, if there is a trace */
};

/* The sites of one group. */
struct pool {
    const struct site_totals *top;
    struct cost top_cost;
    uint64_t time, calls, failed_polls;
};

static void cost_from_trace(const struct account *account, struct cost *costs)
{
    ARRAY_EACH(spot, &account->spots) {
        struct cost *cost = &costs[spot->site];
        cost->time += spot->charges.on_path;
        cost->most = later(cost->most, spot->split.transfer);
        cost->sum += spot->split.transfer;
        cost->messages += spot->messages;
        cost->bytes += spot->bytes;
    }
}

/* The rank that spends least at a site has hardly waited there. In all, the busiest rank's MPI time is the
 * limit. */
static void cost_from_totals(const struct evidence *evidence, struct cost *costs)
{
    const struct totals *totals = evidence->totals;
    const struct time_split *busiest =
        &totals->ranks[evidence->diagnosis->efficiencies.run.busiest_rank].time;
    uint64_t claimed = 0;
    ARRAY_EACH(site, &totals->sites) {
        const struct spread *time = &site->spreads[MEASURE_TIME];
        if (!site->in_app_time) continue;
        /* Ranks that never come here spend nothing. */
        uint64_t typical = time->minimum * time->ranks / later(totals->counted_ranks, 1);
        claimed += typical;
        costs[site->site] =
            (struct cost){.time = typical, .most = time->maximum, .sum = time->minimum * time->ranks};
    }
    double scale =
        share_of((double)earlier(beyond(busiest->mpi, busiest->unfinished), claimed), (double)claimed);
    ARRAY_EACH(site, &totals->sites)
        costs[site->site].time = (uint64_t)((double)costs[site->site].time * scale);
}

static uint64_t calls_of(const struct site_totals *site)
{
    return later(site->measures[MEASURE_TIME].count, 1);
}

/* Totals count bytes at the site that posted them, so a wait may have only the run's mean to go by. */
static uint64_t mean_size(const struct totals *totals, const struct site_totals *site,
                          const struct cost *cost)
{
    uint64_t bytes = later(site->sent_bytes, site->received_bytes);
    if (cost->messages) return cost->bytes / cost->messages;
    if (site->messages.count) return site->messages.sum / site->messages.count;
    return bytes ? bytes / calls_of(site) : totals->message_bytes / later(totals->messages, 1);
}

static enum group group_of(const struct evidence *evidence, const struct site_totals *site,
                           const struct cost *cost)
{
    const struct rankline_recording *recording = evidence->recording;
    enum rankline_role role = site_function(recording, site->site)->role;
    uint64_t calls = calls_of(site);
    bool quick = cost->sum / calls <= SLOWEST_SMALL_CALL_NS;
    bool small = quick && mean_size(evidence->totals, site, cost) < 2 * SMALL_BYTES;
    if (site->failed_polls >= MANY_CALLS &&
        site->failed_polls >= FAILURES_PER_SUCCESS * beyond(calls, site->failed_polls))
        return GROUP_POLLING;
    switch (role) {
    case RANKLINE_ROLE_BARRIER: return GROUP_BARRIERS;
    case RANKLINE_ROLE_POINT_TO_POINT:
    case RANKLINE_ROLE_PROBE:
    case RANKLINE_ROLE_WAIT:
    case RANKLINE_ROLE_POLL:
        if ((double)cost->time >= SERIAL * (double)cost->most) return GROUP_CHAIN;
        return small && evidence->totals->messages >= MANY_CALLS ? GROUP_MESSAGES : GROUP_TRANSFER;
    case RANKLINE_ROLE_ONE_TO_ALL:
    case RANKLINE_ROLE_ALL_TO_ONE:
    case RANKLINE_ROLE_ALL_TO_ALL: return small && calls >= MANY_CALLS ? GROUP_COLLECTIVES : GROUP_TRANSFER;
    case RANKLINE_ROLE_INIT:
    case RANKLINE_ROLE_FINALIZE:
    case RANKLINE_ROLE_FILE_IO:
    case RANKLINE_ROLE_FILE_METADATA: return GROUP_NONE;
    default: return GROUP_TRANSFER;
    }
}

static void add_to_pool(struct pool *pool, const struct site_totals *site, struct cost cost)
{
    pool->time += cost.time;
    pool->calls += site->measures[MEASURE_TIME].count;
    pool->failed_polls += site->failed_polls;
    if (pool->top && cost.time <= pool->top_cost.time) return;
    pool->top = site;
    pool->top_cost = cost;
}

/* "1.2 s of the critical path, 0.8 s of it in MPI_Send at halo.c:40". */
static struct phrase cost_phrase(const struct evidence *evidence, const struct pool *pool)
{
    struct phrase whole =
        phrase_format(evidence->account ? "%s of the critical path" : "about %s on every rank",
                      phrase_time((double)pool->time).text);
    struct phrase site = phrase_site(evidence->recording, pool->top->site);
    if (pool->time - pool->top_cost.time <= pool->time / 100)
        return phrase_format("%s, in %s", whole.text, site.text);
    return phrase_format("%s, %s of it in %s", whole.text, phrase_time((double)pool->top_cost.time).text,
                         site.text);
}

/* Of fewer, larger calls that do the same, a tenth of the time is taken to remain. */
static uint64_t most_of(uint64_t time)
{
    return time - time / 10;
}

static struct finding of_polling(const struct evidence *evidence, const struct pool *pool)
{
    return (struct finding){
        .kind = "polling",
        .gain = most_of(pool->time),
        .title = must_format("Heavy polling in %s", phrase_site(evidence->recording, pool->top->site).text),
        .evidence =
            must_format("%s of %s polls found nothing. They take %s.", phrase_count(pool->failed_polls).text,
                        phrase_count(pool->calls).text, cost_phrase(evidence, pool).text),
        .remedy = must_format(
            "Poll a tenth as often, or block in MPI_Wait or MPI_Probe when there is nothing else to do.")};
}

static struct finding of_barriers(const struct evidence *evidence, const struct pool *pool)
{
    uint64_t lockstep = barriers_lockstep(evidence);
    struct phrase more = phrase_format(" They also hold back ranks whose delays would even out, for %s.",
                                       phrase_time((double)lockstep).text);
    return (struct finding){
        .kind = "barriers",
        .gain = pool->time + lockstep,
        .title = must_format("Barriers that may be needless, above all %s",
                             phrase_site(evidence->recording, pool->top->site).text),
        .evidence = must_format(
            "%s take %s.%s",
            phrase_counted(pool->calls / later(evidence->totals->counted_ranks, 1), "barrier").text,
            cost_phrase(evidence, pool).text, lockstep ? more.text : ""),
        .remedy = must_format("Remove them unless they order access to files, shared memory or windows: "
                              "messages and collectives are right without them.")};
}

static struct finding of_chain(const struct evidence *evidence, const struct pool *pool)
{
    return (struct finding){
        .kind = "serialization",
        .gain = (uint64_t)((double)pool->time *
                           (1 - share_of((double)pool->top_cost.most, (double)pool->top_cost.time))),
        .title = must_format("Serialised exchange: ranks take turns in %s",
                             phrase_site(evidence->recording, pool->top->site).text),
        .evidence =
            must_format("The transfers follow one another from rank to rank and take %s, where no rank "
                        "needs more than %s for its own.",
                        cost_phrase(evidence, pool).text, phrase_time((double)pool->top_cost.most).text),
        .remedy =
            must_format("Let all ranks exchange at once, with MPI_Sendrecv or with MPI_Irecv, MPI_Isend "
                        "and MPI_Waitall. If one value is passed along, use a collective.")};
}

static struct finding of_messages(const struct evidence *evidence, const struct pool *pool)
{
    return (struct finding){
        .kind = "small_messages",
        .gain = most_of(pool->time),
        .title = must_format("Many small messages, above all in %s",
                             phrase_site(evidence->recording, pool->top->site).text),
        .evidence = must_format("%s for messages of about 1 KiB or less take %s.",
                                phrase_counted(pool->calls, "call").text, cost_phrase(evidence, pool).text),
        .remedy = must_format(
            "Pack what goes to the same rank into one message. The gain is for a tenth as many.")};
}

static struct finding of_collectives(const struct evidence *evidence, const struct pool *pool)
{
    return (struct finding){
        .kind = "small_messages",
        .gain = most_of(pool->time),
        .title = must_format("Many small collectives, above all %s",
                             phrase_site(evidence->recording, pool->top->site).text),
        .evidence = must_format("%s with about 1 KiB or less take %s.",
                                phrase_counted(pool->calls, "call").text, cost_phrase(evidence, pool).text),
        .remedy = must_format("Pass several values in one call, or call less often, as with a test for "
                              "convergence every tenth step. The gain is for a tenth as many.")};
}

static const char *transfer_remedy(double call_time, uint64_t call_bytes)
{
    if (call_bytes && call_time > SLOWEST_SMALL_CALL_NS + (double)call_bytes * SLOWEST_BYTE_NS)
        return "That is slow for so little data. Check that each rank has a core of its own, and that MPI "
               "uses the fast network.";
    return "Move less data, overlap it with work through non-blocking calls, or keep ranks that exchange "
           "much on one host.";
}

static struct finding of_transfer(const struct evidence *evidence, const struct pool *pool)
{
    bool large = (double)pool->time >= SMALLEST_TRANSFER * (double)evidence->diagnosis->findings.run_time;
    const struct site_totals *top = pool->top;
    uint64_t bytes = later(later(top->sent_bytes, top->received_bytes), pool->top_cost.bytes),
             calls = calls_of(top);
    struct phrase size = phrase_format(" for %s", phrase_bytes((double)bytes / (double)calls).text);
    return (struct finding){
        .kind = "transfer",
        .gain = large ? pool->time : 0,
        .title =
            must_format("Time inside MPI%s, above all in %s", evidence->account ? " that is not waiting" : "",
                        phrase_site(evidence->recording, top->site).text),
        .evidence = must_format(
            "MPI takes %s, where a call takes %s%s. The gain is the most that hiding all of it could give.",
            cost_phrase(evidence, pool).text,
            phrase_time(share_of((double)pool->top_cost.sum, (double)calls)).text, bytes ? size.text : ""),
        .remedy = must_format(
            "%s%s", transfer_remedy(share_of((double)pool->top_cost.sum, (double)calls), bytes / calls),
            evidence->account ? "" : " A whole trace (rankline run) tells how much of this is waiting.")};
}

void findings_of_mpi(const struct evidence *evidence)
{
    static struct finding (*const WORDINGS[GROUP_COUNT])(const struct evidence *, const struct pool *) = {
        [GROUP_POLLING] = of_polling,   [GROUP_BARRIERS] = of_barriers,       [GROUP_CHAIN] = of_chain,
        [GROUP_MESSAGES] = of_messages, [GROUP_COLLECTIVES] = of_collectives, [GROUP_TRANSFER] = of_transfer};
    struct cost *costs = must(calloc(evidence->recording->site_count + 1, sizeof *costs));
    if (evidence->account)
        cost_from_trace(evidence->account, costs);
    else
        cost_from_totals(evidence, costs);
    struct pool pools[GROUP_COUNT] = {0};
    ARRAY_EACH(site, &evidence->totals->sites) {
        enum group group = group_of(evidence, site, &costs[site->site]);
        if (costs[site->site].time || group == GROUP_BARRIERS)
            add_to_pool(&pools[group], site, costs[site->site]);
    }
    free(costs);
    for (int group = GROUP_NONE + 1; group < GROUP_COUNT; group++) {
        if (!pools[group].top) continue;
        struct finding finding = WORDINGS[group](evidence, &pools[group]);
        finding.site = pools[group].top->site;
        finding.rank = -1;
        findings_add(&evidence->diagnosis->findings, finding);
    }
}
