#include "html.h"
#include "compare_report.h"
#include "matrix.h"
#include "must.h"
#include "pack.h"
#include "page_parts.h"
#include "report.h"
#include "safe_text.h"
#include <sys/param.h>

/* The data's budget leaves room for the template within 5 MB. Tables get what the other parts leave. */
enum { DATA_BYTES = 4700000, TIMELINE_BYTES = 3400000, FEWEST_TABLE_BYTES = 200000 };

/* Parses what was written to a memory stream, and closes and frees that. */
static json_t *read_back(FILE *stream, char **text)
{
    if (fclose(stream) != 0) must_exist(NULL);
    json_error_t error;
    json_t *document = json_loads(*text, 0, &error);
    /* Jansson's integers are signed, and a sum of bytes need not be. */
    if (!document) document = must(json_loads(*text, JSON_DECODE_INT_AS_REAL, &error));
    free(*text);
    return document;
}

static json_t *report_as_json(const struct analysis *analysis)
{
    char *text;
    size_t size;
    FILE *stream = must(open_memstream(&text, &size));
    report_write(stream, analysis, &(struct report_options){.format = OUTPUT_JSON, .brief = true});
    json_t *report = read_back(stream, &text);
    /* These grow with the ranks, and the page shows what sums them up. */
    static const char *const unused[] = {"unfinished", "outside_mpi", "rank_usage", "rank_counters"};
    for (size_t i = 0; i < LENGTH(unused); i++) json_object_del(report, unused[i]);
    return report;
}

/* A table like the report's own. */
static json_t *list_places(const struct analysis *analysis)
{
    json_t *places = must(json_array());
    ARRAY_EACH(place, &analysis->status.places) {
        const struct rankline_frame *frame = analysis->recording->sites[place->site].frames;
        json_t *details = must(json_array());
        for (uint32_t line = 0; line < place->detail_count; line++)
            json_array_append_new(details, json_text(place->details[line]));
        json_array_append_new(places,
                              json_pack("{so so so sI}", "text", json_text(place->text), "details", details,
                                        "file", json_text(frame->file), "line", (json_int_t)frame->line));
    }
    return places;
}

static json_t *pack_matrix(const struct analysis *analysis, bool by_host)
{
    struct matrix matrix = matrix_compute(analysis->recording, analysis->totals, by_host);
    struct packed_column columns[2] = {0};
    for (size_t cell = 0; cell < (size_t)matrix.side * matrix.side; cell++)
        PACK_ROW(columns, matrix.bytes[cell], matrix.messages[cell]);
    json_t *names = by_host ? must(json_array()) : NULL;
    for (uint32_t row = 0; by_host && row < matrix.side; row++)
        json_array_append_new(names, json_text(analysis->recording->hosts[(size_t)row * matrix.group].name));
    json_t *packed = must(json_pack("{ss si si si so* so}", "of", by_host ? "host" : "rank", "members",
                                    matrix.members, "group", matrix.group, "side", matrix.side, "names",
                                    names, "cells", pack_columns(columns, "bytes messages")));
    matrix_free(&matrix);
    return packed;
}

static json_t *pack_matrices(const struct analysis *analysis)
{
    json_t *matrices = must(json_array());
    if (!analysis->totals->pairs.count) return matrices;
    json_array_append_new(matrices, pack_matrix(analysis, false));
    if (analysis->recording->host_count > 1) json_array_append_new(matrices, pack_matrix(analysis, true));
    return matrices;
}

/* Adds `tables` to `data` under `key`, writes the page, and releases both. */
static void write_page(FILE *file, json_t *data, const char *key, json_t *tables)
{
    json_object_set_new(data, "version", json_string(RANKLINE_VERSION));
    pack_tables(tables, DATA_BYTES - MIN(packed_size(data), DATA_BYTES - FEWEST_TABLE_BYTES));
    json_object_set_new(data, key, tables);
    fputs((const char *)page_before_data, file);
    pack_write(file, data);
    fputs((const char *)page_after_data, file);
    json_decref(data);
}

void html_write_report(FILE *file, const struct analysis *analysis, bool with_source)
{
    const struct rankline_recording *recording = analysis->recording;
    json_t *report = report_as_json(analysis);
    json_object_set_new(report, "places", list_places(analysis));
    json_t *data = must(json_pack("{so so so}", "directory", json_text(recording->directory), "matrices",
                                  pack_matrices(analysis), "sources",
                                  with_source ? page_sources(recording, report) : json_object()));
    if (analysis->diagnosis)
        json_object_set_new(data, "all_clear", json_text(findings_all_clear(&analysis->diagnosis->findings)));
    if (!status_is_clean(&analysis->status))
        json_object_set_new(data, "status",
                            json_pack("{so sb}", "headline", json_text(analysis->status.headline), "live",
                                      analysis->status.live));
    if (analysis->timeline) json_object_set_new(data, "timeline", page_timeline(analysis, TIMELINE_BYTES));
    write_page(file, data, "report", report);
}

void html_write_comparison(FILE *file, const struct comparison *comparison)
{
    char *text;
    size_t size;
    FILE *stream = must(open_memstream(&text, &size));
    writer_run(stream, &(struct writer_options){.format = OUTPUT_JSON}, compare_report, comparison);
    write_page(file, must(json_object()), "comparison", read_back(stream, &text));
}
