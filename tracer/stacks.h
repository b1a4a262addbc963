/* Call stacks of more than one frame, from libunwind. */
#ifndef STACKS_H
#define STACKS_H

#include "guard.h"
#include "settings.h"
#include <stddef.h>

#pragma GCC visibility push(hidden)
extern int stacks_depth;
extern int (*stacks_backtrace)(void **frames, int limit); /* NULL if only callers are wanted */
#pragma GCC visibility pop

void stacks_start(unsigned depth);

/* Fills `frames`, which has room for STACK_DEPTH_LIMIT, with the present stack from `caller` outwards, and
 * returns how many there are. Inline, since each frame of ours has to be unwound too. */
static inline size_t stacks_take(uintptr_t caller, uintptr_t *frames)
{
    /* The frames between here and the caller are ours and a Fortran binding's. Each thread learns how many.
     */
    enum { OWN_FRAME_LIMIT = 12 };
    static THREAD_LOCAL int own_frames;
    frames[0] = caller;
    if (!stacks_backtrace) return 1;
    void *stack[OWN_FRAME_LIMIT + STACK_DEPTH_LIMIT];
    int depth = stacks_depth, first, count;
    for (int allowed = own_frames;; allowed = OWN_FRAME_LIMIT) {
        guard_depth++;
        count = stacks_backtrace(stack, allowed + depth);
        guard_depth--;
        for (first = 0; first < count && (uintptr_t)stack[first] != caller;) first++;
        if ((first < count && first <= allowed) || allowed == OWN_FRAME_LIMIT) break;
    }
    if (first == count || first > OWN_FRAME_LIMIT) return 1;
    if (first > own_frames) own_frames = first;
    if (depth > count - first) depth = count - first;
    for (int i = 1; i < depth; i++) frames[i] = (uintptr_t)stack[first + i];
    return depth;
}

#endif
