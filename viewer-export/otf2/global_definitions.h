/* Writes an archive's global definitions, once its events are known. */
#ifndef GLOBAL_DEFINITIONS_H
#define GLOBAL_DEFINITIONS_H

#include "catalogue.h"

/* `event_counts` is by stream, and `end` is the time of the last event. */
void write_global_definitions(OTF2_Archive *archive, const struct catalogue *catalogue,
                              const uint64_t *event_counts, uint64_t end);

#endif
