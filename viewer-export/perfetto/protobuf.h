/* Encodes protobuf fields into a buffer that is written out between top-level messages. */
#ifndef PROTOBUF_H
#define PROTOBUF_H

#include "array.h"
#include "must.h"
#include <endian.h>
#include <stdint.h>

struct protobuf {
    uint8_t *items;
    size_t count, capacity;
};

enum { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, LONGEST_FIELD_HEAD = 16 };

static inline uint8_t *protobuf_room(struct protobuf *buffer, size_t size)
{
    if (!array_reserve(buffer, buffer->count + size + LONGEST_FIELD_HEAD)) must_exist(NULL);
    return buffer->items + buffer->count;
}

static inline uint8_t *protobuf_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Serves unsigned, signed, boolean and enumerated fields alike. */
static inline void protobuf_number(struct protobuf *buffer, unsigned field, uint64_t value)
{
    uint8_t *at = protobuf_varint(protobuf_room(buffer, 0), field << 3 | WIRE_VARINT);
    buffer->count = (size_t)(protobuf_varint(at, value) - buffer->items);
}

static inline void protobuf_fixed(struct protobuf *buffer, unsigned field, uint64_t value)
{
    uint8_t *at = protobuf_varint(protobuf_room(buffer, 0), field << 3 | WIRE_FIXED64);
    value = htole64(value);
    buffer->count = (size_t)((uint8_t *)mempcpy(at, &value, sizeof value) - buffer->items);
}

static inline void protobuf_text(struct protobuf *buffer, unsigned field, const char *text)
{
    size_t length = strlen(text);
    uint8_t *at = protobuf_varint(protobuf_room(buffer, length), field << 3 | WIRE_BYTES);
    buffer->count = (size_t)((uint8_t *)mempcpy(protobuf_varint(at, length), text, length) - buffer->items);
}

/* Starts a message. Pass the result to protobuf_close. */
static inline size_t protobuf_open(struct protobuf *buffer, unsigned field)
{
    uint8_t *at = protobuf_varint(protobuf_room(buffer, 0), field << 3 | WIRE_BYTES);
    return buffer->count = (size_t)(at + 1 - buffer->items);
}

/* Nearly every length fits the one byte that was left for it. */
static inline void protobuf_close(struct protobuf *buffer, size_t start)
{
    size_t length = buffer->count - start;
    if (length >= 0x80) {
        uint8_t encoded[LONGEST_FIELD_HEAD];
        size_t extra = (size_t)(protobuf_varint(encoded, length) - encoded) - 1;
        protobuf_room(buffer, extra);
        memmove(buffer->items + start + extra, buffer->items + start, length);
        buffer->count += extra;
    }
    protobuf_varint(buffer->items + start - 1, length);
}

#endif
