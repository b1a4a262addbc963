#include "sentence.h"
#include "must.h"
#include <stdarg.h>
#include <stdio.h>

enum { RANGES_IN_A_SENTENCE = 12 };

void rank_list_add(rank_list *list, int32_t rank)
{
    if (!list->count || list->items[list->count - 1] != rank) *must(array_push(list)) = rank;
}

static int compare_ranks(const void *left, const void *right)
{
    return *(const int32_t *)left - *(const int32_t *)right;
}

void rank_list_sort(rank_list *list)
{
    size_t count = list->count;
    if (count) qsort(list->items, count, sizeof *list->items, compare_ranks);
    list->count = 0;
    for (size_t at = 0; at < count; at++) rank_list_add(list, list->items[at]);
}

void sentence_add(struct sentence *sentence, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text;
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    must_exist(length < 0 ? NULL : text);
    memcpy(must(array_extend(&sentence->text, length)), text, length);
    free(text);
}

char *sentence_take(struct sentence *sentence)
{
    must(array_push(&sentence->text));
    char *text = sentence->text.items;
    *sentence = (struct sentence){0};
    return text;
}

static void add_ranges(struct sentence *sentence, const rank_list *list, size_t limit)
{
    size_t first = 0;
    for (; first < list->count && limit; limit--) {
        size_t last = first;
        while (last + 1 < list->count && list->items[last + 1] == list->items[last] + 1) last++;
        sentence_add(sentence, "%s%d", first ? "," : "", list->items[first]);
        if (last > first) sentence_add(sentence, "-%d", list->items[last]);
        first = last + 1;
    }
    if (first < list->count) sentence_add(sentence, ",... (%zu in all)", list->count);
}

char *rank_list_text(const rank_list *list)
{
    struct sentence sentence = {0};
    add_ranges(&sentence, list, SIZE_MAX);
    return sentence_take(&sentence);
}

void sentence_ranks(struct sentence *sentence, const rank_list *list)
{
    sentence_add(sentence, list->count == 1 ? "rank " : "ranks ");
    add_ranges(sentence, list, RANGES_IN_A_SENTENCE);
}

void sentence_location(struct sentence *sentence, const struct rankline_recording *recording, uint32_t site)
{
    const struct rankline_frame *frame = recording->sites[site].frames;
    if (frame->line)
        sentence_add(sentence, "%s:%u", basename(frame->file), frame->line);
    else
        sentence_add(sentence, "%s", frame->function);
}

void sentence_site(struct sentence *sentence, const struct rankline_recording *recording, uint32_t site)
{
    if (!site) {
        sentence_add(sentence, "an unknown call");
        return;
    }
    sentence_add(sentence, "%s %s ", site_function(recording, site)->name,
                 recording->sites[site].frames->line ? "at" : "in");
    sentence_location(sentence, recording, site);
}

void sentence_object(struct sentence *sentence, const struct rankline_recording *recording, uint32_t object)
{
    const struct rankline_object *known = &recording->objects[object];
    const char *kind = known->kind == RANKLINE_WINDOW ? "window" : "communicator";
    if (object && *known->name) {
        sentence_add(sentence, "%s", known->name);
    } else if (known->site) {
        sentence_add(sentence, "the %s made by ", kind);
        sentence_site(sentence, recording, known->site);
    } else {
        sentence_add(sentence, "an unnamed %s", kind);
    }
}

void sentence_duration(struct sentence *sentence, uint64_t nanoseconds)
{
    double seconds = (double)nanoseconds / 1e9;
    if (seconds < 1)
        sentence_add(sentence, "%.*f ms", seconds < 0.01 ? 2 : 0, seconds * 1e3);
    else
        sentence_add(sentence, "%.*f s", seconds < 10, seconds);
}
