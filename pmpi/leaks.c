#include "leaks.h"

#include "notebook.h"
#include "table.h"

struct leak {
    uint64_t key, count;
};

static TABLE(struct leak) leaks;

void leaks_add(enum rankline_leak kind, uint32_t site)
{
    struct leak *leak = table_put(&leaks, &(uint64_t){(uint64_t)kind << 32 | site});
    if (leak) leak->count++;
}

void leaks_write(void)
{
    TABLE_EACH(leak, &leaks) {
        struct note_leak note = {leak->key >> 32, (uint32_t)leak->key, leak->count};
        NOTE(NOTE_LEAK, PIECE(note));
    }
    table_free(&leaks);
}
