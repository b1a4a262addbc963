/* Writes a recording as an OTF2 archive, shaped as Score-P shapes one. docs/export.md describes the result.
 */
#ifndef OTF2_EXPORT_H
#define OTF2_EXPORT_H

#include "team.h"
#include <rankline/reader.h>

/* Readers disagree about parts of the format. */
enum otf2_viewer { VIEWER_VAMPIR, VIEWER_VITE, VIEWER_PIPIT, VIEWER_SCALASCA };
#define OTF2_VIEWERS "vampir|vite|pipit|scalasca"

/* Makes `folder`/traces.otf2, replacing an earlier archive only when the new one is whole. Collective over
 * `team`. A failure says why and ends the command, leaving nothing behind. */
void otf2_export(const struct rankline_recording *recording, const char *folder, enum otf2_viewer viewer,
                 const struct team *team);

#endif
