/* What totals need of a counting cursor. */
#ifndef CURSOR_COUNT_H
#define CURSOR_COUNT_H

#include "fold.h"
#include <rankline/reader.h>

/* Its stream, or UINT32_MAX if the cursor is NULL or does not count. */
uint32_t cursor_counted_stream(const struct rankline_cursor *cursor);

/* Walks it to its end, and adds all that it counted to `fold`. */
void cursor_count_rest(struct rankline_cursor *cursor, struct fold *fold);

#endif
