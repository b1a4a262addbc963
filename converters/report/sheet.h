/* The writer behind every report. A section describes each of its tables once, as a sheet, and the same code
 * then gives text, JSON or CSV. Rows are streamed, and all text is made safe for its format here.
 *
 *     static const struct column columns[] = {{"Rank", "rank", COLUMN_INTEGER}, {"Time", "time_s",
 * COLUMN_TIME}}; sheet_begin(writer, &(struct sheet){.title = "Waiting", .key = "waiting",
 * SHEET_COLUMNS(columns)}); for (...) SHEET_ROW(writer, cell_number(rank), cell_number(nanoseconds));
 *     sheet_end(writer);
 *     writer_paragraph(writer, "Only text shows this.");
 */
#ifndef SHEET_H
#define SHEET_H

#include "array.h"
#include "phrase.h"
#include "safe_text.h"

enum output_format { OUTPUT_TEXT, OUTPUT_JSON, OUTPUT_CSV };

/* How a column's cells appear. Keys end in their unit: "_s", "_bytes". */
enum column_kind {
    COLUMN_TEXT,
    COLUMN_SYMBOL,  /* a demangled name, which text shortens */
    COLUMN_INTEGER, /* a rank, line or other label */
    COLUMN_COUNT,   /* text groups its digits */
    COLUMN_BYTES,
    COLUMN_TIME,  /* given in nanoseconds; seconds in JSON and CSV */
    COLUMN_SHARE, /* a fraction; a percentage in text */
    COLUMN_REAL,
    COLUMN_BOOLEAN,
    COLUMN_RANKS, /* ascending; an array in JSON, else "0-6,8" */
    COLUMN_WORDS, /* an array of strings in JSON; else a command line */
    /* Given as the reader's number; 0 is absent. It is phrase_site in text. Elsewhere it is four fields,
     * "function", "caller", "file" and "line", and the column's key, which may be "", is their prefix. */
    COLUMN_SITE
};

struct column {
    const char *heading; /* NULL to leave it out of text */
    const char *key;     /* NULL to leave it out of JSON and CSV */
    enum column_kind kind;
};

/* A figure that was not measured is absent: no member in JSON, an empty field in CSV and "-" in text, which
 * also leaves out a column that has nothing else. */
struct cell {
    enum { CELL_ABSENT, CELL_NUMBER, CELL_REAL, CELL_TEXT, CELL_LIST } type;
    union {
        uint64_t number;
        double real;
        const char *text;
        const void *items;
    };
    size_t count;
};

static inline struct cell cell_absent(void)
{
    return (struct cell){.type = CELL_ABSENT};
}

static inline struct cell cell_number(uint64_t number)
{
    return (struct cell){.type = CELL_NUMBER, .number = number};
}

/* For any numeric column, and the way to give a negative figure. Absent unless finite. */
static inline struct cell cell_real(double real)
{
    return (struct cell){.type = __builtin_isfinite(real) ? CELL_REAL : CELL_ABSENT, .real = real};
}

/* For any column. Absent if NULL. */
static inline struct cell cell_text(const char *text)
{
    return (struct cell){.type = text ? CELL_TEXT : CELL_ABSENT, .text = text};
}

static inline struct cell cell_ranks(const int32_t *ranks, size_t count)
{
    return (struct cell){.type = CELL_LIST, .items = ranks, .count = count};
}

static inline struct cell cell_words(const char *const *words, size_t count)
{
    return (struct cell){.type = CELL_LIST, .items = words, .count = count};
}

static inline struct cell cell_if(bool measured, struct cell cell)
{
    return measured ? cell : cell_absent();
}

struct sheet {
    const char *title; /* NULL to leave it out of text; "" to go on under the last title */
    const char *key;   /* its member in JSON and its name in CSV; NULL to leave it out of those */
    const char *note;  /* a paragraph under the title, or NULL */
    const struct column *columns;
    size_t column_count;
    size_t text_rows; /* text shows this many and counts the others; 0 for all */
    bool single;      /* it has one row: an object in JSON, and a line for each column in text */
};
#define SHEET_COLUMNS(list) .columns = (list), .column_count = LENGTH(list)

struct writer;

struct writer_options {
    enum output_format format;
    const char *only;                           /* the key of the one sheet to write, or NULL for all */
    const struct rankline_recording *recording; /* for COLUMN_SITE */
};

/* Writes one document, whose content comes from `sections`. CSV calls that twice, first to learn its columns.
 * False, with nothing written, if no sheet has the key `only`. The caller checks `file` for errors. */
bool writer_run(FILE *file, const struct writer_options *options,
                void (*sections)(struct writer *writer, const void *context), const void *context);

/* Writes the keys of the sheets, with commas between them. */
void writer_list_sheets(FILE *file, void (*sections)(struct writer *writer, const void *context),
                        const void *context);

enum output_format writer_format(const struct writer *writer);

/* Text shows nothing of a sheet with no rows; JSON has an empty array. `sheet` is copied, but what it points
 * to must last until sheet_end. Returns false if this output leaves the sheet out, so that a caller may skip
 * costly rows; it calls sheet_end either way. */
bool sheet_begin(struct writer *writer, const struct sheet *sheet);
/* One cell for each column. They need last only for this call. */
void sheet_row(struct writer *writer, const struct cell *cells, size_t count);
#define SHEET_ROW(writer, ...)                                                                               \
    sheet_row(writer, (const struct cell[]){__VA_ARGS__},                                                    \
              sizeof((const struct cell[]){__VA_ARGS__}) / sizeof(struct cell))
void sheet_end(struct writer *writer);

/* These write only to text, and make their arguments safe. A title stands between mpiP's rules. A paragraph
 * is wrapped; its leading spaces, and a "- " or "1. " after them, indent its further lines. */
__attribute__((format(printf, 2, 3))) void writer_title(struct writer *writer, const char *format, ...);
__attribute__((format(printf, 2, 3))) void writer_line(struct writer *writer, const char *format, ...);
__attribute__((format(printf, 2, 3))) void writer_paragraph(struct writer *writer, const char *format, ...);
void writer_blank_line(struct writer *writer);
/* With no blank line before it. */
__attribute__((format(printf, 2, 3))) void writer_tight_title(struct writer *writer, const char *format, ...);

/* Sentences that every format has: paragraphs in text, else a sheet with the one column "text". Close them
 * with sheet_end. `bullet` marks an item of a list in text. */
void remarks_begin(struct writer *writer, const char *key);
void remark(struct writer *writer, bool bullet, struct phrase sentence);

/* Adds a member that no sheet can describe to JSON alone, and releases `value`. */
void writer_json(struct writer *writer, const char *key, json_t *value);

#endif
