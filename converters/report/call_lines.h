/* The calls of a trace as lines of text. docs/reader.md describes the columns. */
#ifndef CALL_LINES_H
#define CALL_LINES_H

#include <rankline/reader.h>
#include <stdio.h>

/* Writes a heading and the selected calls; with `samples`, also samples and metrics. Stops at the first
 * failed write, for which the caller checks `file`. */
void call_lines_write(FILE *file, const struct rankline_recording *recording, bool samples);

#endif
