/* Turns a linker's symbol into the name that the programmer wrote. */
#ifndef READABLE_NAME_H
#define READABLE_NAME_H

#include "reading.h"

/* C++ without its arguments, a Fortran module's procedure as "module::procedure", and a copy that the
 * compiler specialised as its original. Lasts as long as the recording. */
const char *readable_name(struct reading *reading, const char *symbol);

/* Whether the symbol also tells its class, namespace or module. */
bool readable_name_has_scope(const char *symbol);

#endif
