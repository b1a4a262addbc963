/* What every export format is given: the calls and regions of one rank, on the repaired timeline, cut to the
 * window, properly nested, and with each request and message known to be whole or not. The formats only
 * spell it out, which is why a window is the same in all of them. */
#ifndef FEED_H
#define FEED_H

#include "site_function.h"
#include <rankline/reader.h>

/* Shared by the threads that walk ranks. */
struct feed {
    const struct rankline_recording *recording;
    uint64_t from, to;
    bool has_gaps;           /* calls are missing before the end of some rank's trace */
    bool finds_lone;         /* communication with a side missing is marked */
    bool looks_ahead;        /* some requests must be judged by how they end */
    struct repairs *repairs; /* NULL if the recording is right as it stands */
};

/* More about one operation. */
struct feed_link {
    uint64_t request; /* unique in the rank for the whole trace; 0 for none */
    /* Its other side is not in the feed, or it came to nothing: a send that was cancelled, the post of a
     * lone receive. Formats must not write it as communication. */
    bool lone;
    bool unposted; /* it completes a request whose post is not in the feed */
};

/* A run of failed polls is given as this region. The times of its single polls were not kept, so those of
 * each site are one call, as long as their time inside, with RANKLINE_CALL_POLLS and one operation; and these
 * calls follow one another at the run's end. A viewer's sum of time in a function is then right, and it never
 * counts a call that was not made. A run of one poll is given as the plain call that it was. */
#define FEED_POLLING UINT32_MAX
#define FEED_POLLING_NAME "Polling loop"

/* The times of one stream never decrease. Streams take turns in the order in which their calls start. */
struct feed_sink {
    void *context;
    /* Around all else of a stream of calls. A thread other than 0 with nothing in the window gets neither. */
    void (*begin)(void *context, uint32_t stream, uint64_t time);
    void (*end)(void *context, uint32_t stream, uint64_t time); /* optional */
    /* Optional. Receives 1 to `count` were posted before the window, and end inside it. */
    void (*inherit)(void *context, uint32_t stream, uint64_t time, uint64_t count);
    void (*region)(void *context, uint32_t stream, uint64_t time, uint32_t region, bool entering);
    /* One link for each operation. */
    void (*call)(void *context, uint32_t stream, const struct rankline_call *call,
                 const struct feed_link *links);
};

/* When communication with a side missing is marked as lone. */
enum feed_judgement {
    FEED_UNJUDGED, /* never, for a format that pairs messages itself */
    FEED_AT_GAPS,  /* if calls are missing. A run that was only killed keeps the sends that show why it hung.
                    */
    FEED_ALWAYS
};

/* Replays the recording first if its clocks or the judgement require it. */
struct feed *feed_open(const struct rankline_recording *recording, enum feed_judgement judgement);
void feed_close(struct feed *feed);

/* Gives a selected rank to `sink`, and reports progress in rows. Threads may walk different ranks. */
void feed_rank(const struct feed *feed, uint32_t rank, const struct feed_sink *sink);

/* How many rows feed_rank will report: exact for the whole run, else an estimate. */
uint64_t feed_rows(const struct feed *feed, uint32_t rank);

static inline uint64_t feed_clamp(const struct feed *feed, uint64_t time)
{
    return time < feed->from ? feed->from : time > feed->to ? feed->to : time;
}

/* Whether any rank calls the function with this name. */
bool recording_calls(const struct rankline_recording *recording, const char *function);

static inline bool intent_has_tag(const struct rankline_intent *intent)
{
    return intent->kind == RANKLINE_OP_SEND || intent->kind == RANKLINE_OP_RECEIVE ||
           intent->kind == RANKLINE_OP_PROBE;
}

#endif
