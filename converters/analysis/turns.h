/* The ledger's book of how far each rank got in its collectives. */
#ifndef TURNS_H
#define TURNS_H

#include "ledger.h"
#include "table.h"

enum { TURNS_SIZE_CLASSES = 33 };

struct latest_turn {
    struct {
        uint32_t rank, object;
    } key;
    uint32_t ordinal;
};

struct turns {
    const struct rankline_recording *recording;
    uint64_t (*counts)[TURNS_SIZE_CLASSES]; /* by rank */
    TABLE(struct latest_turn) awaited;      /* keyed by object alone */
    TABLE(struct latest_turn) latest;
};

/* Where a rank's thread 0 was last seen, or NULL. */
static inline const struct rankline_position *main_position(const struct rankline_recording *recording,
                                                            uint32_t rank)
{
    const struct rankline_rank *own = &recording->ranks[rank];
    return own->stream_count ? recording->streams[own->first_stream].position : NULL;
}

void turns_begin(struct turns *turns, const struct rankline_recording *recording);
void turns_free(struct turns *turns);

/* Enters a line of collective operations. */
void turns_add_total(struct turns *turns, uint32_t rank, const struct rankline_total *total);

/* Notes that a thread waits on `object`, so that turns_scan follows it. False if that was known. */
bool turns_await(struct turns *turns, uint32_t object);
void turns_scan(struct turns *turns, uint32_t rank, const struct rankline_operation *collective);

/* The two ways to answer ledger_has_passed. */
bool turns_passed_by_trace(const struct turns *turns, uint32_t rank,
                           const struct rankline_intent *collective);
enum ledger_answer turns_passed_by_totals(const struct turns *turns, uint32_t rank, uint32_t waiter,
                                          const struct rankline_intent *collective);

#endif
