#include "typed.h"

#include "array.h"

/* The length of the space that `text` begins with, or 0. */
static size_t space_length(const char *text)
{
    static const char *const wide[] = {"\u00A0", "\u202F", "\u200B", "\uFEFF"};
    if (*text == ' ' || (*text >= '\t' && *text <= '\r')) return 1;
    for (size_t i = 0; i < LENGTH(wide); i++)
        if (strncmp(text, wide[i], strlen(wide[i])) == 0) return strlen(wide[i]);
    return 0;
}

const char *typed_skip_spaces(const char *text)
{
    for (size_t length; (length = space_length(text));) text += length;
    return text;
}

static bool at_end(const char *text)
{
    return !*typed_skip_spaces(text);
}

bool typed_trim(char *trimmed, size_t size, const char *text)
{
    text = typed_skip_spaces(text);
    size_t length = 0;
    for (const char *at = text; *at; at = typed_skip_spaces(at + 1)) length = (size_t)(at - text) + 1;
    if (length >= 2 && (*text == '"' || *text == '\'') && strchr(text + 1, *text) == text + length - 1) {
        text++;
        length -= 2;
    }
    if (length >= size) return false;
    memcpy(trimmed, text, length);
    trimmed[length] = '\0';
    return true;
}

static bool take_part(const char **text, const char *word, size_t length)
{
    const char *at = typed_skip_spaces(*text);
    for (size_t i = 0; i < length; i++)
        if (typed_lower(at[i]) != typed_lower(word[i])) return false;
    *text = at + length;
    return true;
}

bool typed_take(const char **text, const char *word)
{
    return take_part(text, word, strlen(word));
}

static bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static bool is_letter(char letter)
{
    return typed_lower(letter) >= 'a' && typed_lower(letter) <= 'z';
}

/* Takes whichever of "one|other" comes next as a whole word. */
static bool take_any(const char **text, const char *words)
{
    for (size_t length; *words; words += length + (words[length] == '|')) {
        length = strcspn(words, "|");
        const char *at = *text;
        if (!take_part(&at, words, length) || is_letter(*at)) continue;
        *text = at;
        return true;
    }
    return false;
}

bool typed_is(const char *text, const char *words)
{
    return take_any(&text, words) && at_end(text);
}

bool typed_take_digits(const char **text, uint64_t *number)
{
    const char *at = typed_skip_spaces(*text);
    if (!is_digit(*at)) return false;
    uint64_t sum = 0;
    for (; is_digit(*at); at++)
        if (__builtin_mul_overflow(sum, 10, &sum) || __builtin_add_overflow(sum, *at - '0', &sum))
            return false;
    *number = sum;
    *text = at;
    return true;
}

static long double take_exponent(const char **text)
{
    const char *at = *text;
    uint64_t power;
    if (typed_lower(*at++) != 'e') return 1;
    bool negative = *at == '-';
    at += negative || *at == '+';
    if (!typed_take_digits(&at, &power) || power > 99) return 1;
    *text = at;
    long double scale = 1;
    while (power--) scale *= 10;
    return negative ? 1 / scale : scale;
}

/* A comma is refused, since "1,500" means two things. */
static bool take_number(const char **text, long double *number)
{
    const char *at = typed_skip_spaces(*text);
    at += *at == '+';
    if (!is_digit(at[*at == '.'])) return false;
    long double digits = 0, scale = 1;
    for (; is_digit(*at); at++) digits = digits * 10 + (*at - '0');
    if (*at == '.')
        for (at++; is_digit(*at); at++) {
            digits = digits * 10 + (*at - '0');
            scale *= 10;
        }
    *number = digits / scale * take_exponent(&at);
    *text = at;
    return true;
}

static bool round_to_whole(long double number, uint64_t *whole)
{
    if (!(number < 0x1p63L)) return false;
    *whole = (uint64_t)(number + 0.5L);
    return true;
}

/* A list of units ends with one that has no names. */
struct unit {
    const char *names;
    double scale;
};

/* The scale of the unit that comes next, or 0. */
static double take_unit(const char **text, const struct unit *units)
{
    while (units->names && !take_any(text, units->names)) units++;
    return units->scale;
}

static bool read_quantity(const char *text, const struct unit *units, uint64_t *value)
{
    long double number;
    if (!take_number(&text, &number)) return false;
    double scale = at_end(text) ? 1 : take_unit(&text, units);
    if (!scale || !at_end(text) || (number > 0 && number * scale < 1)) return false;
    return round_to_whole(number * scale, value);
}

bool typed_switch(const char *text, bool *value)
{
    bool yes = typed_is(text, "1|y|yes|t|true|on|enable|enabled");
    if (!yes && !typed_is(text, "0|n|no|f|false|off|disable|disabled|none")) return false;
    *value = yes;
    return true;
}

bool typed_whole(const char *text, uint64_t *value)
{
    uint64_t number;
    typed_take(&text, "+");
    if (!typed_take_digits(&text, &number) || !at_end(text)) return false;
    *value = number;
    return true;
}

bool typed_percent(const char *text, double *value)
{
    long double number;
    if (!take_number(&text, &number)) return false;
    typed_take(&text, "%");
    if (!at_end(text) || !(number <= 100)) return false;
    *value = (double)number;
    return true;
}

bool typed_frequency(const char *text, uint64_t *hertz)
{
    static const struct unit units[] = {{"hz|/s", 1}, {"k|khz", 1e3}, {0}};
    return read_quantity(text, units, hertz);
}

bool typed_size(const char *text, uint64_t *bytes)
{
    static const struct unit units[] = {{"b|byte|bytes", 1},     {"k|kb|ki|kib", 0x1p10},
                                        {"m|mb|mi|mib", 0x1p20}, {"g|gb|gi|gib", 0x1p30},
                                        {"t|tb|ti|tib", 0x1p40}, {0}};
    return read_quantity(text, units, bytes);
}

/* Seconds, minutes:seconds or hours:minutes:seconds. */
static bool read_clock_time(const char *text, uint64_t *nanoseconds)
{
    long double seconds = 0, number;
    for (int part = 0; part < 3 && take_number(&text, &number) && (!part || number < 60); part++) {
        seconds = seconds * 60 + number;
        if (at_end(text)) return round_to_whole(seconds * 1e9L, nanoseconds);
        if (!typed_take(&text, ":")) break;
    }
    return false;
}

bool typed_time(const char *text, uint64_t *nanoseconds)
{
    static const struct unit units[] = {{"ns|nsec|nanosecond|nanoseconds", 1},
                                        {"us|\u00B5s|\u03BCs|usec|microsecond|microseconds", 1e3},
                                        {"ms|msec|millisecond|milliseconds", 1e6},
                                        {"s|sec|secs|second|seconds", 1e9},
                                        {"m|min|mins|minute|minutes", 60e9},
                                        {"h|hr|hrs|hour|hours", 3600e9},
                                        {"d|day|days", 86400e9},
                                        {0}};
    if (read_clock_time(text, nanoseconds)) return true;
    long double sum = 0, number;
    do {
        if (!take_number(&text, &number)) return false;
        double scale = take_unit(&text, units);
        if (!scale) return false;
        sum += number * scale;
    } while (!at_end(text));
    return round_to_whole(sum, nanoseconds);
}

static unsigned least(unsigned one, unsigned other)
{
    return one < other ? one : other;
}

unsigned typed_distance(const char *one, const char *other)
{
    enum { LONGEST = 40 };
    size_t rows = strlen(one), columns = strlen(other);
    if (rows > LONGEST || columns > LONGEST) return LONGEST;
    uint8_t costs[LONGEST + 1][LONGEST + 1] = {0};
    for (size_t i = 0; i <= rows; i++) costs[i][0] = (uint8_t)i;
    for (size_t j = 0; j <= columns; j++) costs[0][j] = (uint8_t)j;
    for (size_t i = 1; i <= rows; i++)
        for (size_t j = 1; j <= columns; j++) {
            char here = typed_lower(one[i - 1]), there = typed_lower(other[j - 1]);
            unsigned cost =
                least(least(costs[i - 1][j], costs[i][j - 1]) + 1, costs[i - 1][j - 1] + (here != there));
            if (i > 1 && j > 1 && here == typed_lower(other[j - 2]) && there == typed_lower(one[i - 2]))
                cost = least(cost, costs[i - 2][j - 2] + 1);
            costs[i][j] = (uint8_t)cost;
        }
    return costs[rows][columns];
}
