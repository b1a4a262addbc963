#include "live_scan.h"

#include "log_scan.h"
#include <sys/stat.h>

/* A busy rank may move on during every attempt. What is then left out is only its newest rows. */
enum { ATTEMPTS = 8, SLOT_HEAD = offsetof(struct live_slot, rows) };

/* A last row of polls gains operations in place, also between our readings of its length and of the row. */
enum { POLL_GROWTH = 64 * sizeof(struct rankline_operation) };

static bool read_bytes(const struct raw_file *file, uint64_t offset, size_t size, struct bytes *to)
{
    to->count = 0;
    if (size > FRAME_BYTES_LIMIT || offset + size > file->size) return false;
    if (raw_read(file, offset, must(array_extend(to, size)), size)) return true;
    to->count = 0;
    return false;
}

/* Whether the slot still has the chunk that was copied, so that nothing overwrote or folded it unseen. */
static bool slot_unchanged(const struct raw_file *file, const struct slot_copy *copy)
{
    struct {
        uint32_t stream, kind;
        uint64_t commit;
    } now;
    return raw_read(file, copy->offset + offsetof(struct live_slot, stream), &now, sizeof now) &&
           now.stream == copy->slot->stream && now.commit >> 32 == copy->slot->commit >> 32;
}

/* Keeps the committed rows up to the first that makes no sense, since these have no checksum. False if one
 * did not. */
static bool keep_sound_rows(struct slot_copy *copy, size_t committed)
{
    size_t size = copy->rows.count, at = 0;
    bool polling = false;
    for (uint64_t time = 0; at < committed && size - at >= sizeof(struct rankline_call);) {
        struct rankline_call *row = (struct rankline_call *)(copy->rows.items + at);
        size_t limit = row->flags & RANKLINE_CALL_POLLS ? size : earlier(size, committed);
        if (row_size(row) > limit - at || !row->site || row->end > TIME_LIMIT) break;
        /* A thread that changes core can see its cycle counter step back a little. */
        row->start = later(earlier(row->start, row->end), time);
        time = row->end = later(row->end, row->start);
        if (!polling) copy->polls_start = row->start;
        polling = row->flags & RANKLINE_CALL_POLLS;
        copy->last_row = at;
        at += row_size(row);
    }
    copy->rows.count = at;
    return at >= committed;
}

static bool copy_slot(struct live_scan *scan, const struct raw_file *file, uint64_t offset)
{
    struct slot_copy copy = {.offset = offset, .slot = must(malloc(sizeof *copy.slot))};
    memset(copy.slot, 0, SLOT_HEAD);
    bool settled = false;
    size_t length = 0;
    for (int attempt = 0; attempt < ATTEMPTS && !settled; attempt++) {
        if (!raw_read(file, offset, copy.slot, SLOT_HEAD)) break;
        length = copy.slot->stream ? (uint32_t)copy.slot->commit : 0;
        /* Of a file that was cut, take the rows that are left. */
        uint32_t present =
            earlier(earlier(length + POLL_GROWTH, CHUNK_BYTES), file->size - offset - SLOT_HEAD);
        read_bytes(file, offset + SLOT_HEAD, present, &copy.rows);
        settled = slot_unchanged(file, &copy);
    }
    bool sound = keep_sound_rows(&copy, settled ? length : 0);
    if (copy.slot->stream) {
        *must(array_push(&scan->slots)) = copy;
    } else {
        free(copy.slot);
        array_free(&copy.rows);
    }
    return sound;
}

/* An extent of totals, with its image's header as last seen. */
struct image_sight {
    struct rankline_span place;
    uint64_t generation;
    uint32_t stream, sequence, count;
};

/* A running rank adds extents, so the walk over them is taken up again. */
struct walk {
    struct raw_file file;
    uint64_t offset;
    ARRAY(struct image_sight) images;
};

/* Copies the slots and lists the images that lie further on. */
static void walk_on(struct live_scan *scan, struct walk *walk)
{
    struct raw_file *file = &walk->file;
    struct extent extent;
    for (; raw_read(file, walk->offset, &extent, sizeof extent) && extent.size; walk->offset += extent.size) {
        uint64_t offset = walk->offset;
        bool is_slot = extent.kind == EXTENT_SLOT;
        size_t least = is_slot ? sizeof(struct live_slot) : sizeof extent + sizeof(struct totals_image);
        if (extent.magic != LIVE_MAGIC || extent.size < least || extent.size > TIME_LIMIT) {
            scan->damaged = true;
            break;
        }
        struct stat now;
        if (offset + extent.size > file->size && fstat(file->descriptor, &now) == 0) file->size = now.st_size;
        if (offset + extent.size > file->size) scan->damaged = true;
        if (is_slot && offset + SLOT_HEAD <= file->size && !copy_slot(scan, file, offset))
            scan->damaged = true;
        if (extent.kind == EXTENT_TOTALS)
            must(array_push(&walk->images))->place =
                (struct rankline_span){offset + sizeof extent, offset + extent.size};
    }
}

/* False if the image has changed since the last look. */
static bool look_again(const struct raw_file *file, struct image_sight *sight)
{
    struct totals_image now;
    if (!raw_read(file, sight->place.start, &now, sizeof now)) return true;
    bool same =
        now.generation == sight->generation && now.stream == sight->stream && now.sequence == sight->sequence;
    *sight = (struct image_sight){sight->place, now.generation, now.stream, now.sequence, now.count};
    return same;
}

static uint64_t generation_held(const struct live_scan *scan)
{
    const struct totals_image *held = log_totals_image(&scan->totals);
    return held ? held->generation : 0;
}

/* Takes an image if it is newer than the one in hand. False if it was rewritten meanwhile. */
static bool copy_image(struct live_scan *scan, const struct raw_file *file, struct image_sight *sight)
{
    if (sight->generation <= generation_held(scan)) return true;
    struct bytes copy = {0};
    size_t size = sizeof(struct totals_image) + sight->count * sizeof(struct rankline_total);
    bool whole =
        sight->place.start + size <= sight->place.end && read_bytes(file, sight->place.start, size, &copy);
    bool steady = look_again(file, sight);
    if (steady && !whole) scan->damaged = true;
    if (steady && whole) {
        array_free(&scan->totals);
        scan->totals = copy;
    } else {
        array_free(&copy);
    }
    return steady;
}

/* One look at each image could miss the newest, since the rank writes them in turn. If a second look finds
 * them all unchanged, they were so at one instant. False if not, though it has copied what it could. */
static bool copy_totals(struct live_scan *scan, struct walk *walk)
{
    size_t known = walk->images.count;
    walk_on(scan, walk);
    bool steady = walk->images.count == known;
    ARRAY_EACH(sight, &walk->images) {
        steady &= look_again(&walk->file, sight);
        steady &= copy_image(scan, &walk->file, sight);
    }
    return steady;
}

/* Gets totals that are at least as new as those there are now. On a rank too busy for two looks to agree, an
 * image that turns up after the first look will do, since it was written after that. */
static bool copy_fresh_totals(struct live_scan *scan, struct walk *walk)
{
    bool fresh = copy_totals(scan, walk);
    uint64_t first = generation_held(scan);
    for (int attempt = 0; attempt < 8 * ATTEMPTS && !fresh; attempt++)
        fresh = copy_totals(scan, walk) || generation_held(scan) > first;
    return fresh;
}

/* True if any rows were dropped. */
static bool drop_stored_rows(struct live_scan *scan, const struct raw_file *file)
{
    bool dropped = false;
    ARRAY_EACH(copy, &scan->slots) {
        if (!copy->rows.count || slot_unchanged(file, copy)) continue;
        copy->rows.count = 0;
        dropped = true;
    }
    return dropped;
}

/* A chunk that has left its slot may or may not be in the totals in hand. It is sure to be in those that are
 * copied after that is seen. Each round but the last drops a chunk, so even a busy rank lets this end. */
static void copy_extents(struct live_scan *scan, const struct raw_file *file, uint64_t offset)
{
    struct walk walk = {.file = *file, .offset = offset};
    do scan->outrun = !copy_fresh_totals(scan, &walk);
    while (drop_stored_rows(scan, file));
    array_free(&walk.images);
}

static void copy_notes(struct live_scan *scan, const struct raw_file *file)
{
    const size_t commit_at = offsetof(struct live_header, commit);
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t commit = 0, after = 0;
        raw_read(file, commit_at, &commit, sizeof commit);
        scan->note_sequence = commit >> 32;
        if ((uint32_t)commit > LIVE_NOTE_BYTES ||
            !read_bytes(file, offsetof(struct live_header, notes), (uint32_t)commit, &scan->notes))
            scan->damaged = true;
        raw_read(file, commit_at, &after, sizeof after);
        if (after >> 32 == commit >> 32) return;
        scan->notes.count = 0;
    }
}

void live_scan(struct live_scan *scan, const struct raw_file *file)
{
    struct extent extent;
    if (file->descriptor < 0) return;
    scan->present = raw_read(file, 0, &extent, sizeof extent) && extent.magic == LIVE_MAGIC &&
                    extent.version == FORMAT_VERSION && extent.size >= sizeof(struct live_header) &&
                    extent.size < TIME_LIMIT &&
                    raw_read(file, offsetof(struct live_header, state), &scan->state, sizeof scan->state);
    scan->damaged = !scan->present || extent.size > file->size;
    if (!scan->present) return;
    copy_extents(scan, file, extent.size);
    /* Last, so that they define all that the rows use. */
    copy_notes(scan, file);
}

void live_scan_free(struct live_scan *scan)
{
    ARRAY_EACH(copy, &scan->slots) {
        free(copy->slot);
        array_free(&copy->rows);
    }
    array_free(&scan->slots);
    array_free(&scan->notes);
    array_free(&scan->totals);
    *scan = (struct live_scan){0};
}
