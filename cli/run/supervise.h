/* Runs a command as if this process were that command: it gets each signal once, and dies if this one is
 * killed. */
#ifndef SUPERVISE_H
#define SUPERVISE_H

#include <stdbool.h>
#include <stdnoreturn.h>

/* Becomes `command`, or ends with a shell's status for a command that cannot start. */
noreturn void supervise_exec(char *const *command);

/* Runs `command` to its end, and returns its wait status. Signals stay held afterwards, so that what is left
 * to do for a job that was told to stop is not cut short by the same order. */
int supervise_run(char *const *command);

/* Ends this process as the wait status says that the command did. */
noreturn void supervise_end_like(int status);

/* Whether the status is that of a command that could not start. */
bool supervise_never_started(int status);

#endif
