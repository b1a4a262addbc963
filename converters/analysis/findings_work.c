/* Findings about how work is divided. The critical path has more of the application's code than a rank has on
 * average, and each nanosecond of that difference goes to at most one of them. */
#include "account.h"
#include "must.h"
#include "phrase.h"

/* As shares of the run. Lateness that moves from rank to rank is much like noise, so it must be larger. */
static const double SMALLEST_GAIN = 0.01, SMALLEST_SHIFTING_GAIN = 0.03, SMALLEST_SCATTERED_GAIN = 0.05;
/* A slow rank or host takes this much longer than any other. */
static const double SLOW = 1.1;

static uint64_t useful_of(const struct evidence *evidence, uint32_t rank)
{
    return useful_time(evidence->diagnosis->account, evidence->recording, evidence->totals, rank);
}

static bool reaches(const struct evidence *evidence, double gain, double share)
{
    return gain >= share * (double)evidence->diagnosis->findings.run_time;
}

/* The time that ranks spend in one stretch of code. */
struct workload {
    uint64_t sum, most, second;
    uint32_t rank, stretch; /* with the most */
    uint32_t heavy;         /* ranks nearer to the most than to the mean */
    double caused;
};

static struct workload *find_workloads(const struct account *account)
{
    struct workload *workloads = must(calloc(account->codes.count, sizeof *workloads));
    ARRAY_EACH(stretch, &account->stretches) {
        struct workload *workload = &workloads[stretch->code];
        workload->sum += stretch->time;
        workload->caused += stretch->charges.caused;
        workload->second = later(workload->second, earlier(workload->most, stretch->time));
        if (stretch->time <= workload->most) continue;
        workload->most = stretch->time;
        workload->rank = stretch->rank;
        workload->stretch = (uint32_t)(stretch - account->stretches.items);
    }
    ARRAY_EACH(stretch, &account->stretches) {
        struct workload *workload = &workloads[stretch->code];
        workload->heavy += 2 * stretch->time > workload->most + workload->sum / account->traced_ranks;
    }
    return workloads;
}

/* The busiest rank, or with `by_host` all ranks on its host, against the others. */
struct outliers {
    uint32_t count;
    uint64_t least, most_of_others;
};

static bool is_suspect(const struct evidence *evidence, uint32_t rank, bool by_host)
{
    const struct rankline_rank *ranks = evidence->recording->ranks;
    uint32_t busiest = evidence->diagnosis->efficiencies.run.busiest_rank;
    return by_host ? ranks[rank].host == ranks[busiest].host : rank == busiest;
}

static struct outliers find_outliers(const struct evidence *evidence, bool by_host)
{
    struct outliers outliers = {.least = UINT64_MAX};
    for (uint32_t rank = 0; rank < evidence->recording->rank_count; rank++) {
        if (!evidence->totals->ranks[rank].counted) continue;
        bool suspect = is_suspect(evidence, rank, by_host);
        outliers.count += suspect;
        if (suspect) outliers.least = earlier(outliers.least, useful_of(evidence, rank));
        if (!suspect) outliers.most_of_others = later(outliers.most_of_others, useful_of(evidence, rank));
    }
    return outliers;
}

/* Whether the others are alike, so that this is no gradient of work that happens to peak there. */
static bool stand_out(const struct evidence *evidence, struct outliers outliers)
{
    const struct efficiency *run = &evidence->diagnosis->efficiencies.run;
    double ranks = evidence->totals->counted_ranks;
    double others = share_of((double)run->useful_mean * ranks - (double)outliers.least * outliers.count,
                             ranks - outliers.count);
    return outliers.most_of_others && (double)outliers.least >= SLOW * (double)outliers.most_of_others &&
           (double)outliers.most_of_others <= SLOW * others;
}

/* A rank with more work is late in one place. One that is slow is late in all, by about the same factor. */
static bool is_slow_everywhere(const struct evidence *evidence, const struct workload *workloads)
{
    const struct efficiency *run = &evidence->diagnosis->efficiencies.run;
    uint64_t covered = 0;
    unsigned places = 0;
    for (size_t code = 1; code < evidence->account->codes.count; code++) {
        const struct workload *workload = &workloads[code];
        if (evidence->account->codes.items[code].to_site == UNTRACED || workload->rank != run->busiest_rank ||
            (double)workload->most < SLOW * (double)workload->second ||
            workload->second < run->useful_mean / 20)
            continue;
        places++;
        covered += workload->most;
    }
    return places >= 2 && covered >= run->useful_maximum / 10 * 8;
}

/* Completes and adds `finding` if a host or a rank is slow. */
static bool find_slow(const struct evidence *evidence, const struct workload *workloads,
                      struct finding finding)
{
    const struct efficiency *run = &evidence->diagnosis->efficiencies.run;
    const char *host = evidence->recording->hosts[evidence->recording->ranks[run->busiest_rank].host].name;
    struct outliers outliers = find_outliers(evidence, true);
    bool by_host = outliers.count > 1 && stand_out(evidence, outliers);
    if (!by_host) {
        outliers = find_outliers(evidence, false);
        if (evidence->totals->counted_ranks < 3 || !stand_out(evidence, outliers)) return false;
        if (!workloads || !is_slow_everywhere(evidence, workloads)) return false;
    }
    finding.kind = by_host ? "slow_host" : "slow_rank";
    finding.gain = run->useful_maximum - outliers.most_of_others;
    finding.rank = (int32_t)run->busiest_rank;
    finding.title =
        by_host ? must_format("The ranks on host %s are slower than all others", host)
                : must_format("Rank %u is slower than the others wherever it computes", run->busiest_rank);
    finding.evidence = must_format("%s on %s computes for %s%s, and no other rank for more than %s.",
                                   by_host ? phrase_format("Each of the %u ranks", outliers.count).text
                                           : phrase_format("Rank %u", run->busiest_rank).text,
                                   host, by_host ? "at least " : "", phrase_time((double)outliers.least).text,
                                   phrase_time((double)outliers.most_of_others).text);
    finding.remedy = must_format(by_host ? "Run again without %s. If that helps, have it checked for other "
                                           "jobs, throttling or a fault; if not, these "
                                           "ranks have more work, or more of them share the host."
                                         : "Check that it has a core of its own on %s, and memory near "
                                           "that core. If it stays slow when placed "
                                           "elsewhere, it has more data than the others.",
                                 host);
    findings_add(&evidence->diagnosis->findings, finding);
    return true;
}

static struct phrase where(const struct evidence *evidence, const struct finding *finding)
{
    const struct rankline_recording *recording = evidence->recording;
    if (!finding->site && !finding->end_site) return phrase_format("outside MPI");
    if (!finding->site) return phrase_format("before %s", phrase_site(recording, finding->end_site).text);
    if (!finding->end_site) return phrase_format("after %s", phrase_site(recording, finding->site).text);
    return phrase_format("between %s and %s", phrase_site(recording, finding->site).text,
                         phrase_site(recording, finding->end_site).text);
}

/* The function at fault if samples name one, else the stretch. */
static struct phrase short_where(const struct evidence *evidence, const struct finding *finding)
{
    if (!finding->sample_site) return where(evidence, finding);
    return phrase_format(
        "in the function %s",
        phrase_symbol(evidence->recording->sites[finding->sample_site].frames->outer_function).text);
}

static void word_imbalance(const struct evidence *evidence, const struct workload *workload,
                           struct finding *finding)
{
    const struct account *account = evidence->account;
    bool alone = workload->second < workload->most / 20;
    finding->kind = "imbalance";
    finding->rank = (int32_t)workload->rank;
    finding->sample_site = account->stretch_functions ? account->stretch_functions[workload->stretch] : 0;
    struct phrase who = workload->heavy > 1 ? phrase_format("rank %u and %s", workload->rank,
                                                            phrase_counted(workload->heavy - 1, "other").text)
                                            : phrase_format("rank %u", workload->rank);
    finding->title = must_format("Load imbalance: %s %s the most work %s", who.text,
                                 workload->heavy > 1 ? "have" : "has", short_where(evidence, finding).text);
    finding->evidence = must_format(
        "Rank %u spends %s %s, against %s on average. This code made ranks wait for %s in all.",
        workload->rank, phrase_time((double)workload->most).text, where(evidence, finding).text,
        phrase_time((double)workload->sum / account->traced_ranks).text, phrase_time(workload->caused).text);
    finding->remedy = must_format(alone ? "Only %s does this work. Divide it among the ranks, do it less "
                                          "often, or let the others carry on meanwhile."
                                        : "Divide this work evenly: move some from %s to the ranks that "
                                          "wait, or partition by measured cost instead of by count.",
                                  who.text);
}

static void word_turns(const struct evidence *evidence, const struct activity *activity, double caused,
                       bool serial, struct finding *finding)
{
    finding->kind = serial ? "serialization" : "imbalance";
    finding->title = must_format(serial ? "Serialised exchange: ranks take turns at the work %s"
                                        : "Load imbalance that moves from rank to rank %s",
                                 short_where(evidence, finding).text);
    finding->evidence = must_format("The code %s takes %s of the critical path, on %s, though a rank "
                                    "spends only %s there on average. It made ranks wait for %s in all.",
                                    where(evidence, finding).text, phrase_time((double)activity->time).text,
                                    phrase_counted(activity->rank_count, "rank").text,
                                    phrase_time((double)activity->mean).text, phrase_time(caused).text);
    finding->remedy =
        must_format("%s", serial ? "Each rank starts this only when another's message arrives. Send before "
                                   "computing, post receives early with "
                                   "MPI_Irecv, or pass the data on in smaller pieces so that ranks overlap."
                                 : "Balance each step, not only the total, or synchronise less often. If "
                                   "the steps do equal work, this is noise "
                                   "from the machine: bind each rank to a core of its own.");
}

static struct finding finding_at(const struct activity *activity, uint64_t gain)
{
    return (struct finding){.gain = gain,
                            .site = activity->from_site,
                            .end_site = activity->to_site,
                            .sample_site = activity->sample_site,
                            .rank = -1};
}

/* A stretch of code on the critical path, and what it is suspected of. */
struct suspect {
    const struct activity *activity;
    const struct workload *workload;
    enum { SHIFTING, STEADY, SERIAL } manner;
    uint64_t gain;
    bool merged; /* `gain` has that of other stretches that begin or end at the same call */
};

static struct suspect examine(const struct evidence *evidence, const struct workload *workloads,
                              const struct activity *activity, uint64_t gain)
{
    const struct efficiency *run = &evidence->diagnosis->efficiencies.run;
    uint64_t number =
        number_or_zero(&evidence->account->code_numbers, activity->from_site, activity->to_site);
    const struct code *code = &evidence->account->codes.items[number];
    struct suspect suspect = {activity, &workloads[number], SHIFTING, gain, false};
    uint64_t steady = beyond(suspect.workload->most, activity->mean);
    if (code->serial_waits > code->message_waits / 2 && code->message_waits > suspect.workload->caused / 4 &&
        run->useful_maximum - run->useful_mean < gain / 2) {
        suspect.manner = SERIAL;
    } else if (steady >= (activity->time - activity->mean) / 2) {
        suspect.manner = STEADY;
        /* Even work would still leave the noise. */
        suspect.gain = earlier(gain, steady);
    }
    return suspect;
}

static bool merge_into(struct suspect *larger, const struct suspect *suspect)
{
    if (!larger || larger->manner != suspect->manner) return false;
    if (suspect->manner == STEADY && larger->workload->rank != suspect->workload->rank) return false;
    larger->gain += suspect->gain;
    larger->merged |= suspect->gain > larger->gain / 100;
    return true;
}

/* Returns whether it was worth a finding. */
static bool accuse(const struct evidence *evidence, const struct suspect *suspect)
{
    if (!reaches(evidence, (double)suspect->gain,
                 suspect->manner == SHIFTING ? SMALLEST_SHIFTING_GAIN : SMALLEST_GAIN))
        return false;
    struct finding finding = finding_at(suspect->activity, suspect->gain);
    if (suspect->manner == STEADY)
        word_imbalance(evidence, suspect->workload, &finding);
    else
        word_turns(evidence, suspect->activity, suspect->workload->caused, suspect->manner == SERIAL,
                   &finding);
    char *alone = finding.evidence;
    finding.evidence =
        must_format("%s%s", alone,
                    suspect->merged ? " The gain includes the other stretches that begin or end there." : "");
    free(alone);
    findings_add(&evidence->diagnosis->findings, finding);
    return true;
}

static uint64_t excess_of(const struct activity *activity)
{
    return activity->kind == ACTIVITY_CODE ? beyond(activity->time, activity->mean) : 0;
}

static uint64_t excess_of_path(const struct evidence *evidence)
{
    const struct account *account = evidence->account;
    uint64_t useful = 0;
    for (uint32_t rank = 0; rank < evidence->recording->rank_count; rank++)
        useful += account->threads[evidence->recording->ranks[rank].first_stream].useful;
    return beyond(evidence->diagnosis->critical_path.code, useful / account->traced_ranks);
}

uint64_t barriers_lockstep(const struct evidence *evidence)
{
    if (!evidence->account) return 0;
    struct replay_ideal end = evidence->account->ideal_end;
    uint64_t gain = earlier(beyond(end.time, end.unbarred), excess_of_path(evidence));
    return reaches(evidence, (double)gain, SMALLEST_SHIFTING_GAIN) ? gain : 0;
}

static void add_scattered(const struct evidence *evidence, const struct activity *largest, uint64_t gain,
                          size_t places)
{
    if (!reaches(evidence, (double)gain, SMALLEST_SCATTERED_GAIN)) return;
    struct finding finding = finding_at(largest, gain);
    finding.kind = "imbalance";
    finding.title = must_format("Small delays in many places hold the ranks up");
    finding.evidence = must_format("In %s of code some rank is a little later than the rest, most of all %s.",
                                   places == 1 ? "1 stretch" : phrase_format("%zu stretches", places).text,
                                   where(evidence, &finding).text);
    finding.remedy = must_format(
        "Bind each rank to a core of its own, keep other work off the hosts, and synchronise less often.");
    findings_add(&evidence->diagnosis->findings, finding);
}

/* Shares `budget` among the stretches, by their part of the `claimed` excess. */
static void judge_stretches(const struct evidence *evidence, const struct workload *workloads,
                            uint64_t budget, uint64_t claimed)
{
    const activities *on_path = &evidence->diagnosis->critical_path.by_activity;
    struct suspect *suspects = must(calloc(on_path->count, sizeof *suspects)), *end = suspects;
    struct suspect **by_site = must(calloc(2 * (size_t)evidence->recording->site_count, sizeof *by_site));
    ARRAY_EACH(activity, on_path) {
        uint64_t gain = (uint64_t)((double)excess_of(activity) * share_of((double)budget, (double)claimed));
        if (!gain) continue;
        *end = examine(evidence, workloads, activity, gain);
        /* The body of a loop leads from or to one call in most steps, and another in some. */
        struct suspect **from = &by_site[2 * (size_t)activity->from_site],
                       **to = &by_site[2 * (size_t)activity->to_site + 1];
        if (merge_into(*from, end) || merge_into(*to, end)) continue;
        if (!*from) *from = end;
        if (!*to) *to = end;
        end++;
    }
    const struct suspect *largest = NULL;
    uint64_t scattered = 0;
    size_t places = 0;
    for (const struct suspect *suspect = suspects; suspect < end; suspect++) {
        if (accuse(evidence, suspect)) continue;
        scattered += suspect->gain;
        places++;
        if (!largest || suspect->gain > largest->gain) largest = suspect;
    }
    if (largest) add_scattered(evidence, largest->activity, scattered, places);
    free(by_site);
    free(suspects);
}

static void judge_trace(const struct evidence *evidence)
{
    const struct activity *worst = NULL;
    uint64_t claimed = 0, budget = excess_of_path(evidence) - barriers_lockstep(evidence);
    ARRAY_EACH(activity, &evidence->diagnosis->critical_path.by_activity) {
        claimed += excess_of(activity);
        if (excess_of(activity) > (worst ? excess_of(worst) : 0)) worst = activity;
    }
    if (!worst) return;
    struct workload *workloads = find_workloads(evidence->account);
    /* Once a slow rank or host is mended, what is left of each stretch's excess is not known. */
    if (!find_slow(evidence, workloads, finding_at(worst, 0)))
        judge_stretches(evidence, workloads, earlier(budget, claimed), claimed);
    free(workloads);
}

/* Ranks with less work make up for it where their MPI time differs most. */
static const struct site_totals *most_uneven_site(const struct totals *totals)
{
    const struct site_totals *found = NULL;
    uint64_t widest = 0;
    ARRAY_EACH(site, &totals->sites) {
        const struct spread *time = &site->spreads[MEASURE_TIME];
        uint64_t width = time->maximum - (time->ranks < totals->counted_ranks ? 0 : time->minimum);
        if (!site->in_app_time || width <= widest) continue;
        widest = width;
        found = site;
    }
    return found;
}

static void judge_totals(const struct evidence *evidence)
{
    const struct efficiency *run = &evidence->diagnosis->efficiencies.run;
    const struct site_totals *site = most_uneven_site(evidence->totals);
    if (!site || find_slow(evidence, NULL, (struct finding){.site = site->site})) return;
    struct finding finding = {.kind = "imbalance",
                              .gain = run->elapsed - run->perfect_balance,
                              .site = site->site,
                              .rank = (int32_t)run->busiest_rank};
    finding.title = must_format("Load imbalance: rank %u has the most work", run->busiest_rank);
    finding.evidence = must_format(
        "Rank %u spends %s outside MPI, against %s on average. MPI time differs most between ranks in %s.",
        run->busiest_rank, phrase_time((double)run->useful_maximum).text,
        phrase_time((double)run->useful_mean).text, phrase_site(evidence->recording, site->site).text);
    finding.remedy = must_format("Divide the work that comes before that call evenly. A whole trace "
                                 "(rankline run) names the code at fault.");
    findings_add(&evidence->diagnosis->findings, finding);
}

void findings_of_work(const struct evidence *evidence)
{
    if (evidence->account)
        judge_trace(evidence);
    else
        judge_totals(evidence);
}
