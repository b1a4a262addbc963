/* Chooses the events that the timeline keeps exactly: all of a short run; else those around the longest
 * waits, on the lanes near the two threads concerned, and the last ones of a run that did not end. Which
 * waits are longest is known only afterwards, so every lane has a ring of its latest events, and a wait that
 * leads for now orders copies of the rings. */
#ifndef TIMELINE_EXACT_H
#define TIMELINE_EXACT_H

#include "timeline.h"

struct timeline_exact *exact_create(uint32_t lane_count);

/* Takes a lane's events in order, a call's messages and wait before the call. */
void exact_add(struct timeline_exact *exact, const struct timeline_event *event);

/* Sets the timeline's `whole`, `exact`, `calls`, `waits`, `messages` and `moments`, and frees `exact`. */
void exact_finish(struct timeline_exact *exact, struct timeline *timeline, bool keep_last);

#endif
