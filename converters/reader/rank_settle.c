#include "rank_settle.h"

#include "clock_map.h"
#include "log_scan.h"
#include "renumber.h"
#include <inttypes.h>
#include <time.h>

static enum rankline_ending ending_of(const struct reading *reading, const struct rank_source *source)
{
    if (!source->readable) return RANKLINE_MISSING;
    if (source->state.ending == LIVE_ENDED) return RANKLINE_ENDED_CLEANLY;
    if (source->state.ending == LIVE_EXITED) return RANKLINE_EXITED;
    if (source->state.ending == LIVE_ABORTED) return RANKLINE_ABORTED;
    if (source->alive) return RANKLINE_RUNNING;
    /* Without its state, the rank may as well have ended cleanly and its log been cut. */
    bool gone = source->local || reading->public.launcher_ended;
    return gone && source->has_state ? RANKLINE_KILLED : RANKLINE_UNKNOWN;
}

/* The latest time at which a rank is known to have been there. */
static uint64_t last_time(const struct reading *reading, uint32_t rank)
{
    const struct rank_source *source = &reading->rank_sources[rank];
    uint64_t seen = later(source->last_seen, source->state.ended);
    uint64_t time = seen ? clock_line_time(reading_clock(reading, rank), seen) : 0;
    if (reading->ranks[rank].ending == RANKLINE_KILLED && reading->public.launcher_ended)
        return later(time, clock_map_unix_time(reading, reading->launcher_unix_ns));
    if (reading->ranks[rank].ending != RANKLINE_RUNNING) return time;
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return later(time, clock_map_unix_time(reading, (uint64_t)now.tv_sec * 1000000000U + now.tv_nsec));
}

static void settle_sight(const struct renumbering *renumbering, struct last_sight *sight, uint64_t end)
{
    const struct clock_line *clock = &renumbering->clock;
    struct rankline_position *position = &sight->position;
    position->site = numbering_get(&renumbering->sites, position->site);
    position->since = position->since ? earlier(clock_line_time(clock, position->since), end) : 0;
    sight->call_start = earlier(clock_line_time(clock, sight->call_start), end);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < position->intent_count; i++)
        if (renumber_intent(renumbering, &sight->intents[i])) sight->intents[kept++] = sight->intents[i];
    position->intent_count = kept;
    position->intents = sight->intents;
    for (struct rankline_open_region *open = sight->regions; open < sight->regions + position->region_count;
         open++)
        *open = (struct rankline_open_region){numbering_get(&renumbering->regions, open->region),
                                              earlier(clock_line_time(clock, open->start), end),
                                              clock_line_duration(clock, open->inside)};
    position->regions = sight->regions;
}

static void settle_stream(struct reading *reading, const struct renumbering *renumbering, uint32_t number,
                          uint64_t rank_end)
{
    struct rankline_stream *stream = &reading->streams.items[number];
    struct stream_source *source = &reading->stream_sources.items[number];
    uint64_t time = 0;
    for (size_t i = 0; i < source->chunk_count; i++) {
        struct stored_frame *chunk =
            &reading->rank_sources[stream->rank].chunks.items[source->first_chunk + i];
        chunk->span.start = later(time, clock_line_time(&renumbering->clock, chunk->header.start));
        chunk->span.end = later(chunk->span.start, clock_line_time(&renumbering->clock, chunk->header.end));
        time = chunk->span.end;
        if (i == 0) stream->start = chunk->span.start;
        stream->row_count += chunk->header.row_count;
    }
    stream->end = stream->end ? later(time, clock_line_time(&renumbering->clock, stream->end)) : time;
    if (reading->ranks[stream->rank].ending == RANKLINE_ENDED_CLEANLY) source->sight = NULL;
    if (!source->sight) return;
    settle_sight(renumbering, source->sight, rank_end);
    stream->position = &source->sight->position;
    if (!stream->position->in_call) return;
    source->sight->call_start = later(source->sight->call_start, time);
    if (!source->chunk_count) stream->start = source->sight->call_start;
    stream->end = later(stream->end, rank_end);
}

static void settle_times(struct reading *reading, uint32_t number, uint64_t last)
{
    struct rankline_rank *rank = &reading->ranks[number];
    struct rank_source *source = &reading->rank_sources[number];
    const struct clock_line *clock = reading_clock(reading, number);
    rank->end = rank->end ? earlier(clock_line_time(clock, rank->end), last) : last;
    rank->start = rank->start ? earlier(clock_line_time(clock, rank->start), rank->end) : rank->end;
    if (rank->reset) rank->reset = clock_line_time(clock, rank->reset);
    if (source->state.trace_end) rank->trace_end = clock_line_time(clock, source->state.trace_end);
    ARRAY_EACH(pause, &source->pauses) {
        pause->start = clock_line_time(clock, pause->start);
        pause->end =
            later(pause->start, pause->end == UINT64_MAX ? rank->end : clock_line_time(clock, pause->end));
    }
}

static void settle_rank(struct reading *reading, uint32_t number)
{
    struct rankline_rank *rank = &reading->ranks[number];
    struct rank_source *source = &reading->rank_sources[number];
    rank->ending = ending_of(reading, source);
    rank->trace_end = UINT64_MAX;
    if (!source->readable) return;
    const struct renumbering renumbering = renumbering_of(reading, number);
    uint64_t last = last_time(reading, number);
    settle_times(reading, number, last);
    reading->public.end = later(reading->public.end, last);
    for (uint32_t stream = rank->first_stream; stream < rank->first_stream + rank->stream_count; stream++) {
        settle_stream(reading, &renumbering, stream, last);
        reading->public.end = later(reading->public.end, reading->streams.items[stream].end);
    }
    ARRAY_EACH(leak, &source->leaks) leak->site = numbering_get(&source->sites, leak->site);
    rank->status = source->state.status;
    rank->troubles = source->state.troubles;
    rank->trouble_errno = source->state.trouble_errno;
    rank->has_untraced |= source->state.trace_end != 0;
    rank->pauses = source->pauses.items;
    rank->pause_count = source->pauses.count;
    rank->leaks = source->leaks.items;
    rank->leak_count = source->leaks.count;
    rank->facts = source->facts.items;
    rank->fact_count = source->facts.count;
    struct rankline_host *host = &reading->hosts.items[rank->host];
    host->clock_uncertainty =
        later(host->clock_uncertainty, reading->clocks.items[source->clock].uncertainty);
}

static void check_chunks(struct reading *reading, uint32_t rank, struct bytes *buffer)
{
    const struct rankline_selection *selection = &reading->public.selection;
    const struct stored_frames *chunks = &reading->rank_sources[rank].chunks;
    if (!reading->ranks[rank].selected || !chunks->count) return;
    struct raw_file log = raw_open_rank(reading, rank, "log");
    ARRAY_EACH(chunk, chunks) {
        if (chunk->span.end < selection->from || chunk->span.start >= selection->to) continue;
        chunk->checked = log_payload(&log, chunk, buffer);
        if (chunk->checked) continue;
        reading_damage(reading, rank, "log", (struct rankline_span){chunk->header.start, chunk->header.end},
                       "has a damaged chunk of %u calls at byte %" PRIu64 ".", chunk->header.row_count,
                       chunk->offset - sizeof chunk->header);
    }
    raw_close(&log);
}

static void settle_damage(const struct reading *reading, struct rankline_damage *damage)
{
    const struct clock_line *clock = reading_clock(reading, damage->rank);
    struct rankline_span *lost = &damage->lost;
    uint64_t end = reading->public.end;
    if (lost->start) lost->start = earlier(clock_line_time(clock, lost->start), end);
    if (lost->end)
        lost->end = lost->end == UINT64_MAX ? end : earlier(clock_line_time(clock, lost->end), end);
    lost->end = later(lost->start, lost->end);
}

void rank_settle_all(struct reading *reading)
{
    struct bytes buffer = {0};
    for (uint32_t rank = 0; rank < reading->public.rank_count; rank++) {
        settle_rank(reading, rank);
        check_chunks(reading, rank, &buffer);
    }
    ARRAY_EACH(damage, &reading->damages) settle_damage(reading, damage);
    array_free(&buffer);
}
