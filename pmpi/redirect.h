/* Changes where a loaded library's calls to other libraries go, by rewriting its relocation slots. */
#ifndef REDIRECT_H
#define REDIRECT_H

#include <stdbool.h>

/* In each library whose file name is `wanted`, points the calls of each symbol that `target` has an address
 * for at that address. Does nothing if no library has been loaded since the last time. */
void redirect_calls(bool (*wanted)(const char *file_name), void *(*target)(const char *symbol));

#endif
