#include "kept_names.h"

#include "digest.h"
#include "must.h"
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <unistd.h>

/* Far from the tracer's types of note. */
enum { NOTE_KEPT_NAME = 1000 };

/* Tail: function, file, outer function. */
struct note_kept_name {
    uint64_t address_digest;
    uint32_t line;
    uint16_t machine;
    uint8_t code_size, before_size;
    uint8_t code[RANKLINE_CODE_BYTES], before[RANKLINE_BEFORE_BYTES];
};

uint64_t kept_module_identity(const struct note_module *note, const char *path, const char *build_id)
{
    uint64_t stamp[] = {note->file_size, note->file_time_ns};
    return build_id[0] ? digest_text(build_id, 0) : digest_bytes(stamp, sizeof stamp, digest_text(path, 0));
}

uint64_t kept_address_digest(uint64_t module_identity, uint64_t offset, bool sampled)
{
    uint64_t parts[] = {module_identity, offset, sampled};
    return digest_bytes(parts, sizeof parts, 0);
}

void kept_names_add(struct bytes *notes, uint64_t address_digest, const struct rankline_frame *frame)
{
    struct note_kept_name note = {
        address_digest, frame->line, frame->machine, frame->code_size, frame->before_size, {0}, {0}};
    memcpy(note.before, frame->before, sizeof note.before);
    memcpy(note.code, frame->code, sizeof note.code);
    const struct piece pieces[] = {PIECE(note), piece_text(frame->function), piece_text(frame->file),
                                   piece_text(frame->outer_function)};
    size_t size = note_size(pieces, LENGTH(pieces));
    note_write(must(array_extend(notes, size)), (enum note_type)NOTE_KEPT_NAME, pieces, LENGTH(pieces));
}

bool kept_names_next(struct piece *notes, uint64_t *address_digest, struct rankline_frame *frame)
{
    struct piece body;
    for (uint32_t type; note_next(notes, &type, &body);) {
        const struct note_kept_name *note = note_take(&body, sizeof *note);
        const char *function = note_take_text(&body), *file = note_take_text(&body),
                   *outer = note_take_text(&body);
        if (type != NOTE_KEPT_NAME || !note || !function || !file || !outer ||
            note->code_size > sizeof note->code || note->before_size > sizeof note->before)
            continue;
        *address_digest = note->address_digest;
        *frame = (struct rankline_frame){.function = function,
                                         .file = file,
                                         .line = note->line,
                                         .outer_function = outer,
                                         .machine = note->machine,
                                         .code_size = note->code_size,
                                         .before_size = note->before_size};
        memcpy(frame->before, note->before, sizeof note->before);
        memcpy(frame->code, note->code, sizeof note->code);
        return true;
    }
    return false;
}

void kept_names_write(int folder, const struct bytes *notes)
{
    /* Readers on several hosts may do this at once. */
    uint64_t unique = getpid();
    char name[64];
    if (getrandom(&unique, sizeof unique, GRND_NONBLOCK) < 0) unique = getpid();
    snprintf(name, sizeof name, "." KEPT_NAMES_FILE "-%" PRIx64, unique);
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0) return;
    struct bytes frame = {0};
    bool written = frame_pack(&frame, FRAME_NOTES, 0, (struct piece){notes->items, notes->count}) &&
                   write(file, frame.items, frame.count) == (ssize_t)frame.count;
    if (close(file) != 0 || !written || renameat(folder, name, folder, KEPT_NAMES_FILE) != 0)
        unlinkat(folder, name, 0);
    array_free(&frame);
}
