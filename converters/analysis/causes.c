/* A thread waits because another path to the same point is longer than its own. Back to where the two part,
 * the wait is shared among the activities that the late path has more of. As paths hold no waiting, this
 * passes through any chain of waits to their origin. */
#include "account.h"
#include "must.h"
#include <math.h>

enum {
    /* Past this many waits, every so much of the waiting is sampled, which keeps large waits exact enough and
     * small ones right on average. The interval grows with the waiting so far. */
    WAITS_CHARGED_SINGLY = 10000,
    SAMPLES_OF_ALL_WAITING = 20011,
    STEPS_ALWAYS_COMPARED = 64
};

static struct comparison_of_paths *current(const struct account *account,
                                           struct comparison_of_paths *comparison)
{
    if (comparison->wait != account->waits)
        *comparison = (struct comparison_of_paths){.wait = account->waits};
    return comparison;
}

static struct comparison_of_paths *code_comparison(const struct account *account,
                                                   const struct stretch *stretch)
{
    return current(account, &account->codes.items[stretch->code].comparison);
}

static struct comparison_of_paths *site_comparison(const struct account *account,
                                                   const struct stretch *stretch)
{
    return current(account, &account->site_comparisons[account->codes.items[stretch->code].from_site]);
}

/* Walks both paths back. Returns where the late one was left if that took too long, else 0. */
static uint32_t compare_paths(struct account *account, uint32_t late, uint32_t own)
{
    uint64_t allowed = STEPS_ALWAYS_COMPARED + account->effort / 2, taken = 0;
    account->late_steps.count = 0;
    for (; late != own && taken < allowed; taken++) {
        const struct step *step = &account->steps.items[late > own ? late : own];
        const struct stretch *stretch = &account->stretches.items[step->stretch];
        if (step->stretch && late > own) {
            code_comparison(account, stretch)->late += step->compute;
            site_comparison(account, stretch)->late += step->transfer;
            *must(array_push(&account->late_steps)) = late;
        } else if (step->stretch) {
            code_comparison(account, stretch)->own += step->compute;
            site_comparison(account, stretch)->own += step->transfer;
        }
        *(late > own ? &late : &own) = step->parent;
    }
    account->effort = beyond(account->effort, taken);
    return late == own ? 0 : late;
}

/* The part of `time` that the waiting thread had no counterpart for. */
static double excess(const struct comparison_of_paths *comparison, uint64_t time)
{
    if (comparison->late <= comparison->own) return 0;
    return (double)time * (double)(comparison->late - comparison->own) / (double)comparison->late;
}

static void charge_code(struct account *account, struct stretch *stretch, double time, enum wait_kind kind)
{
    struct code *code = &account->codes.items[stretch->code];
    stretch->charges.caused += time;
    if (kind != WAIT_LATE_SENDER && kind != WAIT_LATE_RECEIVER) return;
    code->message_waits += time;
    if (!code_comparison(account, stretch)->own) code->serial_waits += time;
}

/* Returns the stretch with the largest share. */
static uint32_t share_out(struct account *account, double scale, enum wait_kind kind, double *largest)
{
    uint32_t origin = 0;
    ARRAY_EACH(number, &account->late_steps) {
        const struct step *step = &account->steps.items[*number];
        struct stretch *stretch = &account->stretches.items[step->stretch];
        double time = scale * excess(code_comparison(account, stretch), step->compute);
        charge_code(account, stretch, time, kind);
        account->spots.items[stretch->from_spot].charges.caused +=
            scale * excess(site_comparison(account, stretch), step->transfer);
        if (time <= *largest) continue;
        *largest = time;
        origin = step->stretch;
    }
    return origin;
}

/* How much waiting this wait stands for. */
static uint64_t take_sample(struct account *account, uint64_t wait)
{
    account->waiting += wait;
    if (account->waits < WAITS_CHARGED_SINGLY) return wait;
    uint64_t interval = account->waiting / SAMPLES_OF_ALL_WAITING + 1;
    if (wait >= interval) return wait;
    account->uncharged += wait;
    if (account->uncharged < interval) return 0;
    account->uncharged -= interval;
    return interval;
}

void causes_charge(struct account *account, struct thread *thread, uint32_t late, uint64_t wait,
                   enum wait_kind kind)
{
    thread->origin = account->steps.items[late].origin;
    double charge = (double)take_sample(account, wait), explained = 0, largest = 0;
    if (charge <= 0) return;
    account->waits++;
    uint32_t cut = compare_paths(account, late, thread->path);
    ARRAY_EACH(number, &account->late_steps) {
        const struct step *step = &account->steps.items[*number];
        const struct stretch *stretch = &account->stretches.items[step->stretch];
        explained += excess(code_comparison(account, stretch), step->compute) +
                     excess(site_comparison(account, stretch), step->transfer);
    }
    /* What the walk did not reach goes to the origin of the last wait before that point. */
    uint32_t origin = cut || explained <= 0 ? account->steps.items[cut ? cut : late].origin : 0;
    if (!origin && explained <= 0) origin = account->steps.items[late].stretch;
    if (origin && explained < (double)wait) {
        largest = charge * (1 - explained / (double)wait);
        charge_code(account, &account->stretches.items[origin], largest, kind);
        charge -= largest;
        thread->origin = origin;
    }
    origin = explained > 0 ? share_out(account, charge / explained, kind, &largest) : 0;
    if (origin) thread->origin = origin;
}

static int compare_places(const void *first, const void *second)
{
    const struct activity *one = first, *other = second;
    if (one->kind != other->kind) return DESCENDING(other->kind, one->kind);
    if (one->from_site != other->from_site) return DESCENDING(other->from_site, one->from_site);
    if (one->to_site != other->to_site) return DESCENDING(other->to_site, one->to_site);
    return DESCENDING(other->rank, one->rank);
}

static int compare_times(const void *first, const void *second)
{
    const struct activity *one = first, *other = second;
    return one->time != other->time ? DESCENDING(one->time, other->time) : compare_places(first, second);
}

static void list_activity(activities *list, struct activity activity, const struct charges *charges,
                          bool caused)
{
    activity.time = activity.rank_time = caused ? (uint64_t)llround(charges->caused) : charges->on_path;
    activity.rank_count = 1;
    if (activity.time) *must(array_push(list)) = activity;
}

static void list_by_rank(const struct account *account, bool caused, activities *list)
{
    uint64_t *code_times = must(calloc(account->codes.count, sizeof *code_times));
    uint64_t *site_times = must(calloc(account->recording->site_count + 1, sizeof *site_times));
    uint64_t ranks = later(account->traced_ranks, 1);
    ARRAY_EACH(stretch, &account->stretches) code_times[stretch->code] += stretch->time;
    ARRAY_EACH(spot, &account->spots) site_times[spot->site] += spot->split.transfer;
    struct charges *untraced = must(calloc(account->recording->rank_count + 1, sizeof *untraced));
    for (size_t number = 1; number < account->stretches.count; number++) {
        const struct stretch *stretch = &account->stretches.items[number];
        struct activity activity = {.kind = ACTIVITY_CODE,
                                    .from_site = account->codes.items[stretch->code].from_site,
                                    .to_site = stretch->to_site,
                                    .rank = stretch->rank,
                                    .mean = code_times[stretch->code] / ranks,
                                    .sample_site =
                                        account->stretch_functions ? account->stretch_functions[number] : 0};
        if (stretch->to_site == UNTRACED)
            untraced[stretch->rank] = stretch->charges;
        else
            list_activity(list, activity, &stretch->charges, caused);
    }
    ARRAY_EACH(spot, &account->spots) {
        struct activity activity = {.kind = ACTIVITY_MPI,
                                    .from_site = spot->site,
                                    .rank = spot->rank,
                                    .mean = site_times[spot->site] / ranks};
        if (spot->site) list_activity(list, activity, &spot->charges, caused);
        if (spot->site) continue;
        untraced[spot->rank].caused += spot->charges.caused;
        untraced[spot->rank].on_path += spot->charges.on_path;
    }
    uint64_t mean = code_times[number_or_zero(&account->code_numbers, 0, UNTRACED)] / ranks;
    for (uint32_t rank = 0; rank < account->recording->rank_count; rank++)
        list_activity(list, (struct activity){.kind = ACTIVITY_TRACER, .rank = rank, .mean = mean},
                      &untraced[rank], caused);
    free(untraced);
    free(code_times);
    free(site_times);
}

void activities_collect(const struct account *account, bool caused, activities *by_rank,
                        activities *by_activity, uint64_t **rank_times)
{
    *rank_times = must(calloc(account->recording->rank_count + 1, sizeof **rank_times));
    list_by_rank(account, caused, by_rank);
    ARRAY_SORT(by_rank, compare_places);
    struct activity *sum = NULL;
    ARRAY_EACH(one, by_rank) {
        if (!caused || one->kind != ACTIVITY_TRACER) (*rank_times)[one->rank] += one->time;
        if (!sum || sum->kind != one->kind || sum->from_site != one->from_site ||
            sum->to_site != one->to_site) {
            *(sum = must(array_push(by_activity))) = *one;
            continue;
        }
        sum->time += one->time;
        sum->rank_count++;
        if (one->time <= sum->rank_time) continue;
        sum->rank = one->rank;
        sum->rank_time = one->time;
        sum->sample_site = one->sample_site;
    }
    ARRAY_SORT(by_rank, compare_times);
    ARRAY_SORT(by_activity, compare_times);
}

void causes_collect(const struct account *account, struct causes *causes)
{
    activities_collect(account, true, &causes->by_rank, &causes->by_activity, &causes->rank_times);
    ARRAY_EACH(activity, &causes->by_activity)
        if (activity->kind == ACTIVITY_TRACER) causes->tracer = activity->time;
}
