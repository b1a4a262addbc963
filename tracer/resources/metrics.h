/* The rank's stream of readings. These functions need the lock. */
#ifndef METRICS_H
#define METRICS_H

#include <stdbool.h>
#include <stdint.h>

/* Returns the new metric's number. */
uint32_t metrics_define(const char *name, const char *unit, bool accumulates);

/* A reading is any number of values and then its end. */
void metrics_put(uint32_t metric, uint64_t value);
void metrics_end_reading(void);

/* Follows a number that counts up, from 0 and leaving out pauses. */
struct tally {
    uint32_t metric;
    uint64_t last, total;
};

/* `counts` is false for the first update, and if the time since the last was a pause. */
static inline void tally_update(struct tally *tally, uint64_t now, bool counts)
{
    /* A multiplexed counter is an estimate, and may step back. */
    if (now < tally->last) return;
    if (counts) tally->total += now - tally->last;
    tally->last = now;
}

/* Opens a file of /proc or /sys for good, so that reading it never takes a descriptor from under the program.
 */
int metrics_open_source(const char *path);
/* Its present content, or "". */
char *metrics_read_source(int source, char *text, unsigned size);

#endif
