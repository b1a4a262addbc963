/* Reads and prints lists of ranks such as "0-3,8". Items are parted by commas, semicolons or spaces. An item
 * is a rank, a range ("0-3", "0..3"), an open range ("4-"), a range with a step ("0-15:4") or "all". Nothing
 * here allocates, so the tracer can use it too. */
#ifndef RANKLIST_H
#define RANKLIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For messages about a wrong list. */
#define RANKLIST_EXPECTED "a list of ranks such as 0-3,8"

/* Whether `text` is a list with at least one item. If so, and unless `highest` is NULL, it gets the highest
 * rank that is written out. */
bool ranklist_valid(const char *text, uint32_t *highest);

/* These two take a valid list. */
bool ranklist_contains(const char *text, uint32_t rank);
/* Sets chosen[rank] for each listed rank below `count`, and leaves the others alone. */
void ranklist_mark(const char *text, bool *chosen, uint32_t count);

/* Prints ascending `ranks` as "0-6,8" and returns `text`. A list that does not fit ends in ",...".
 * `size` is at least 32. */
char *ranklist_format(char *text, size_t size, const uint32_t *ranks, size_t count);

#endif
