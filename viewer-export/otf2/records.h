/* Turns the operations of one call into the OTF2 records that stand between its Enter and Leave. Each family
 * has one function for the records that take the Enter's time and one for those that take the Leave's. */
#ifndef RECORDS_H
#define RECORDS_H

#include "survey.h"

/* The accesses to one target of one window. Those from `completed` to `issued` are under way. */
struct access_target {
    uint64_t key; /* window << 32 | world rank */
    uint32_t slot, issued, completed;
    bool listed;
};

struct access_window {
    uint64_t key;
    struct rank_list targets; /* the keys of those that are `listed` */
};

/* What lasts from one call of a rank to the next. Start with the first three members, and the rest zero. */
struct recorder {
    const struct catalogue *catalogue;
    uint32_t rank;
    bool single_threaded;

    OTF2_EvtWriter *writer; /* of the current call; NULL while its location waits for another pass */
    uint64_t time;
    uint64_t probed;                 /* the request of a matched probe that has no record yet */
    TABLE(struct numbered) left_out; /* open requests whose peers are in another job */
    TABLE(struct access_target) targets;
    TABLE(struct access_window) windows;
    struct rank_list members;
};

#define RECORD_PLAIN(event)                                                                                  \
    (void)(recorder->writer && OTF2_EvtWriter_##event(recorder->writer, NULL, recorder->time))
#define RECORD(event, ...)                                                                                   \
    (void)(recorder->writer && OTF2_EvtWriter_##event(recorder->writer, NULL, recorder->time, __VA_ARGS__))

void record_entry(struct recorder *recorder, const struct rankline_call *call, const struct feed_link *links);
void record_exit(struct recorder *recorder, const struct rankline_call *call, const struct feed_link *links);
void record_metric(struct recorder *recorder, uint32_t metric, uint64_t value);
void recorder_free(struct recorder *recorder);

/* How a message's record names its peer; UNDEFINED if it gets no record. */
static inline uint32_t message_peer(const struct recorder *recorder, const struct rankline_operation *message,
                                    const struct feed_link *link)
{
    return link->lone ? UNDEFINED : catalogue_peer(recorder->catalogue, message->object, message->peer);
}

/* Remembers that a request's post got no record, so that its end gets none either. */
void leave_out(struct recorder *recorder, uint64_t request);
bool was_left_out(struct recorder *recorder, uint64_t request);

/* collective_records.c. `index` is that of a COLLECTIVE among the call's operations. */
void collective_entry(struct recorder *recorder, const struct rankline_call *call,
                      const struct feed_link *links, uint32_t index);
void collective_exit(struct recorder *recorder, const struct rankline_call *call, uint32_t index);
void collective_done(struct recorder *recorder, const struct rankline_operation *done, uint64_t request);

/* access_records.c */
void access_entry(struct recorder *recorder, const struct rankline_operation *operation,
                  const struct feed_link *link);
void access_exit(struct recorder *recorder, const struct rankline_operation *operation,
                 const struct feed_link *link);
void access_group_exit(struct recorder *recorder, const struct rankline_call *call);
/* Completes what is under way to `peer`, or to all for RANKLINE_PEER_NONE. */
void access_complete(struct recorder *recorder, uint32_t window, int32_t peer);

/* The OTF2 number of a window, or UNDEFINED if the object is none. */
static inline OTF2_RmaWinRef window_of(const struct catalogue *catalogue, uint32_t object)
{
    return catalogue->recording->objects[object].kind == RANKLINE_WINDOW ? catalogue->objects[object].handle
                                                                         : UNDEFINED;
}

#endif
