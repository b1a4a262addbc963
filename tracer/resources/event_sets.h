/* Counts named events with PAPI. In a build without it, no event can be added. */
#ifndef EVENT_SETS_H
#define EVENT_SETS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { EVENT_LIMIT = 64, EVENT_NAME_SIZE = 128 };

struct event {
    char name[EVENT_NAME_SIZE]; /* respelt as PAPI has it, if only its letter case was wrong */
    bool counted;
    uint64_t value;
};

/* Starts all that it can of `events`, which must last. Returns NULL, or why there is no PAPI. */
const char *event_sets_start(struct event *events, size_t count, bool *multiplexed);

/* Updates the value of each event that is counted. Any one thread at a time may. */
void event_sets_read(void);

void event_sets_stop(void);

#endif
