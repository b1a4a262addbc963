/* Streams of samples and readings. They fill slowly, so they are sealed early and share one encoder, and a
 * hundred threads cost little memory. These functions need the lock. */
#ifndef SLOW_STREAM_H
#define SLOW_STREAM_H

#include "sites.h"
#include "stream.h"

/* NULL if it cannot be opened. */
struct stream *slow_stream_open(enum rankline_stream_kind kind, uint32_t thread, uint32_t system_thread_id);

/* Adds an instant with at most STREAM_SPARE_OPERATIONS. */
void slow_stream_add(struct stream *stream, site_word site, uint64_t time,
                     const struct rankline_operation *operations, size_t count);

void slow_stream_close(struct stream *stream);

#endif
