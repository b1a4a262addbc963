#include "frame.h"

#include "digest.h"
#include <zstd.h>

static uint32_t header_checksum(const struct frame_header *header)
{
    return (uint32_t)digest_bytes(header, offsetof(struct frame_header, header_checksum), 0);
}

void frame_finish(struct frame_header *header, const void *payload)
{
    header->magic = FRAME_MAGIC;
    header->version = FORMAT_VERSION;
    header->payload_checksum = (uint32_t)digest_bytes(payload, header->size, 0);
    header->header_checksum = header_checksum(header);
}

bool frame_header_valid(const struct frame_header *header)
{
    return header->magic == FRAME_MAGIC && header->header_checksum == header_checksum(header);
}

bool frame_payload_valid(const struct frame_header *header, const void *payload)
{
    return header->payload_checksum == (uint32_t)digest_bytes(payload, header->size, 0);
}

bool frame_pack(struct bytes *frame, enum frame_kind kind, uint32_t sequence, struct piece content)
{
    struct frame_header header = {.kind = kind, .sequence = sequence};
    size_t bound = ZSTD_compressBound(content.size);
    if (content.size > FRAME_BYTES_LIMIT || !array_reserve(frame, sizeof header + bound)) return false;
    uint8_t *payload = frame->items + sizeof header;
    size_t size = ZSTD_compress(payload, bound, content.bytes, content.size, 1);
    if (ZSTD_isError(size)) return false;
    header.size = size;
    frame_finish(&header, payload);
    memcpy(frame->items, &header, sizeof header);
    frame->count = sizeof header + size;
    return true;
}

bool frame_unpack(struct bytes *content, struct piece payload)
{
    unsigned long long size = ZSTD_getFrameContentSize(payload.bytes, payload.size);
    if (size > FRAME_BYTES_LIMIT || !array_reserve(content, size + 1)) return false;
    content->count = size;
    return ZSTD_decompress(content->items, size, payload.bytes, payload.size) == size;
}
