/* Where a signal found a thread. */
#ifndef INTERRUPTED_H
#define INTERRUPTED_H

#include <stddef.h>
#include <stdint.h>

/* Loads the unwinder. Without this, a stack is only its first frame. */
void interrupted_prepare(void);

/* For a signal handler, with its context: fills in the interrupted instruction and up to `depth` - 1 return
 * addresses. Returns how many frames there are. */
size_t interrupted_stack(void *context, uintptr_t *frames, size_t depth);

#endif
