/* What a replay finds, kept for outputs that read one stream at a time: the repaired times, and which
 * operations lack their other side. Once found it is read-only, so threads may share it. */
#ifndef REPAIRS_H
#define REPAIRS_H

#include "replay.h"

struct repairs;

/* Replays the recording. A whole trace from one host needs no repair of its times. */
struct repairs *repairs_find(const struct rankline_recording *recording);
void repairs_free(struct repairs *repairs);

/* A place in one stream. Start with {.stream = stream}. */
struct repairs_place {
    uint32_t stream;
    uint64_t calls;
    size_t jumps;
};

/* Repairs the times of a call. Pass every call that the stream's cursor returns, in order. */
void repairs_apply(const struct repairs *repairs, struct repairs_place *place, struct rankline_call *call);

/* Whether an operation of the call last passed to repairs_apply lacks its other side. True only of SEND,
 * RECEIVE, RECEIVE_POST (never completed) and COLLECTIVE. The operation that ends a lone request, or posted a
 * lone receive, is the caller's to find. */
bool repairs_is_lone(const struct repairs *repairs, const struct repairs_place *place,
                     const struct rankline_call *call, uint32_t operation);

#endif
