#include "slow_stream.h"

enum { SEAL_BYTES = 64 << 10 };

static ARRAY(struct stream *) spare;
static struct encoder *encoder;

static void keep_spare(struct stream *stream)
{
    struct stream **place = array_push(&spare);
    if (place) *place = stream;
}

struct stream *slow_stream_open(enum rankline_stream_kind kind, uint32_t thread, uint32_t system_thread_id)
{
    struct stream *stream = spare.count ? spare.items[--spare.count] : calloc(1, sizeof *stream);
    if (!stream || stream_open(stream, kind, thread, system_thread_id)) return stream;
    keep_spare(stream);
    return NULL;
}

static void with_encoder(void (*store)(struct stream *), struct stream *stream)
{
    stream->encoder = encoder;
    store(stream);
    encoder = stream->encoder;
}

void slow_stream_add(struct stream *stream, site_word site, uint64_t time,
                     const struct rankline_operation *operations, size_t count)
{
    struct rankline_call *row = stream_next_row(stream->slot);
    *row = (struct rankline_call){time, time, site, site >> 32, count};
    for (size_t i = 0; i < count; i++) row->operations[i] = operations[i];
    stream_commit(stream->slot, row_size(row));
    if ((uint32_t)stream->slot->commit >= SEAL_BYTES) with_encoder(stream_seal, stream);
}

void slow_stream_close(struct stream *stream)
{
    with_encoder(stream_close, stream);
    keep_spare(stream);
}
