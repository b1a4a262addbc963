#include "pack.h"
#include "must.h"
#include "order.h"
#include "phrase.h"
#include "safe_text.h"
#include <sys/param.h>

enum { LONGEST_TEXT = 1000, LONGEST_LIST = 64 };

static void add_digits(struct packed_column *column, uint64_t value)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    if (!array_reserve(&column->text, column->text.count + 13)) must_exist(NULL);
    for (; value > 31; value >>= 5) column->text.items[column->text.count++] = digits[32 | (value & 31)];
    column->text.items[column->text.count++] = digits[value];
}

static void end_repeats(struct packed_column *column)
{
    if (!column->repeats) return;
    add_digits(column, 0);
    add_digits(column, column->repeats);
    column->repeats = 0;
}

void pack_add(struct packed_column *column, int64_t number)
{
    uint64_t step = (uint64_t)number - (uint64_t)column->last;
    column->count++;
    column->last = number;
    if (!step) {
        column->repeats++;
        return;
    }
    end_repeats(column);
    add_digits(column, step >> 63 ? ~(step << 1) : step << 1);
}

json_t *pack_columns(struct packed_column *columns, const char *names)
{
    json_t *object = must(json_object());
    for (struct packed_column *column = columns; *names; column++) {
        end_repeats(column);
        int length = (int)strcspn(names, " ");
        json_t *text = json_stringn_nocheck(column->count ? column->text.items : "", column->text.count);
        json_object_set_new(object, phrase_format("%.*s", length, names).text,
                            must(json_pack("[Io]", (json_int_t)column->count, text)));
        array_free(&column->text);
        names += length + (names[length] == ' ');
    }
    return object;
}

struct sink {
    FILE *file; /* NULL only to count */
    size_t size;
};

/* With no "<", nothing in the data can end its element or begin a comment. */
static int put_escaped(const char *text, size_t size, void *context)
{
    static const char escape[] = "\\u003c";
    struct sink *sink = context;
    for (const char *end = text + size; text < end;) {
        const char *bracket = memchr(text, '<', end - text);
        size_t plain = (bracket ? bracket : end) - text;
        sink->size += plain + (bracket ? strlen(escape) : 0);
        if (sink->file) fwrite(text, 1, plain, sink->file);
        if (sink->file && bracket) fputs(escape, sink->file);
        text = bracket ? bracket + 1 : end;
    }
    return 0;
}

static size_t dump(FILE *file, const json_t *value)
{
    struct sink sink = {file, 0};
    json_dump_callback(value, put_escaped, &sink, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    return sink.size;
}

size_t packed_size(const json_t *value)
{
    return dump(NULL, value);
}

void pack_write(FILE *file, const json_t *value)
{
    dump(file, value);
}

/* Tables. */

/* Returns a new reference. */
static json_t *shortened(const char *key, json_t *value)
{
    if (json_is_array(value)) {
        json_t *list = must(json_array());
        for (size_t at = 0; at < json_array_size(value) && at < LONGEST_LIST; at++)
            json_array_append_new(list, shortened(key, json_array_get(value, at)));
        if (json_array_size(value) > LONGEST_LIST) json_array_append_new(list, json_string("..."));
        return list;
    }
    const char *text = json_string_value(value);
    if (text && (strstr(key, "caller") || strstr(key, "function")))
        return json_text(phrase_symbol(text).text);
    if (json_string_length(value) <= LONGEST_TEXT) return json_incref(value);
    char cut[LONGEST_TEXT + sizeof "..."];
    snprintf(cut, sizeof cut, "%.*s...", LONGEST_TEXT, text);
    return json_text(cut);
}

static void shorten_members(json_t *object)
{
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) json_object_set_new(object, key, shortened(key, value));
}

static json_t *pack_row(json_t *row, json_t *keys, json_t *places)
{
    json_t *cells = must(json_array()), *value;
    const char *key;
    json_object_foreach(row, key, value)
    {
        if (!json_object_get(places, key)) {
            json_object_set_new(places, key, json_integer((json_int_t)json_array_size(keys)));
            json_array_append_new(keys, json_string(key));
        }
        size_t place = json_integer_value(json_object_get(places, key));
        while (json_array_size(cells) <= place) json_array_append_new(cells, json_null());
        json_array_set_new(cells, place, shortened(key, value));
    }
    return cells;
}

/* Keeps the first rows, as far as they fit in `limit` bytes. */
static json_t *pack_table(json_t *table, size_t limit, size_t *size)
{
    json_t *keys = must(json_array()), *places = must(json_object()), *rows = must(json_array());
    *size = 0;
    for (size_t at = 0; at < json_array_size(table); at++) {
        json_t *cells = pack_row(json_array_get(table, at), keys, places);
        size_t grown = *size + packed_size(cells) + 1;
        if (grown > limit) {
            json_decref(cells);
            break;
        }
        *size = grown;
        json_array_append_new(rows, cells);
    }
    json_decref(places);
    json_int_t omitted = (json_int_t)(json_array_size(table) - json_array_size(rows));
    return must(json_pack("{so so sI}", "packed_keys", keys, "rows", rows, "omitted", omitted));
}

struct packed_table {
    const char *key;
    json_t *original;
    size_t size;
};

static int smallest_first(const void *one, const void *other)
{
    const struct packed_table *a = one, *b = other;
    return ASCENDING(a->size, b->size);
}

void pack_tables(json_t *document, size_t limit)
{
    ARRAY(struct packed_table) tables = {0};
    const char *key;
    json_t *value;
    json_object_foreach(document, key, value)
    {
        if (json_is_object(value)) {
            shorten_members(value);
            limit -= MIN(limit, packed_size(value));
        }
        if (!json_is_object(json_array_get(value, 0))) continue;
        struct packed_table *table = must(array_push(&tables));
        *table = (struct packed_table){key, json_incref(value), 0};
        json_object_set_new(document, key, pack_table(value, limit, &table->size));
    }
    /* Each table may have an equal part of what the smaller ones leave. */
    ARRAY_SORT(&tables, smallest_first);
    ARRAY_EACH(table, &tables) {
        size_t part = limit / (size_t)(tables.items + tables.count - table);
        if (table->size > part)
            json_object_set_new(document, table->key, pack_table(table->original, part, &table->size));
        limit -= table->size;
        json_decref(table->original);
    }
    array_free(&tables);
}
