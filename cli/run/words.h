/* A command line, kept ended by NULL so that it can be executed as it is. `rankline run` makes few of them
 * and ends in exec or _exit, so neither they nor the strings in this folder are ever freed. */
#ifndef WORDS_H
#define WORDS_H

#include "array.h"

struct words {
    char **items;
    size_t count, capacity;
};

void words_insert(struct words *words, size_t place, const char *word);
/* Appends each argument. */
#define words_add(words, ...) words_add_all((words), (const char *const[]){__VA_ARGS__, NULL})
void words_add_all(struct words *words, const char *const *added);

/* Whether `word` is one of the options "host|hostfile", after one dash or two, with or without "=value". */
bool word_is_option(const char *word, const char *names);
bool words_have_option(const struct words *words, const char *names);
/* The word after the first such option, or NULL. */
const char *words_option_value(const struct words *words, const char *names);

/* The NUL-ended words of a file; none if it cannot be read. */
struct words words_read(const char *path);

/* The variable's value, unless it is unset or blank. */
const char *variable_value(const char *name);

#endif
