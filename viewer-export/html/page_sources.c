#include "digest.h"
#include "must.h"
#include "page_parts.h"
#include "safe_text.h"
#include "source.h"
#include "table.h"

enum { ROWS_WITH_SOURCE = 30, EXCERPT_LIMIT = 150 };

struct place {
    uint64_t key;
    const struct rankline_frame *frame;
};

struct finder {
    const struct rankline_recording *recording;
    TABLE(struct place) places; /* those not yet tried */
    json_t *excerpts;
};

static void add_excerpt(struct finder *finder, json_t *row, const char *file_key, const char *line_key)
{
    const char *file = json_string_value(json_object_get(row, file_key));
    uint32_t line = (uint32_t)json_integer_value(json_object_get(row, line_key));
    struct place *place = file ? table_find(&finder->places, &(uint64_t){digest_text(file, line)}) : NULL;
    if (!place || json_object_size(finder->excerpts) >= EXCERPT_LIMIT) return;
    struct source_excerpt excerpt;
    if (source_read(&excerpt, finder->recording, place->frame)) {
        json_t *key = must(json_sprintf("%s:%u", file, line));
        json_object_set_new(
            finder->excerpts, json_string_value(key),
            json_pack("{sI so}", "first", (json_int_t)excerpt.first_line, "text", json_text(excerpt.text)));
        json_decref(key);
    }
    table_remove(&finder->places, place);
}

json_t *page_sources(const struct rankline_recording *recording, json_t *document)
{
    struct finder finder = {recording, .excerpts = must(json_object())};
    for (uint32_t site = 1; site < recording->site_count; site++) {
        const struct rankline_frame *frame = recording->sites[site].frames;
        if (!frame->line) continue;
        must(table_put(&finder.places, &(uint64_t){digest_text(frame->file, frame->line)}))->frame = frame;
    }
    /* Row by row, so that every table's first rows come before the limit. */
    for (size_t at = 0; at < ROWS_WITH_SOURCE; at++) {
        const char *key;
        json_t *table;
        json_object_foreach(document, key, table)
        {
            add_excerpt(&finder, json_array_get(table, at), "file", "line");
            add_excerpt(&finder, json_array_get(table, at), "end_file", "end_line");
        }
    }
    table_free(&finder.places);
    return finder.excerpts;
}
