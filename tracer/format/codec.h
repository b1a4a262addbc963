/* Turns the rows of a chunk into a frame, and back. Times come back rounded down to a tick; all else is
 * exact. Each frame decodes by itself. */
#ifndef CODEC_H
#define CODEC_H

#include "frame.h"

/* Keeps its working memory from chunk to chunk. NULL if there is no memory. */
struct encoder *encoder_create(void);
void encoder_destroy(struct encoder *encoder);

/* Takes now the page faults that would else double the time of the first chunk. */
void encoder_warm_up(struct encoder *encoder);

/* Encodes up to CHUNK_BYTES of rows, leaving out those flagged untraced. `header` brings stream, stream_kind
 * and sequence; `tick` is in clock counts. Returns the whole frame, which lasts until the next use of the
 * encoder, or a size of 0 if there is no memory. */
struct piece encoder_encode(struct encoder *encoder, struct frame_header header, struct piece rows,
                            uint32_t tick);

/* Holds one chunk's columns, a few bytes a row, and decodes rows as they are asked for. */
struct decoder *decoder_create(void);
void decoder_destroy(struct decoder *decoder);

/* Starts on a chunk; the payload is not needed afterwards. False if it is malformed. */
bool decoder_start(struct decoder *decoder, const struct frame_header *header, const void *payload);

/* The next row, which the caller may change and which lasts until the next call. NULL at the end, or early if
 * the chunk is malformed. Times never decrease, but no other field is checked for sense. */
struct rankline_call *decoder_next(struct decoder *decoder);

/* Trades time for memory: keeps only what the next `rows` rows need, so that decoder_next ends after them.
 * False if there is no memory. */
bool decoder_trim(struct decoder *decoder, uint32_t rows);
/* Whether the chunk has rows after those that were kept. */
bool decoder_is_trimmed(const struct decoder *decoder);
/* Goes on with these, once the kept ones are taken. It needs the same chunk again. */
bool decoder_resume(struct decoder *decoder, const struct frame_header *header, const void *payload);

#endif
