#include "ranklist.h"

#include "typed.h"
#include <stdio.h>
#include <string.h>

enum { OPEN_END = INT32_MAX };

struct range {
    uint32_t first, last, step;
};

static bool take_rank(const char **text, uint32_t *rank)
{
    uint64_t number;
    if (!typed_take_digits(text, &number) || number >= OPEN_END) return false;
    *rank = (uint32_t)number;
    return true;
}

/* Moves to the next item. False at the end of the list. */
static bool find_item(const char **text)
{
    *text = typed_skip_spaces(*text);
    while (**text && strchr(",;[]", **text)) *text = typed_skip_spaces(*text + 1);
    return **text;
}

static bool take_range(const char **text, struct range *range)
{
    *range = (struct range){0, OPEN_END, 1};
    if (typed_take(text, "all")) return true;
    if (!take_rank(text, &range->first)) return false;
    if (!typed_take(text, "-") && !typed_take(text, "..") && !typed_take(text, "\u2013")) {
        range->last = range->first;
        return true;
    }
    /* After a number that is too large, the next item fails on the same digits. */
    const char *end = *text;
    if (take_rank(&end, &range->last)) *text = end;
    if (typed_take(text, ":") && !take_rank(text, &range->step)) return false;
    return range->first <= range->last && range->step;
}

bool ranklist_valid(const char *text, uint32_t *highest)
{
    uint32_t top = 0;
    if (!find_item(&text)) return false;
    for (struct range range; find_item(&text);) {
        if (!take_range(&text, &range)) return false;
        uint32_t written = range.last == OPEN_END ? range.first : range.last;
        if (written > top) top = written;
    }
    if (highest) *highest = top;
    return true;
}

bool ranklist_contains(const char *text, uint32_t rank)
{
    for (struct range range; find_item(&text) && take_range(&text, &range);)
        if (rank >= range.first && rank <= range.last && (rank - range.first) % range.step == 0) return true;
    return false;
}

void ranklist_mark(const char *text, bool *chosen, uint32_t count)
{
    for (struct range range; find_item(&text) && take_range(&text, &range);)
        for (uint32_t rank = range.first; rank <= range.last && rank < count; rank += range.step)
            chosen[rank] = true;
}

char *ranklist_format(char *text, size_t size, const uint32_t *ranks, size_t count)
{
    static const char more[] = ",...";
    size_t used = 0;
    text[0] = '\0';
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && ranks[last + 1] == ranks[last] + 1) last++;
        char item[32];
        size_t length = (size_t)snprintf(item, sizeof item, "%s%u", first ? "," : "", ranks[first]);
        if (last > first) length += (size_t)snprintf(item + length, sizeof item - length, "-%u", ranks[last]);
        if (used + length + (last + 1 < count ? sizeof more : 1) > size) {
            memcpy(text + used, more, sizeof more);
            break;
        }
        memcpy(text + used, item, length + 1);
        used += length;
    }
    return text;
}
