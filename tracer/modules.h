/* The loaded executable and libraries, so that an address can be stored in a form that outlives the process.
 * These functions take the lock. */
#ifndef MODULES_H
#define MODULES_H

#include "notes.h"

/* Looks again at what is loaded. True if something has been unloaded since the last look. */
bool modules_refresh(void);

/* An address as a module and an offset. Writes the module's note on first use. */
struct note_frame modules_locate(uintptr_t address);

/* The file name, without folders, of the module that holds an address. Empty if there is none, or for the
 * executable. It lasts as long as the module is loaded. */
const char *modules_name_at(uintptr_t address);

#endif
