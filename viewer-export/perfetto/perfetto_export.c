/* Slices and counters are written rank by rank, and flows by a replay afterwards: Perfetto sorts on loading.
 */
#include "perfetto_export.h"

#include "feed.h"
#include "must.h"
#include "packets.h"
#include "progress.h"
#include "readings.h"
#include "replay.h"
#include "wording.h"

/* A browser holds about 2 GB, and a trace grows up to four times in it. */
enum { LARGEST_FOR_BROWSER = 500 << 20, TYPICAL_ROW_SIZE = 80 };

enum argument { SOURCE, PEER, ROOT, TAG, BYTES, OBJECT, CALLS, CONTINUED, UNFINISHED, ARGUMENT_COUNT };
static const char *const argument_names[ARGUMENT_COUNT] = {
    "source", "peer", "root", "tag", "bytes", "on", "calls", "continued", "unfinished"};

/* Interned numbers; 0 until first used. */
struct site_texts {
    uint64_t name, source;
};

struct exporter {
    const struct rankline_recording *recording;
    struct feed *feed;
    struct packets packets;
    uint64_t arguments[ARGUMENT_COUNT];
    uint64_t send, receive;
    struct site_texts *sites;
    uint64_t *objects;
    uint32_t *counter_ranks; /* by metric: 1 + the last rank that has its track */
};

/* Tracks are numbered by stream, then by rank, then by rank and metric. */
static uint64_t thread_track(uint32_t stream)
{
    return 1ULL + stream;
}

static uint64_t rank_track(const struct exporter *self, uint32_t rank, uint32_t metric)
{
    return 1ULL + self->recording->stream_count + (uint64_t)metric * self->recording->rank_count + rank;
}

static const struct site_texts *site_texts(struct exporter *self, uint32_t site)
{
    struct site_texts *texts = &self->sites[site];
    if (texts->name) return texts;
    char *source = export_stack(&self->recording->sites[site]);
    texts->name =
        packets_intern(&self->packets, INTERN_EVENT_NAME, site_function(self->recording, site)->name);
    texts->source = packets_intern(&self->packets, INTERN_ARGUMENT_TEXT, source);
    free(source);
    return texts;
}

static uint64_t object_text(struct exporter *self, uint32_t object)
{
    if (object && !self->objects[object]) {
        const struct rankline_object *about = &self->recording->objects[object];
        const char *kind = about->kind == RANKLINE_WINDOW ? "window" : "communicator";
        struct phrase unnamed = phrase_format("%s %u", kind, object);
        self->objects[object] =
            packets_intern(&self->packets, INTERN_ARGUMENT_TEXT, *about->name ? about->name : unnamed.text);
    }
    return self->objects[object];
}

static void add_number(struct exporter *self, enum argument argument, int64_t value)
{
    event_number(&self->packets, self->arguments[argument], value);
}

static void write_plain(struct exporter *self, uint32_t stream, uint64_t time, enum event_type type,
                        uint64_t name)
{
    event_open(&self->packets, thread_track(stream), time, type, name);
    event_close(&self->packets);
}

static void write_counter(struct exporter *self, uint32_t rank, struct reading reading)
{
    if (!reading.metric) return;
    uint64_t track = rank_track(self, rank, reading.metric);
    const struct rankline_metric *metric = &self->recording->metrics[reading.metric];
    if (self->counter_ranks[reading.metric] != rank + 1)
        packets_counter(&self->packets, track, rank_track(self, rank, 0), metric->name, metric->unit);
    self->counter_ranks[reading.metric] = rank + 1;
    event_open(&self->packets, track, reading.time, EVENT_COUNTER, 0);
    event_value(&self->packets, reading.value);
    event_close(&self->packets);
}

/* Which of peer or root, tag and bytes an operation has, as bits. */
static unsigned arguments_of(enum rankline_operation_kind kind)
{
    switch (kind) {
    case RANKLINE_OP_SEND:
    case RANKLINE_OP_RECEIVE: return 1U << PEER | 1U << TAG | 1U << BYTES;
    case RANKLINE_OP_RECEIVE_POST:
    case RANKLINE_OP_PROBE: return 1U << PEER | 1U << TAG;
    case RANKLINE_OP_COLLECTIVE:
    case RANKLINE_OP_COLLECTIVE_DONE: return 1U << ROOT | 1U << BYTES;
    case RANKLINE_OP_ACCESS: return 1U << PEER | 1U << BYTES;
    case RANKLINE_OP_SYNCHRONISE: return 1U << PEER;
    case RANKLINE_OP_IO:
    case RANKLINE_OP_IO_DONE: return 1U << BYTES;
    default: return 0;
    }
}

static void describe(struct exporter *self, const struct rankline_operation *operation, unsigned arguments)
{
    bool has_peer = operation->peer != RANKLINE_PEER_NONE;
    if (arguments & 1U << PEER && has_peer) add_number(self, PEER, operation->peer);
    if (arguments & 1U << ROOT && has_peer) add_number(self, ROOT, operation->peer);
    if (arguments & 1U << TAG) add_number(self, TAG, operation->tag);
    /* One that gives nothing, such as MPI_Get, is known by what it obtains. */
    bool obtains = !operation->bytes && !(arguments & 1U << TAG) && arguments != 1U << BYTES;
    if (arguments & 1U << BYTES)
        add_number(self, BYTES, (int64_t)(obtains ? operation->received : operation->bytes));
}

/* What a slice's arguments tell of: the call's first operation that has any, or what it was waiting for. */
static unsigned find_subject(const struct exporter *self, uint32_t stream, const struct rankline_call *call,
                             struct rankline_operation *subject)
{
    const struct rankline_position *position = self->recording->streams[stream].position;
    if (call->flags & RANKLINE_CALL_UNFINISHED && position && position->intent_count) {
        const struct rankline_intent *intent = position->intents;
        *subject =
            (struct rankline_operation){.object = intent->object, .peer = intent->peer, .tag = intent->tag};
        return arguments_of(intent->kind) & ~(1U << BYTES);
    }
    for (uint32_t i = 0; i < call->operation_count; i++) {
        if (!arguments_of(call->operations[i].kind)) continue;
        *subject = call->operations[i];
        return arguments_of(subject->kind);
    }
    *subject = (struct rankline_operation){0};
    return 0;
}

static void write_call(void *context, uint32_t stream, const struct rankline_call *call,
                       const struct feed_link *links)
{
    (void)links;
    struct exporter *self = context;
    enum rankline_role role = site_function(self->recording, call->site)->role;
    if (role >= RANKLINE_ROLE_REGION && role != RANKLINE_ROLE_TRACER) return;
    struct rankline_operation subject;
    unsigned arguments = find_subject(self, stream, call, &subject);
    uint64_t object = object_text(self, subject.object);
    const struct site_texts *texts = site_texts(self, call->site);
    event_open(&self->packets, thread_track(stream), call->start, EVENT_BEGIN, texts->name);
    event_text(&self->packets, self->arguments[SOURCE], texts->source);
    describe(self, &subject, arguments);
    if (object) event_text(&self->packets, self->arguments[OBJECT], object);
    if (call->flags & RANKLINE_CALL_POLLS) add_number(self, CALLS, (int64_t)call->operations->count);
    if (call->flags & RANKLINE_CALL_CONTINUED) add_number(self, CONTINUED, 1);
    if (call->flags & RANKLINE_CALL_UNFINISHED) add_number(self, UNFINISHED, 1);
    event_close(&self->packets);
    write_plain(self, stream, call->end, EVENT_END, 0);
}

static void write_region(void *context, uint32_t stream, uint64_t time, uint32_t region, bool entering)
{
    struct exporter *self = context;
    const char *name = region == FEED_POLLING ? FEED_POLLING_NAME : self->recording->regions[region].name;
    if (entering)
        write_plain(self, stream, time, EVENT_BEGIN, packets_intern(&self->packets, INTERN_EVENT_NAME, name));
    else
        write_plain(self, stream, time, EVENT_END, 0);
}

/* Process and thread IDs are made up, since those of different hosts clash. Perfetto reserves 0. */
static void begin_thread(void *context, uint32_t stream, uint64_t time)
{
    (void)time;
    struct exporter *self = context;
    const struct rankline_stream *about = &self->recording->streams[stream];
    uint32_t thread = 1 + (about->thread ? self->recording->rank_count + stream : about->rank);
    packets_thread(&self->packets, thread_track(stream), 1 + about->rank, thread,
                   phrase_format("Rank %u, thread %u", about->rank, about->thread).text);
}

static void write_rank(struct exporter *self, uint32_t rank)
{
    const struct rankline_recording *recording = self->recording;
    packets_process(&self->packets, rank_track(self, rank, 0), 1 + rank,
                    phrase_format("MPI Rank %u", rank).text,
                    recording->hosts[recording->ranks[rank].host].name);
    feed_rank(self->feed, rank,
              &(struct feed_sink){self, .begin = begin_thread, .region = write_region, .call = write_call});
    struct readings *readings = readings_open(self->feed, rank);
    for (struct reading reading; (reading = readings_next(readings)).time != UINT64_MAX;)
        write_counter(self, rank, reading);
    readings_close(readings);
}

/* A flow between the calls themselves would point backwards whenever the receiver came first. So it joins two
 * instants: one at the start of the sending call, and one just inside the end of the receiving call. */
static void write_message(void *context, const struct replay_message *message)
{
    struct exporter *self = context;
    const struct rankline_call *call = message->received->call;
    uint64_t sent = feed_clamp(self->feed, message->sent->time), received = feed_clamp(self->feed, call->end);
    received -= received > sent + 1 && received > feed_clamp(self->feed, call->start);
    event_open(&self->packets, thread_track(message->sent->stream), sent, EVENT_INSTANT, self->send);
    event_flow(&self->packets, message->identity, false);
    event_close(&self->packets);
    event_open(&self->packets, thread_track(message->received->stream), received, EVENT_INSTANT,
               self->receive);
    event_flow(&self->packets, message->identity, true);
    /* The call's own arguments tell of its first operation only. */
    if (call->operation_count > 1)
        describe(self, &call->operations[message->operation], arguments_of(RANKLINE_OP_RECEIVE));
    event_close(&self->packets);
}

static bool warn_if_too_large(const struct feed *feed, double size)
{
    if (size <= LARGEST_FOR_BROWSER) return false;
    double from = (double)feed->from / 1e9,
           length = (double)feed_clamp(feed, feed->recording->end) / 1e9 - from;
    double start = from + length / 4, part = length * LARGEST_FOR_BROWSER / 2 / size;
    warnx("this trace takes about %s, and a browser loads about %s. For a part that fits, use fewer --ranks, "
          "or a window such as --from %.6f --to %.6f",
          phrase_bytes(size).text, phrase_bytes(LARGEST_FOR_BROWSER).text, start, start + part);
    return true;
}

static void intern_fixed_names(struct exporter *self)
{
    for (int i = 0; i < ARGUMENT_COUNT; i++)
        self->arguments[i] = packets_intern(&self->packets, INTERN_ARGUMENT_NAME, argument_names[i]);
    self->send = packets_intern(&self->packets, INTERN_EVENT_NAME, "send");
    self->receive = packets_intern(&self->packets, INTERN_EVENT_NAME, "receive");
}

void perfetto_export(const struct rankline_recording *recording, FILE *file)
{
    struct exporter self = {recording, feed_open(recording, FEED_UNJUDGED), {file}};
    self.sites = must(calloc(recording->site_count, sizeof *self.sites));
    self.objects = must(calloc(recording->object_count, sizeof *self.objects));
    self.counter_ranks = must(calloc(recording->metric_count, sizeof *self.counter_ranks));
    uint64_t rows = 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) rows += feed_rows(self.feed, rank);
    /* Before the work if possible, so that the user can stop it. */
    bool warned = warn_if_too_large(self.feed, (double)rows * TYPICAL_ROW_SIZE);

    packets_begin(&self.packets);
    intern_fixed_names(&self);
    progress_begin("Writing calls", rows);
    for (uint32_t rank = 0; rank < recording->rank_count && !ferror(file); rank++)
        if (recording->ranks[rank].selected && recording->ranks[rank].stream_count) write_rank(&self, rank);
    progress_end();
    if (!ferror(file))
        replay_run(recording, &(struct replay_observer){&self, .message = write_message}, 1, NULL);
    packets_end(&self.packets);
    if (!warned) warn_if_too_large(self.feed, (double)self.packets.size);
    feed_close(self.feed);
    free(self.sites);
    free(self.objects);
    free(self.counter_ranks);
}
