#include "digest.h"

/* Compiled in, so that the traced program loads no further library. */
#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

uint64_t digest_bytes(const void *bytes, size_t size, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t digest_text(const char *text, uint64_t seed)
{
    return digest_bytes(text, strlen(text), seed);
}
