/* Point-to-point traffic as a square of bounded size, between ranks or between hosts. Where there are too
 * many of them, neighbours share a row and a column. */
#ifndef MATRIX_H
#define MATRIX_H

#include "totals.h"

enum { MATRIX_SIDE_LIMIT = 128 };

struct matrix {
    uint32_t members; /* ranks or hosts */
    uint32_t group;   /* how many of them a row stands for; the last may have fewer */
    uint32_t side;
    uint64_t *messages, *bytes; /* side * side each; a row is a sender */
};

struct matrix matrix_compute(const struct rankline_recording *recording, const struct totals *totals,
                             bool by_host);
void matrix_free(struct matrix *matrix);

#endif
