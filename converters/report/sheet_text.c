/* Sheets, titles and paragraphs as text. */
#include "sheet_writer.h"

#include "must.h"
#include "ranklist.h"
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>

enum {
    RULE_WIDTH = 75, /* mpiP's */
    PARAGRAPH_WIDTH = 100,
    COLUMN_WIDTH_LIMIT = 64 /* a wider cell shifts its own row only */
};

/* In characters. */
static size_t width_of(const char *text, size_t length)
{
    size_t width = 0;
    for (size_t index = 0; index < length; index++) width += (text[index] & 0xC0) != 0x80;
    return width;
}

static void repeat(FILE *file, char character, size_t from, size_t to)
{
    for (; from < to; from++) fputc(character, file);
}

static void write_tight_title(FILE *file, const char *title)
{
    repeat(file, '-', 0, RULE_WIDTH);
    fprintf(file, "\n@--- %s ", title);
    repeat(file, '-', width_of(title, strlen(title)) + strlen("@---  "), RULE_WIDTH);
    fputc('\n', file);
    repeat(file, '-', 0, RULE_WIDTH);
    fputc('\n', file);
}

static void write_title(FILE *file, const char *title)
{
    fputc('\n', file);
    write_tight_title(file, title);
}

/* A figure and its unit stay on one line. */
static size_t word_length(const char *word)
{
    static const char *const units[] = {"s", "ms", "us", "ns", "B", "KiB", "MiB", "GiB", "TiB"};
    size_t length = strcspn(word, " ");
    if (!word[length] || !isdigit((unsigned char)word[length - 1])) return length;
    const char *next = word + length + 1;
    for (size_t index = 0; index < LENGTH(units); index++) {
        size_t size = strlen(units[index]);
        if (!strncmp(next, units[index], size) && !isalnum((unsigned char)next[size]))
            return length + 1 + strcspn(next, " ");
    }
    return length;
}

static void write_paragraph(FILE *file, const char *text)
{
    size_t indent = strspn(text, " "), digits = strspn(text + indent, "0123456789");
    if (!strncmp(text + indent + digits, digits ? ". " : "- ", 2)) indent += digits + 2;
    fwrite(text, 1, indent, file);
    size_t column = indent;
    for (const char *word = text + indent; *word; word += strspn(word, " ")) {
        size_t length = word_length(word), width = width_of(word, length);
        if (column > indent && column + 1 + width > PARAGRAPH_WIDTH) {
            fprintf(file, "\n%*s", (int)indent, "");
            column = indent;
        } else if (column > indent) {
            fputc(' ', file);
            column++;
        }
        fwrite(word, 1, length, file);
        column += width;
        word += length;
    }
    fputc('\n', file);
}

static void write_line(FILE *file, const char *text)
{
    fputs(text, file);
    fputc('\n', file);
}

__attribute__((format(printf, 3, 0))) static void write_prose(struct writer *writer,
                                                              void (*write)(FILE *file, const char *text),
                                                              const char *format, va_list arguments)
{
    if (writer->options.format != OUTPUT_TEXT || writer->options.only) return;
    char *text;
    if (vasprintf(&text, format, arguments) < 0) text = NULL;
    text = made_safe(must(text));
    write(writer->file, text);
    free(text);
}

void writer_title(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_prose(writer, write_title, format, arguments);
    va_end(arguments);
}

void writer_tight_title(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_prose(writer, write_tight_title, format, arguments);
    va_end(arguments);
}

void writer_line(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_prose(writer, write_line, format, arguments);
    va_end(arguments);
}

void writer_paragraph(struct writer *writer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    write_prose(writer, write_paragraph, format, arguments);
    va_end(arguments);
}

void writer_blank_line(struct writer *writer)
{
    writer_line(writer, "%s", "");
}

static struct phrase number_in_words(const struct writer *writer, enum column_kind kind, struct cell cell)
{
    double real = cell.type == CELL_REAL ? cell.real : (double)cell.number;
    switch (kind) {
    case COLUMN_BYTES: return phrase_bytes(real);
    case COLUMN_TIME: return phrase_time(real);
    case COLUMN_SHARE: return phrase_percent(real);
    case COLUMN_REAL: return phrase_format(real > -1 && real < 1 ? "%.3f" : "%.2f", real);
    case COLUMN_BOOLEAN: return phrase_format("%s", cell.number ? "yes" : "no");
    case COLUMN_SITE: return phrase_site(writer->options.recording, cell.number);
    default: break;
    }
    if (cell.type == CELL_REAL) return phrase_format("%.0f", real);
    return kind == COLUMN_COUNT ? phrase_count(cell.number) : phrase_format("%" PRIu64, cell.number);
}

char *cell_in_words(const struct writer *writer, enum column_kind kind, struct cell cell)
{
    if (cell.type == CELL_ABSENT || (kind == COLUMN_SITE && cell.type == CELL_NUMBER && !cell.number))
        return NULL;
    if (cell.type == CELL_TEXT)
        return must(strdup(kind == COLUMN_SYMBOL ? phrase_symbol(cell.text).text : cell.text));
    if (cell.type != CELL_LIST) return must(strdup(number_in_words(writer, kind, cell).text));
    if (kind == COLUMN_WORDS) return command_text(cell.items, cell.count);
    size_t size = sizeof "4294967295," * (cell.count + 3);
    return ranklist_format(must(malloc(size)), size, cell.items, cell.count);
}

void text_sheet_row(struct writer *writer, const struct cell *cells)
{
    const struct sheet *sheet = &writer->sheet;
    if (sheet->text_rows && writer->rows >= sheet->text_rows) return;
    for (size_t index = 0; index < sheet->column_count; index++) {
        const struct column *column = &sheet->columns[index];
        char *text = column->heading ? cell_in_words(writer, column->kind, cells[index]) : NULL;
        *must(array_push(&writer->texts)) = text ? made_safe(text) : NULL;
    }
}

static bool is_numeric(enum column_kind kind)
{
    return kind >= COLUMN_INTEGER && kind <= COLUMN_REAL;
}

/* A column with nothing in it gets a width of 0. */
static size_t *measure_columns(const struct writer *writer)
{
    const struct sheet *sheet = &writer->sheet;
    size_t *widths = must(calloc(sheet->column_count, sizeof *widths));
    for (size_t index = 0; index < writer->texts.count; index++) {
        const char *text = writer->texts.items[index];
        if (!text) continue;
        size_t column = index % sheet->column_count, width = width_of(text, strlen(text));
        if (!widths[column]) widths[column] = strlen(sheet->columns[column].heading);
        if (width > widths[column]) widths[column] = width < COLUMN_WIDTH_LIMIT ? width : COLUMN_WIDTH_LIMIT;
    }
    return widths;
}

/* The headings if `texts` is NULL. */
static void write_row(const struct writer *writer, const size_t *widths, char *const *texts)
{
    size_t written = 0, start = 0;
    for (size_t index = 0; index < writer->sheet.column_count; index++) {
        if (!widths[index]) continue;
        const struct column *column = &writer->sheet.columns[index];
        const char *text = !texts ? column->heading : texts[index] ? texts[index] : "-";
        size_t width = width_of(text, strlen(text));
        size_t place =
            start + (is_numeric(column->kind) && width < widths[index] ? widths[index] - width : 0);
        if (written && place < written + 2) place = written + 2;
        start += widths[index] + 2;
        if (!*text) continue;
        repeat(writer->file, ' ', written, place);
        fputs(text, writer->file);
        written = place + width;
    }
    fputc('\n', writer->file);
}

static void write_table(const struct writer *writer)
{
    size_t *widths = measure_columns(writer), columns = writer->sheet.column_count;
    write_row(writer, widths, NULL);
    for (size_t first = 0; first < writer->texts.count; first += columns)
        write_row(writer, widths, writer->texts.items + first);
    free(widths);
    size_t left_out = writer->rows - writer->texts.count / columns;
    if (!left_out) return;
    fprintf(writer->file, "... and %s more", phrase_count(left_out).text);
    if (writer->sheet.key) fprintf(writer->file, "; --table %s lists them all", writer->sheet.key);
    fputc('\n', writer->file);
}

static void write_single(const struct writer *writer)
{
    const struct sheet *sheet = &writer->sheet;
    int width = 0;
    for (size_t index = 0; index < sheet->column_count; index++)
        if (writer->texts.items[index] && (int)strlen(sheet->columns[index].heading) > width)
            width = (int)strlen(sheet->columns[index].heading);
    for (size_t index = 0; index < sheet->column_count; index++)
        if (writer->texts.items[index])
            fprintf(writer->file, "%-*s  %s\n", width, sheet->columns[index].heading,
                    writer->texts.items[index]);
}

void text_sheet_end(struct writer *writer)
{
    const struct sheet *sheet = &writer->sheet;
    if (!writer->rows) return;
    if (*sheet->title) {
        char *title = made_safe(must(strdup(sheet->title)));
        (writer->options.only ? write_tight_title : write_title)(writer->file, title);
        free(title);
    } else if (!writer->options.only) {
        fputc('\n', writer->file);
    }
    if (sheet->note) {
        char *note = made_safe(must(strdup(sheet->note)));
        write_paragraph(writer->file, note);
        fputc('\n', writer->file);
        free(note);
    }
    if (sheet->single)
        write_single(writer);
    else
        write_table(writer);
    ARRAY_EACH(text, &writer->texts) free(*text);
    writer->texts.count = 0;
}
