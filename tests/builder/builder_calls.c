/* The builder's streams and calls, in each rank's own numbers and clock counts. */
#include "building.h"

uint32_t builder_stream(struct builder *builder, uint32_t rank, enum rankline_stream_kind kind,
                        uint32_t thread)
{
    struct built_rank *built = &builder->ranks[rank];
    *must(array_push(&built->streams)) = builder->streams.count;
    *must(array_push(&builder->streams)) = (struct built_stream){
        .rank = rank, .own_number = built->streams.count, .thread = thread, .kind = kind};
    return builder->streams.count - 1;
}

static void localise_communication(struct builder *builder, uint32_t rank,
                                   struct rankline_operation *operation)
{
    uint64_t key = (uint64_t)DEFINED_OBJECT << 32 | operation->object;
    bool known = operation->object && operation->object <= builder->objects.count;
    uint32_t size = known ? builder->objects.items[operation->object - 1].size : 0;
    if (size && !operation->size_class) operation->size_class = 32 - __builtin_clz(size);
    operation->object = building_own(builder, rank, DEFINED_OBJECT, operation->object);
    if (operation->kind == RANKLINE_OP_COLLECTIVE && known) {
        struct built_number *object = table_find(&builder->ranks[rank].numbers, &key);
        if (!operation->ordinal) operation->ordinal = object->ordinal + 1;
        object->ordinal = operation->ordinal;
    }
    if (operation->kind != RANKLINE_OP_COLLECTIVE && operation->kind != RANKLINE_OP_COLLECTIVE_DONE &&
        operation->kind != RANKLINE_OP_ACCESS)
        operation->posted_site = building_own(builder, rank, DEFINED_SITE, operation->posted_site);
}

static void localise(struct builder *builder, uint32_t rank, struct rankline_operation *operation)
{
    switch (operation->kind) {
    case RANKLINE_OP_POLLS:
        operation->site = building_own(builder, rank, DEFINED_SITE, operation->site);
        operation->inside = building_duration(builder, rank, operation->inside);
        break;
    case RANKLINE_OP_REGION_BEGIN:
    case RANKLINE_OP_REGION_END:
        operation->object = building_own(builder, rank, DEFINED_REGION, operation->object);
        operation->elapsed = building_duration(builder, rank, operation->elapsed);
        operation->inside = building_duration(builder, rank, operation->inside);
        break;
    case RANKLINE_OP_METRIC:
        operation->object = building_own(builder, rank, DEFINED_METRIC, operation->object);
        break;
    default: localise_communication(builder, rank, operation);
    }
}

static void add_row(struct builder *builder, struct built_stream *stream, const struct rankline_call *head,
                    const struct rankline_operation *operations)
{
    uint32_t row_limit = builder->options.chunk_rows;
    if (stream->rows.count + row_size(head) > CHUNK_BYTES || (row_limit && stream->row_count == row_limit))
        building_seal(builder, stream);
    struct rankline_call *row = (struct rankline_call *)must(array_extend(&stream->rows, row_size(head)));
    *row = *head;
    for (uint32_t i = 0; i < head->operation_count; i++) {
        row->operations[i] = operations[i];
        localise(builder, stream->rank, &row->operations[i]);
    }
    stream->row_count++;
}

void builder_call(struct builder *builder, uint32_t stream, uint32_t site, uint64_t start, uint64_t end,
                  const struct rankline_operation *operations, size_t count)
{
    const size_t most = (CHUNK_BYTES - sizeof(struct rankline_call)) / sizeof *operations;
    struct built_stream *built = &builder->streams.items[stream];
    struct built_rank *rank = &builder->ranks[built->rank];
    if (rank->finished || end < start) errx(1, "a call ends before it starts, or its rank is finished");
    struct rankline_call row = {building_count(builder, built->rank, start),
                                building_count(builder, built->rank, end),
                                building_own(builder, built->rank, DEFINED_SITE, site), built->next_flags, 0};
    if (count && operations->kind == RANKLINE_OP_POLLS) row.flags |= RANKLINE_CALL_POLLS;
    built->next_flags = 0;
    if (end > rank->last_time) rank->last_time = end;
    for (; count > most; count -= most, operations += most) {
        struct rankline_call part = row;
        part.flags |= RANKLINE_CALL_SPLIT;
        part.operation_count = most;
        add_row(builder, built, &part, operations);
        row.flags |= RANKLINE_CALL_CONTINUED;
        row.start = row.end;
    }
    row.operation_count = count;
    add_row(builder, built, &row, operations);
}

void builder_flag_next(struct builder *builder, uint32_t stream, unsigned flags)
{
    struct built_stream *built = &builder->streams.items[stream];
    built->next_flags |= flags;
    if (flags & RANKLINE_CALL_UNTRACED) builder->ranks[built->rank].filtered = true;
}

static struct live_slot *slot_of(struct builder *builder, struct built_stream *stream)
{
    struct built_rank *rank = &builder->ranks[stream->rank];
    if (rank->ending == RANKLINE_ENDED_CLEANLY) rank->ending = RANKLINE_KILLED;
    if (!stream->slot) stream->slot = must(calloc(1, sizeof *stream->slot));
    return stream->slot;
}

void builder_stuck(struct builder *builder, uint32_t stream, uint32_t site, uint64_t since,
                   const struct rankline_intent *intents, size_t count)
{
    uint32_t rank = builder->streams.items[stream].rank;
    struct live_slot *slot = slot_of(builder, &builder->streams.items[stream]);
    slot->in_call = true;
    slot->site = building_own(builder, rank, DEFINED_SITE, site);
    slot->start = building_count(builder, rank, since);
    slot->intent_count = count;
    for (size_t i = 0; i < count && i < LIVE_INTENTS; i++) {
        slot->intents[i] = intents[i];
        slot->intents[i].object = building_own(builder, rank, DEFINED_OBJECT, intents[i].object);
    }
}

void builder_leave_open(struct builder *builder, uint32_t stream, struct rankline_open_region region)
{
    uint32_t rank = builder->streams.items[stream].rank;
    struct live_slot *slot = slot_of(builder, &builder->streams.items[stream]);
    if (!slot->region_count) slot->inside = region.inside;
    if (slot->region_count++ >= LIVE_REGIONS) return;
    slot->regions[slot->region_count - 1] =
        (struct live_region){.region = building_own(builder, rank, DEFINED_REGION, region.region),
                             .start = building_count(builder, rank, region.start),
                             .inside = slot->inside - region.inside};
}
