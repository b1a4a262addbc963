#include "matrix.h"
#include "must.h"

struct matrix matrix_compute(const struct rankline_recording *recording, const struct totals *totals,
                             bool by_host)
{
    struct matrix matrix = {.members = by_host ? recording->host_count : recording->rank_count, .group = 1};
    /* A power of two, because ranks to a host and sides of process grids mostly are. */
    while (matrix.members > (uint64_t)matrix.group * MATRIX_SIDE_LIMIT) matrix.group *= 2;
    matrix.side = (matrix.members + matrix.group - 1) / matrix.group;
    size_t cells = (size_t)matrix.side * matrix.side;
    matrix.messages = must(calloc(cells + 1, sizeof *matrix.messages));
    matrix.bytes = must(calloc(cells + 1, sizeof *matrix.bytes));
    for (size_t i = 0; i < totals->pairs.count; i++) {
        const struct pair_totals *pair = &totals->pairs.items[i];
        uint32_t from = by_host ? recording->ranks[pair->from].host : pair->from;
        uint32_t to = by_host ? recording->ranks[pair->to].host : pair->to;
        size_t cell = (size_t)(from / matrix.group) * matrix.side + to / matrix.group;
        matrix.messages[cell] += pair->messages;
        matrix.bytes[cell] += pair->bytes;
    }
    return matrix;
}

void matrix_free(struct matrix *matrix)
{
    free(matrix->messages);
    free(matrix->bytes);
}
