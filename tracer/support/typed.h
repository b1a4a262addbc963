/* Reads values as people type them: in any letter case, with spaces around and between their parts. It runs
 * inside the application, so it depends on no locale and allocates nothing. A function that returns false
 * has changed nothing. */
#ifndef TYPED_H
#define TYPED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline char typed_lower(char letter)
{
    return (char)(letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter);
}

/* Spaces include line ends, and the invisible characters that pasted text brings. */
const char *typed_skip_spaces(const char *text);

/* Copies `text` without the spaces and the pair of quotes around it. False if that does not fit. */
bool typed_trim(char *trimmed, size_t size, const char *text);

/* These move `text` past spaces and then past `word`, or a whole number, if it comes next. */
bool typed_take(const char **text, const char *word);
bool typed_take_digits(const char **text, uint64_t *number);

/* Whether `text` is `word`, or one of the `words` in "off|none". */
bool typed_is(const char *text, const char *words);

/* Each of these reads the whole of `text`. */
bool typed_switch(const char *text, bool *value);         /* 1, yes, true, on and their opposites */
bool typed_whole(const char *text, uint64_t *value);      /* 12 */
bool typed_percent(const char *text, double *value);      /* 2.5, 2.5% */
bool typed_frequency(const char *text, uint64_t *hertz);  /* 200, 200 Hz, 1 kHz */
bool typed_size(const char *text, uint64_t *bytes);       /* 4096, 64M, 64 MB, 1.5 GiB: all powers of 1024 */
bool typed_time(const char *text, uint64_t *nanoseconds); /* 1.5 (seconds), 200 ms, 1m30s, 1:30, 2e-3 */

/* How many letters must be added, dropped, changed or swapped to make one word of the other; large if either
 * is longer than any name of ours. */
unsigned typed_distance(const char *one, const char *other);

#endif
