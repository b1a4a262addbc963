#include "table.h"

bool table_grow(struct table *table, size_t key_size, size_t size)
{
    struct table grown = {.count = table->count, .capacity = table->capacity ? 2 * table->capacity : 8};
    grown.entries = calloc(grown.capacity, size + 1);
    if (!grown.entries) return false;
    grown.used = (uint8_t *)grown.entries + grown.capacity * size;
    for (size_t old = 0; old < table->capacity; old++) {
        if (!table->used[old]) continue;
        const char *entry = table->entries + old * size;
        size_t place = table_place(&grown, entry, key_size, size);
        memcpy(grown.entries + place * size, entry, size);
        grown.used[place] = 1;
    }
    free(table->entries);
    *table = grown;
    return true;
}
