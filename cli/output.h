/* Writes a result so that its name holds either the whole of it or what was there before. It grows under a
 * temporary name, which is removed if the command fails or is interrupted. Open and close from one thread. */
#ifndef OUTPUT_H
#define OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

/* The path of `name` beside a recording's raw/ folder, also if `directory` is that. The caller frees it. */
char *output_beside_raw(const char *directory, const char *name);

/* True for NULL, "-" and "/dev/stdout". */
bool output_is_standard(const char *path);

/* Standard output, devices and pipes are written directly. Returns NULL, having said why,
 * if the file cannot be made. */
FILE *output_open(const char *path);

/* Gives the file its name. Returns false, having said why, if any write to it failed. */
bool output_close(FILE *stream);

/* Closes it and leaves nothing. */
void output_discard(FILE *stream);

#endif
