#include "packets.h"

#include "digest.h"
#include "must.h"
#include "protobuf.h"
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

enum { STATE_CLEARED = 1, NEEDS_STATE = 2, SEQUENCE = 1 };

/* A packet has at most two texts, and a few numbers. */
enum { WRITE_SIZE = 1 << 18, LONGEST_PACKET = 2 * LONGEST_SHOWN_TEXT + 1024 };

static void write_out(struct packets *packets)
{
    size_t size = (size_t)(packets->at - packets->buffer);
    if (!ferror(packets->file)) fwrite(packets->buffer, 1, size, packets->file);
    packets->size += size;
    packets->at = packets->buffer;
}

static inline uint8_t *open_packet(struct packets *packets, unsigned flags)
{
    packets->packet = protobuf_open(packets->at, TRACE_PACKET);
    uint8_t *at = protobuf_number(packets->packet, PACKET_SEQUENCE, SEQUENCE);
    return flags ? protobuf_number(at, PACKET_FLAGS, flags) : at;
}

static inline void close_packet(struct packets *packets, uint8_t *at)
{
    packets->at = protobuf_close(at, packets->packet);
    if (packets->at >= packets->buffer + WRITE_SIZE) write_out(packets);
}

static uint8_t *add_text(uint8_t *at, unsigned field, const char *text)
{
    char *shown = export_text(text);
    at = protobuf_text(at, field, shown);
    free(shown);
    return at;
}

void packets_begin(struct packets *packets)
{
    packets->at = packets->buffer = must(malloc(WRITE_SIZE + LONGEST_PACKET));
    close_packet(packets, open_packet(packets, STATE_CLEARED));
}

void packets_end(struct packets *packets)
{
    write_out(packets);
    free(packets->buffer);
    table_free(&packets->interned);
}

uint64_t packets_intern(struct packets *packets, enum intern_table table, const char *text)
{
    uint64_t key = digest_text(text, table);
    struct interned *entry = must(table_put(&packets->interned, &key));
    if (entry->number) return entry->number;
    entry->number = packets->interned.count;
    uint8_t *data = protobuf_open(open_packet(packets, NEEDS_STATE), PACKET_INTERNED);
    uint8_t *item = protobuf_open(data, table);
    uint8_t *at = protobuf_number(item, INTERNED_NUMBER, entry->number);
    at = add_text(at, INTERNED_TEXT, text);
    close_packet(packets, protobuf_close(protobuf_close(at, item), data));
    return entry->number;
}

static uint8_t *open_track(struct packets *packets, uint64_t track)
{
    packets->event = protobuf_open(open_packet(packets, 0), PACKET_TRACK);
    return protobuf_number(packets->event, TRACK_UUID, track);
}

static void close_track(struct packets *packets, uint8_t *at, uint8_t *details)
{
    packets->at = protobuf_close(at, details);
    event_close(packets);
}

void packets_process(struct packets *packets, uint64_t track, uint32_t process, const char *name,
                     const char *label)
{
    uint8_t *details = protobuf_open(open_track(packets, track), TRACK_PROCESS);
    uint8_t *at = protobuf_number(details, PROCESS_PID, process);
    at = add_text(at, PROCESS_NAME, name);
    close_track(packets, add_text(at, PROCESS_LABEL, label), details);
}

void packets_thread(struct packets *packets, uint64_t track, uint32_t process, uint32_t thread,
                    const char *name)
{
    uint8_t *details = protobuf_open(open_track(packets, track), TRACK_THREAD);
    uint8_t *at = protobuf_number(details, THREAD_PID, process);
    at = protobuf_number(at, THREAD_TID, thread);
    close_track(packets, add_text(at, THREAD_NAME, name), details);
}

void packets_counter(struct packets *packets, uint64_t track, uint64_t parent, const char *name,
                     const char *unit)
{
    uint8_t *at = protobuf_number(open_track(packets, track), TRACK_PARENT, parent);
    uint8_t *details = protobuf_open(add_text(at, TRACK_NAME, name), TRACK_COUNTER);
    close_track(packets, *unit ? add_text(details, COUNTER_UNIT_NAME, unit) : details, details);
}

void event_open(struct packets *packets, uint64_t track, uint64_t time, enum event_type type, uint64_t name)
{
    uint8_t *at = protobuf_number(open_packet(packets, name ? NEEDS_STATE : 0), PACKET_TIME, time);
    at = packets->event = protobuf_open(at, PACKET_EVENT);
    at = protobuf_number(at, EVENT_TYPE, type);
    at = protobuf_number(at, EVENT_TRACK, track);
    packets->at = name ? protobuf_number(at, EVENT_NAME, name) : at;
}

static inline void add_argument(struct packets *packets, uint64_t name, unsigned field, uint64_t value)
{
    uint8_t *argument = protobuf_open(packets->at, EVENT_ARGUMENT);
    uint8_t *at = protobuf_number(argument, ARGUMENT_NAME, name);
    packets->at = protobuf_close(protobuf_number(at, field, value), argument);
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
    packets->at = protobuf_fixed(packets->at, ends ? EVENT_FLOW_END : EVENT_FLOW, flow);
}

void event_value(struct packets *packets, uint64_t value)
{
    packets->at = protobuf_number(packets->at, EVENT_VALUE, value);
}

void event_close(struct packets *packets)
{
    close_packet(packets, protobuf_close(packets->at, packets->event));
}
