#include "wording.h"

#include "must.h"
#include "safe_text.h"
#include <stdlib.h>
#include <string.h>

char *export_text(const char *text)
{
    return made_safe(must(strndup(text, LONGEST_TEXT)));
}

char *export_stack(const struct rankline_site *site)
{
    char *text;
    size_t size;
    FILE *stream = must(open_memstream(&text, &size));
    for (uint32_t i = 0; i < site->frame_count; i++) {
        const struct rankline_frame *frame = &site->frames[i];
        fprintf(stream, "%s%s", i ? " < " : "", phrase_symbol(frame->function).text);
        if (*frame->file) fprintf(stream, " (%s:%u)", basename(frame->file), frame->line);
    }
    fclose(stream);
    return must(text);
}
