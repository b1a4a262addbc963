/* For the tools, never the tracer: running out of memory ends the command. */
#ifndef MUST_H
#define MUST_H

#include <err.h>

static inline void *must_exist(void *pointer)
{
    if (!pointer) errx(1, "out of memory");
    return pointer;
}

/* Passes on the result of an allocation, array_push or table_put. */
#define must(pointer) ((__typeof__(pointer))must_exist(pointer))

#endif
