#include "repairs.h"
#include "array.h"
#include "must.h"
#include "table.h"

struct lone_operation {
    struct operation_key {
        uint64_t index;
        uint32_t stream, operation;
    } key;
};

struct lone_collective {
    uint64_t key; /* object and ordinal */
};

struct repairs {
    const struct rankline_recording *recording;
    ARRAY(struct replay_jump) * jumps; /* by host */
    TABLE(struct lone_operation) operations;
    TABLE(struct lone_collective) collectives;
};

static void keep_jump(void *context, const struct replay_jump *jump)
{
    struct repairs *repairs = context;
    *must(array_push(&repairs->jumps[jump->host])) = *jump;
}

/* All messages to or from a rank that is not selected are lone, and need no list. */
static bool leaves_selection(const struct repairs *repairs, enum rankline_operation_kind kind, int32_t peer)
{
    return (kind == RANKLINE_OP_SEND || kind == RANKLINE_OP_RECEIVE) &&
           (uint32_t)peer < repairs->recording->rank_count && !repairs->recording->ranks[peer].selected;
}

static void keep_lone(void *context, const struct replay_lone *lone)
{
    struct repairs *repairs = context;
    struct operation_key key = {lone->index, lone->stream, lone->operation};
    if (lone->kind == RANKLINE_OP_COLLECTIVE)
        must(table_put(&repairs->collectives, &(uint64_t){(uint64_t)lone->object << 32 | lone->ordinal}));
    else if (!leaves_selection(repairs, lone->kind, lone->peer))
        must(table_put(&repairs->operations, &key));
}

struct repairs *repairs_find(const struct rankline_recording *recording)
{
    struct repairs *repairs = must(calloc(1, sizeof *repairs));
    repairs->recording = recording;
    repairs->jumps = must(calloc(recording->host_count + 1, sizeof *repairs->jumps));
    struct replay_observer observer = {.context = repairs, .lone = keep_lone, .jump = keep_jump};
    replay_run(recording, &observer, 1, NULL);
    return repairs;
}

void repairs_free(struct repairs *repairs)
{
    if (!repairs) return;
    for (uint32_t host = 0; host < repairs->recording->host_count; host++) array_free(&repairs->jumps[host]);
    free(repairs->jumps);
    table_free(&repairs->operations);
    table_free(&repairs->collectives);
    free(repairs);
}

/* Follows the replay's order at the instant of a jump: entries first, then ends by stream. */
void repairs_apply(const struct repairs *repairs, struct repairs_place *place, struct rankline_call *call)
{
    const struct rankline_recording *recording = repairs->recording;
    uint32_t host = recording->ranks[recording->streams[place->stream].rank].host;
    const struct replay_jump *jumps = repairs->jumps[host].items;
    size_t count = repairs->jumps[host].count, at = place->jumps;
    while (at < count && jumps[at].time < call->start) at++;
    if (at) call->start += jumps[at - 1].shift;
    while (at < count &&
           (jumps[at].time < call->end || (jumps[at].time == call->end && jumps[at].stream <= place->stream)))
        at++;
    if (at) call->end += jumps[at - 1].shift;
    place->jumps = at;
    place->calls++;
}

bool repairs_is_lone(const struct repairs *repairs, const struct repairs_place *place,
                     const struct rankline_call *call, uint32_t operation)
{
    const struct rankline_operation *asked = &call->operations[operation];
    if (asked->kind == RANKLINE_OP_COLLECTIVE)
        return table_find(&repairs->collectives, &(uint64_t){(uint64_t)asked->object << 32 | asked->ordinal});
    struct operation_key key = {place->calls - 1, place->stream, operation};
    return leaves_selection(repairs, asked->kind, asked->peer) || table_find(&repairs->operations, &key);
}
