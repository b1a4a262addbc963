/* The files of a recording. The tracer and the tools meet here and nowhere else; docs/format.md explains it.
 * Everything is little-endian.
 *
 *   raw/<rank>.log    frames, only ever appended: notes, sealed chunks, and totals at the end
 *   raw/<rank>.live   a shared mapping with what is not yet in the log; removed when the rank ends cleanly
 *   raw/launcher.log  one frame of notes, if `rankline run` saw the job end
 */
#ifndef LAYOUT_H
#define LAYOUT_H

#include <assert.h>
#include <rankline/call.h>
#include <stddef.h>

enum {
    FORMAT_VERSION = 1,
    FRAME_MAGIC = 0x464C4B52, /* "RKLF" */
    LIVE_MAGIC = 0x4C4C4B52,  /* "RKLL" */

    CHUNK_BYTES = 1 << 20,         /* of rows, before they are sealed */
    FRAME_BYTES_LIMIT = 256 << 20, /* of notes or totals in one frame, packed or not */
    LIVE_NOTE_BYTES = 128 << 10,
    LIVE_INTENTS = 64,
    LIVE_REGIONS = 64
};

enum frame_kind {
    /* Notes (notes.h), packed by zstd. Written twice with one sequence number, so that one damaged frame
     * costs no definition. */
    FRAME_NOTES,
    FRAME_CHUNK, /* rows of one stream (codec.h) */
    FRAME_TOTALS /* a totals_image, packed by zstd */
};

struct frame_header {
    uint32_t magic;
    uint16_t version; /* magic and version keep their places in every release */
    uint8_t kind;
    uint8_t stream_kind;
    uint32_t size;     /* of the payload that follows */
    uint32_t stream;   /* of a chunk */
    uint32_t sequence; /* counts a stream's chunks, or the rank's frames of notes, from 0 */
    uint32_t row_count;
    uint64_t start, end; /* of a chunk's rows, in clock counts */
    uint32_t payload_checksum;
    uint32_t header_checksum; /* of all that precedes it */
};
static_assert(sizeof(struct frame_header) == 48, "part of the format");
static_assert(sizeof(struct rankline_call) == 24 && sizeof(struct rankline_operation) == 32, "likewise");

/* A row is a rankline_call with its operations. Rows follow each other with no gap. */
static inline size_t row_size(const struct rankline_call *row)
{
    return sizeof *row + row->operation_count * sizeof *row->operations;
}

/* What became of a rank, as far as it could say so itself. */
enum live_ending { LIVE_RUNNING, LIVE_ENDED, LIVE_EXITED, LIVE_ABORTED };

struct rank_state {
    uint32_t ending; /* live_ending */
    int32_t status;
    uint64_t ended;    /* clock count */
    uint32_t troubles; /* rankline_trouble */
    int32_t trouble_errno;
    uint64_t trace_end; /* the clock count from which only totals were kept, or 0 */
};

/* The live file is a row of extents, each mapped by itself. A size of 0 ends the row. */
enum extent_kind { EXTENT_HEADER, EXTENT_SLOT, EXTENT_TOTALS };

struct extent {
    uint32_t magic;
    uint16_t version;
    uint16_t kind;
    uint64_t size; /* with this header */
};

/* A sequence number and a length in one word, so that one store commits a row or starts the next chunk. */
static inline uint64_t commit_word(uint32_t sequence, uint32_t length)
{
    return (uint64_t)sequence << 32 | length;
}

struct live_header {
    struct extent extent;
    struct rank_state state;
    uint64_t commit; /* of `notes`. They are stale if the log has a frame of notes with this sequence. */
    uint8_t notes[LIVE_NOTE_BYTES];
};

struct live_region {
    uint32_t region;
    uint32_t unrecorded; /* it began during a pause, and has no rows */
    uint64_t start;
    uint64_t inside; /* the slot's `inside` when the region began */
};

/* One stream's open chunk. A thread that ends leaves its slot to the next. */
struct live_slot {
    struct extent extent;
    uint32_t stream; /* from 1, unique within the rank; 0 while the slot is free */
    uint32_t stream_kind;
    /* Of `rows`. Rows without RANKLINE_CALL_UNTRACED are stale if the log has this stream and sequence, or
     * if the totals say so. Rows with that flag are stale only if the totals say so. */
    uint64_t commit; /* a last row of polls may reach one operation past it, and is then whole */
    uint64_t inside; /* clock counts in MPI calls so far */
    /* The latest call. It is over, whatever `in_call` says, if the last row ends after `start`. */
    uint64_t start;
    uint32_t site;
    uint16_t in_call;
    /* Above LIVE_INTENTS if some are left out. For a poll they hold only if the last row is a run of polls,
     * and then they cover the run. */
    uint16_t intent_count;
    struct rankline_intent intents[LIVE_INTENTS];
    uint64_t region_count; /* above LIVE_REGIONS if the innermost are left out */
    struct live_region regions[LIVE_REGIONS];
    uint8_t rows[CHUNK_BYTES];
};

/* All that the rank has folded, in clock counts. Of the images in the live file and the log, the one with the
 * highest generation holds. An EXTENT_TOTALS has one image after its header. */
struct totals_image {
    uint64_t generation;       /* 0 while it is being written */
    uint32_t stream, sequence; /* the chunk that was folded last */
    uint32_t whole;            /* all of that chunk was folded, not only its untraced rows */
    uint32_t count;
    struct rankline_total totals[];
};

#endif
