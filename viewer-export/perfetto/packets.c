#include "packets.h"

#include "digest.h"
#include "wording.h"

/* Field numbers, by message. */
enum { TRACE_PACKET = 1 };
enum {
    PACKET_TIME = 8,
    PACKET_SEQUENCE = 10,
    PACKET_EVENT = 11,
    PACKET_INTERNED = 12,
    PACKET_FLAGS = 13,
    PACKET_TRACK = 60
};
enum { INTERNED_NUMBER = 1, INTERNED_TEXT = 2 };
enum {
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8
};
enum { PROCESS_PID = 1, PROCESS_NAME = 6, PROCESS_LABEL = 8 };
enum { THREAD_PID = 1, THREAD_TID = 2, THREAD_NAME = 5 };
enum { COUNTER_UNIT_NAME = 6 };
enum {
    EVENT_ARGUMENT = 4,
    EVENT_TYPE = 9,
    EVENT_NAME = 10,
    EVENT_TRACK = 11,
    EVENT_VALUE = 30,
    EVENT_FLOW = 47,
    EVENT_FLOW_END = 48
};
enum { ARGUMENT_NAME = 1, ARGUMENT_NUMBER = 4, ARGUMENT_TEXT = 17 };

enum { STATE_CLEARED = 1, NEEDS_STATE = 2, SEQUENCE = 1, WRITE_SIZE = 1 << 18 };

static void write_out(struct packets *packets)
{
    if (!ferror(packets->file)) fwrite(packets->buffer.items, 1, packets->buffer.count, packets->file);
    packets->size += packets->buffer.count;
    packets->buffer.count = 0;
}

static struct protobuf *open_packet(struct packets *packets, unsigned flags)
{
    packets->packet = protobuf_open(&packets->buffer, TRACE_PACKET);
    protobuf_number(&packets->buffer, PACKET_SEQUENCE, SEQUENCE);
    if (flags) protobuf_number(&packets->buffer, PACKET_FLAGS, flags);
    return &packets->buffer;
}

static void close_packet(struct packets *packets)
{
    protobuf_close(&packets->buffer, packets->packet);
    if (packets->buffer.count >= WRITE_SIZE) write_out(packets);
}

static void add_text(struct protobuf *buffer, unsigned field, const char *text)
{
    char *shown = export_text(text);
    protobuf_text(buffer, field, shown);
    free(shown);
}

void packets_begin(struct packets *packets)
{
    open_packet(packets, STATE_CLEARED);
    close_packet(packets);
}

void packets_end(struct packets *packets)
{
    write_out(packets);
    array_free(&packets->buffer);
    table_free(&packets->interned);
}

uint64_t packets_intern(struct packets *packets, enum intern_table table, const char *text)
{
    uint64_t key = digest_text(text, table);
    struct interned *entry = must(table_put(&packets->interned, &key));
    if (entry->number) return entry->number;
    entry->number = packets->interned.count;
    struct protobuf *buffer = open_packet(packets, NEEDS_STATE);
    size_t data = protobuf_open(buffer, PACKET_INTERNED), item = protobuf_open(buffer, table);
    protobuf_number(buffer, INTERNED_NUMBER, entry->number);
    add_text(buffer, INTERNED_TEXT, text);
    protobuf_close(buffer, item);
    protobuf_close(buffer, data);
    close_packet(packets);
    return entry->number;
}

static struct protobuf *open_track(struct packets *packets, uint64_t track)
{
    struct protobuf *buffer = open_packet(packets, 0);
    packets->event = protobuf_open(buffer, PACKET_TRACK);
    protobuf_number(buffer, TRACK_UUID, track);
    return buffer;
}

static void close_track(struct packets *packets, size_t details)
{
    protobuf_close(&packets->buffer, details);
    event_close(packets);
}

void packets_process(struct packets *packets, uint64_t track, uint32_t process, const char *name,
                     const char *label)
{
    struct protobuf *buffer = open_track(packets, track);
    size_t details = protobuf_open(buffer, TRACK_PROCESS);
    protobuf_number(buffer, PROCESS_PID, process);
    add_text(buffer, PROCESS_NAME, name);
    add_text(buffer, PROCESS_LABEL, label);
    close_track(packets, details);
}

void packets_thread(struct packets *packets, uint64_t track, uint32_t process, uint32_t thread,
                    const char *name)
{
    struct protobuf *buffer = open_track(packets, track);
    size_t details = protobuf_open(buffer, TRACK_THREAD);
    protobuf_number(buffer, THREAD_PID, process);
    protobuf_number(buffer, THREAD_TID, thread);
    add_text(buffer, THREAD_NAME, name);
    close_track(packets, details);
}

void packets_counter(struct packets *packets, uint64_t track, uint64_t parent, const char *name,
                     const char *unit)
{
    struct protobuf *buffer = open_track(packets, track);
    protobuf_number(buffer, TRACK_PARENT, parent);
    add_text(buffer, TRACK_NAME, name);
    size_t details = protobuf_open(buffer, TRACK_COUNTER);
    if (*unit) add_text(buffer, COUNTER_UNIT_NAME, unit);
    close_track(packets, details);
}

void event_open(struct packets *packets, uint64_t track, uint64_t time, enum event_type type, uint64_t name)
{
    struct protobuf *buffer = open_packet(packets, name ? NEEDS_STATE : 0);
    protobuf_number(buffer, PACKET_TIME, time);
    packets->event = protobuf_open(buffer, PACKET_EVENT);
    protobuf_number(buffer, EVENT_TYPE, type);
    protobuf_number(buffer, EVENT_TRACK, track);
    if (name) protobuf_number(buffer, EVENT_NAME, name);
}

static void add_argument(struct packets *packets, uint64_t name, unsigned field, uint64_t value)
{
    size_t argument = protobuf_open(&packets->buffer, EVENT_ARGUMENT);
    protobuf_number(&packets->buffer, ARGUMENT_NAME, name);
    protobuf_number(&packets->buffer, field, value);
    protobuf_close(&packets->buffer, argument);
}

void event_number(struct packets *packets, uint64_t name, int64_t value)
{
    add_argument(packets, name, ARGUMENT_NUMBER, (uint64_t)value);
}

void event_text(struct packets *packets, uint64_t name, uint64_t text)
{
    add_argument(packets, name, ARGUMENT_TEXT, text);
}

void event_flow(struct packets *packets, uint64_t flow, bool ends)
{
    protobuf_fixed(&packets->buffer, ends ? EVENT_FLOW_END : EVENT_FLOW, flow);
}

void event_value(struct packets *packets, uint64_t value)
{
    protobuf_number(&packets->buffer, EVENT_VALUE, value);
}

void event_close(struct packets *packets)
{
    protobuf_close(&packets->buffer, packets->event);
    close_packet(packets);
}
