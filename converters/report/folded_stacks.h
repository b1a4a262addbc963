/* CPU samples as folded stacks, the input of flame graph tools: "main;step;force 120". */
#ifndef FOLDED_STACKS_H
#define FOLDED_STACKS_H

#include <rankline/reader.h>
#include <stdio.h>

/* Writes a line for each distinct stack, in sorted order, with its samples on the selected ranks. It works in
 * both modes. False, with nothing written, if there are no samples. */
bool folded_stacks_write(FILE *file, const struct rankline_recording *recording);

#endif
