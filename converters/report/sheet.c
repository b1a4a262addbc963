#include "sheet_writer.h"

#include <assert.h>
#include <stdio_ext.h>

static void release(struct writer *writer)
{
    array_free(&writer->fields);
    array_free(&writer->texts);
    array_free(&writer->csv_names);
    array_free(&writer->csv_fields);
}

bool writer_run(FILE *file, const struct writer_options *options,
                void (*sections)(struct writer *writer, const void *context), const void *context)
{
    struct writer writer = {.file = file, .options = *options, .rehearsing = true};
    if (options->only || options->format == OUTPUT_CSV) sections(&writer, context);
    bool found = !options->only || writer.members;
    if (found) {
        /* A large report is millions of small writes, and each would take the stream's lock. */
        int locking = __fsetlocking(file, FSETLOCKING_BYCALLER);
        writer.rehearsing = false;
        writer.members = 0;
        data_document_begin(&writer);
        sections(&writer, context);
        data_document_end(&writer);
        __fsetlocking(file, locking);
    }
    release(&writer);
    return found;
}

void writer_list_sheets(FILE *file, void (*sections)(struct writer *writer, const void *context),
                        const void *context)
{
    struct writer writer = {.options.format = OUTPUT_JSON, .rehearsing = true, .keys = file};
    sections(&writer, context);
    release(&writer);
}

enum output_format writer_format(const struct writer *writer)
{
    return writer->options.format;
}

static bool is_wanted(const struct writer_options *options, const struct sheet *sheet)
{
    if (options->only && (!sheet->key || strcasecmp(sheet->key, options->only) != 0)) return false;
    return options->format == OUTPUT_TEXT ? sheet->title != NULL : sheet->key != NULL;
}

bool sheet_begin(struct writer *writer, const struct sheet *sheet)
{
    writer->sheet = *sheet;
    writer->rows = 0;
    writer->shown = false;
    if (!is_wanted(&writer->options, sheet)) return false;
    if (writer->options.only) writer->sheet.text_rows = 0;
    if (writer->keys) fprintf(writer->keys, "%s%s", writer->members ? ", " : "", sheet->key);
    if (writer->options.format != OUTPUT_TEXT) data_sheet_begin(writer);
    writer->members++;
    writer->shown = !writer->rehearsing;
    return writer->shown;
}

void sheet_row(struct writer *writer, const struct cell *cells, size_t count)
{
    assert(count == writer->sheet.column_count);
    (void)count;
    if (!writer->shown) return;
    if (writer->options.format == OUTPUT_TEXT)
        text_sheet_row(writer, cells);
    else
        data_sheet_row(writer, cells);
    writer->rows++;
}

void sheet_end(struct writer *writer)
{
    if (!writer->shown) return;
    writer->shown = false;
    if (writer->options.format == OUTPUT_TEXT)
        text_sheet_end(writer);
    else
        data_sheet_end(writer);
}

void remarks_begin(struct writer *writer, const char *key)
{
    static const struct column columns[] = {{NULL, "text", COLUMN_TEXT}};
    sheet_begin(writer, &(struct sheet){.key = key, SHEET_COLUMNS(columns)});
}

void remark(struct writer *writer, bool bullet, struct phrase sentence)
{
    SHEET_ROW(writer, cell_text(sentence.text));
    writer_paragraph(writer, "%s%s", bullet ? "- " : "", sentence.text);
}
