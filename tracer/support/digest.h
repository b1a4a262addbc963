/* 64-bit digests (XXH3), for checksums, for identities and as table keys. */
#ifndef DIGEST_H
#define DIGEST_H

#include <stddef.h>
#include <stdint.h>

/* Pass one digest as the `seed` of the next to cover several pieces. */
uint64_t digest_bytes(const void *bytes, size_t size, uint64_t seed);
uint64_t digest_text(const char *text, uint64_t seed);

#endif
