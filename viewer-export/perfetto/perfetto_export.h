/* Writes a recording in Perfetto's own protobuf format. docs/export.md describes the result. */
#ifndef PERFETTO_EXPORT_H
#define PERFETTO_EXPORT_H

#include <rankline/reader.h>
#include <stdio.h>

/* A failed write is left in `file`'s error flag. Suggests a window on standard error if the result is too
 * large for a browser. */
void perfetto_export(const struct rankline_recording *recording, FILE *file);

#endif
