/* Private to sheet.h: the state of a writer, and what each format does with a sheet. */
#ifndef SHEET_WRITER_H
#define SHEET_WRITER_H

#include "sheet.h"

/* A column of JSON or CSV. A COLUMN_SITE makes four. */
struct field {
    struct phrase name;
    enum column_kind kind;
    struct cell cell; /* of the row in hand */
};

struct writer {
    FILE *file;
    struct writer_options options;
    bool rehearsing; /* nothing is written: the sections run only to show which sheets they have */
    FILE *keys;      /* where a rehearsal lists them, or NULL */
    size_t members;  /* the sheets found by a rehearsal; else those written */

    struct sheet sheet;
    bool shown;
    size_t rows;
    ARRAY(struct field) fields;

    ARRAY(char *) texts; /* text: the sheet's headings and cells so far, NULL where absent */

    ARRAY(struct phrase) csv_names;
    ARRAY(const struct field *) csv_fields; /* for each name; NULL where this sheet lacks it */
};

/* A cell as people read it, not yet made safe; NULL if absent. The caller frees it. */
char *cell_in_words(const struct writer *writer, enum column_kind kind, struct cell cell);

void text_sheet_row(struct writer *writer, const struct cell *cells);
void text_sheet_end(struct writer *writer);

void data_sheet_begin(struct writer *writer);
void data_sheet_row(struct writer *writer, const struct cell *cells);
void data_sheet_end(struct writer *writer);
void data_document_begin(struct writer *writer);
void data_document_end(struct writer *writer);

#endif
