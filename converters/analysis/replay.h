/* The one pass over a trace. It merges all streams by time, pairs messages and collectives, repairs what is
 * left of the clock error between hosts, finds what each call waited for, and tells observers. Its memory
 * follows what is in flight. docs/waits.md gives the method.
 *
 * Each stream's calls come in order, and a message is sent before it is received. The streams of one host are
 * merged exactly by time, and those of different hosts to within their clock error. Everything that an
 * observer is handed lasts until it returns. */
#ifndef REPLAY_H
#define REPLAY_H

#include "order.h"
#include "site_function.h"
#include <rankline/reader.h>

enum wait_kind {
    WAIT_LATE_SENDER,
    WAIT_LATE_RECEIVER,
    WAIT_AT_BARRIER,
    WAIT_AT_NXN,
    WAIT_LATE_BROADCAST,
    WAIT_EARLY_REDUCE,
    WAIT_KIND_COUNT
};

/* When something would happen on an ideal network, and on one with no MPI_Barrier either. */
struct replay_ideal {
    uint64_t time, unbarred;
};

static inline void raise_ideal(struct replay_ideal *ideal, struct replay_ideal other)
{
    ideal->time = later(ideal->time, other.time);
    ideal->unbarred = later(ideal->unbarred, other.unbarred);
}

/* The entry of a call, as its messages and collectives carry it to the other side. */
struct replay_stamp {
    uint64_t time;
    uint32_t stream, site;
    /* The diagnosis sets these two in `enter`; the replay only carries them. */
    struct replay_ideal ideal;
    uint32_t path;
};

struct replay_wait {
    uint64_t time; /* 0 if the call did not wait, and then the rest means nothing */
    enum wait_kind kind;
    uint64_t tail; /* the last part of `time`, in which a call that also sends waited for a late receiver */
    const struct replay_stamp *cause; /* the entry that ended the wait */
};

struct replay;

struct replay_event {
    struct replay *replay;
    uint32_t stream, rank;
    enum rankline_role role;
    uint64_t index;                   /* counts what the stream's cursor returns, from 0 */
    const struct rankline_call *call; /* with repaired times; `end` is final only in `leave` */
    /* Of a poll that succeeds: how long the thread had been spinning on failed ones. A wait begins that
     * long before the call. */
    uint64_t polled;
    uint64_t untraced; /* the time since the stream's last call that was paused or is lost */
    struct replay_stamp stamp;
    /* In `leave` only: */
    struct replay_wait wait;
    struct replay_ideal needs; /* the latest ideal entry that the call cannot end without */
};

/* A message of which both ends are in the trace. */
struct replay_message {
    uint64_t identity; /* from 1 */
    const struct replay_stamp *sent;
    uint64_t sent_index;                 /* the sending call, as in replay_event */
    const struct replay_event *received; /* the call that completed the receive, at its end */
    uint32_t operation;                  /* the RANKLINE_OP_RECEIVE among that call's operations */
};

/* Something whose other side is not in the trace. Cancelled requests are not told. */
struct replay_lone {
    /* RANKLINE_OP_SEND; _RECEIVE; _RECEIVE_POST for a receive that never completed; or _COLLECTIVE for one
     * that some member did not both enter and complete, told once for all members and with no index. */
    enum rankline_operation_kind kind;
    uint32_t stream, site;
    uint64_t index; /* of the call that has the operation, as in replay_event */
    uint32_t operation;
    uint64_t time;
    uint32_t object, ordinal;
    int32_t peer, tag;
    uint64_t bytes;
    /* A send and a posted receive fit each other, but the receive was freed or never completed. */
    bool met;
    /* Both ranks are traced without a gap for as long as they ran, so the other side did not happen (or is
     * the unfinished call of a rank that did not end). */
    bool certain;
};

/* From this end of a call on, a host's times are later by `shift` in all. */
struct replay_jump {
    uint32_t host, stream;
    uint64_t time; /* as the reader gives it */
    uint64_t shift;
};

/* Any function may be NULL. Streams of every kind are replayed. */
struct replay_observer {
    void *context;
    void (*enter)(void *context, struct replay_event *event);
    void (*message)(void *context, const struct replay_message *message); /* just before its `leave` */
    void (*leave)(void *context, const struct replay_event *event);
    /* After a stream's last call. `call` is NULL, and the stamp has the end of the rank's application time.
     */
    void (*close)(void *context, const struct replay_event *event);
    void (*lone)(void *context, const struct replay_lone *lone); /* at any time after its call's `enter` */
    void (*jump)(void *context, const struct replay_jump *jump);
    /* Set on the first observer, this lets a rank get some calls ahead of the others where no result depends
     * on them, which is much faster. A repair of its clock may then reach it that many calls later. */
    bool roughly_in_order;
};

struct replay_counts {
    uint64_t calls, messages, collectives; /* the last two with all their sides */
    uint64_t unmatched_sends, unmatched_receives, incomplete_collectives;
    uint64_t guessed;           /* open requests that took too long to end to know their place in the order */
    uint64_t clock_repairs;     /* how often a host's clock was put forward */
    uint64_t largest_repair;    /* the most at one time */
    uint64_t clock_uncertainty; /* between hosts: the reader's, or the largest repair if that is more */
};

/* Replays the selected part of a recording. The observers, of which there is at least one, are called in the
 * order given. `counted` is NULL, or gets a counting cursor for each stream that was read, which the caller
 * closes (see totals_options). */
struct replay_counts replay_run(const struct rankline_recording *recording,
                                const struct replay_observer *observers, size_t observer_count,
                                struct rankline_cursor **counted);

/* From within `enter`: visits the `path` of every stamp that the replay holds, which `visit` may change. */
void replay_visit_paths(struct replay *replay, void (*visit)(void *context, uint32_t *path), void *context);

/* From within an observer: how much of a recent span of repaired time was paused or is lost on a rank. */
uint64_t replay_untraced(const struct replay *replay, uint32_t rank, struct rankline_span span);

/* Whether a call is one or more polls that found nothing. */
static inline bool replay_polls_failed(const struct rankline_call *call, enum rankline_role role)
{
    return (call->flags & RANKLINE_CALL_POLLS) || (role == RANKLINE_ROLE_POLL && !call->operation_count);
}

#endif
