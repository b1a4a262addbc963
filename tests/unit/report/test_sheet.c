#include "sheet.h"
#include "unit.h"

static void sections(struct writer *writer, const void *name)
{
    static const struct column columns[] = {
        {"Name", "name", COLUMN_TEXT}, {"Time", "time_s", COLUMN_TIME}, {"Unseen", "unseen", COLUMN_COUNT}};
    static const struct column others[] = {{NULL, "ranks", COLUMN_RANKS}, {NULL, "time_s", COLUMN_TIME}};
    sheet_begin(writer, &(struct sheet){"", "things", SHEET_COLUMNS(columns), .text_rows = 2});
    SHEET_ROW(writer, cell_text(name), cell_number(1500000000), cell_absent());
    SHEET_ROW(writer, cell_text("b"), cell_real(__builtin_nan("")), cell_absent());
    SHEET_ROW(writer, cell_text("c"), cell_number(7), cell_absent());
    sheet_end(writer);
    sheet_begin(writer, &(struct sheet){.key = "other", SHEET_COLUMNS(others), .single = true});
    SHEET_ROW(writer, cell_ranks((int32_t[]){0, 1, 2, 5}, 4), cell_number(0));
    sheet_end(writer);
}

static void check(enum output_format format, const char *only, const char *name, const char *expected)
{
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    CU_ASSERT_EQUAL(writer_run(file, &(struct writer_options){format, only, NULL}, sections, name),
                    *expected != 0);
    fclose(file);
    CU_ASSERT_STRING_EQUAL(text, expected);
    free(text);
}

TEST(text_aligns_escapes_and_counts_what_it_leaves_out)
{
    check(OUTPUT_TEXT, NULL, "\xC3\xA9\x1B\xFF",
          "\n"
          "Name         Time\n"
          "\xC3\xA9\\x1b\\xff  1.50 s\n"
          "b               -\n"
          "... and 1 more; --table things lists them all\n");
}

TEST(json_is_valid_and_leaves_out_what_was_not_measured)
{
    check(OUTPUT_JSON, NULL, "\"\n\xED\xA0\x80",
          "{\"things\": [\n"
          "  {\"name\": \"\\\"\\n\xEF\xBF\xBD\xEF\xBF\xBD\xEF\xBF\xBD\", \"time_s\": 1.5},\n"
          "  {\"name\": \"b\"},\n"
          "  {\"name\": \"c\", \"time_s\": 0.000000007}],\n"
          " \"other\": {\"ranks\": [0, 1, 2, 5], \"time_s\": 0.0}}\n");
}

TEST(csv_is_one_rectangle_with_no_formula)
{
    check(OUTPUT_CSV, NULL, "=A(\"x\",1)",
          "table,name,time_s,unseen,ranks\n"
          "things,\"'=A(\"\"x\"\",1)\",1.5,,\n"
          "things,b,,,\n"
          "things,c,0.000000007,,\n"
          "other,,0.0,,\"0-2,5\"\n");
    check(OUTPUT_CSV, "Other", "", "ranks,time_s\n\"0-2,5\",0.0\n");
    check(OUTPUT_CSV, "nothing", "", "");
}
