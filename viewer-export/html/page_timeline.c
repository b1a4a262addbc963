#include "must.h"
#include "pack.h"
#include "page_parts.h"
#include "phrase.h"
#include "safe_text.h"
#include "timeline.h"

/* Sites past this many are shown as unknown, so that their names cannot fill the page. */
enum { SITE_LIMIT = 1500 };

struct packer {
    const struct rankline_recording *recording;
    uint32_t *numbers; /* the page's number for each of the reader's sites; 0 until it is used */
    json_t *sites;
    bool without_sites;
};

static void describe_site(struct packer *packer, uint32_t site)
{
    const struct rankline_recording *recording = packer->recording;
    const struct rankline_site *defined = &recording->sites[site];
    enum timeline_layer layer = site ? timeline_layer_of(recording, site) : TIMELINE_MPI;
    struct phrase name = phrase_format("%s", site ? site_function_name(recording, site) : "Another call");
    struct phrase place =
        phrase_format("%s %s", defined->frames->line ? "at" : "in", phrase_place(recording, site).text);
    if (recording->functions[defined->function].role == RANKLINE_ROLE_SAMPLE)
        name = phrase_symbol(defined->frames->outer_function);
    if (layer == TIMELINE_RECORDED) name = phrase_format("Rankline itself");
    json_array_append_new(packer->sites, json_pack("{so so si}", "name", json_text(name.text), "place",
                                                   json_text(site ? place.text : ""), "layer", layer));
}

static uint32_t number_of(struct packer *packer, uint32_t site)
{
    if (packer->without_sites) return 0;
    if (site && !packer->numbers[site] && json_array_size(packer->sites) < SITE_LIMIT) {
        packer->numbers[site] = json_array_size(packer->sites);
        describe_site(packer, site);
    }
    return packer->numbers[site];
}

static json_t *pack_summary(struct packer *packer, const struct timeline_summary *summary)
{
    struct packed_column columns[TIMELINE_LAYERS + 2] = {0};
    const struct timeline_cell *end = summary->cells + (size_t)summary->row_count * summary->slice_count;
    for (const struct timeline_cell *cell = summary->cells; cell < end; cell++)
        PACK_ROW(columns, cell->percent[TIMELINE_RECORDED], cell->percent[TIMELINE_MPI],
                 cell->percent[TIMELINE_WAITING], cell->percent[TIMELINE_IO], number_of(packer, cell->site),
                 number_of(packer, cell->sample_site));
    return must(json_pack("{sI sI si si so}", "start", (json_int_t)summary->start, "slice",
                          (json_int_t)summary->slice, "slices", summary->slice_count, "lanes_per_row",
                          summary->lanes_per_row, "cells",
                          pack_columns(columns, "recorded mpi waiting io site sample")));
}

static json_t *pack_lanes(const struct timeline *timeline)
{
    struct packed_column columns[5] = {0};
    ARRAY_EACH(lane, &timeline->lanes)
        PACK_ROW(columns, lane->rank, lane->thread, lane->start, lane->end, lane->sampled);
    return pack_columns(columns, "rank thread start end sampled");
}

static json_t *pack_stretches(const timeline_stretches *stretches)
{
    struct packed_column columns[3] = {0};
    ARRAY_EACH(stretch, stretches)
        PACK_ROW(columns, stretch->lane, stretch->start, stretch->end - stretch->start);
    return pack_columns(columns, "lane start length");
}

static json_t *pack_critical_path(const struct analysis *analysis)
{
    struct packed_column columns[3] = {0};
    ARRAY_EACH(segment, &analysis->diagnosis->critical_path.segments) {
        uint32_t lane = analysis->timeline->stream_lanes[segment->stream];
        if (lane != TIMELINE_NO_LANE) PACK_ROW(columns, lane, segment->start, segment->end - segment->start);
    }
    return pack_columns(columns, "lane start length");
}

static json_t *pack_calls(struct packer *packer, const timeline_events *calls)
{
    struct packed_column columns[7] = {0};
    ARRAY_EACH(call, calls)
        PACK_ROW(columns, call->lane, call->start, call->end - call->start, number_of(packer, call->site),
                 call->percent_inside, call->amount, call->unfinished);
    return pack_columns(columns, "lane start length site inside polls unfinished");
}

static json_t *pack_waits(struct packer *packer, const timeline_events *waits)
{
    struct packed_column columns[7] = {0};
    ARRAY_EACH(wait, waits)
        PACK_ROW(columns, wait->lane, wait->start, wait->end - wait->start, number_of(packer, wait->site),
                 wait->percent_inside, wait->wait_kind, (int32_t)wait->other_lane);
    return pack_columns(columns, "lane start length site inside kind other");
}

static json_t *pack_messages(const timeline_events *messages)
{
    struct packed_column columns[6] = {0};
    ARRAY_EACH(message, messages)
        PACK_ROW(columns, message->lane, message->start, message->end - message->start, message->other_lane,
                 message->amount, message->tag);
    return pack_columns(columns, "lane start length other bytes tag");
}

static json_t *pack_memory(const struct timeline *timeline)
{
    struct packed_column columns[2] = {0};
    for (size_t slice = 0; timeline->has_memory && slice < TIMELINE_MEMORY_SLICES; slice++)
        PACK_ROW(columns, timeline->memory_mean[slice], timeline->memory_most[slice]);
    return pack_columns(columns, "mean most");
}

static json_t *wait_kind_names(void)
{
    json_t *names = must(json_array());
    for (enum wait_kind kind = 0; kind < WAIT_KIND_COUNT; kind++)
        json_array_append_new(names, json_string(wait_kind_name(kind)));
    return names;
}

static void add_exact(struct packer *packer, json_t *data, const struct timeline *timeline)
{
    json_object_set_new(data, "exact", pack_stretches(&timeline->exact));
    json_object_set_new(data, "calls", pack_calls(packer, &timeline->calls));
    json_object_set_new(data, "waits", pack_waits(packer, &timeline->waits));
    json_object_set_new(data, "messages", pack_messages(&timeline->messages));
}

/* Adds close-ups while there is room. Where there is too little already, which takes a run with no pattern at
 * all, the overview loses its sites, and then the exact calls go. */
static void fit(struct packer *packer, json_t *data, const struct timeline *timeline, size_t limit)
{
    json_t *summaries = json_object_get(data, "summaries");
    size_t size = packed_size(data);
    if (size > limit) {
        packer->without_sites = true;
        json_array_set_new(summaries, 0, pack_summary(packer, &timeline->overview));
        packer->without_sites = false;
        if (packed_size(data) > limit) add_exact(packer, data, &(struct timeline){0});
        return;
    }
    ARRAY_EACH(close_up, &timeline->close_ups) {
        json_t *packed = pack_summary(packer, close_up);
        size += packed_size(packed);
        if (size <= limit) json_array_append(summaries, packed);
        json_decref(packed);
    }
}

json_t *page_timeline(const struct analysis *analysis, size_t limit)
{
    const struct timeline *timeline = analysis->timeline;
    struct packer packer = {analysis->recording,
                            must(calloc(analysis->recording->site_count, sizeof *packer.numbers)),
                            must(json_array()), false};
    describe_site(&packer, 0);
    json_t *summaries = must(json_array());
    json_t *data =
        must(json_pack("{sI sI si so so so}", "start", (json_int_t)timeline->start, "end",
                       (json_int_t)timeline->end, "threads_left_out", timeline->threads_left_out,
                       "wait_kinds", wait_kind_names(), "sites", packer.sites, "summaries", summaries));
    json_object_set_new(data, "lanes", pack_lanes(timeline));
    json_object_set_new(data, "moments", pack_waits(&packer, &timeline->moments));
    json_object_set_new(data, "overall", pack_summary(&packer, &timeline->overall));
    json_array_append_new(summaries, pack_summary(&packer, &timeline->overview));
    json_object_set_new(data, "gaps", pack_stretches(&timeline->gaps));
    json_object_set_new(data, "untraced", json_boolean(timeline->has_untraced));
    add_exact(&packer, data, timeline);
    json_object_set_new(data, "critical", pack_critical_path(analysis));
    json_object_set_new(data, "critical_resolution",
                        json_integer((json_int_t)analysis->diagnosis->critical_path.resolution));
    json_object_set_new(data, "memory", pack_memory(timeline));
    fit(&packer, data, timeline, limit);
    free(packer.numbers);
    return data;
}
