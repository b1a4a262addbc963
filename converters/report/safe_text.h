/* Keeps users' text (commands, paths, symbols, names) text, whatever bytes it holds. */
#ifndef SAFE_TEXT_H
#define SAFE_TEXT_H

#include <jansson.h>
#include <stdio.h>

/* Words quoted as a shell needs them. The caller frees the result. */
char *command_text(const char *const *words, size_t count);

/* Writes text for a terminal: control characters and bytes that are not UTF-8 appear as \xNN. */
void write_safely(FILE *file, const char *text);
/* Replaces `text`, which it frees, with what write_safely makes of it. */
char *made_safe(char *text);
/* A JSON string, in which bytes that are not UTF-8 appear as U+FFFD. */
json_t *json_text(const char *text);

#endif
