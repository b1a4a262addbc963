#include "rank_writer.h"

#include "must.h"
#include "readings.h"
#include "records.h"

struct location {
    OTF2_EvtWriter *writer;
    bool written;
};

struct rank_writer {
    const struct event_job *job;
    const struct catalogue *catalogue;
    const struct rankline_rank *rank;
    struct recorder recorder;
    OTF2_AttributeList *attributes; /* for the next Enter */
    struct location *locations;     /* by stream, from the rank's first */
    uint32_t open_count;
    bool deferred; /* some thread found too many others open */

    /* Metrics and pauses belong to the process, and are woven into thread 0. */
    struct readings *readings;
    struct reading reading;
    size_t switches;     /* pauses begun and ended so far */
    uint64_t next_aside; /* the time of the next of either */
    uint64_t main_time;  /* of thread 0's latest event */
};

/* When the trace next stops or resumes. It stops for good where only totals were kept. */
static uint64_t next_switch(const struct rank_writer *self)
{
    const struct rankline_rank *rank = self->rank;
    size_t pause = self->switches / 2;
    bool resumes = self->switches % 2;
    if (self->catalogue->viewer == VIEWER_SCALASCA) return UINT64_MAX;
    uint64_t time = pause >= rank->pause_count ? UINT64_MAX
                    : resumes                  ? rank->pauses[pause].end
                                               : rank->pauses[pause].start;
    return time < rank->trace_end ? time : resumes ? UINT64_MAX : rank->trace_end;
}

static void write_asides(struct rank_writer *self, uint64_t until)
{
    struct recorder *recorder = &self->recorder;
    for (;;) {
        uint64_t pause = next_switch(self);
        self->next_aside = pause < self->reading.time ? pause : self->reading.time;
        if (self->next_aside > until || self->next_aside == UINT64_MAX) return;
        if (self->next_aside > self->main_time) self->main_time = self->next_aside;
        recorder->time = self->main_time;
        if (self->next_aside == pause) {
            RECORD(MeasurementOnOff, self->switches % 2 ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
            self->switches++;
        } else {
            record_metric(recorder, self->reading.metric, self->reading.value);
            self->reading = readings_next(self->readings);
        }
    }
}

/* Makes the next records go to `stream`, at `time`. */
static inline struct recorder *move_to(struct rank_writer *self, uint32_t stream, uint64_t time)
{
    self->recorder.writer = self->locations[stream - self->rank->first_stream].writer;
    if (stream == self->rank->first_stream) {
        if (time >= self->next_aside) write_asides(self, time);
        self->main_time = time;
    }
    self->recorder.time = time;
    return &self->recorder;
}

static void enter(struct rank_writer *self, uint32_t stream, uint64_t time, OTF2_RegionRef region)
{
    const struct recorder *recorder = move_to(self, stream, time);
    if (recorder->writer)
        OTF2_EvtWriter_Enter(recorder->writer, self->attributes, time, region);
    else
        OTF2_AttributeList_RemoveAllAttributes(self->attributes);
}

static void leave(struct rank_writer *self, uint32_t stream, uint64_t time, OTF2_RegionRef region)
{
    struct recorder *recorder = move_to(self, stream, time);
    RECORD(Leave, region);
}

static void describe_site(struct rank_writer *self, const struct site_entry *site)
{
    OTF2_AttributeList_AddSourceCodeLocationRef(self->attributes, ATTRIBUTE_SITE, site->place);
    if (site->stack != UNDEFINED)
        OTF2_AttributeList_AddStringRef(self->attributes, ATTRIBUTE_STACK, site->stack);
}

static void describe_partner(struct rank_writer *self, uint32_t object, int32_t peer, const int32_t *tag)
{
    OTF2_CommRef communicator = self->catalogue->objects[object].communicator;
    if (peer != RANKLINE_PEER_NONE) OTF2_AttributeList_AddInt32(self->attributes, ATTRIBUTE_PEER, peer);
    if (tag) OTF2_AttributeList_AddInt32(self->attributes, ATTRIBUTE_TAG, *tag);
    if (communicator != UNDEFINED)
        OTF2_AttributeList_AddCommRef(self->attributes, ATTRIBUTE_COMMUNICATOR, communicator);
}

static void describe_unfinished(struct rank_writer *self, uint32_t stream)
{
    const struct rankline_position *position = self->catalogue->recording->streams[stream].position;
    OTF2_AttributeList_AddUint8(self->attributes, ATTRIBUTE_UNFINISHED, 1);
    if (!position || !position->intent_count) return;
    const struct rankline_intent *intent = position->intents;
    describe_partner(self, intent->object, intent->peer, intent_has_tag(intent) ? &intent->tag : NULL);
}

/* The first message that gets no record stays visible on its call. */
static void describe_lone(struct rank_writer *self, const struct rankline_call *call,
                          const struct feed_link *links)
{
    for (uint32_t i = 0; i < call->operation_count; i++) {
        const struct rankline_operation *message = &call->operations[i];
        if (message->kind > RANKLINE_OP_RECEIVE || (!links[i].lone && message->peer >= 0)) continue;
        describe_partner(self, message->object, message->peer, &message->tag);
        OTF2_AttributeList_AddUint64(self->attributes, ATTRIBUTE_BYTES, message->bytes);
        return;
    }
}

static void describe_polls(struct rank_writer *self, const struct rankline_operation *polls)
{
    OTF2_AttributeList_AddUint64(self->attributes, ATTRIBUTE_CALLS, polls->count);
    OTF2_AttributeList_AddUint64(self->attributes, ATTRIBUTE_INSIDE, polls->inside);
}

/* The tracer's own time, and counters that were read at the edge of a region. */
static void write_other_row(struct rank_writer *self, uint32_t stream, const struct rankline_call *row,
                            const struct feed_link *links)
{
    struct recorder *recorder = move_to(self, stream, row->start);
    if (self->catalogue->sites[row->site].role == RANKLINE_ROLE_TRACER) RECORD(BufferFlush, row->end);
    record_exit(recorder, row, links);
}

static void write_call(void *context, uint32_t stream, const struct rankline_call *call,
                       const struct feed_link *links)
{
    struct rank_writer *self = context;
    const struct site_entry *site = &self->catalogue->sites[call->site];
    OTF2_RegionRef region = site->region;
    if (region == UNDEFINED) {
        write_other_row(self, stream, call, links);
        return;
    }
    describe_site(self, site);
    if (call->flags & RANKLINE_CALL_CONTINUED) {
        OTF2_AttributeList_AddRegionRef(self->attributes, ATTRIBUTE_CONTINUES, region);
        region = self->catalogue->first_extra_region + EXTRA_CONTINUED;
    }
    if (call->flags & RANKLINE_CALL_UNFINISHED)
        describe_unfinished(self, stream);
    else if (call->flags & RANKLINE_CALL_POLLS)
        describe_polls(self, call->operations);
    else
        describe_lone(self, call, links);
    enter(self, stream, call->start, region);
    record_entry(&self->recorder, call, links);
    record_exit(move_to(self, stream, call->end), call, links);
    leave(self, stream, call->end, region);
}

static void write_region(void *context, uint32_t stream, uint64_t time, uint32_t region, bool entering)
{
    struct rank_writer *self = context;
    const struct catalogue *catalogue = self->catalogue;
    (entering ? enter : leave)(self, stream, time,
                               region == FEED_POLLING ? catalogue->first_extra_region + EXTRA_POLLING
                                                      : catalogue->user_regions[region]);
}

static void write_inherited(void *context, uint32_t stream, uint64_t time, uint64_t count)
{
    struct rank_writer *self = context;
    struct recorder *recorder = &self->recorder;
    OTF2_RegionRef region = self->catalogue->first_extra_region + EXTRA_INHERITED;
    enter(self, stream, time, region);
    for (uint64_t request = 1; request <= count; request++) RECORD(MpiIrecvRequest, request);
    leave(self, stream, time, region);
}

static void write_program_begin(struct rank_writer *self, uint64_t time)
{
    struct recorder *recorder = &self->recorder;
    recorder->writer = self->locations->writer;
    recorder->time = self->main_time = time;
    uint32_t words = self->catalogue->word_count;
    OTF2_StringRef *arguments = must(calloc(words + 1, sizeof *arguments));
    for (uint32_t i = 0; i < words; i++) arguments[i] = i + 1;
    RECORD(ProgramBegin, arguments[0], words ? words - 1 : 0, arguments + 1);
    free(arguments);
    /* Pauses that ended before the window are of no interest. */
    while (self->switches / 2 < self->rank->pause_count && self->rank->pauses[self->switches / 2].end < time)
        self->switches += 2;
}

static void begin_location(void *context, uint32_t stream, uint64_t time)
{
    struct rank_writer *self = context;
    struct location *location = &self->locations[stream - self->rank->first_stream];
    bool first = location == self->locations;
    if (!location->written && self->open_count >= self->job->most_open && !first) {
        self->deferred = true;
    } else if (!location->written) {
        location->writer = OTF2_Archive_GetEvtWriter(
            self->job->archive, location_of(&self->catalogue->recording->streams[stream]));
        self->open_count++;
        if (first) write_program_begin(self, time);
    }
}

static void close_location(OTF2_Archive *archive, OTF2_EvtWriter *writer)
{
    OTF2_LocationRef location;
    OTF2_EvtWriter_GetLocationID(writer, &location);
    OTF2_Archive_CloseEvtWriter(archive, writer);
    /* It stays empty, but readers expect the file. */
    OTF2_Archive_CloseDefWriter(archive, OTF2_Archive_GetDefWriter(archive, location));
}

static void end_location(void *context, uint32_t stream, uint64_t time)
{
    struct rank_writer *self = context;
    struct location *location = &self->locations[stream - self->rank->first_stream];
    if (!location->writer) return;
    struct recorder *recorder = move_to(self, stream, time);
    if (location == self->locations) {
        write_asides(self, self->catalogue->feed->to);
        recorder->time = self->main_time;
        bool known = self->rank->ending == RANKLINE_EXITED || self->rank->ending == RANKLINE_ABORTED;
        RECORD(ProgramEnd, known ? self->rank->status : OTF2_UNDEFINED_INT64);
    }
    uint64_t *end = &self->job->ends[recorder->rank];
    if (recorder->time > *end) *end = recorder->time;
    OTF2_EvtWriter_GetNumberOfEvents(location->writer, &self->job->event_counts[stream]);
    close_location(self->job->archive, location->writer);
    *location = (struct location){.written = true};
    self->open_count--;
}

static bool is_single_threaded(const struct rankline_recording *recording, const struct rankline_rank *rank)
{
    for (uint32_t i = 1; i < rank->stream_count; i++)
        if (recording->streams[rank->first_stream + i].kind == RANKLINE_STREAM_CALLS) return false;
    return true;
}

void write_rank(const struct event_job *job, uint32_t rank)
{
    const struct catalogue *catalogue = job->catalogue;
    struct rank_writer self = {
        .job = job, .catalogue = catalogue, .rank = &catalogue->recording->ranks[rank]};
    if (!self.rank->selected || !self.rank->stream_count) {
        close_location(job->archive, OTF2_Archive_GetEvtWriter(job->archive, rank));
        return;
    }
    self.attributes = must(OTF2_AttributeList_New());
    self.locations = must(calloc(self.rank->stream_count, sizeof *self.locations));
    self.readings = readings_open(catalogue->feed, rank);
    self.reading = readings_next(self.readings);
    const struct feed_sink sink = {&self,           begin_location, end_location,
                                   write_inherited, write_region,   write_call};
    /* Each open location holds a descriptor and megabytes of buffer, so very many threads take several
     * passes. */
    do {
        self.deferred = false;
        self.recorder =
            (struct recorder){catalogue, rank, is_single_threaded(catalogue->recording, self.rank)};
        feed_rank(catalogue->feed, rank, &sink);
        recorder_free(&self.recorder);
    } while (self.deferred);
    readings_close(self.readings);
    free(self.locations);
    OTF2_AttributeList_Delete(self.attributes);
}
