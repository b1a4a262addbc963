/* Counts what was never freed or completed, by kind and site, and writes the counts as notes. */
#ifndef LEAKS_H
#define LEAKS_H

#include <rankline/call.h>

void leaks_add(enum rankline_leak kind, uint32_t site);
void leaks_write(void);

#endif
