/* Writes the events of one rank: a location for each of its threads. */
#ifndef RANK_WRITER_H
#define RANK_WRITER_H

#include "catalogue.h"

/* What the threads that write ranks share. */
struct event_job {
    OTF2_Archive *archive;
    const struct catalogue *catalogue;
    uint32_t most_open;     /* locations that one rank may have open at a time */
    uint64_t *event_counts; /* result, by stream */
    uint64_t *ends;         /* result, by rank: the time of its last event */
};

/* Writes the event file and the local definition file of each of its locations. */
void write_rank(const struct event_job *job, uint32_t rank);

#endif
