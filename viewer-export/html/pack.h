/* Makes the page's data small. script/unpack.js undoes it. */
#ifndef PACK_H
#define PACK_H

#include "array.h"
#include <jansson.h>
#include <stdint.h>

/* A column of integers, as [count, "text"]. The text has each number's difference from the one before, with
 * the sign in the lowest bit; a difference of 0 is followed by how many numbers it holds for. Each of those
 * is written in base 64 digits of five bits, lowest first, whose sixth bit says that more follow. A zeroed
 * column is empty. */
struct packed_column {
    ARRAY(char) text;
    int64_t last;
    uint64_t count, repeats;
};

void pack_add(struct packed_column *column, int64_t number);

/* An object of `columns`, which it frees. `names` is separated by spaces. */
json_t *pack_columns(struct packed_column *columns, const char *names);

/* Adds one number to each of an array of columns. */
#define PACK_ROW(columns, ...)                                                                               \
    do {                                                                                                     \
        const int64_t numbers[] = {__VA_ARGS__};                                                             \
        _Static_assert(LENGTH(numbers) == LENGTH(columns), "one number for each column");                    \
        for (size_t place = 0; place < LENGTH(numbers); place++)                                             \
            pack_add(&(columns)[place], numbers[place]);                                                     \
    } while (0)

/* Shortens the symbols and very long texts of a JSON report, rewrites each of its arrays of objects as
 * {packed_keys, rows, omitted}, and drops rows from the end of the largest until it takes about `limit`
 * bytes. */
void pack_tables(json_t *document, size_t limit);

/* The bytes that a value takes in the page. */
size_t packed_size(const json_t *value);

/* Writes JSON that is safe within a script element. */
void pack_write(FILE *file, const json_t *value);

#endif
