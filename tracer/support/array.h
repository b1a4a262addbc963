/* The growable array. A zeroed one is empty. Growth returns NULL when memory runs out, because the tracer
 * must carry on; the tools wrap it in must(). */
#ifndef ARRAY_H
#define ARRAY_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define ARRAY(type)                                                                                          \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* Makes room for `wanted` items. `items` is the address of the array's pointer. */
bool array_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `wanted` items in all, leaving the count alone. False if there is no memory. */
#define array_reserve(array, wanted)                                                                         \
    ((size_t)(wanted) <= (array)->capacity ||                                                                \
     array_grow(&(array)->items, &(array)->capacity, (wanted), sizeof *(array)->items))

static inline void *array_extend_bytes(void *items, size_t *count, size_t *capacity, size_t added,
                                       size_t size)
{
    if ((added > *capacity - *count || !*capacity) && !array_grow(items, capacity, *count + added, size))
        return NULL;
    char *first;
    memcpy(&first, items, sizeof first);
    first += *count * size;
    *count += added;
    return memset(first, 0, added * size);
}

/* Adds zeroed items at the end and returns the first, or NULL. Earlier pointers into the array are stale. */
#define array_extend(array, added)                                                                           \
    ((__typeof__((array)->items))array_extend_bytes(&(array)->items, &(array)->count, &(array)->capacity,    \
                                                    (added), sizeof *(array)->items))
#define array_push(array) array_extend(array, 1)

#define array_free(array) (free((array)->items), memset((array), 0, sizeof *(array)))

#define ARRAY_EACH(item, array)                                                                              \
    for (__typeof__(&*(array)->items) item = (array)->items; item && item < (array)->items + (array)->count; \
         item++)

/* The length of a plain C array. */
#define LENGTH(items) (sizeof(items) / sizeof *(items))

#endif
