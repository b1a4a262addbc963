/* Makes and checks the frames of a log. */
#ifndef FRAME_H
#define FRAME_H

#include "array.h"
#include "layout.h"
#include "notes.h"

struct bytes {
    uint8_t *items;
    size_t count, capacity;
};

/* Fills in the magic, version and checksums of a header that `size` bytes of payload follow. */
void frame_finish(struct frame_header *header, const void *payload);

/* Replaces `frame` with a whole frame of notes or totals. False if there is no memory. */
bool frame_pack(struct bytes *frame, enum frame_kind kind, uint32_t sequence, struct piece content);

/* Replaces `content` with what frame_pack was given. False if the payload is wrong or too large. */
bool frame_unpack(struct bytes *content, struct piece payload);

/* Whether the magic and the header's checksum hold. The version is the caller's to judge. */
bool frame_header_valid(const struct frame_header *header);
bool frame_payload_valid(const struct frame_header *header, const void *payload);

#endif
