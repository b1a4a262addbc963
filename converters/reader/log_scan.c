#include "log_scan.h"

#include <pthread.h>

enum { SEARCH_BYTES = 16 << 10, HEADER_BYTES = sizeof(struct frame_header) };

/* The first sound header at or after `offset`, or the file's size. */
static uint64_t find_header(const struct raw_file *file, uint64_t offset)
{
    const uint32_t magic = FRAME_MAGIC;
    char block[SEARCH_BYTES + HEADER_BYTES];
    for (; offset + HEADER_BYTES <= file->size; offset += SEARCH_BYTES) {
        size_t size = earlier(sizeof block, file->size - offset);
        if (!raw_read(file, offset, block, size)) continue;
        const char *end = block + size;
        for (const char *at = block; (at = memmem(at, end - at, &magic, sizeof magic)); at++) {
            struct frame_header header;
            if (end - at < HEADER_BYTES) break;
            memcpy(&header, at, sizeof header);
            if (frame_header_valid(&header)) return offset + (at - block);
        }
    }
    return file->size;
}

/* Goes on after the bad header at `offset`. Bytes may be missing from the frame before it, so the search
 * starts inside that frame, which is dropped if another begins there. */
static uint64_t step_over_damage(struct log_scan *scan, const struct raw_file *file, uint64_t offset)
{
    const struct stored_frame *last = scan->frames.count ? &scan->frames.items[scan->frames.count - 1] : NULL;
    bool adjacent = last && last->offset + last->header.size == offset;
    uint64_t next = find_header(file, adjacent ? last->offset : offset + 1);
    if (next == offset) next = find_header(file, offset + 1);
    if (adjacent && next < offset) {
        offset = last->offset - HEADER_BYTES;
        scan->frames.count--;
    }
    struct rankline_span *hole = scan->holes.count ? &scan->holes.items[scan->holes.count - 1] : NULL;
    if (hole && hole->end == offset)
        hole->end = next;
    else
        *must(array_push(&scan->holes)) = (struct rankline_span){offset, next};
    return next;
}

void log_scan(struct log_scan *scan, const struct raw_file *file)
{
    for (uint64_t offset = 0; file->descriptor >= 0 && offset < file->size;) {
        struct frame_header header = {0};
        uint64_t payload = offset + HEADER_BYTES;
        bool sound = payload <= file->size && raw_read(file, offset, &header, sizeof header) &&
                     frame_header_valid(&header);
        if (sound && header.version > scan->version) scan->version = header.version;
        /* A later format may check its headers in another way. If it is only a flipped bit, the frames that
         * follow will tell. */
        if (offset == 0 && header.magic == FRAME_MAGIC && header.version > FORMAT_VERSION &&
            (sound || find_header(file, 1) == file->size)) {
            scan->version = header.version;
            return;
        }
        if (!sound || header.size > FRAME_BYTES_LIMIT || header.size > file->size - payload) {
            offset = step_over_damage(scan, file, offset);
            continue;
        }
        *must(array_push(&scan->frames)) = (struct stored_frame){.header = header, .offset = payload};
        offset = payload + header.size;
    }
}

void log_scan_free(struct log_scan *scan)
{
    array_free(&scan->frames);
    array_free(&scan->holes);
}

const void *log_payload(const struct raw_file *file, const struct stored_frame *frame, struct bytes *buffer)
{
    if (frame->memory) return frame->memory;
    must_exist(array_reserve(buffer, frame->header.size + 1) ? buffer : NULL);
    bool sound = raw_read(file, frame->offset, buffer->items, frame->header.size) &&
                 frame_payload_valid(&frame->header, buffer->items);
    return sound ? buffer->items : NULL;
}

bool log_unpack(const struct raw_file *file, const struct stored_frame *frame, struct bytes *content)
{
    struct bytes buffer = {0};
    const void *payload = log_payload(file, frame, &buffer);
    bool sound = payload && frame_unpack(content, (struct piece){payload, frame->header.size});
    array_free(&buffer);
    return sound;
}

const struct totals_image *log_totals_image(const struct bytes *content)
{
    struct piece rest = {content->items, content->count};
    const struct totals_image *image = note_take(&rest, sizeof *image);
    return image && note_take(&rest, image->count * sizeof *image->totals) ? image : NULL;
}

struct raw_file log_reopen(const struct reading *reading, uint32_t rank, const struct stored_frame *frame)
{
    if (frame->memory) return (struct raw_file){.descriptor = -1};
    struct raw_file log = raw_open_rank(reading, rank, "log");
    if (log.descriptor < 0) err(1, "raw/%u.log of %s can no longer be read", rank, reading->public.directory);
    return log;
}

void log_fail_on_chunk(const struct reading *reading, uint32_t rank, const struct stored_frame *chunk)
{
    static pthread_mutex_t first_only = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_only);
    errx(1,
         "raw/%u.%s of %s is damaged: its chunk of %u calls from %.9f to %.9f s cannot be decoded. Leave it "
         "out with --ranks, --from or --to to read the rest.",
         rank, chunk->memory ? "live" : "log", reading->public.directory, chunk->header.row_count,
         (double)chunk->span.start / 1e9, (double)chunk->span.end / 1e9);
}

struct stored_frame log_keep_frame(struct reading *reading, const void *frame)
{
    struct stored_frame stored = {0};
    memcpy(&stored.header, frame, HEADER_BYTES);
    stored.memory = reading_keep(reading, (const char *)frame + HEADER_BYTES, stored.header.size);
    return stored;
}

struct bytes log_read_notes(const struct reading *reading, const char *name)
{
    struct raw_file file = raw_open(reading->folder, name);
    struct log_scan scan = {0};
    struct bytes notes = {0}, content = {0};
    log_scan(&scan, &file);
    ARRAY_EACH(frame, &scan.frames) {
        if (frame->header.version != FORMAT_VERSION || !log_unpack(&file, frame, &content)) continue;
        if (content.count % 8 || notes.count + content.count > FRAME_BYTES_LIMIT) break;
        memcpy(must(array_extend(&notes, content.count)), content.items, content.count);
    }
    array_free(&content);
    log_scan_free(&scan);
    raw_close(&file);
    return notes;
}
