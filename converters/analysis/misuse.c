#include "misuse.h"
#include "must.h"
#include "order.h"
#include "sentence.h"
#include <inttypes.h>

/* One rank's part in a finding. */
struct instance {
    enum misuse_kind kind;
    uint32_t site;
    uint32_t error_class;
    int32_t rank;
    uint64_t count;
    const struct ledger_entry *message;
};
typedef ARRAY(struct instance) instances;

static const struct {
    const char *name, *noun, *fate;
} kinds[] = {
    [MISUSE_FAILED_CALL] = {"call_failed", "call", NULL},
    [MISUSE_MESSAGE] = {"message_not_received", "message", "received"},
    [MISUSE_REQUEST] = {"request_not_completed", "request", "completed"},
    [MISUSE_COMMUNICATOR] = {"communicator_not_freed", "communicator", "freed"},
    [MISUSE_DATATYPE] = {"datatype_not_freed", "datatype", "freed"},
    [MISUSE_WINDOW] = {"window_not_freed", "window", "freed"},
    [MISUSE_FILE] = {"file_not_closed", "file", "closed"},
};

const char *misuse_kind_name(enum misuse_kind kind)
{
    return kinds[kind].name;
}

static void collect_rank(instances *found, const struct rankline_recording *recording,
                         const struct ledger *ledger, uint32_t rank)
{
    const struct rankline_rank *known = &recording->ranks[rank];
    if (!known->selected || known->ending != RANKLINE_ENDED_CLEANLY) return;
    for (size_t at = 0; at < known->leak_count; at++) {
        const struct rankline_leaked *leak = &known->leaks[at];
        if (leak->kind <= RANKLINE_LEAK_FILE)
            *must(array_push(found)) = (struct instance){(enum misuse_kind)(MISUSE_REQUEST + leak->kind),
                                                         leak->site,
                                                         0,
                                                         (int32_t)rank,
                                                         leak->count,
                                                         NULL};
    }
    size_t count;
    for (const struct ledger_entry *entry = ledger_entries_to(ledger, rank, &count); count--; entry++)
        if (entry->messages > 0)
            *must(array_push(found)) = (struct instance){
                MISUSE_MESSAGE, entry->site, 0, entry->from, (uint64_t)entry->messages, entry};
}

static int compare_findings(const struct instance *left, const struct instance *right)
{
    if (left->kind != right->kind) return (int)left->kind - (int)right->kind;
    if (left->site != right->site) return ASCENDING(left->site, right->site);
    return (int)left->error_class - (int)right->error_class;
}

static int compare_instances(const void *first, const void *second)
{
    const struct instance *left = first, *right = second;
    int order = compare_findings(left, right);
    if (order || left->rank != right->rank) return order ? order : left->rank - right->rank;
    return ASCENDING(left->message, right->message);
}

static void describe_message(struct sentence *sentence, const struct rankline_recording *recording,
                             const struct ledger_entry *message, bool only)
{
    sentence_add(sentence, " %s from rank %d to rank %d", only ? "Sent" : "One went", message->from,
                 message->to);
    if (message->detailed) {
        sentence_add(sentence, " with tag %d on ", message->tag);
        sentence_object(sentence, recording, message->object);
    }
    sentence_add(sentence, message->site ? "." : ". A trace would give the source line.");
}

static char *describe(const struct rankline_recording *recording, const struct instance *first,
                      uint64_t count, bool only, const rank_list *ranks)
{
    struct sentence sentence = {0};
    sentence_add(&sentence, "%" PRIu64 " %s%s", count, kinds[first->kind].noun, count == 1 ? "" : "s");
    if (first->site) {
        sentence_add(&sentence, first->kind == MISUSE_FAILED_CALL ? " of " : " from ");
        sentence_site(&sentence, recording, first->site);
    }
    if (first->kind == MISUSE_FAILED_CALL)
        sentence_add(&sentence, " returned an error of class %u (", first->error_class);
    else
        sentence_add(&sentence, " %s never %s (", count == 1 ? "was" : "were", kinds[first->kind].fate);
    sentence_ranks(&sentence, ranks);
    sentence_add(&sentence, ").");
    if (first->message) describe_message(&sentence, recording, first->message, only);
    return sentence_take(&sentence);
}

void misuse_find(struct misuse *misuse, const struct rankline_recording *recording,
                 const struct ledger *ledger)
{
    *misuse = (struct misuse){0};
    instances found = {0};
    size_t count;
    for (const struct ledger_failure *failure = ledger_failures(ledger, &count); count--; failure++)
        *must(array_push(&found)) =
            (struct instance){MISUSE_FAILED_CALL,     failure->site,  failure->error_class,
                              (int32_t)failure->rank, failure->count, NULL};
    for (uint32_t rank = 0; rank < recording->rank_count; rank++)
        collect_rank(&found, recording, ledger, rank);
    ARRAY_SORT(&found, compare_instances);

    for (size_t at = 0, end; at < found.count; at = end) {
        const struct instance *first = &found.items[at];
        rank_list ranks = {0};
        uint64_t total = 0;
        for (end = at; end < found.count && !compare_findings(first, &found.items[end]); end++) {
            rank_list_add(&ranks, found.items[end].rank);
            total += found.items[end].count;
        }
        *must(array_push(&misuse->findings)) =
            (struct misuse_finding){first->kind, first->site, total, rank_list_text(&ranks),
                                    describe(recording, first, total, end == at + 1, &ranks)};
        array_free(&ranks);
    }
    array_free(&found);
}

void misuse_free(struct misuse *misuse)
{
    ARRAY_EACH(finding, &misuse->findings) {
        free(finding->ranks);
        free(finding->text);
    }
    array_free(&misuse->findings);
}
