/* Encodes protobuf fields. The caller sees to it that the buffer has room. */
#ifndef PROTOBUF_H
#define PROTOBUF_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum { WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, LONGEST_VARINT = 10 };

/* Each function writes at `at`, and returns where the next field goes. */
static inline uint8_t *protobuf_varint(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7) *at++ = (uint8_t)(value | 0x80);
    *at++ = (uint8_t)value;
    return at;
}

/* Serves unsigned, signed, boolean and enumerated fields alike. */
static inline uint8_t *protobuf_number(uint8_t *at, unsigned field, uint64_t value)
{
    return protobuf_varint(protobuf_varint(at, field << 3 | WIRE_VARINT), value);
}

static inline uint8_t *protobuf_fixed(uint8_t *at, unsigned field, uint64_t value)
{
    value = htole64(value);
    return mempcpy(protobuf_varint(at, field << 3 | WIRE_FIXED64), &value, sizeof value);
}

static inline uint8_t *protobuf_text(uint8_t *at, unsigned field, const char *text)
{
    size_t length = strlen(text);
    return mempcpy(protobuf_varint(protobuf_varint(at, field << 3 | WIRE_BYTES), length), text, length);
}

/* Starts a message. The result is also the `start` for protobuf_close. */
static inline uint8_t *protobuf_open(uint8_t *at, unsigned field)
{
    return protobuf_varint(at, field << 3 | WIRE_BYTES) + 1;
}

/* Nearly every length fits the one byte that was left for it. */
static inline uint8_t *protobuf_close(uint8_t *at, uint8_t *start)
{
    size_t length = (size_t)(at - start);
    if (length >= 0x80) {
        uint8_t encoded[LONGEST_VARINT];
        size_t extra = (size_t)(protobuf_varint(encoded, length) - encoded) - 1;
        memmove(start + extra, start, length);
        at += extra;
    }
    protobuf_varint(start - 1, length);
    return at;
}

#endif
