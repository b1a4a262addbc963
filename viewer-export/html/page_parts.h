/* Private to the page: the parts of its data that the JSON report lacks. Each function returns a new value.
 */
#ifndef PAGE_PARTS_H
#define PAGE_PARTS_H

#include "analysis.h"
#include <jansson.h>

/* The page as embed.cmake joins it. */
extern const unsigned char page_before_data[], page_after_data[];

/* The analysis has a timeline. Detail is dropped where it would take more than `limit` bytes.
 * script/timeline-data.js describes the result. */
json_t *page_timeline(const struct analysis *analysis, size_t limit);

/* The lines around the places that the first rows of `document`'s tables name, by "file:line". */
json_t *page_sources(const struct rankline_recording *recording, json_t *document);

#endif
