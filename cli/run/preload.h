/* Puts the tracing library into a command's processes, behind whatever the user preloads. */
#ifndef PRELOAD_H
#define PRELOAD_H

#include "program.h"

/* Sets the loader's variables, and mends assignments to them in `command` that would undo that. Adds the
 * names of those that it set to `changed`. Ends the command if there is no library for the program's MPI. */
void preload_arrange(const struct program *program, struct words *command, struct words *changed);

#endif
