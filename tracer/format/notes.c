#include "notes.h"

#include <string.h>

static size_t padded(size_t size)
{
    return (size + 7) & ~(size_t)7;
}

struct piece piece_text(const char *text)
{
    return (struct piece){text, strlen(text) + 1};
}

size_t note_size(const struct piece *pieces, size_t count)
{
    size_t size = sizeof(struct note_header);
    for (size_t i = 0; i < count; i++) size += pieces[i].size;
    return padded(size);
}

void note_write(void *to, enum note_type type, const struct piece *pieces, size_t count)
{
    struct note_header header = {.type = type};
    char *body = (char *)to + sizeof header;
    for (size_t i = 0; i < count; i++) {
        if (pieces[i].size) memcpy(body + header.size, pieces[i].bytes, pieces[i].size);
        header.size += pieces[i].size;
    }
    memset(body + header.size, 0, padded(header.size) - header.size);
    memcpy(to, &header, sizeof header);
}

const void *note_take(struct piece *body, size_t size)
{
    const char *taken = body->bytes;
    if (!taken || size > body->size) return NULL;
    *body = (struct piece){taken + size, body->size - size};
    return taken;
}

const char *note_take_text(struct piece *body)
{
    return body->size ? note_take(body, strnlen(body->bytes, body->size) + 1) : NULL;
}

bool note_next(struct piece *notes, uint32_t *type, struct piece *body)
{
    const struct note_header *header = note_take(notes, sizeof *header);
    if (!header) return false;
    *type = header->type;
    *body = (struct piece){note_take(notes, padded(header->size)), header->size};
    return body->bytes != NULL;
}
