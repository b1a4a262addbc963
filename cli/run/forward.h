/* Makes launchers pass variables to every rank, on every host and in every part of an MPMD line. Where it
 * can, it says so through the environment, which also reaches a launcher that a script starts. */
#ifndef FORWARD_H
#define FORWARD_H

#include "launcher.h"

/* `names` are variables that are set. May add options to `command`, after its launcher. */
void forward_variables(const struct words *names, struct words *command, const struct launcher *launcher);

#endif
