/* Adds up time in cells of lanes by time, at the finest resolution that the timeline offers, and cuts the
 * coarser summaries from them. */
#ifndef TIMELINE_GRID_H
#define TIMELINE_GRID_H

#include "timeline.h"

/* `timeline` has its times and lanes. `rows` is how many the trace has, and bounds the resolution. */
struct timeline_grid *grid_create(const struct timeline *timeline, uint64_t rows);

/* Counts `weight` of a stretch's time in a layer; a negative one takes time back. `site` may be 0. */
void grid_add(struct timeline_grid *grid, struct timeline_stretch stretch, enum timeline_layer layer,
              float weight, uint32_t site);
/* Notes the function that a CPU sample found, for the stretch that it stands for. */
void grid_add_sample(struct timeline_grid *grid, struct timeline_stretch stretch, uint32_t site);

/* Sets the timeline's summaries, given its moments, and frees the grid. */
void grid_finish(struct timeline_grid *grid, struct timeline *timeline);

#endif
