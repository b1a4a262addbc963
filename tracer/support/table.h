/* The hash table: open addressing, with the entries in place. An entry is a struct whose first member is
 * named `key`, has no padding and is a multiple of 8 bytes long. Key text or lists by their digest
 * (digest.h). A zeroed table is empty. Adding or removing an entry makes pointers to the others stale. */
#ifndef TABLE_H
#define TABLE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct table {
    char *entries;
    uint8_t *used;
    size_t count, capacity;
};

#define TABLE(type)                                                                                          \
    union {                                                                                                  \
        struct table untyped;                                                                                \
        struct {                                                                                             \
            type *entries;                                                                                   \
            uint8_t *used;                                                                                   \
            size_t count, capacity;                                                                          \
        };                                                                                                   \
    }

/* The sizes are constants at every call, so the functions below compile to code for one key type. */
#define TABLE_INLINE static inline __attribute__((always_inline))

TABLE_INLINE size_t table_home(const struct table *table, const void *key, size_t key_size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < key_size; at += sizeof hash) {
        uint64_t part;
        memcpy(&part, (const char *)key + at, sizeof part);
        /* Two products, because GCC takes the halves of one through the stack. */
        const uint64_t factor = 0x9E3779B97F4A7C15U;
        hash = (uint64_t)((unsigned __int128)(hash ^ part) * factor >> 64) ^ (hash ^ part) * factor;
    }
    return hash & (table->capacity - 1);
}

/* Where `key` is, or the free place where it belongs. */
TABLE_INLINE size_t table_place(const struct table *table, const void *key, size_t key_size, size_t size)
{
    size_t place = table_home(table, key, key_size);
    while (table->used[place] && memcmp(table->entries + place * size, key, key_size) != 0)
        place = (place + 1) & (table->capacity - 1);
    return place;
}

TABLE_INLINE void *table_find_bytes(const struct table *table, const void *key, size_t key_size, size_t size)
{
    if (!table->count) return NULL;
    size_t place = table_place(table, key, key_size, size);
    return table->used[place] ? table->entries + place * size : NULL;
}

bool table_grow(struct table *table, size_t key_size, size_t size);

TABLE_INLINE void *table_put_bytes(struct table *table, const void *key, size_t key_size, size_t size)
{
    if (2 * table->count >= table->capacity && !table_grow(table, key_size, size)) return NULL;
    size_t place = table_place(table, key, key_size, size);
    char *entry = table->entries + place * size;
    if (!table->used[place]) {
        table->used[place] = 1;
        table->count++;
        memcpy(entry, key, key_size);
        memset(entry + key_size, 0, size - key_size);
    }
    return entry;
}

TABLE_INLINE void table_remove_bytes(struct table *table, const void *entry, size_t key_size, size_t size)
{
    size_t mask = table->capacity - 1, hole = (size_t)((const char *)entry - table->entries) / size;
    /* Later entries of the same run move back, so that no tombstone slows a long-lived table. */
    for (size_t next = (hole + 1) & mask; table->used[next]; next = (next + 1) & mask) {
        size_t home = table_home(table, table->entries + next * size, key_size);
        if (((next - home) & mask) < ((next - hole) & mask)) continue;
        memcpy(table->entries + hole * size, table->entries + next * size, size);
        hole = next;
    }
    table->used[hole] = 0;
    table->count--;
}

#define TABLE_CALL(function, table, pointer)                                                                 \
    function(&(table)->untyped, (pointer), sizeof(table)->entries->key, sizeof *(table)->entries)

/* The entry for the key that `key_pointer` points to, or NULL. */
#define table_find(table, key_pointer)                                                                       \
    ((__typeof__((table)->entries))TABLE_CALL(table_find_bytes, table, key_pointer))
/* Likewise, but adds a zeroed entry if there is none. NULL only if there is no memory. */
#define table_put(table, key_pointer)                                                                        \
    ((__typeof__((table)->entries))TABLE_CALL(table_put_bytes, table, key_pointer))
/* Removes an entry that table_find or table_put returned. */
#define table_remove(table, entry) TABLE_CALL(table_remove_bytes, table, entry)

#define table_free(table) (free((table)->entries), memset((table), 0, sizeof *(table)))

/* Visits the entries in no useful order. `break` does not leave this loop. */
#define TABLE_EACH(entry, table)                                                                             \
    for (size_t entry##_place = 0; entry##_place < (table)->capacity; entry##_place++)                       \
        for (__typeof__((table)->entries) entry = &(table)->entries[entry##_place];                          \
             entry && (table)->used[entry##_place]; entry = NULL)

#endif
