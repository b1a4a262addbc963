/* Adds what one rank's notes define to the recording's tables, where equal things become one entry. */
#ifndef DEFINITIONS_H
#define DEFINITIONS_H

#include "reading.h"

/* What only matters while one rank's notes are read. */
struct defining {
    struct reading *reading;
    uint32_t rank;
    uint64_t number_limit; /* no sound note of this rank defines a higher number */
    struct numbering modules;
    ARRAY(struct note_stream) streams;
    TABLE(struct known_number) named_objects; /* those whose name this rank may still change */
    bool owns_run_facts, owns_host_facts;     /* no lower rank gave any */
};

/* Adds entry 0 of every table. */
void definitions_begin(struct reading *reading);

/* Takes in a rank's first note. */
void definitions_begin_rank(struct defining *defining, const struct note_rank *note, const char *host);
/* Takes in any other note. False if it makes no sense. */
bool definitions_add(struct defining *defining, uint32_t type, struct piece body);
void definitions_end_rank(struct defining *defining);

#endif
