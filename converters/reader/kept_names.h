/* raw/names: the names that were found for the addresses of a recording, so that it reads the same on another
 * machine or after a rebuild. The file is frames of notes, like a log. Removing it has them looked up anew.
 */
#ifndef KEPT_NAMES_H
#define KEPT_NAMES_H

#include "frame.h"
#include <rankline/reader.h>

#define KEPT_NAMES_FILE "names"

/* The same for all copies of one build, wherever they lie. */
uint64_t kept_module_identity(const struct note_module *note, const char *path, const char *build_id);
uint64_t kept_address_digest(uint64_t module_identity, uint64_t offset, bool sampled);

/* Appends the names in `frame` to `notes`. An empty function means that no symbol covers the address. */
void kept_names_add(struct bytes *notes, uint64_t address_digest, const struct rankline_frame *frame);

/* Takes the next entry off the front of `notes`, and points `frame` into it. False at the end. */
bool kept_names_next(struct piece *notes, uint64_t *address_digest, struct rankline_frame *frame);

/* Replaces the file in `folder` in one step. A folder that cannot be written is left as it is. */
void kept_names_write(int folder, const struct bytes *notes);

#endif
