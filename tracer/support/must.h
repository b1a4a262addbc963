/* For the tools, never the tracer: running out of memory ends the command. */
#ifndef MUST_H
#define MUST_H

#include <err.h>
#include <stdarg.h>
#include <stdio.h>

static inline void *must_exist(void *pointer)
{
    if (!pointer) errx(1, "out of memory");
    return pointer;
}

/* Passes on the result of an allocation, array_push or table_put. */
#define must(pointer) ((__typeof__(pointer))must_exist(pointer))

/* A new string, as printf would print it. */
__attribute__((format(printf, 1, 2))) static inline char *must_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must_exist(length < 0 ? NULL : text);
}

#endif
