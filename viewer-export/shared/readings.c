#include "readings.h"

#include "array.h"
#include "must.h"

struct source {
    struct rankline_cursor *cursor;
    const struct rankline_call *row;
    uint32_t taken; /* of the row's operations */
};

struct readings {
    const struct feed *feed;
    ARRAY(struct source) sources;
};

struct readings *readings_open(const struct feed *feed, uint32_t rank)
{
    struct readings *readings = must(calloc(1, sizeof *readings));
    readings->feed = feed;
    const struct rankline_rank *about = &feed->recording->ranks[rank];
    for (uint32_t stream = about->first_stream; stream < about->first_stream + about->stream_count;
         stream++) {
        if (feed->recording->streams[stream].kind != RANKLINE_STREAM_METRICS) continue;
        struct source *source = must(array_push(&readings->sources));
        source->cursor = rankline_cursor_open(feed->recording, stream);
        source->row = rankline_cursor_next(source->cursor);
    }
    return readings;
}

struct reading readings_next(struct readings *readings)
{
    for (;;) {
        struct source *first = NULL;
        ARRAY_EACH(source, &readings->sources)
            if (source->row && (!first || source->row->start < first->row->start)) first = source;
        if (!first) return (struct reading){.time = UINT64_MAX};
        while (first->taken < first->row->operation_count) {
            const struct rankline_operation *operation = &first->row->operations[first->taken++];
            if (operation->kind == RANKLINE_OP_METRIC)
                return (struct reading){feed_clamp(readings->feed, first->row->start), operation->object,
                                        operation->value};
        }
        first->row = rankline_cursor_next(first->cursor);
        first->taken = 0;
    }
}

void readings_close(struct readings *readings)
{
    ARRAY_EACH(source, &readings->sources) rankline_cursor_close(source->cursor);
    array_free(&readings->sources);
    free(readings);
}
