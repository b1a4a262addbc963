#include "turns.h"
#include "must.h"

void turns_begin(struct turns *turns, const struct rankline_recording *recording)
{
    *turns = (struct turns){recording, must(calloc(recording->rank_count + 1, sizeof *turns->counts))};
}

void turns_free(struct turns *turns)
{
    free(turns->counts);
    table_free(&turns->awaited);
    table_free(&turns->latest);
}

void turns_add_total(struct turns *turns, uint32_t rank, const struct rankline_total *total)
{
    if (total->size_class < TURNS_SIZE_CLASSES) turns->counts[rank][total->size_class] += total->count;
}

bool turns_await(struct turns *turns, uint32_t object)
{
    size_t known = turns->awaited.count;
    struct latest_turn awaited = {.key.object = object};
    must(table_put(&turns->awaited, &awaited.key));
    return turns->awaited.count > known;
}

void turns_scan(struct turns *turns, uint32_t rank, const struct rankline_operation *collective)
{
    struct latest_turn seen = {.key.object = collective->object};
    if (!table_find(&turns->awaited, &seen.key)) return;
    seen.key.rank = rank;
    struct latest_turn *latest = must(table_put(&turns->latest, &seen.key));
    if (collective->ordinal > latest->ordinal) latest->ordinal = collective->ordinal;
}

bool turns_passed_by_trace(const struct turns *turns, uint32_t rank, const struct rankline_intent *collective)
{
    struct latest_turn wanted = {.key = {rank, collective->object}};
    const struct latest_turn *latest = table_find(&turns->latest, &wanted.key);
    return latest && latest->ordinal >= collective->ordinal;
}

/* 0 unless it is a communicator with known members. */
static int size_class_of(const struct rankline_recording *recording, uint32_t number)
{
    const struct rankline_object *object = &recording->objects[number];
    uint32_t size = recording->groups[object->group].size;
    return object->kind == RANKLINE_COMMUNICATOR && size ? 32 - __builtin_clz(size) : 0;
}

/* How many collectives a rank that waits for this one has in its totals on the same communicator. */
static uint32_t counted_until(const struct rankline_intent *collective)
{
    return collective->ordinal - !(collective->flags & RANKLINE_FLAG_NONBLOCKING);
}

/* How many of a rank's collectives in the size class of `object` were surely on another communicator. */
static uint32_t counted_elsewhere(const struct rankline_recording *recording, uint32_t rank, uint32_t object)
{
    const struct rankline_position *position = main_position(recording, rank);
    for (uint32_t at = 0; position && at < position->intent_count; at++) {
        const struct rankline_intent *intent = &position->intents[at];
        if (intent->kind == RANKLINE_OP_COLLECTIVE && intent->object != object &&
            size_class_of(recording, intent->object) == size_class_of(recording, object))
            return counted_until(intent);
    }
    return 0;
}

/* Totals count collectives by the size of their communicator, which gives an upper bound. It is taken as
 * exact if the waiter has used no other communicator of that size. */
enum ledger_answer turns_passed_by_totals(const struct turns *turns, uint32_t rank, uint32_t waiter,
                                          const struct rankline_intent *collective)
{
    int size_class = size_class_of(turns->recording, collective->object);
    uint64_t own = turns->counts[waiter][size_class];
    if (!size_class || own + 1 < collective->ordinal) return LEDGER_UNKNOWN;
    uint64_t elsewhere = counted_elsewhere(turns->recording, rank, collective->object);
    if (turns->counts[rank][size_class] < collective->ordinal + elsewhere) return LEDGER_NO;
    return own == counted_until(collective) ? LEDGER_YES : LEDGER_UNKNOWN;
}
