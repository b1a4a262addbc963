/* Streams of rows, and what becomes of a full chunk: compressed into the log, or folded into the totals. One
 * thread at a time writes a stream. These functions take the lock. */
#ifndef STREAM_H
#define STREAM_H

#include "codec.h"

struct stream {
    struct live_slot *slot;
    struct encoder *encoder;
    uint32_t thread;
};

struct stream_policy {
    bool trace;    /* else all is folded */
    bool filtered; /* some rows are flagged untraced */
    uint64_t max_size;
};

/* Before the first stream. False if there is no memory. */
bool streams_start(struct stream_policy policy);

/* Starts a new stream of the calling thread, or of thread number `thread`, in a zeroed or closed `stream`. */
bool stream_open(struct stream *stream, enum rankline_stream_kind kind, uint32_t thread,
                 uint32_t system_thread_id);

/* Where the next row goes. There is always room for one with STREAM_SPARE_OPERATIONS. */
enum { STREAM_SPARE_OPERATIONS = 8 };
static inline struct rankline_call *stream_next_row(const struct live_slot *slot)
{
    return (struct rankline_call *)(slot->rows + (uint32_t)slot->commit);
}

/* Commits the row at stream_next_row. True if the stream must now be sealed. */
static inline bool stream_commit(struct live_slot *slot, size_t size)
{
    uint64_t commit = slot->commit + size;
    __atomic_store_n(&slot->commit, commit, __ATOMIC_RELEASE);
    return (uint32_t)commit > CHUNK_BYTES - sizeof(struct rankline_call) -
                                  STREAM_SPARE_OPERATIONS * sizeof(struct rankline_operation);
}

/* Stores the open chunk and starts the next. */
void stream_seal(struct stream *stream);

/* Seals, and leaves the slot and the encoder for a later stream_open. */
void stream_close(struct stream *stream);

/* Forgets the totals of all that began before `time`. */
void streams_reset(uint64_t time);

/* Stores every stream's open chunk and the totals; later rows go nowhere. True if the log has them all. */
bool streams_finish(void);

#endif
