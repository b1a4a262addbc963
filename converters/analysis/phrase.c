#include "phrase.h"

#include "array.h"
#include "ranklist.h"
#include "site_function.h"
#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

static const char ELLIPSIS[] = "...";

struct phrase phrase_format(const char *format, ...)
{
    struct phrase phrase;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(phrase.text, sizeof phrase.text, format, arguments);
    va_end(arguments);
    if (length >= (int)sizeof phrase.text) {
        char *cut = phrase.text + sizeof phrase.text - sizeof ELLIPSIS;
        while (cut > phrase.text && (*cut & 0xC0) == 0x80) cut--;
        memcpy(cut, ELLIPSIS, sizeof ELLIPSIS);
    }
    return phrase;
}

/* Three significant digits, and never an exponent. */
static struct phrase with_unit(double value, const char *unit)
{
    return phrase_format("%.*f %s", fabs(value) < 9.995 ? 2 : fabs(value) < 99.95 ? 1 : 0, value, unit);
}

struct phrase phrase_time(double nanoseconds)
{
    double size = fabs(nanoseconds);
    if (size < 0.5) return phrase_format("0 s");
    if (size < 999.5) return phrase_format("%.0f ns", nanoseconds);
    if (size < 999.5e3) return with_unit(nanoseconds / 1e3, "us");
    if (size < 999.5e6) return with_unit(nanoseconds / 1e6, "ms");
    return with_unit(nanoseconds / 1e9, "s");
}

struct phrase phrase_bytes(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    if (fabs(bytes) < 1023.5) return phrase_format("%.0f B", bytes);
    size_t unit = 0;
    for (bytes /= 1024; fabs(bytes) >= 1023.5 && unit + 1 < LENGTH(units); unit++) bytes /= 1024;
    return with_unit(bytes, units[unit]);
}

struct phrase phrase_count(uint64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    struct phrase phrase;
    char *to = phrase.text;
    for (int index = 0; index <= length; index++) {
        if (index && index < length && (length - index) % 3 == 0) *to++ = ',';
        *to++ = digits[index];
    }
    return phrase;
}

struct phrase phrase_percent(double share)
{
    return phrase_format("%.1f%%", 100 * share);
}

struct phrase phrase_counted(uint64_t count, const char *noun)
{
    return phrase_format("%s %s%s", phrase_count(count).text, noun, count == 1 ? "" : "s");
}

struct phrase phrase_ranks(const int32_t *ranks, size_t count)
{
    char list[64];
    ranklist_format(list, sizeof list, (const uint32_t *)ranks, count);
    if (strstr(list, ELLIPSIS)) return phrase_format("ranks %s (%s in all)", list, phrase_count(count).text);
    return phrase_format("rank%s %s", count == 1 ? "" : "s", list);
}

/* Whether a name so far is at the start of a word. */
static bool between_words(const char *name, size_t length)
{
    return !length || name[length - 1] == ':';
}

static bool ends_in_operator(const char *name, size_t length)
{
    size_t size = strlen("operator");
    return length >= size && !memcmp(name + length - size, "operator", size) &&
           between_words(name, length - size);
}

/* Past the bracket that closes the one at `text`. */
static const char *skip_brackets(const char *text)
{
    for (int depth = 0; *text; text++) {
        if (strchr("(<[", *text)) depth++;
        if (strchr(")>]", *text) && !--depth) return text + 1;
    }
    return text;
}

struct phrase phrase_symbol(const char *symbol)
{
    /* Only a name with parameters is C++; others, such as "[unknown]" or "lib (1).so+0x12", stay as they are.
     */
    if (!strchr(symbol, '(') || strstr(symbol, "+0x")) return phrase_format("%s", symbol);
    char name[2 * sizeof(struct phrase)];
    size_t length = 0;
    for (const char *at = symbol; *at && length + 4 < sizeof name;) {
        if (ends_in_operator(name, length) && !isalnum((unsigned char)*at) && *at != '_') {
            do name[length++] = *at++;
            while (*at && *at != '(' && length + 1 < sizeof name);
        } else if (*at == '(' && !between_words(name, length)) {
            at = skip_brackets(at);
            /* The parameters end the name, unless a lambda or local class follows. */
            if (*at != '#' && !(at = strstr(at, "::"))) break;
        } else if (strchr("(<[", *at)) {
            at = skip_brackets(at);
            if (between_words(name, length) && !strncmp(at, "::", 2)) at += 2;
        } else if (*at == ' ') {
            length = 0; /* that was the return type */
            at++;
        } else {
            name[length++] = *at++;
        }
    }
    return length ? phrase_format("%.*s", (int)length, name) : phrase_format("%s", symbol);
}

/* "Class::method" is enough in a sentence. */
static struct phrase without_outer_scopes(struct phrase symbol)
{
    const char *kept = symbol.text, *last = kept;
    for (const char *mark; (mark = strstr(last, "::")) && mark[2] != '{'; last = mark + 2) kept = last;
    return phrase_format("%s", kept);
}

struct phrase phrase_place(const struct rankline_recording *recording, uint32_t site)
{
    const struct rankline_frame *frame = recording->sites[site].frames;
    if (!frame->line) return without_outer_scopes(phrase_symbol(frame->function));
    return phrase_format("%s:%" PRIu32, basename(frame->file), frame->line);
}

const char *site_function_name(const struct rankline_recording *recording, uint32_t site)
{
    return site_function(recording, site)->name;
}

struct phrase phrase_site(const struct rankline_recording *recording, uint32_t site)
{
    return phrase_format("%s %s %s", site_function_name(recording, site),
                         recording->sites[site].frames->line ? "at" : "in",
                         phrase_place(recording, site).text);
}
