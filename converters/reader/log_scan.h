/* Finds the frames of a log, stepping over whatever is damaged, and reads their payloads. */
#ifndef LOG_SCAN_H
#define LOG_SCAN_H

#include "reading.h"

struct log_scan {
    struct stored_frames frames;       /* with sound headers; their payloads are not checked yet */
    ARRAY(struct rankline_span) holes; /* byte ranges that are no frame */
    unsigned version;                  /* the highest that was met */
};

/* Reads only the headers, unless there is damage. Linear in the file's size. */
void log_scan(struct log_scan *scan, const struct raw_file *file);
void log_scan_free(struct log_scan *scan);

/* A frame's payload, in `buffer` unless it is in memory already. NULL if it fails its checksum. */
const void *log_payload(const struct raw_file *file, const struct stored_frame *frame, struct bytes *buffer);
/* Replaces `content` with that of a frame of notes or totals. False if it is damaged. */
bool log_unpack(const struct raw_file *file, const struct stored_frame *frame, struct bytes *content);
/* The image that `content` holds, or NULL if it is not all there. */
const struct totals_image *log_totals_image(const struct bytes *content);

/* Opens the log that a frame is in, if it is in one, after the recording has been opened. Failure ends the
 * process, since a result without the frame would pass for a whole one. */
struct raw_file log_reopen(const struct reading *reading, uint32_t rank, const struct stored_frame *frame);

/* Copies a whole frame into the recording's memory. */
struct stored_frame log_keep_frame(struct reading *reading, const void *frame);

/* The notes of all sound frames of a small file in raw/, one after another. Empty if there is none. */
struct bytes log_read_notes(const struct reading *reading, const char *name);

/* Ends the process, naming a chunk that passed for sound on opening and then did not decode. */
void log_fail_on_chunk(const struct reading *reading, uint32_t rank, const struct stored_frame *chunk);

#endif
