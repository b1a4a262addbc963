/* Arithmetic on times, for the replay and the diagnosis. */
#ifndef REPLAY_TIMES_H
#define REPLAY_TIMES_H

#include "replay.h"

static inline uint64_t earlier(uint64_t first, uint64_t second)
{
    return first < second ? first : second;
}

/* How far `time` is past `start`, or 0. */
static inline uint64_t beyond(uint64_t time, uint64_t start)
{
    return time > start ? time - start : 0;
}

static inline uint64_t later(uint64_t first, uint64_t second)
{
    return first > second ? first : second;
}

static inline void raise_ideal(struct replay_ideal *ideal, struct replay_ideal other)
{
    ideal->time = later(ideal->time, other.time);
    ideal->unbarred = later(ideal->unbarred, other.unbarred);
}

#endif
