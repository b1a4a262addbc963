/* Copies what a rank's live file holds, without disturbing a rank that is still writing it. Take the copy
 * before reading the log: whatever leaves the live file meanwhile is then found there. */
#ifndef LIVE_SCAN_H
#define LIVE_SCAN_H

#include "reading.h"

struct slot_copy {
    uint64_t offset;
    struct live_slot *slot; /* without its rows */
    struct bytes rows;      /* whole rows, with times in order */
    size_t last_row;        /* where the last one starts, if there is one */
    uint64_t polls_start;   /* of the runs of polls that the rows end with, if they do */
};

struct live_scan {
    bool present; /* its header is sound */
    bool damaged;
    bool outrun; /* the rank rewrote its totals during every attempt to copy them */
    struct rank_state state;
    uint32_t note_sequence;
    struct bytes notes;
    ARRAY(struct slot_copy) slots; /* those in use */
    struct bytes totals;           /* the newest totals_image, or empty */
};

void live_scan(struct live_scan *scan, const struct raw_file *file);
void live_scan_free(struct live_scan *scan);

#endif
