#include "call_lines.h"

#include "must.h"
#include "phrase.h"
#include "repairs.h"
#include "safe_text.h"
#include <stdlib.h>
#include <string.h>

/* Lines are put together by hand, because printf would take most of the time. FIXED_BYTES is room for the
 * start of a line or for one operation, but for users' text. */
enum { BUFFER_BYTES = 64 << 10, FIXED_BYTES = 512 };

/* Users' text, made safe once. */
struct label {
    char *text;
    size_t size;
};

struct printer {
    FILE *file;
    const struct rankline_recording *recording;
    struct label *sites, *objects, *regions, *metrics;
    char *next;
    char buffer[BUFFER_BYTES + 2 * FIXED_BYTES];
};

enum { PEER = 1, ROOT = 2, TAG = 4, BYTES = 8, RECEIVED = 16, REQUEST = 32 };

static const struct form {
    const char *name;
    unsigned fields;
} forms[RANKLINE_OP_COUNT] = {[RANKLINE_OP_SEND] = {"send", PEER | TAG | BYTES | REQUEST},
                              [RANKLINE_OP_RECEIVE] = {"receive", PEER | TAG | BYTES | REQUEST},
                              [RANKLINE_OP_RECEIVE_POST] = {"post-receive", PEER | TAG | REQUEST},
                              [RANKLINE_OP_SEND_DONE] = {"send-done", REQUEST},
                              [RANKLINE_OP_CANCELLED] = {"cancelled", REQUEST},
                              [RANKLINE_OP_PROBE] = {"probe", PEER | TAG},
                              [RANKLINE_OP_COLLECTIVE] = {"collective", ROOT | BYTES | RECEIVED},
                              [RANKLINE_OP_COLLECTIVE_POST] = {"post-collective", REQUEST},
                              [RANKLINE_OP_COLLECTIVE_DONE] = {"collective-done", REQUEST},
                              [RANKLINE_OP_CREATE] = {"create", 0},
                              [RANKLINE_OP_DESTROY] = {"destroy", 0},
                              [RANKLINE_OP_ACCESS] = {"access", PEER | BYTES | RECEIVED | REQUEST},
                              [RANKLINE_OP_ACCESS_DONE] = {"access-done", REQUEST},
                              [RANKLINE_OP_SYNCHRONISE] = {"synchronise", PEER},
                              [RANKLINE_OP_IO] = {"io", BYTES | REQUEST},
                              [RANKLINE_OP_IO_DONE] = {"io-done", BYTES | REQUEST},
                              [RANKLINE_OP_ERROR] = {"error", 0},
                              [RANKLINE_OP_POLLS] = {"failed-polls", 0},
                              [RANKLINE_OP_REGION_BEGIN] = {"begin", 0},
                              [RANKLINE_OP_REGION_END] = {"end", 0},
                              [RANKLINE_OP_METRIC] = {"metric", 0}};

static void flush(struct printer *printer)
{
    fwrite(printer->buffer, 1, printer->next - printer->buffer, printer->file);
    printer->next = printer->buffer;
}

static inline void make_room(struct printer *printer)
{
    if (printer->next > printer->buffer + BUFFER_BYTES) flush(printer);
}

static inline void put(struct printer *printer, const char *text)
{
    printer->next = mempcpy(printer->next, text, strlen(text));
}

static void put_label(struct printer *printer, const struct label *label)
{
    if (printer->next - printer->buffer + label->size > BUFFER_BYTES) flush(printer);
    if (label->size > BUFFER_BYTES)
        fwrite(label->text, 1, label->size, printer->file);
    else
        printer->next = mempcpy(printer->next, label->text, label->size);
}

static inline void put_digits(struct printer *printer, uint64_t number, unsigned count)
{
    char *digit = printer->next += count;
#pragma GCC unroll 9
    for (; count; count--, number /= 10) *--digit = (char)('0' + number % 10);
}

static inline void put_number(struct printer *printer, const char *before, uint64_t number)
{
    unsigned count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10) count++;
    put(printer, before);
    put_digits(printer, number, count);
}

static inline void put_seconds(struct printer *printer, const char *before, uint64_t nanoseconds)
{
    put_number(printer, before, nanoseconds / 1000000000);
    put(printer, ".");
    put_digits(printer, nanoseconds % 1000000000, 9);
}

static inline void put_peer(struct printer *printer, const char *before, int32_t peer)
{
    static const char *const names[] = {"all", "any", "outside", "this-group"};
    put(printer, before);
    if (peer < 0)
        put(printer, names[-1 - peer]);
    else
        put_number(printer, "", peer);
}

static void write_site(FILE *file, const struct rankline_recording *recording, uint32_t site)
{
    const struct rankline_frame *frame = recording->sites[site].frames;
    fputc('\t', file);
    write_safely(file, site_function_name(recording, site));
    fputc('\t', file);
    write_safely(file, frame->function);
    fputc('\t', file);
    write_safely(file, frame->line ? basename(frame->file) : "-");
    if (frame->line) fprintf(file, ":%u", frame->line);
    fputc('\t', file);
}

static void write_object(FILE *file, const struct rankline_recording *recording, uint32_t number)
{
    const struct rankline_object *object = &recording->objects[number];
    if (!number) return;
    fputs(object->kind < RANKLINE_WINDOW    ? " comm="
          : object->kind == RANKLINE_WINDOW ? " window="
                                            : " file=",
          file);
    if (object->name[0])
        write_safely(file, object->name);
    else
        fprintf(file, "#%u", number);
}

static void write_region(FILE *file, const struct rankline_recording *recording, uint32_t region)
{
    fputs(" region=", file);
    write_safely(file, recording->regions[region].name);
}

static void write_metric(FILE *file, const struct rankline_recording *recording, uint32_t metric)
{
    fputs(" name=", file);
    write_safely(file, recording->metrics[metric].name);
}

static struct label *make_labels(const struct rankline_recording *recording, uint32_t count,
                                 void (*write)(FILE *, const struct rankline_recording *, uint32_t))
{
    struct label *labels = must(calloc(count + 1, sizeof *labels));
    for (uint32_t i = 0; i < count; i++) {
        FILE *file = must(open_memstream(&labels[i].text, &labels[i].size));
        write(file, recording, i);
        fclose(file);
    }
    return labels;
}

static void free_labels(struct label *labels)
{
    for (struct label *label = labels; label->text; label++) free(label->text);
    free(labels);
}

static void put_transfer(struct printer *printer, const struct rankline_operation *operation)
{
    unsigned fields = forms[operation->kind].fields;
    put_label(printer, &printer->objects[operation->object]);
    if (fields & PEER) put_peer(printer, " peer=", operation->peer);
    if (fields & ROOT && operation->peer != RANKLINE_PEER_NONE) put_peer(printer, " root=", operation->peer);
    if (fields & TAG) put_peer(printer, " tag=", operation->tag < 0 ? RANKLINE_PEER_ANY : operation->tag);
    if (fields & BYTES) put_number(printer, " bytes=", operation->bytes);
    if (fields & RECEIVED) put_number(printer, " received=", operation->received);
    if (fields & REQUEST && operation->request) put_number(printer, " request=", operation->request);
}

static void put_operation(struct printer *printer, const struct rankline_operation *operation)
{
    put(printer, forms[operation->kind].name);
    switch (operation->kind) {
    case RANKLINE_OP_ERROR: put_number(printer, " class=", operation->value); break;
    case RANKLINE_OP_POLLS:
        put(printer, " function=");
        const struct label *site = &printer->sites[operation->site];
        put_label(printer, &(struct label){site->text + 1, strcspn(site->text + 1, "\t")});
        put_number(printer, " count=", operation->count);
        put_seconds(printer, " inside=", operation->inside);
        break;
    case RANKLINE_OP_REGION_BEGIN: put_label(printer, &printer->regions[operation->object]); break;
    case RANKLINE_OP_REGION_END:
        put_label(printer, &printer->regions[operation->object]);
        put_seconds(printer, " elapsed=", operation->elapsed);
        break;
    case RANKLINE_OP_METRIC:
        put_label(printer, &printer->metrics[operation->object]);
        put_number(printer, " value=", operation->value);
        break;
    default: put_transfer(printer, operation);
    }
}

static void put_call(struct printer *printer, const struct rankline_stream *stream,
                     const struct rankline_call *call)
{
    make_room(printer);
    put_number(printer, "", stream->rank);
    put_number(printer, "\t", stream->thread);
    put_seconds(printer, "\t", call->start);
    put_seconds(printer, "\t", call->end - call->start);
    put_label(printer, &printer->sites[call->site]);
    if (call->flags & RANKLINE_CALL_UNFINISHED) put(printer, "unfinished");
    if (call->flags & RANKLINE_CALL_CONTINUED) put(printer, "continued");
    for (uint32_t i = 0; i < call->operation_count; i++) {
        make_room(printer);
        if (i || call->flags & RANKLINE_CALL_CONTINUED) put(printer, "; ");
        put_operation(printer, &call->operations[i]);
    }
    put(printer, "\n");
}

static void put_stream(struct printer *printer, const struct repairs *repairs, uint32_t stream)
{
    struct rankline_cursor *cursor = rankline_cursor_open(printer->recording, stream);
    struct repairs_place place = {.stream = stream};
    for (struct rankline_call *call;
         !ferror_unlocked(printer->file) && (call = rankline_cursor_next(cursor));) {
        if (repairs) repairs_apply(repairs, &place, call);
        put_call(printer, &printer->recording->streams[stream], call);
    }
    rankline_cursor_close(cursor);
}

void call_lines_write(FILE *file, const struct rankline_recording *recording, bool samples)
{
    /* Only between hosts can a message seem to arrive before it left. */
    struct repairs *repairs = recording->host_count > 1 ? repairs_find(recording) : NULL;
    struct printer *printer = must(calloc(1, sizeof *printer));
    printer->file = file;
    printer->recording = recording;
    printer->sites = make_labels(recording, recording->site_count, write_site);
    printer->objects = make_labels(recording, recording->object_count, write_object);
    printer->regions = make_labels(recording, recording->region_count, write_region);
    printer->metrics = make_labels(recording, recording->metric_count, write_metric);
    printer->next = printer->buffer;
    put(printer, "#rank\tthread\tstart_s\tduration_s\tfunction\tcaller\tsource\toperations\n");
    for (uint32_t stream = 0; stream < recording->stream_count; stream++)
        if (samples || recording->streams[stream].kind == RANKLINE_STREAM_CALLS)
            put_stream(printer, repairs, stream);
    flush(printer);
    free_labels(printer->sites);
    free_labels(printer->objects);
    free_labels(printer->regions);
    free_labels(printer->metrics);
    free(printer);
    repairs_free(repairs);
}
