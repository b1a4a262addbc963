/* The part of Perfetto's schema that we write: tracks, and events on them whose names are interned. */
#ifndef PACKETS_H
#define PACKETS_H

#include "table.h"
#include <stdio.h>

struct interned {
    uint64_t key; /* a digest of the text and its table */
    uint64_t number;
};

/* Start with the file, and the rest zero. */
struct packets {
    FILE *file;
    uint64_t size; /* written so far */
    uint8_t *buffer, *at;
    TABLE(struct interned) interned;
    uint8_t *packet, *event; /* where the open ones start */
};

/* Each is the number of its field in InternedData. */
enum intern_table { INTERN_EVENT_NAME = 2, INTERN_ARGUMENT_NAME = 3, INTERN_ARGUMENT_TEXT = 29 };
enum event_type { EVENT_BEGIN = 1, EVENT_END, EVENT_INSTANT, EVENT_COUNTER };

void packets_begin(struct packets *packets);
void packets_end(struct packets *packets);

/* The number of a text, never 0. Not inside an event. */
uint64_t packets_intern(struct packets *packets, enum intern_table table, const char *text);

void packets_process(struct packets *packets, uint64_t track, uint32_t process, const char *name,
                     const char *label);
void packets_thread(struct packets *packets, uint64_t track, uint32_t process, uint32_t thread,
                    const char *name);
void packets_counter(struct packets *packets, uint64_t track, uint64_t parent, const char *name,
                     const char *unit);

/* `name` is 0 for an end or a counter. Up to event_close, the functions that follow add to the event, which
 * has room for twenty such fields. */
void event_open(struct packets *packets, uint64_t track, uint64_t time, enum event_type type, uint64_t name);
void event_number(struct packets *packets, uint64_t name, int64_t value);
void event_text(struct packets *packets, uint64_t name, uint64_t text);
void event_flow(struct packets *packets, uint64_t flow, bool ends);
void event_value(struct packets *packets, uint64_t value);
void event_close(struct packets *packets);

#endif
