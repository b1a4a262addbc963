/* Folds calls into totals: in the tracer for what is not traced, and in the reader for what is. It takes
 * times and numbers as they come, so it works on the file's and on the reader's alike. */
#ifndef FOLD_H
#define FOLD_H

#include "table.h"
#include <rankline/call.h>

struct fold {
    TABLE(struct rankline_total) totals;
    bool failed; /* memory ran out, and something was not counted */
};

void fold_call(struct fold *fold, const struct rankline_call *call, bool on_thread_0);

/* Folds those of `size` bytes of rows that have all of `flags`. */
void fold_rows(struct fold *fold, const void *rows, size_t size, unsigned flags, bool on_thread_0);

/* Adds a line of other totals. */
void fold_total(struct fold *fold, const struct rankline_total *total);

#endif
