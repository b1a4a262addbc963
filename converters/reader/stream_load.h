/* Brings together a rank's sealed chunks, its open ones and its totals, so that each call is there once. */
#ifndef STREAM_LOAD_H
#define STREAM_LOAD_H

#include "live_scan.h"
#include "log_scan.h"

/* One rank's files while it is being loaded. */
struct rank_files {
    uint32_t rank;
    struct raw_file log;
    int log_error, live_error; /* errno, if it could not be opened */
    struct log_scan scan;
    struct live_scan live;
    struct bytes notes;
    unsigned bad_note_frames;
    bool notes_lost;
};

/* Adds the rank's streams: those `declared` in its notes, and any other that has rows. */
void stream_load(struct reading *reading, struct rank_files *files, const struct note_stream *declared,
                 size_t declared_count);

/* Adds an empty stream for thread 0 of a rank that cannot be read. */
void stream_load_missing(struct reading *reading, uint32_t rank);

#endif
