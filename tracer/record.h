/* The hot path: records one call with two clock reads and a few stores, and no lock, allocation or system
 * call.
 *
 *     record_find, or else record_prepare and record_use
 *     record_enter   record_intend...   the real call   record_returned   record_add...   record_leave
 *
 * Slow paths take and return plain values, so that a `struct record` can live in registers. */
#ifndef RECORD_H
#define RECORD_H

#include "clock.h"
#include "recorder.h"

struct record {
    struct recorder *recorder;
    struct live_slot *slot;
    site_word site;
    uint64_t start, end;
    struct rankline_call *row;
    struct rankline_operation *next;
    bool folded; /* into a run of polls, so it needs no row */
};

/* A rankline_operation in the making, and as its four words. A compiler keeps a struct with unions in memory,
 * and reading words there that were just written as fields stalls for longer than the rest of a call takes.
 * So the hot path packs an operation in registers, once, and then moves only words. */
struct operation {
    uint32_t kind, flags, variant, size_class;
    uint32_t object;
    int32_t peer;
    uint32_t request, ordinal;
    int32_t tag;
    uint32_t posted_site;
    uint64_t bytes, received;
};

struct packed {
    uint64_t head; /* kind, flags, variant, size_class; object */
    uint64_t link; /* peer; request or ordinal */
    uint64_t bytes;
    uint64_t rest; /* tag; posted_site. Or received. */
};

static inline uint64_t pair_of(uint32_t low, uint32_t high)
{
    return (uint64_t)high << 32 | low;
}

static inline struct packed pack(struct operation operation)
{
    uint32_t head =
        operation.kind | operation.flags << 8 | operation.variant << 16 | operation.size_class << 24;
    return (struct packed){pair_of(head, operation.object),
                           pair_of(operation.peer, operation.request | operation.ordinal), operation.bytes,
                           pair_of(operation.tag, operation.posted_site) | operation.received};
}

static inline void store_word(void *to, size_t index, uint64_t value)
{
    memcpy((char *)to + index * sizeof value, &value, sizeof value);
}

static inline void store_packed(void *to, struct packed packed)
{
    store_word(to, 0, packed.head);
    store_word(to, 1, packed.link);
    store_word(to, 2, packed.bytes);
    store_word(to, 3, packed.rest);
}

#define SITE_FLAG(flag) ((site_word)(flag) << 32)

static inline void record_use(struct record *record, struct recorder *recorder, site_word site)
{
    *record = (struct record){.recorder = recorder, .slot = recorder->stream.slot, .site = site};
}

/* True if the thread has been at this site before and is not inside another call. */
static inline bool record_find(struct record *record, const struct function *function, uintptr_t caller)
{
    struct recorder *recorder = recorder_self;
    uint64_t key = site_key(function, caller);
    const struct cached *cached = recorder_cached(recorder, key);
    if (unlikely(cached->key != key || recorder->stream.slot->in_call)) return false;
    record_use(record, recorder, cached->value);
    return true;
}

/* Readies the thread's recorder for any call and returns its site, or 0 if it cannot be recorded. If a
 * callback makes the call from inside another, that one is stored up to now and continued when it returns. */
site_word record_prepare(const struct function *function, uintptr_t caller);

/* Starts the clock. A poll keeps the intents of the run that it may belong to. */
static inline void record_enter(struct record *record, bool is_poll)
{
    struct live_slot *slot = record->slot;
    slot->site = record->site;
    if (!is_poll) slot->intent_count = 0;
    slot->start = record->start = clock_now();
    __atomic_store_n(&slot->in_call, 1, __ATOMIC_RELEASE);
}

/* Says what the call waits for, in case it never returns. */
static inline void record_intend_packed(struct record *record, uint64_t head, int32_t peer,
                                        uint32_t tag_or_ordinal)
{
    struct live_slot *slot = record->slot;
    unsigned count = slot->intent_count;
    if (unlikely(count >= LIVE_INTENTS)) {
        slot->intent_count = LIVE_INTENTS + 1;
        return;
    }
    store_word(&slot->intents[count], 0, head);
    slot->intents[count].peer = peer;
    slot->intents[count].ordinal = tag_or_ordinal;
    __atomic_store_n(&slot->intent_count, count + 1, __ATOMIC_RELEASE);
}

static inline void record_intend(struct record *record, struct operation operation)
{
    record_intend_packed(record, pack(operation).head, operation.peer, operation.tag | operation.ordinal);
}

/* Stops the clock. */
static inline void record_returned(struct record *record)
{
    record->end = clock_now();
    if (unlikely(!record->slot->in_call)) {
        record->start = record->recorder->last_end;
        record->site |= SITE_FLAG(RANKLINE_CALL_CONTINUED);
    }
    record->row = stream_next_row(record->slot);
    record->next = record->row->operations;
}

/* Up to STREAM_SPARE_OPERATIONS of these need no record_make_room. */
static inline void record_add_packed(struct record *record, struct packed packed)
{
    store_packed(record->next++, packed);
}

static inline void record_add(struct record *record, struct operation operation)
{
    record_add_packed(record, pack(operation));
}

/* Fills in the row's head, and returns its size. */
static inline size_t record_fill_row(const struct record *record)
{
    size_t size = (char *)record->next - (char *)record->row;
    record->row->start = record->start;
    record->row->end = record->end;
    store_word(record->row, 2, record->site | (uint64_t)(record->next - record->row->operations) << 40);
    return size;
}

/* Records that the time since `start` was the tracer's, so that it is not blamed on the application. */
void record_own_time(uint64_t start);

/* Seals the recorder's chunk. Unless `in_row`, records the time that this takes. */
void record_seal(struct recorder *recorder, bool in_row);

static inline bool record_has_room(const struct record *record)
{
    return (uint8_t *)(record->next + 4) <= record->slot->rows + CHUNK_BYTES;
}

/* For calls with any number of operations: makes sure that the next four fit. */
static inline void record_make_room(struct record *record)
{
    if (likely(record_has_room(record))) return;
    record->site |= SITE_FLAG(RANKLINE_CALL_SPLIT);
    stream_commit(record->slot, record_fill_row(record));
    record->slot->inside += record->end - record->start;
    record_seal(record->recorder, true);
    record->site ^= SITE_FLAG(RANKLINE_CALL_SPLIT);
    record->site |= SITE_FLAG(RANKLINE_CALL_CONTINUED);
    record->start = record->end;
    record->row = stream_next_row(record->slot);
    record->next = record->row->operations;
}

/* Commits the call. Only MPI's time counts as time inside. */
static inline void record_leave(struct record *record, bool is_mpi)
{
    struct live_slot *slot = record->slot;
    if (is_mpi) slot->inside += record->end - record->start;
    bool full = !record->folded && stream_commit(slot, record_fill_row(record));
    __atomic_store_n(&slot->in_call, 0, __ATOMIC_RELEASE);
    record->recorder->last_end = record->end;
    if (unlikely(full)) record_seal(record->recorder, false);
}

/* Polls further apart than this are not one run, so that the timeline still shows real work between them. */
extern uint64_t record_poll_gap __attribute__((visibility("hidden")));

enum poll_outcome { POLL_FOLDED, POLL_FIRST_AT_SITE, POLL_NEEDS_ROW };
enum poll_outcome record_poll_slowly(struct recorder *recorder, site_word site, uint64_t start, uint64_t end);

static inline void record_count_poll(struct rankline_call *run, struct rankline_operation *polls,
                                     uint64_t start, uint64_t end)
{
    uint32_t time = end - start;
    run->end = end;
    polls->inside += time;
    if (unlikely(time > polls->longest)) polls->longest = time;
    if (unlikely(time < polls->shortest)) polls->shortest = time;
    __atomic_store_n(&polls->count, polls->count + 1, __ATOMIC_RELEASE);
}

/* In place of record_add, for a poll that found nothing. True if its intents are wanted. */
static inline bool record_failed_poll(struct record *record)
{
    struct recorder *recorder = record->recorder;
    struct rankline_call *run = recorder->polls;
    record->folded = true;
    if (likely(recorder->polls_commit == record->slot->commit && run->operations->site == record->site &&
               record->end - run->end < record_poll_gap)) {
        record_count_poll(run, run->operations, record->start, record->end);
        return false;
    }
    enum poll_outcome outcome = record_poll_slowly(recorder, record->site, record->start, record->end);
    record->folded = outcome != POLL_NEEDS_ROW;
    return outcome == POLL_FIRST_AT_SITE;
}

/* Records a whole call of the calling thread at once. It must not start before the thread's last one ended.
 */
void record_whole(site_word site, uint64_t start, uint64_t end, const struct rankline_operation *operation);

#endif
