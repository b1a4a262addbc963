/* A rank's totals: what its cursors count, and what the tracer folded. */
#include "cursor_count.h"
#include "log_scan.h"
#include "renumber.h"

/* What the tracer folded has no times, so it is in no window but the whole run. */
static void add_folded(struct fold *fold, const struct reading *reading, uint32_t rank)
{
    const struct rank_source *source = &reading->rank_sources[rank];
    if (!source->has_totals || !reading->ranks[rank].selected || reading_has_window(reading)) return;
    const struct renumbering renumbering = renumbering_of(reading, rank);
    struct raw_file log = log_reopen(reading, rank, &source->totals);
    struct bytes content = {0};
    const struct totals_image *image =
        log_unpack(&log, &source->totals, &content) ? log_totals_image(&content) : NULL;
    for (uint32_t i = 0; image && i < image->count; i++) {
        struct rankline_total total = image->totals[i];
        if (renumber_total(&renumbering, &total)) fold_total(fold, &total);
    }
    array_free(&content);
    raw_close(&log);
}

static int compare_totals(const void *one, const void *other)
{
    const struct rankline_total *a = one, *b = other;
    if (a->family != b->family) return ASCENDING(a->family, b->family);
    if (a->subject != b->subject) return ASCENDING(a->subject, b->subject);
    return ASCENDING(a->key, b->key);
}

static struct rankline_total *sorted_totals(struct fold *fold, size_t *count)
{
    struct rankline_total *totals =
        must(fold->failed ? NULL : calloc(fold->totals.count + 1, sizeof *totals));
    *count = 0;
    TABLE_EACH(total, &fold->totals) totals[(*count)++] = *total;
    qsort(totals, *count, sizeof *totals, compare_totals);
    table_free(&fold->totals);
    return totals;
}

struct rankline_total *rankline_totals_counted(const struct rankline_recording *recording, uint32_t rank,
                                               struct rankline_cursor *const *cursors, size_t cursor_count,
                                               size_t *count)
{
    struct fold fold = {0};
    if (rank >= recording->rank_count) return sorted_totals(&fold, count);
    uint32_t first = recording->ranks[rank].first_stream, stream_count = recording->ranks[rank].stream_count;
    bool *counted = must(calloc(stream_count, sizeof *counted));
    for (size_t i = 0; i < cursor_count; i++) {
        uint32_t stream = cursor_counted_stream(cursors[i]) - first;
        if (stream >= stream_count || counted[stream]) continue;
        counted[stream] = true;
        cursor_count_rest(cursors[i], &fold);
    }
    for (uint32_t stream = 0; stream < stream_count; stream++) {
        if (counted[stream]) continue;
        struct rankline_cursor *cursor = rankline_cursor_open_counting(recording, first + stream);
        cursor_count_rest(cursor, &fold);
        rankline_cursor_close(cursor);
    }
    free(counted);
    add_folded(&fold, reading_of(recording), rank);
    return sorted_totals(&fold, count);
}

struct rankline_total *rankline_totals(const struct rankline_recording *recording, uint32_t rank,
                                       size_t *count)
{
    return rankline_totals_counted(recording, rank, NULL, 0, count);
}
