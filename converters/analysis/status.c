#include "status.h"
#include "must.h"
#include "order.h"
#include "site_function.h"
#include "status_graph.h"
#include <time.h>

const char *status_activity_name(enum status_activity activity)
{
    static const char *const names[] = {"in_call", "polling", "outside_mpi"};
    return names[activity];
}

const char *status_cause_name(enum status_cause cause)
{
    static const char *const names[] = {"deadlock",    "polling_circle",     "wrong_collective",
                                        "wrong_tag",   "unreceived_message", "peer_ended",
                                        "missing_rank"};
    return names[cause];
}

const char *status_ending_name(enum rankline_ending ending)
{
    static const char *const names[] = {"clean",   "exited",  "aborted", "killed",
                                        "running", "unknown", "missing"};
    return names[ending];
}

void status_say_ending(struct sentence *sentence, enum rankline_ending ending, int status, bool several)
{
    const char *is = several ? "are" : "is", *was = several ? "were" : "was";
    switch (ending) {
    case RANKLINE_ENDED_CLEANLY: sentence_add(sentence, "ended cleanly"); break;
    case RANKLINE_EXITED:
        sentence_add(sentence, "exited with status %d without calling MPI_Finalize", status);
        break;
    case RANKLINE_ABORTED: sentence_add(sentence, "called MPI_Abort with code %d", status); break;
    case RANKLINE_KILLED: sentence_add(sentence, "%s killed or crashed", was); break;
    case RANKLINE_RUNNING: sentence_add(sentence, "%s running", is); break;
    case RANKLINE_UNKNOWN: sentence_add(sentence, "%s on another host, running or killed", is); break;
    case RANKLINE_MISSING: sentence_add(sentence, "left no readable file"); break;
    }
}

void status_say_place(struct sentence *sentence, const struct rankline_recording *recording,
                      const struct status_thread *thread)
{
    uint32_t site = thread->position->site;
    if (thread->activity != STATUS_OUTSIDE) {
        if (thread->activity == STATUS_POLLING) sentence_add(sentence, "polling with ");
        sentence_site(sentence, recording, site);
        return;
    }
    sentence_add(sentence, "outside MPI");
    if (!site) return;
    sentence_add(sentence, " since %s (%s)", phrase_place(recording, site).text,
                 site_function(recording, site)->name);
}

void status_say_intent(struct sentence *sentence, const struct rankline_recording *recording,
                       const struct rankline_intent *intent)
{
    bool receives = intent->kind == RANKLINE_OP_RECEIVE || intent->kind == RANKLINE_OP_PROBE;
    const char *relation = receives ? "from" : intent->kind == RANKLINE_OP_COLLECTIVE ? "with root" : "to";
    if (intent->peer >= 0 && intent->kind != RANKLINE_OP_IO)
        sentence_add(sentence, "%s rank %d, ", relation, intent->peer);
    else if (intent->peer == RANKLINE_PEER_ANY || intent->peer == RANKLINE_PEER_OUTSIDE)
        sentence_add(sentence, "%s %s, ", relation,
                     intent->peer == RANKLINE_PEER_ANY ? "any rank" : "another job");
    if (receives && intent->tag == RANKLINE_TAG_ANY)
        sentence_add(sentence, "any tag, ");
    else if (receives || intent->kind == RANKLINE_OP_SEND)
        sentence_add(sentence, "tag %d, ", intent->tag);
    sentence_add(sentence, "on ");
    sentence_object(sentence, recording, intent->object);
}

/* Nanoseconds since the run began, by this host's calendar clock. */
static uint64_t time_now(const struct rankline_recording *recording)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    uint64_t unix_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
    return unix_ns > recording->began_unix_ns ? unix_ns - recording->began_unix_ns : 0;
}

/* Ranks or threads with one key, in the order in which the keys were first seen. */
struct cluster {
    rank_list ranks;
    ARRAY(const struct status_thread *) threads;
};

struct cluster_number {
    uint64_t key;
    size_t number;
};

struct clusters {
    TABLE(struct cluster_number) numbers;
    ARRAY(struct cluster) all;
};

static struct cluster *join_cluster(struct clusters *clusters, uint64_t key, uint32_t rank)
{
    struct cluster_number *entry = must(table_put(&clusters->numbers, &key));
    if (!entry->number) {
        must(array_push(&clusters->all));
        entry->number = clusters->all.count;
    }
    struct cluster *cluster = &clusters->all.items[entry->number - 1];
    rank_list_add(&cluster->ranks, (int32_t)rank);
    return cluster;
}

static void free_clusters(struct clusters *clusters)
{
    ARRAY_EACH(cluster, &clusters->all) {
        array_free(&cluster->ranks);
        array_free(&cluster->threads);
    }
    array_free(&clusters->all);
    table_free(&clusters->numbers);
}

static char *describe_freshness(const struct rankline_recording *recording, rank_list *ranks)
{
    uint64_t oldest = UINT64_MAX, newest = 0, now = time_now(recording);
    ARRAY_EACH(rank, ranks) {
        uint64_t end = recording->ranks[*rank].end;
        if (end < oldest) oldest = end;
        if (end > newest) newest = end;
    }
    struct sentence sentence = {0};
    sentence_add(&sentence, "Read from another host: the latest activity seen of ");
    sentence_ranks(&sentence, ranks);
    sentence_add(&sentence, " is ");
    sentence_add(&sentence, "%s", phrase_time((double)beyond(now, newest)).text);
    if (newest - oldest >= PATIENCE_NS) {
        sentence_add(&sentence, " to ");
        sentence_add(&sentence, "%s", phrase_time((double)beyond(now, oldest)).text);
    }
    sentence_add(&sentence,
                 " old. A network file system shows a rank's position only when its host writes it back, "
                 "usually within a minute. For the present state, run `rankline status` on %s.",
                 recording->hosts[recording->ranks[ranks->items[0]].host].name);
    return sentence_take(&sentence);
}

static void find_endings(struct status *status, const struct rankline_recording *recording)
{
    struct clusters clusters = {0};
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        const struct rankline_rank *known = &recording->ranks[rank];
        if (known->selected)
            join_cluster(&clusters, (uint64_t)known->ending << 32 | (uint32_t)known->status, rank);
    }
    ARRAY_EACH(cluster, &clusters.all) {
        const struct rankline_rank *first = &recording->ranks[cluster->ranks.items[0]];
        struct sentence sentence = {0};
        sentence_ranks(&sentence, &cluster->ranks);
        sentence_add(&sentence, " ");
        status_say_ending(&sentence, first->ending, first->status, cluster->ranks.count > 1);
        *must(array_push(&status->endings)) =
            (struct status_ending){first->ending, first->status, (uint32_t)cluster->ranks.count,
                                   rank_list_text(&cluster->ranks), sentence_take(&sentence)};
        status->live |= first->ending == RANKLINE_RUNNING || first->ending == RANKLINE_UNKNOWN;
        if (first->ending == RANKLINE_UNKNOWN && !status->freshness)
            status->freshness = describe_freshness(recording, &cluster->ranks);
    }
    free_clusters(&clusters);
}

static char *describe_run(struct status *status, const struct rankline_recording *recording)
{
    uint32_t counts[RANKLINE_MISSING + 1] = {0}, all = 0;
    ARRAY_EACH(ending, &status->endings) {
        counts[ending->ending] += ending->rank_count;
        all += ending->rank_count;
    }
    struct sentence sentence = {0};
    const char *ranks = all == 1 ? "rank" : "ranks";
    uint32_t unclean = all - counts[RANKLINE_ENDED_CLEANLY];
    if (counts[RANKLINE_RUNNING])
        sentence_add(&sentence,
                     "The job is running, so the recording is incomplete: %u of %u %s alive on this host.",
                     counts[RANKLINE_RUNNING], all, ranks);
    else if (counts[RANKLINE_UNKNOWN])
        sentence_add(&sentence, "The run is incomplete: %u of %u %s running elsewhere or killed.",
                     counts[RANKLINE_UNKNOWN], all, ranks);
    else if (unclean)
        sentence_add(&sentence, "The run is incomplete: %u of %u %s did not end cleanly.", unclean, all,
                     ranks);
    else
        sentence_add(&sentence, "The job has finished: every rank ended cleanly.");
    if (recording->launcher_ended && recording->launcher_signal)
        sentence_add(&sentence, " The command was ended by signal %d (%s).", recording->launcher_signal,
                     strsignal(recording->launcher_signal));
    else if (recording->launcher_ended && recording->launcher_status)
        sentence_add(&sentence, " The command's exit status was %d.", recording->launcher_status);
    return sentence_take(&sentence);
}

/* A rank's own end is where MPI_Finalize began, though it may be waiting in there. */
static uint64_t last_seen(const struct rankline_recording *recording, const struct rankline_stream *stream)
{
    const struct rankline_rank *rank = &recording->ranks[stream->rank];
    if (site_function(recording, stream->position->site)->role != RANKLINE_ROLE_FINALIZE) return rank->end;
    return rank->ending == RANKLINE_RUNNING ? time_now(recording) : recording->end;
}

static void find_threads(struct status *status, const struct rankline_recording *recording)
{
    for (uint32_t number = 0; number < recording->stream_count; number++) {
        const struct rankline_stream *stream = &recording->streams[number];
        const struct rankline_position *position = stream->position;
        if (!position || stream->kind != RANKLINE_STREAM_CALLS || !recording->ranks[stream->rank].selected)
            continue;
        /* Threads that only read and write files, as MPI's own do, take no part in the conversation. */
        bool mpi_call = role_is_mpi(site_function(recording, position->site)->role);
        if (stream->thread && (!position->site || !mpi_call) && recording->uses_mpi) continue;
        enum status_activity activity = position->in_call ? STATUS_IN_CALL : STATUS_OUTSIDE;
        *must(array_push(&status->threads)) =
            (struct status_thread){.rank = stream->rank,
                                   .thread = stream->thread,
                                   .activity = position->polling ? STATUS_POLLING : activity,
                                   .position = position,
                                   .duration = beyond(last_seen(recording, stream), position->since)};
    }
}

static char *describe_intents(const struct rankline_recording *recording, const struct status_thread *thread)
{
    enum { INTENTS_SHOWN = 3 };
    struct sentence sentence = {0};
    const struct rankline_position *position = thread->position;
    for (uint32_t at = 0; at < position->intent_count && at < INTENTS_SHOWN; at++) {
        uint8_t kind = position->intents[at].kind;
        sentence_add(&sentence, "%s%s ", at ? "; " : "",
                     kind == RANKLINE_OP_SEND         ? "send"
                     : kind == RANKLINE_OP_RECEIVE    ? "receive"
                     : kind == RANKLINE_OP_PROBE      ? "probe"
                     : kind == RANKLINE_OP_COLLECTIVE ? "collective"
                     : kind == RANKLINE_OP_IO         ? "I/O"
                                                      : "one-sided call");
        status_say_intent(&sentence, recording, &position->intents[at]);
    }
    if (position->intent_count > INTENTS_SHOWN)
        sentence_add(&sentence, "; and %s%u more", position->intents_cut ? "over " : "",
                     position->intent_count - INTENTS_SHOWN);
    uint32_t count = thread->waits_for_count;
    bool from_anyone = position->intent_count == 1 && position->intents->peer == RANKLINE_PEER_ANY;
    if (count && !from_anyone)
        sentence_add(&sentence, "%swaiting for %s", position->intent_count ? "; " : "",
                     count > STATUS_WAITS_LIMIT ? phrase_counted(count, "rank").text
                                                : phrase_ranks(thread->waits_for, count).text);
    return sentence_take(&sentence);
}

/* Threads whose details read alike share a line. */
static void find_details(struct status_place *place, const struct rankline_recording *recording,
                         struct cluster *cluster)
{
    char *texts[STATUS_DETAIL_LIMIT] = {0};
    rank_list ranks[STATUS_DETAIL_LIMIT + 1] = {0};
    ARRAY_EACH(member, &cluster->threads) {
        const struct status_thread *thread = *member;
        if (!thread->position->intent_count && !thread->waits_for_count) continue;
        char *text = describe_intents(recording, thread);
        size_t line = 0;
        while (line < STATUS_DETAIL_LIMIT && texts[line] && strcmp(texts[line], text) != 0) line++;
        rank_list_add(&ranks[line], (int32_t)thread->rank);
        if (line < STATUS_DETAIL_LIMIT && !texts[line])
            texts[line] = text;
        else
            free(text);
    }
    for (size_t line = 0; line <= STATUS_DETAIL_LIMIT && ranks[line].count; line++) {
        struct sentence sentence = {0};
        sentence_ranks(&sentence, &ranks[line]);
        sentence_add(&sentence, ": %s", line < STATUS_DETAIL_LIMIT ? texts[line] : "see --format json");
        place->details[place->detail_count++] = sentence_take(&sentence);
        array_free(&ranks[line]);
    }
    for (size_t line = 0; line < STATUS_DETAIL_LIMIT; line++) free(texts[line]);
}

/* The time that all of the threads have been there. */
static void sentence_stay(struct sentence *sentence, const struct rankline_recording *recording,
                          struct cluster *cluster)
{
    enum { WORTH_SAYING_NS = 10000000 };
    uint64_t shortest = UINT64_MAX, latest = 0;
    ARRAY_EACH(member, &cluster->threads) {
        if ((*member)->duration < shortest) shortest = (*member)->duration;
        if ((*member)->position->since > latest) latest = (*member)->position->since;
    }
    enum rankline_ending ending = recording->ranks[cluster->ranks.items[0]].ending;
    if (ending == RANKLINE_UNKNOWN) shortest = beyond(time_now(recording), latest);
    if (ending == RANKLINE_RUNNING || ending == RANKLINE_UNKNOWN || shortest >= WORTH_SAYING_NS) {
        sentence_add(sentence,
                     ending == RANKLINE_KILLED && !recording->launcher_ended ? " for at least " : " for ");
        sentence_add(sentence, "%s", phrase_time((double)shortest).text);
        if (ending == RANKLINE_UNKNOWN) sentence_add(sentence, ", if still running");
    } else {
        sentence_add(sentence, ", ");
        sentence_add(sentence, "%s", phrase_time((double)latest).text);
        sentence_add(sentence, " into the run");
    }
}

static void find_places(struct status *status, const struct rankline_recording *recording)
{
    struct clusters clusters = {0};
    ARRAY_EACH(thread, &status->threads) {
        uint64_t key = (uint64_t)thread->position->site << 32 | recording->ranks[thread->rank].ending << 8 |
                       thread->activity << 1 | !thread->thread;
        *must(array_push(&join_cluster(&clusters, key, thread->rank)->threads)) = thread;
    }
    ARRAY_EACH(cluster, &clusters.all) {
        const struct status_thread *first = cluster->threads.items[0];
        struct sentence sentence = {0};
        sentence_ranks(&sentence, &cluster->ranks);
        if (first->thread && cluster->threads.count == 1)
            sentence_add(&sentence, ", thread %u", first->thread);
        else if (first->thread)
            sentence_add(&sentence, ", %zu threads", cluster->threads.count);
        sentence_add(&sentence, ": ");
        status_say_place(&sentence, recording, first);
        sentence_stay(&sentence, recording, cluster);
        struct status_place *place = must(array_push(&status->places));
        *place = (struct status_place){.activity = first->activity,
                                       .site = first->position->site,
                                       .rank_count = (uint32_t)cluster->ranks.count,
                                       .ranks = rank_list_text(&cluster->ranks),
                                       .text = sentence_take(&sentence)};
        if (first->activity != STATUS_OUTSIDE) find_details(place, recording, cluster);
    }
    free_clusters(&clusters);
}

void status_find(struct status *status, const struct rankline_recording *recording,
                 const struct ledger *ledger)
{
    *status = (struct status){0};
    find_endings(status, recording);
    status->headline = describe_run(status, recording);
    find_threads(status, recording);
    if (!status->threads.count) return;
    struct status_graph graph = {.recording = recording, .ledger = ledger, .status = status};
    status_graph_build(&graph);
    status_diagnose(&graph);
    status_graph_free(&graph);
    find_places(status, recording);
}

void status_free(struct status *status)
{
    ARRAY_EACH(ending, &status->endings) {
        free(ending->ranks);
        free(ending->text);
    }
    ARRAY_EACH(place, &status->places) {
        free(place->ranks);
        free(place->text);
        for (uint32_t at = 0; at < place->detail_count; at++) free(place->details[at]);
    }
    ARRAY_EACH(diagnosis, &status->diagnoses) {
        free(diagnosis->ranks);
        free(diagnosis->text);
    }
    array_free(&status->endings);
    array_free(&status->threads);
    array_free(&status->places);
    array_free(&status->diagnoses);
    free(status->headline);
    free(status->freshness);
}
