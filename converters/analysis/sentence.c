#include "sentence.h"
#include "must.h"
#include "order.h"
#include "ranklist.h"
#include <stdarg.h>
#include <stdio.h>

void rank_list_add(rank_list *list, int32_t rank)
{
    if (!list->count || list->items[list->count - 1] != rank) *must(array_push(list)) = rank;
}

static int compare_ranks(const void *left, const void *right)
{
    return ASCENDING(*(const int32_t *)left, *(const int32_t *)right);
}

void rank_list_sort(rank_list *list)
{
    ARRAY_SORT(list, compare_ranks);
    size_t count = list->count;
    list->count = 0;
    for (size_t at = 0; at < count; at++) rank_list_add(list, list->items[at]);
}

bool rank_list_has(const rank_list *list, int32_t rank)
{
    return list->count && bsearch(&rank, list->items, list->count, sizeof rank, compare_ranks);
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

char *rank_list_text(const rank_list *list)
{
    size_t size = 32 + list->count * sizeof "4294967295";
    char *room = must(malloc(size));
    char *text = must(strdup(ranklist_format(room, size, (const uint32_t *)list->items, list->count)));
    free(room);
    return text;
}

void sentence_ranks(struct sentence *sentence, const rank_list *list)
{
    sentence_add(sentence, "%s", phrase_ranks(list->items, list->count).text);
}

void sentence_site(struct sentence *sentence, const struct rankline_recording *recording, uint32_t site)
{
    sentence_add(sentence, "%s", site ? phrase_site(recording, site).text : "an unknown call");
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
