/* Sheets as JSON and CSV. Rows are streamed, since a tree of a million pairs of ranks would take gigabytes.
 */
#include "sheet_writer.h"

#include "must.h"
#include <inttypes.h>

static void add_field(struct writer *writer, const char *prefix, const char *name, enum column_kind kind)
{
    *must(array_push(&writer->fields)) = (struct field){phrase_format("%s%s", prefix, name), kind, {0}};
}

static void list_fields(struct writer *writer)
{
    writer->fields.count = 0;
    for (size_t index = 0; index < writer->sheet.column_count; index++) {
        const struct column *column = &writer->sheet.columns[index];
        if (!column->key) continue;
        if (column->kind != COLUMN_SITE) {
            add_field(writer, "", column->key, column->kind);
            continue;
        }
        add_field(writer, column->key, "function", COLUMN_TEXT);
        add_field(writer, column->key, "caller", COLUMN_TEXT);
        add_field(writer, column->key, "file", COLUMN_TEXT);
        add_field(writer, column->key, "line", COLUMN_INTEGER);
    }
}

static void fill_site(struct field *fields, const struct rankline_recording *recording, struct cell site)
{
    if (site.type != CELL_NUMBER || !site.number) {
        fields[0].cell = fields[1].cell = fields[2].cell = fields[3].cell = cell_absent();
        return;
    }
    const struct rankline_frame *frame = recording->sites[site.number].frames;
    fields[0].cell = cell_text(site_function_name(recording, site.number));
    fields[1].cell = cell_text(frame->function);
    fields[2].cell = cell_if(*frame->file, cell_text(frame->file));
    fields[3].cell = cell_if(frame->line, cell_number(frame->line));
}

static void fill_fields(struct writer *writer, const struct cell *cells)
{
    struct field *field = writer->fields.items;
    for (size_t index = 0; index < writer->sheet.column_count; index++) {
        const struct column *column = &writer->sheet.columns[index];
        if (!column->key) continue;
        if (column->kind == COLUMN_SITE) {
            fill_site(field, writer->options.recording, cells[index]);
            field += 4;
        } else {
            field++->cell = cells[index];
        }
    }
}

static void write_number(FILE *file, enum column_kind kind, struct cell cell)
{
    const uint64_t second = 1000000000;
    if (kind == COLUMN_BOOLEAN) {
        fputs(cell.number ? "true" : "false", file);
    } else if (cell.type == CELL_REAL) {
        bool whole = kind == COLUMN_INTEGER || kind == COLUMN_COUNT || kind == COLUMN_BYTES;
        fprintf(file, whole ? "%.0f" : "%.10g", kind == COLUMN_TIME ? cell.real / 1e9 : cell.real);
    } else if (kind == COLUMN_TIME) {
        uint64_t fraction = cell.number % second;
        int digits = 9;
        for (; digits > 1 && fraction % 10 == 0; digits--) fraction /= 10;
        fprintf(file, "%" PRIu64 ".%0*" PRIu64, cell.number / second, digits, fraction);
    } else {
        fprintf(file, "%" PRIu64, cell.number);
    }
}

static void write_and_release(FILE *file, json_t *value)
{
    json_dumpf(value, file, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    json_decref(value);
}

static json_t *json_list(enum column_kind kind, struct cell cell)
{
    json_t *list = must(json_array());
    for (size_t index = 0; index < cell.count; index++)
        json_array_append_new(list, kind == COLUMN_RANKS
                                        ? json_integer(((const int32_t *)cell.items)[index])
                                        : json_text(((const char *const *)cell.items)[index]));
    return list;
}

static void write_json_row(struct writer *writer)
{
    FILE *file = writer->file;
    if (!writer->sheet.single) fputs(writer->rows ? ",\n  {" : "\n  {", file);
    const char *opening = "\"";
    ARRAY_EACH(field, &writer->fields) {
        if (field->cell.type == CELL_ABSENT) continue;
        fputs(opening, file);
        fputs(field->name.text, file);
        fputs("\": ", file);
        opening = ", \"";
        if (field->cell.type == CELL_TEXT)
            write_and_release(file, json_text(field->cell.text));
        else if (field->cell.type == CELL_LIST)
            write_and_release(file, json_list(field->kind, field->cell));
        else
            write_number(file, field->kind, field->cell);
    }
    if (!writer->sheet.single) fputc('}', file);
}

/* Frees `text`. */
static void write_csv_text(FILE *file, char *text)
{
    text = made_safe(text);
    char first = text[strspn(text, " ")];
    bool quoted = strpbrk(text, "\",; ");
    if (quoted) fputc('"', file);
    if (first && strchr("=+-@", first)) fputc('\'', file); /* or a spreadsheet would run it as a formula */
    for (const char *at = text; *at; at++) {
        if (*at == '"') fputc('"', file);
        fputc(*at, file);
    }
    if (quoted) fputc('"', file);
    free(text);
}

static void write_csv_row(struct writer *writer)
{
    bool named = !writer->options.only;
    if (named) fputs(writer->sheet.key, writer->file);
    for (size_t index = 0; index < writer->csv_fields.count; index++) {
        const struct field *field = writer->csv_fields.items[index];
        if (index || named) fputc(',', writer->file);
        if (!field || field->cell.type == CELL_ABSENT) continue;
        if (field->cell.type == CELL_TEXT)
            write_csv_text(writer->file, must(strdup(field->cell.text)));
        else if (field->cell.type == CELL_LIST)
            write_csv_text(writer->file, cell_in_words(writer, field->kind, field->cell));
        else
            write_number(writer->file, field->kind, field->cell);
    }
    fputc('\n', writer->file);
}

/* CSV is one table with the columns of all sheets. The rehearsal collects them. */
static void place_csv_fields(struct writer *writer)
{
    writer->csv_fields.count = 0;
    must_exist(array_extend(&writer->csv_fields, writer->csv_names.count));
    ARRAY_EACH(field, &writer->fields) {
        size_t place = 0;
        while (place < writer->csv_names.count &&
               strcmp(writer->csv_names.items[place].text, field->name.text) != 0)
            place++;
        if (place == writer->csv_names.count)
            *must(array_push(&writer->csv_names)) = field->name;
        else if (!writer->rehearsing)
            writer->csv_fields.items[place] = field;
    }
}

static void begin_member(struct writer *writer, const char *key)
{
    fprintf(writer->file, "%s\"%s\": ", writer->members ? ",\n " : "", key);
}

void data_sheet_begin(struct writer *writer)
{
    list_fields(writer);
    if (writer->options.format == OUTPUT_CSV) {
        place_csv_fields(writer);
    } else if (!writer->rehearsing) {
        begin_member(writer, writer->sheet.key);
        fputc(writer->sheet.single ? '{' : '[', writer->file);
    }
}

void data_sheet_row(struct writer *writer, const struct cell *cells)
{
    fill_fields(writer, cells);
    if (writer->options.format == OUTPUT_CSV)
        write_csv_row(writer);
    else
        write_json_row(writer);
}

void data_sheet_end(struct writer *writer)
{
    if (writer->options.format == OUTPUT_JSON) fputc(writer->sheet.single ? '}' : ']', writer->file);
}

void writer_json(struct writer *writer, const char *key, json_t *value)
{
    if (writer->options.format != OUTPUT_JSON || writer->options.only || writer->rehearsing) {
        json_decref(value);
        return;
    }
    begin_member(writer, key);
    write_and_release(writer->file, must(value));
    writer->members++;
}

void data_document_begin(struct writer *writer)
{
    if (writer->options.format == OUTPUT_JSON) fputc('{', writer->file);
    if (writer->options.format != OUTPUT_CSV) return;
    if (!writer->options.only) fputs("table,", writer->file);
    ARRAY_EACH(name, &writer->csv_names)
        fprintf(writer->file, "%s%s", name == writer->csv_names.items ? "" : ",", name->text);
    fputc('\n', writer->file);
}

void data_document_end(struct writer *writer)
{
    if (writer->options.format == OUTPUT_JSON) fputs("}\n", writer->file);
}
