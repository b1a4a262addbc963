/* Finds functions, source lines and code bytes in an executable or library and in its debugging information.
 * It reads local files only. All addresses of a module are looked up in one pass over its tables. */
#ifndef MODULE_LOOKUP_H
#define MODULE_LOOKUP_H

#include "reading.h"

struct lookup {
    uint64_t address;
    bool sampled;
    struct rankline_frame *frame; /* gets what is found */

    /* What is known so far; these point into the open module. */
    const char *symbol;
    uint64_t symbol_size;
    unsigned symbol_merit;
};

/* `lookups` are sorted by address. False, with nothing changed, unless the file is the one that ran. */
bool module_lookup(struct reading *reading, uint32_t module, struct lookup *lookups, size_t count);

/* The first of `count` lookups at or after `address`. */
struct lookup *lookup_first_from(struct lookup *lookups, size_t count, uint64_t address);

#endif
