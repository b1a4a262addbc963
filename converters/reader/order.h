/* Comparing times, counts and array items, for the reader and all that builds on it. */
#ifndef ORDER_H
#define ORDER_H

#include <stdint.h>
#include <stdlib.h>

static inline uint64_t earlier(uint64_t one, uint64_t other)
{
    return one < other ? one : other;
}

static inline uint64_t later(uint64_t one, uint64_t other)
{
    return one > other ? one : other;
}

/* How far `value` is past `start`, or 0. */
static inline uint64_t beyond(uint64_t value, uint64_t start)
{
    return value > start ? value - start : 0;
}

/* What a comparison for qsort returns. */
#define ASCENDING(one, other) (((one) > (other)) - ((one) < (other)))
#define DESCENDING(one, other) (((one) < (other)) - ((one) > (other)))

/* An empty ARRAY may have a null pointer, which qsort must not be given. */
#define ARRAY_SORT(array, compare)                                                                           \
    ((array)->count ? qsort((array)->items, (array)->count, sizeof *(array)->items, compare) : (void)0)
#define ARRAY_SORT_WITH(array, compare, context)                                                             \
    ((array)->count ? qsort_r((array)->items, (array)->count, sizeof *(array)->items, compare, context)      \
                    : (void)0)

#endif
