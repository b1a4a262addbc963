#include "notebook.h"

#include "guard.h"
#include "store.h"

static bool is_open;

void notebook_set_open(bool open)
{
    is_open = open;
}

static bool append(struct piece notes)
{
    static struct bytes frame;
    uint32_t sequence = store_header->commit >> 32;
    if (!frame_pack(&frame, FRAME_NOTES, sequence, notes) ||
        !store_append((struct piece){frame.items, frame.count}, 2))
        return false;
    __atomic_store_n(&store_header->commit, commit_word(sequence + 1, 0), __ATOMIC_RELEASE);
    return true;
}

bool notebook_flush(void)
{
    LOCKED;
    if (!is_open) return false;
    uint32_t length = store_header->commit;
    return !length || append((struct piece){store_header->notes, length});
}

void notebook_add(enum note_type type, const struct piece *pieces, size_t count)
{
    LOCKED;
    if (!is_open) return;
    size_t size = note_size(pieces, count);
    bool stored = (uint32_t)store_header->commit + size <= LIVE_NOTE_BYTES || notebook_flush();
    if (stored && size <= LIVE_NOTE_BYTES) {
        note_write(store_header->notes + (uint32_t)store_header->commit, type, pieces, count);
        __atomic_store_n(&store_header->commit, store_header->commit + size, __ATOMIC_RELEASE);
    } else if (stored) {
        void *large = malloc(size);
        if (large) note_write(large, type, pieces, count);
        stored = large && append((struct piece){large, size});
        free(large);
    }
    if (!stored) store_add_trouble(RANKLINE_TROUBLE_LOST_NOTES, 0);
}

void notebook_fact(enum fact_scope scope, const char *key, const char *value)
{
    struct note_fact fact = {scope};
    if (value && *value) NOTE(NOTE_FACT, PIECE(fact), piece_text(key), piece_text(value));
}

void notebook_mark(enum mark_kind kind, uint64_t time)
{
    struct note_mark mark = {kind, time};
    NOTE(NOTE_MARK, PIECE(mark));
}
