#include "words.h"

#include "must.h"
#include "typed.h"

void words_insert(struct words *words, size_t place, const char *word)
{
    must(array_extend(words, 2));
    words->count--;
    memmove(words->items + place + 1, words->items + place,
            (words->count - 1 - place) * sizeof *words->items);
    words->items[place] = (char *)word;
}

void words_add_all(struct words *words, const char *const *added)
{
    for (; *added; added++) words_insert(words, words->count, *added);
}

bool word_is_option(const char *word, const char *names)
{
    if (*word++ != '-') return false;
    word += *word == '-';
    char name[32];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    return typed_is(name, names);
}

bool words_have_option(const struct words *words, const char *names)
{
    ARRAY_EACH(word, words)
        if (word_is_option(*word, names)) return true;
    return false;
}

const char *words_option_value(const struct words *words, const char *names)
{
    ARRAY_EACH(word, words)
        if (word_is_option(*word, names)) return word[1];
    return NULL;
}

struct words words_read(const char *path)
{
    struct words words = {0};
    FILE *file = fopen(path, "re");
    if (!file) return words;
    char *word = NULL;
    for (size_t size = 0; getdelim(&word, &size, '\0', file) > 0;) words_add(&words, must(strdup(word)));
    free(word);
    fclose(file);
    return words;
}

const char *variable_value(const char *name)
{
    const char *value = getenv(name);
    return value && *typed_skip_spaces(value) ? value : NULL;
}
