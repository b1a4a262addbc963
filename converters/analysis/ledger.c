#include "ledger.h"
#include "must.h"
#include "order.h"
#include "sending_sites.h"
#include "site_function.h"
#include "table.h"
#include "turns.h"

/* Messages with one sender, receiver, communicator and tag, or with the last two 0, those of a pair. */
struct balance {
    struct {
        int32_t from, to;
        uint32_t object;
        int32_t tag;
    } key;
    int64_t messages, bytes;
    uint64_t latest;
    uint32_t site;
};
typedef TABLE(struct balance) balances;

struct request {
    uint64_t key;
    int64_t open; /* a count, because another thread's stream may hold the other end */
    struct rankline_operation post;
};
typedef TABLE(struct request) requests;

struct account {
    bool whole;
    bool wanted, scanned; /* of its trace */
    bool may_have_posted;
    size_t first_entry, entry_count;
    sending_sites sending_sites;
    ARRAY(struct rankline_operation) posts;
};

struct ledger {
    const struct rankline_recording *recording;
    struct account *accounts;
    balances pairs, channels;
    TABLE(struct balance) doubted; /* the pairs to look up in the trace */
    struct turns turns;
    ARRAY(struct ledger_entry) entries;
    ARRAY(struct ledger_failure) failures;
};

struct ledger *ledger_open(const struct rankline_recording *recording)
{
    struct ledger *ledger = must(calloc(1, sizeof *ledger));
    ledger->recording = recording;
    ledger->accounts = must(calloc(recording->rank_count + 1, sizeof *ledger->accounts));
    turns_begin(&ledger->turns, recording);
    return ledger;
}

void ledger_close(struct ledger *ledger)
{
    for (uint32_t rank = 0; rank < ledger->recording->rank_count; rank++) {
        array_free(&ledger->accounts[rank].sending_sites);
        array_free(&ledger->accounts[rank].posts);
    }
    free(ledger->accounts);
    table_free(&ledger->pairs);
    table_free(&ledger->channels);
    table_free(&ledger->doubted);
    turns_free(&ledger->turns);
    array_free(&ledger->entries);
    array_free(&ledger->failures);
    free(ledger);
}

/* What cancels out is dropped at once, so that only what is open takes memory. */
static void book(balances *table, struct balance change)
{
    struct balance *balance = must(table_put(table, &change.key));
    balance->messages = (int64_t)((uint64_t)balance->messages + (uint64_t)change.messages);
    balance->bytes = (int64_t)((uint64_t)balance->bytes + (uint64_t)change.bytes);
    if (change.site && change.latest >= balance->latest) {
        balance->latest = change.latest;
        balance->site = change.site;
    }
    if (!balance->messages) table_remove(table, balance);
}

static struct balance change_of(uint32_t rank, unsigned kind, int32_t peer, uint64_t messages, uint64_t bytes)
{
    bool inbound = kind == RANKLINE_OP_RECEIVE, adds = kind == RANKLINE_OP_SEND;
    return (struct balance){.key = {inbound ? peer : (int32_t)rank, inbound ? (int32_t)rank : peer, 0, 0},
                            .messages = (int64_t)(adds ? messages : -messages),
                            .bytes = (int64_t)(adds ? bytes : -bytes)};
}

static bool calls(const struct ledger *ledger, uint32_t site, const char *prefix)
{
    return !strncmp(site_function(ledger->recording, site)->name, prefix, strlen(prefix));
}

/* Receives that this line of the totals shows as posted, or minus those that it shows as completed. */
static uint64_t posts_in(const struct ledger *ledger, const struct rankline_total *total)
{
    if (total->family == RANKLINE_TOTAL_CALLS) {
        if (calls(ledger, total->subject, "MPI_Irecv")) return total->count;
        /* The totals cannot tell how many of these are open. */
        return calls(ledger, total->subject, "MPI_Recv_init") || calls(ledger, total->subject, "MPI_Precv") ||
               calls(ledger, total->subject, "MPI_Isendrecv") || calls(ledger, total->subject, "MPI_Imrecv");
    }
    bool completes = total->family == RANKLINE_TOTAL_OPERATIONS && total->kind == RANKLINE_OP_RECEIVE;
    return completes && calls(ledger, total->subject, "MPI_Irecv") ? -total->count : 0;
}

static void add_operations(struct ledger *ledger, uint32_t rank, const struct rankline_total *total)
{
    if (total->kind == RANKLINE_OP_ERROR)
        *must(array_push(&ledger->failures)) =
            (struct ledger_failure){rank, total->subject, total->variant, total->count};
    else if (total->kind == RANKLINE_OP_COLLECTIVE)
        turns_add_total(&ledger->turns, rank, total);
}

void ledger_add_rank(struct ledger *ledger, uint32_t rank, const struct rankline_total *totals, size_t count)
{
    const struct rankline_recording *recording = ledger->recording;
    const struct rankline_rank *known = &recording->ranks[rank];
    uint32_t losses = RANKLINE_TROUBLE_LOST_CALLS | RANKLINE_TROUBLE_LOST_NOTES;
    if (known->ending != RANKLINE_ENDED_CLEANLY) losses |= RANKLINE_TROUBLE_NO_MAPPING;
    ledger->accounts[rank].whole = known->ending != RANKLINE_MISSING && !known->reset &&
                                   !known->pause_count && !(known->troubles & losses) &&
                                   !recording->selection.from && recording->selection.to >= known->end;
    ledger->accounts[rank].sending_sites = sending_sites_find(totals, count);
    uint64_t posts = 0, receives = 0, receives_from_ranks = 0;
    for (const struct rankline_total *total = totals; count--; total++) {
        posts += posts_in(ledger, total);
        if (total->family == RANKLINE_TOTAL_OPERATIONS) add_operations(ledger, rank, total);
        if (total->kind == RANKLINE_OP_RECEIVE && !total->variant)
            *(total->family == RANKLINE_TOTAL_TRAFFIC ? &receives_from_ranks : &receives) += total->count;
        if (total->family == RANKLINE_TOTAL_TRAFFIC && total->subject < recording->rank_count) {
            struct balance change =
                change_of(rank, total->kind, (int32_t)total->subject, total->count, total->sum);
            book(&ledger->pairs, change);
        }
    }
    ledger->accounts[rank].may_have_posted = posts != 0;
    /* A wildcard receive that was freed in flight has no known sender. */
    if (receives > receives_from_ranks) ledger->accounts[rank].whole = false;
}

static bool is_traced(const struct ledger *ledger, int32_t rank)
{
    if (rank < 0 || !ledger->recording->traced || !ledger->accounts[rank].whole) return false;
    const struct rankline_rank *known = &ledger->recording->ranks[rank];
    return known->trace_end == UINT64_MAX && !known->has_untraced;
}

static void doubt_pair(struct ledger *ledger, int32_t from, int32_t to)
{
    if (!is_traced(ledger, from) || !is_traced(ledger, to)) return;
    struct balance pair = {.key = {from, to, 0, 0}};
    must(table_put(&ledger->doubted, &pair.key));
    ledger->accounts[from].wanted = ledger->accounts[to].wanted = true;
}

/* Mostly all members but a few wait on the object, and only those few need to be looked up. */
static void doubt_members(struct ledger *ledger, uint32_t object, uint32_t group)
{
    const struct rankline_recording *recording = ledger->recording;
    for (uint32_t at = 0; group && at < recording->groups[group].size; at++) {
        int32_t rank = recording->groups[group].members[at];
        if (!is_traced(ledger, rank) || !recording->ranks[rank].stream_count) continue;
        const struct rankline_position *position = main_position(recording, rank);
        if (!position || !position->intent_count || position->intents->kind != RANKLINE_OP_COLLECTIVE ||
            position->intents->object != object)
            ledger->accounts[rank].wanted = true;
    }
}

/* Picks the traces that can say more about what threads are waiting for. */
static void doubt_intents(struct ledger *ledger)
{
    const struct rankline_recording *recording = ledger->recording;
    for (uint32_t number = 0; number < recording->stream_count; number++) {
        const struct rankline_stream *stream = &recording->streams[number];
        for (uint32_t at = 0; stream->position && at < stream->position->intent_count; at++) {
            const struct rankline_intent *intent = &stream->position->intents[at];
            if (intent->kind == RANKLINE_OP_SEND) doubt_pair(ledger, (int32_t)stream->rank, intent->peer);
            if (intent->kind != RANKLINE_OP_COLLECTIVE || !turns_await(&ledger->turns, intent->object))
                continue;
            doubt_members(ledger, intent->object, recording->objects[intent->object].group);
            doubt_members(ledger, intent->object, recording->objects[intent->object].other_group);
        }
    }
}

static void scan_message(struct ledger *ledger, uint32_t rank, const struct rankline_call *call,
                         const struct rankline_operation *operation, int32_t tag)
{
    struct balance change = change_of(rank, operation->kind, operation->peer, 1, operation->bytes);
    if (!table_find(&ledger->doubted, &change.key)) return;
    change.key.object = operation->object;
    change.key.tag = tag;
    if (operation->kind == RANKLINE_OP_SEND) {
        change.site = call->site;
        change.latest = call->start;
    }
    book(&ledger->channels, change);
}

/* Returns the tag with which the operation's request was posted. */
static int32_t scan_request(requests *open, const struct rankline_operation *operation, bool posts)
{
    uint64_t key = operation->request;
    if (!key) return 0;
    struct request *request = must(table_put(open, &key));
    if (posts) request->post = *operation;
    int32_t tag = request->post.tag;
    request->open += posts ? 1 : -1;
    if (!request->open) table_remove(open, request);
    return tag;
}

static void scan_call(struct ledger *ledger, uint32_t rank, requests *open, const struct rankline_call *call)
{
    for (uint32_t at = 0; at < call->operation_count; at++) {
        const struct rankline_operation *operation = &call->operations[at];
        switch (operation->kind) {
        case RANKLINE_OP_SEND:
        case RANKLINE_OP_RECEIVE:
            scan_request(open, operation, operation->kind == RANKLINE_OP_SEND);
            scan_message(ledger, rank, call, operation, operation->tag);
            break;
        case RANKLINE_OP_RECEIVE_POST: scan_request(open, operation, true); break;
        case RANKLINE_OP_SEND_DONE: scan_request(open, operation, false); break;
        case RANKLINE_OP_CANCELLED:
            if (operation->variant == RANKLINE_OP_SEND)
                scan_message(ledger, rank, call, operation, scan_request(open, operation, false));
            else
                scan_request(open, operation, false);
            break;
        case RANKLINE_OP_COLLECTIVE: turns_scan(&ledger->turns, rank, operation); break;
        default: break;
        }
    }
}

static void scan_rank(struct ledger *ledger, uint32_t rank)
{
    const struct rankline_rank *known = &ledger->recording->ranks[rank];
    requests open = {0};
    for (uint32_t stream = known->first_stream; stream < known->first_stream + known->stream_count;
         stream++) {
        if (ledger->recording->streams[stream].kind != RANKLINE_STREAM_CALLS) continue;
        struct rankline_cursor *cursor = rankline_cursor_open(ledger->recording, stream);
        for (const struct rankline_call *call; (call = rankline_cursor_next(cursor));)
            scan_call(ledger, rank, &open, call);
        rankline_cursor_close(cursor);
    }
    TABLE_EACH(request, &open)
        if (request->open > 0 && request->post.kind == RANKLINE_OP_RECEIVE_POST)
            *must(array_push(&ledger->accounts[rank].posts)) = request->post;
    table_free(&open);
    ledger->accounts[rank].scanned = true;
}

static void add_entry(struct ledger *ledger, const struct balance *balance, bool detailed)
{
    uint32_t site = detailed ? balance->site
                             : only_sending_site(&ledger->accounts[balance->key.from].sending_sites,
                                                 balance->messages, (uint64_t)balance->bytes);
    *must(array_push(&ledger->entries)) = (struct ledger_entry){.from = balance->key.from,
                                                                .to = balance->key.to,
                                                                .detailed = detailed,
                                                                .object = balance->key.object,
                                                                .tag = balance->key.tag,
                                                                .site = site,
                                                                .messages = balance->messages,
                                                                .bytes = balance->bytes};
}

static int compare_entries(const void *first, const void *second)
{
    const struct ledger_entry *left = first, *right = second;
    if (left->to != right->to) return left->to - right->to;
    if (left->from != right->from) return left->from - right->from;
    if (left->object != right->object) return ASCENDING(left->object, right->object);
    return ASCENDING(left->tag, right->tag);
}

void ledger_settle(struct ledger *ledger)
{
    const struct rankline_recording *recording = ledger->recording;
    for (uint32_t at = 0; at < recording->damage_count; at++)
        if (recording->damages[at].rank < recording->rank_count)
            ledger->accounts[recording->damages[at].rank].whole = false;
    TABLE_EACH(pair, &ledger->pairs) doubt_pair(ledger, pair->key.from, pair->key.to);
    doubt_intents(ledger);
    for (uint32_t rank = 0; rank < recording->rank_count; rank++)
        if (ledger->accounts[rank].wanted) scan_rank(ledger, rank);

    TABLE_EACH(channel, &ledger->channels) add_entry(ledger, channel, true);
    TABLE_EACH(pair, &ledger->pairs)
        if (ledger->accounts[pair->key.from].whole && ledger->accounts[pair->key.to].whole &&
            !table_find(&ledger->doubted, &pair->key))
            add_entry(ledger, pair, false);
    ARRAY_SORT(&ledger->entries, compare_entries);
    ARRAY_EACH(entry, &ledger->entries) {
        struct account *account = &ledger->accounts[entry->to];
        if (!account->entry_count++) account->first_entry = (size_t)(entry - ledger->entries.items);
    }
}

const struct ledger_entry *ledger_entries_to(const struct ledger *ledger, uint32_t rank, size_t *count)
{
    *count = ledger->accounts[rank].entry_count;
    return *count ? ledger->entries.items + ledger->accounts[rank].first_entry : NULL;
}

bool ledger_is_whole(const struct ledger *ledger, uint32_t rank)
{
    return ledger->accounts[rank].whole;
}

enum ledger_answer ledger_has_posted(const struct ledger *ledger, uint32_t rank, int32_t from,
                                     uint32_t object, int32_t tag)
{
    struct account *account = &ledger->accounts[rank];
    if (!account->scanned) return account->whole && !account->may_have_posted ? LEDGER_NO : LEDGER_UNKNOWN;
    ARRAY_EACH(post, &account->posts)
        if (post->object == object && ledger_accepts(post->peer, post->tag, from, tag)) return LEDGER_YES;
    return LEDGER_NO;
}

enum ledger_answer ledger_has_passed(const struct ledger *ledger, uint32_t rank, uint32_t waiter,
                                     const struct rankline_intent *collective)
{
    if (!ledger->accounts[rank].whole || !ledger->accounts[waiter].whole) return LEDGER_UNKNOWN;
    if (!ledger->accounts[rank].scanned)
        return turns_passed_by_totals(&ledger->turns, rank, waiter, collective);
    return turns_passed_by_trace(&ledger->turns, rank, collective) ? LEDGER_YES : LEDGER_NO;
}

const struct ledger_failure *ledger_failures(const struct ledger *ledger, size_t *count)
{
    *count = ledger->failures.count;
    return ledger->failures.items;
}
