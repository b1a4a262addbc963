/* The source lines around a place in the program. Reports get passed on, and a recording can name any path,
 * so lines are read only from a regular file that is named like source code, belongs to a binary that is
 * still the one that ran, and has not changed since that binary was made. */
#ifndef SOURCE_H
#define SOURCE_H

#include <rankline/reader.h>

enum { SOURCE_CONTEXT = 5, SOURCE_LINE_BYTES = 160, SOURCE_FILE_BYTES = 64 << 20 };

struct source_excerpt {
    uint32_t first_line;
    /* Up to SOURCE_CONTEXT lines on each side, cut to SOURCE_LINE_BYTES, each ending in a newline. */
    char text[(2 * SOURCE_CONTEXT + 1) * (SOURCE_LINE_BYTES + 1) + 1];
};

/* False if the frame's line is not at hand, or may not be the one that ran. */
bool source_read(struct source_excerpt *excerpt, const struct rankline_recording *recording,
                 const struct rankline_frame *frame);

#endif
