/* Ties CPU samples to stretches, to name the function in which a late rank spent its extra time. */
#include "account.h"
#include "digest.h"
#include "must.h"
#include "phrase.h"
#include "vocabulary.h"
#include <math.h>

/* A function is not named on fewer samples, nor if they cover less of the stretch, as when the rank slept. */
enum { FEWEST_SAMPLES = 3, NOT_THE_PROGRAM = UINT32_MAX };
static const double SMALLEST_COVER = 0.05;

static bool is_of_program(const struct rankline_recording *recording, uint32_t site)
{
    static const char *const OTHERS[] = {SAMPLE_MPI, SAMPLE_WORKER_MPI, SAMPLE_HELPER, SAMPLE_TRACER};
    for (size_t at = 0; at < LENGTH(OTHERS); at++)
        if (!strcmp(site_function_name(recording, site), OTHERS[at])) return false;
    return true;
}

static uint32_t function_of(struct account *account, uint32_t site)
{
    const struct rankline_recording *recording = account->recording;
    if (!account->sampled_functions)
        account->sampled_functions = must(calloc(recording->site_count, sizeof *account->sampled_functions));
    uint32_t *function = &account->sampled_functions[site];
    if (*function) return *function;
    if (!is_of_program(recording, site)) return *function = NOT_THE_PROGRAM;
    uint64_t *first = number_of(&account->function_numbers,
                                digest_text(recording->sites[site].frames->outer_function, 0), 0);
    if (!*first) *first = site;
    return *function = (uint32_t)*first;
}

static struct thread *sampled_thread(const struct account *account, const struct replay_event *event)
{
    const struct rankline_stream *streams = account->recording->streams;
    const struct rankline_rank *rank = &account->recording->ranks[event->rank];
    for (uint32_t stream = rank->first_stream; stream < rank->first_stream + rank->stream_count; stream++)
        if (streams[stream].kind == RANKLINE_STREAM_CALLS &&
            streams[stream].thread == streams[event->stream].thread)
            return &account->threads[stream];
    return NULL;
}

void samples_note(struct account *account, const struct replay_event *event)
{
    struct thread *samples = &account->threads[event->stream];
    if (!event->index) samples->sampled = sampled_thread(account, event);
    struct thread *thread = samples->sampled;
    if (!thread || thread->ended || thread->in_call ||
        event->call->start < later(account->start, thread->from))
        return;
    uint32_t function = function_of(account, event->call->site);
    if (function == NOT_THE_PROGRAM) return;
    ARRAY_EACH(sampled, &thread->samples) {
        if (sampled->site != function) continue;
        sampled->count++;
        return;
    }
    *must(array_push(&thread->samples)) = (struct sampled){function, 1};
}

void samples_assign(struct account *account, struct thread *thread, uint32_t stretch)
{
    ARRAY_EACH(sampled, &thread->samples) {
        *number_of(&account->sample_counts, stretch, sampled->site) += sampled->count;
        *number_of(&account->code_sample_counts, account->stretches.items[stretch].code, sampled->site) +=
            sampled->count;
    }
    thread->samples.count = 0;
}

void samples_conclude(struct account *account)
{
    if (!account->sample_counts.count) return;
    account->stretch_functions = must(calloc(account->stretches.count, sizeof *account->stretch_functions));
    double *best = must(calloc(account->stretches.count, sizeof *best));
    const char *fact =
        rankline_find_fact(account->recording->facts, account->recording->fact_count, FACT_SAMPLE_PERIOD);
    double period = fact ? strtod(fact, NULL) : INFINITY;
    TABLE_EACH(entry, &account->sample_counts) {
        uint64_t stretch = entry->key.first, function = entry->key.second;
        uint64_t all =
            number_or_zero(&account->code_sample_counts, account->stretches.items[stretch].code, function);
        double others = share_of((double)(all - entry->number), account->traced_ranks - 1.0);
        /* Where no function stands out, as when ranks take turns, the most frequent one is named. */
        double score = (double)entry->number - 0.9 * others;
        if (entry->number < FEWEST_SAMPLES || score <= best[stretch]) continue;
        if ((double)entry->number * period < SMALLEST_COVER * (double)account->stretches.items[stretch].time)
            continue;
        best[stretch] = score;
        account->stretch_functions[stretch] = (uint32_t)function;
    }
    free(best);
}
