/* Finds source lines, and the innermost inlined function, in DWARF. */
#ifndef LINE_LOOKUP_H
#define LINE_LOOKUP_H

#include "module_lookup.h"
#include <libelf.h>

/* Sets each frame's file and line, and its function where DWARF has a better name than the symbol's. Reads
 * only the compilation units that hold an address. */
void line_lookup(struct reading *reading, Elf *elf, struct lookup *lookups, size_t count);

#endif
