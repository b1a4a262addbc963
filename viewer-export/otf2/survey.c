#include "survey.h"

#include "digest.h"
#include "must.h"

struct surveyor {
    struct survey *survey;
    struct rank_list members;
    TABLE(struct numbered) seen;
};

const struct rankline_operation *find_synchronised_group(const struct rankline_call *call,
                                                         struct rank_list *members)
{
    const struct rankline_operation *found = NULL;
    members->count = 0;
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct rankline_operation *operation = &call->operations[i];
        if (operation->kind != RANKLINE_OP_SYNCHRONISE || operation->variant < RANKLINE_POST) continue;
        found = operation;
        if (operation->peer >= 0) *must(array_push(members)) = (uint64_t)operation->peer;
    }
    return found;
}

static bool is_traffic(const struct rankline_operation *operation)
{
    if (operation->kind == RANKLINE_OP_COLLECTIVE) return operation->variant < RANKLINE_CREATE_HANDLE;
    return operation->kind == RANKLINE_OP_SEND || operation->kind == RANKLINE_OP_RECEIVE;
}

static void survey_call(struct surveyor *surveyor, const struct rankline_call *call)
{
    for (uint32_t i = 0; i < call->operation_count; i++)
        if (is_traffic(&call->operations[i])) surveyor->survey->carries[call->operations[i].object] = 1;

    struct rank_list *members = &surveyor->members, *groups = &surveyor->survey->groups;
    if (!find_synchronised_group(call, members)) return;
    uint64_t key = digest_bytes(members->items, members->count * sizeof *members->items, 0);
    if (table_find(&surveyor->seen, &key)) return;
    must(table_put(&surveyor->seen, &key));
    *must(array_push(groups)) = members->count;
    ARRAY_EACH(member, members) *must(array_push(groups)) = *member;
}

static bool needs_survey(const struct rankline_recording *recording)
{
    for (uint32_t i = 1; i < recording->object_count; i++)
        if (recording->objects[i].kind == RANKLINE_INTERCOMMUNICATOR) return true;
    return recording_calls(recording, "MPI_Win_post") || recording_calls(recording, "MPI_Win_start") ||
           recording_calls(recording, "MPI_Win_complete") || recording_calls(recording, "MPI_Win_wait");
}

/* Joins the lists of all processes, by summing copies that are zero but for each one's own part. */
static void gather(struct rank_list *list, const struct team *team)
{
    uint64_t *sizes = must(calloc(team->size, sizeof *sizes)), before = 0, total = 0;
    sizes[team->index] = list->count;
    team_sum(team, sizes, team->size);
    for (uint32_t i = 0; i < team->size; total += sizes[i++])
        if (i == team->index) before = total;
    struct rank_list whole = {0};
    uint64_t *place = must(array_extend(&whole, total)) + before;
    ARRAY_EACH(item, list) *place++ = *item;
    team_sum(team, whole.items, total);
    array_free(list);
    *list = whole;
    free(sizes);
}

struct survey survey_make(const struct rankline_recording *recording, const struct team *team,
                          struct share share)
{
    struct survey survey = {.carries = must(calloc(recording->object_count, sizeof *survey.carries))};
    if (!needs_survey(recording)) return survey;
    struct surveyor surveyor = {.survey = &survey};
    for (uint32_t i = 0; i < recording->stream_count; i++) {
        const struct rankline_stream *stream = &recording->streams[i];
        if (stream->rank < share.first || stream->rank >= share.end ||
            stream->kind != RANKLINE_STREAM_CALLS || !recording->ranks[stream->rank].selected)
            continue;
        struct rankline_cursor *cursor = rankline_cursor_open(recording, i);
        for (const struct rankline_call *call; (call = rankline_cursor_next(cursor));)
            survey_call(&surveyor, call);
        rankline_cursor_close(cursor);
    }
    array_free(&surveyor.members);
    table_free(&surveyor.seen);
    team_sum(team, survey.carries, recording->object_count);
    gather(&survey.groups, team);
    return survey;
}

void survey_free(struct survey *survey)
{
    free(survey->carries);
    array_free(&survey->groups);
}
