#include "safe_text.h"

#include "must.h"
#include <stdlib.h>
#include <string.h>

/* The bytes of the UTF-8 character at `text`, or 0 if there is none. */
static size_t character_size(const unsigned char *text)
{
    if (*text < 0x80) return 1;
    size_t size = *text < 0xC2 ? 0 : *text < 0xE0 ? 2 : *text < 0xF0 ? 3 : *text < 0xF5 ? 4 : 0;
    /* The second byte's range rules out long forms, surrogates and numbers past Unicode. */
    unsigned lowest = *text == 0xE0 ? 0xA0 : *text == 0xF0 ? 0x90 : 0x80;
    unsigned highest = *text == 0xED ? 0x9F : *text == 0xF4 ? 0x8F : 0xBF;
    for (size_t index = 1; index < size; index++, lowest = 0x80, highest = 0xBF)
        if (text[index] < lowest || text[index] > highest) return 0;
    return size;
}

void write_safely(FILE *file, const char *text)
{
    const unsigned char *plain = (const unsigned char *)text, *at = plain;
    while (*at) {
        size_t size = character_size(at);
        if (size && *at >= ' ' && *at != 0x7F && !(*at == 0xC2 && at[1] < 0xA0)) {
            at += size;
            continue;
        }
        fwrite(plain, 1, at - plain, file);
        fprintf(file, "\\x%02x", *at);
        plain = ++at;
    }
    fwrite(plain, 1, at - plain, file);
}

char *made_safe(char *text)
{
    const char *at = text;
    while (*at >= ' ' && *at <= '~') at++;
    if (!*at) return text;
    char *safe;
    size_t length;
    FILE *file = must(open_memstream(&safe, &length));
    write_safely(file, text);
    fclose(file);
    free(text);
    return must(safe);
}

json_t *json_text(const char *text)
{
    json_t *string = json_string(text);
    if (string) return string;
    char *valid = must(malloc(3 * strlen(text) + 1)), *to = valid;
    for (size_t size; *text; text += size ? size : 1) {
        size = character_size((const unsigned char *)text);
        to = size ? mempcpy(to, text, size) : stpcpy(to, "\xEF\xBF\xBD");
    }
    string = must(json_stringn(valid, to - valid));
    free(valid);
    return string;
}

static void write_command(FILE *file, const char *const *words, size_t count)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    for (size_t index = 0; index < count; index++) {
        const char *word = words[index];
        if (index) fputc(' ', file);
        if (*word && !word[strspn(word, plain)]) {
            fputs(word, file);
            continue;
        }
        fputc('\'', file);
        for (; *word; word++) *word == '\'' ? fputs("'\\''", file) : fputc(*word, file);
        fputc('\'', file);
    }
}

char *command_text(const char *const *words, size_t count)
{
    char *text;
    size_t length;
    FILE *file = must(open_memstream(&text, &length));
    write_command(file, words, count);
    fclose(file);
    return must(text);
}
