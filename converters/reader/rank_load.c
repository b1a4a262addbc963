#include "rank_load.h"

#include "definitions.h"
#include "process.h"
#include "stream_load.h"
#include <errno.h>
#include <inttypes.h>

static void open_files(struct reading *reading, uint32_t rank, struct rank_files *files)
{
    *files = (struct rank_files){.rank = rank};
    struct raw_file live = raw_open_rank(reading, rank, "live");
    files->live_error = live.descriptor < 0 ? errno : 0;
    live_scan(&files->live, &live);
    raw_close(&live);
    files->log = raw_open_rank(reading, rank, "log");
    files->log_error = files->log.descriptor < 0 ? errno : 0;
    log_scan(&files->scan, &files->log);
    reading_refuse_version(reading, files->scan.version);
}

static void close_files(struct rank_files *files)
{
    raw_close(&files->log);
    log_scan_free(&files->scan);
    live_scan_free(&files->live);
    array_free(&files->notes);
}

static bool append_notes(struct rank_files *files, const struct bytes *notes)
{
    if (notes->count % 8 || files->notes.count + notes->count > FRAME_BYTES_LIMIT) return false;
    if (notes->count) memcpy(must(array_extend(&files->notes, notes->count)), notes->items, notes->count);
    return true;
}

/* Joins one sound copy of each frame of notes, and then the live file's if they are newer. */
static void gather_notes(struct rank_files *files)
{
    struct bytes content = {0};
    uint64_t next = 0;
    ARRAY_EACH(frame, &files->scan.frames) {
        if (frame->header.kind != FRAME_NOTES) continue;
        bool is_copy = frame->header.sequence < next;
        bool sound = log_payload(&files->log, frame, &content);
        files->bad_note_frames += !sound;
        if (is_copy || !sound) continue;
        /* With a sound checksum this is no accident, and each further try could cost a whole frame's limit.
         */
        if (!log_unpack(&files->log, frame, &content) || !append_notes(files, &content)) {
            files->notes_lost = true;
            break;
        }
        files->notes_lost |= frame->header.sequence > next;
        next = frame->header.sequence + (uint64_t)1;
    }
    if (files->live.present && files->live.note_sequence >= next) {
        files->notes_lost |= files->live.note_sequence > next;
        files->live.damaged |= !append_notes(files, &files->live.notes);
    }
    array_free(&content);
}

static const struct note_rank *first_note(const struct rank_files *files, const char **host)
{
    struct piece notes = {files->notes.items, files->notes.count}, body;
    uint32_t type;
    if (!note_next(&notes, &type, &body) || type != NOTE_RANK) return NULL;
    const struct note_rank *note = note_take(&body, sizeof *note);
    *host = note_take_text(&body);
    return *host && note && note->rank < note->rank_count ? note : NULL;
}

bool rank_identify(struct reading *reading, uint32_t rank, struct note_rank *note)
{
    struct rank_files files;
    const char *host;
    open_files(reading, rank, &files);
    gather_notes(&files);
    const struct note_rank *found = first_note(&files, &host);
    bool known = found && found->rank == rank;
    if (known) *note = *found;
    close_files(&files);
    return known;
}

static bool belongs(struct reading *reading, const struct rank_files *files, const struct note_rank *note)
{
    uint32_t rank = files->rank;
    if (!note && files->log_error)
        reading_damage(reading, rank, "log", WHOLE_RUN, "cannot be read: %s.", strerror(files->log_error));
    else if (!note)
        reading_damage(reading, rank, "log", WHOLE_RUN, "is %s.",
                       files->log.size ? "damaged at its start, without which none of it can be read"
                                       : "empty");
    else if (note->run != reading->run || note->rank_count != reading->public.rank_count)
        reading_damage(reading, rank, "log", WHOLE_RUN, "belongs to another run, and is left out.");
    else if (note->rank != rank)
        reading_damage(reading, rank, "log", WHOLE_RUN, "is that of rank %u, and is left out.", note->rank);
    else
        return true;
    return false;
}

static bool define_all(struct defining *defining, const struct rank_files *files)
{
    struct piece notes = {files->notes.items, files->notes.count}, body;
    bool sound = true;
    for (uint32_t type; notes.size && !defining->reading->refusal.text[0];) {
        if (!note_next(&notes, &type, &body)) return false;
        sound &= definitions_add(defining, type, body);
    }
    return sound;
}

static void find_state(struct reading *reading, struct rank_files *files, const struct note_rank *note)
{
    struct rank_source *source = &reading->rank_sources[files->rank];
    /* It ended between the two readings, or its live file was copied too early. */
    if (source->has_state && source->state.ending == LIVE_ENDED) live_scan_free(&files->live);
    if (!source->has_state && files->live.present) source->state = files->live.state;
    source->has_state |= files->live.present;
    if (source->state.ending != LIVE_RUNNING) return;
    source->local = note->boot_identity == reading->boot_identity;
    source->alive =
        source->local && note->process_start && process_start_time(note->process_id) == note->process_start;
    if (source->alive || !files->live.present) return;
    /* If its live file is gone by now, it was running when that was copied, and has since ended cleanly. */
    struct raw_file live = raw_open_rank(reading, files->rank, "live");
    source->alive = live.descriptor < 0 && errno == ENOENT;
    raw_close(&live);
}

/* The time between the chunks on either side of a place in the log. */
static struct rankline_span time_around(const struct log_scan *scan, uint64_t offset)
{
    struct rankline_span span = WHOLE_RUN;
    ARRAY_EACH(frame, &scan->frames) {
        if (frame->header.kind != FRAME_CHUNK || !frame->header.row_count) continue;
        if (frame->offset > offset)
            return (struct rankline_span){earlier(span.start, frame->header.start), frame->header.start};
        span.start = frame->header.end;
    }
    return span;
}

/* A frame that a kill or a full disk cut short is no damage: what it held is still elsewhere, or is
 * accounted for as the tracer's trouble. */
static void note_holes(struct reading *reading, const struct rank_files *files)
{
    const struct rank_source *source = &reading->rank_sources[files->rank];
    if (source->state.troubles & RANKLINE_TROUBLE_WRITE) return;
    ARRAY_EACH(hole, &files->scan.holes) {
        bool at_end = hole->end == files->log.size;
        if (at_end && (files->live.present || source->alive || !source->has_state)) continue;
        if (source->damage_count > DAMAGES_PER_RANK) return;
        reading_damage(reading, files->rank, "log", time_around(&files->scan, hole->start),
                       "is damaged from byte %" PRIu64 " to %" PRIu64 ".", hole->start, hole->end);
    }
}

static void note_damage(struct reading *reading, const struct rank_files *files, bool notes_sound)
{
    uint32_t rank = files->rank;
    const struct rank_source *source = &reading->rank_sources[rank];
    const struct rankline_span rest = {reading->streams.items[reading->ranks[rank].first_stream].end,
                                       UINT64_MAX};
    note_holes(reading, files);
    if (files->log_error)
        reading_damage(reading, rank, "log", NO_TIME, "cannot be read: %s.", strerror(files->log_error));
    if (!notes_sound || (files->notes_lost && !(source->state.troubles & RANKLINE_TROUBLE_LOST_NOTES)))
        reading_damage(reading, rank, "log", NO_TIME, "has lost definitions, so some names are unknown.");
    else if (files->bad_note_frames)
        reading_damage(reading, rank, "log", NO_TIME, "has a damaged copy of its definitions.");
    if (files->live.outrun)
        reading_damage(reading, rank, "live", WHOLE_RUN,
                       "changed too fast to be read, so calls are missing. Try again.");
    if (source->alive) return;
    if (files->live.damaged)
        reading_damage(reading, rank, "live", rest, "is damaged, so the rank's last calls may be missing.");
    else if (!source->has_state && files->live_error != ENOENT)
        reading_damage(reading, rank, "live", rest, "cannot be read: %s.", strerror(files->live_error));
    else if (!source->has_state)
        reading_damage(reading, rank, "log", rest, "ends early: it was cut short, or raw/%u.live is missing.",
                       rank);
}

void rank_load(struct reading *reading, uint32_t rank)
{
    struct rank_files files;
    const char *host = NULL;
    open_files(reading, rank, &files);
    gather_notes(&files);
    const struct note_rank *note = first_note(&files, &host);
    if (belongs(reading, &files, note)) {
        /* The margin is for the numbers of notes that were lost. */
        struct defining defining = {reading, rank, .number_limit = files.notes.count / 8 + LIVE_NOTE_BYTES};
        reading->rank_sources[rank].readable = true;
        definitions_begin_rank(&defining, note, host);
        bool notes_sound = define_all(&defining, &files);
        find_state(reading, &files, note);
        stream_load(reading, &files, defining.streams.items, defining.streams.count);
        note_damage(reading, &files, notes_sound);
        definitions_end_rank(&defining);
    }
    close_files(&files);
}
