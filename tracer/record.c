#include "record.h"

#include "resources.h"

enum { POLL_SITE_LIMIT = 16 };

uint64_t record_poll_gap;

void record_whole(site_word site, uint64_t start, uint64_t end, const struct rankline_operation *operation)
{
    struct record record;
    record_use(&record, recorder_self, site);
    record.start = start;
    record.end = end;
    record.row = stream_next_row(record.slot);
    record.next = record.row->operations;
    if (operation) *record.next++ = *operation;
    record_leave(&record, false);
}

site_word record_prepare(const struct function *function, uintptr_t caller)
{
    struct recorder *recorder = recorder_get();
    if (!recorder) return 0;
    struct live_slot *slot = recorder->stream.slot;
    if (slot->in_call) {
        /* If an exception or a longjmp left the outer call, this is all that is ever stored of it. */
        uint64_t start = slot->start, now = clock_now();
        slot->inside += now - start;
        record_whole(slot->site, start, now, NULL);
    }
    return recorder_site(recorder, function, caller);
}

void record_own_time(uint64_t start)
{
    static const struct function flush = {"rankline_flush", RANKLINE_ROLE_TRACER};
    site_word site = sites_find(&flush, &(uintptr_t){(uintptr_t)record_own_time + 1}, 1);
    if (site) record_whole(site, start, clock_now(), NULL);
}

void record_seal(struct recorder *recorder, bool in_row)
{
    if (recorder->silent) {
        recorder->stream.slot->commit = 0;
        return;
    }
    uint64_t start = clock_now();
    stream_seal(&recorder->stream);
    if (in_row) return;
    resources_notify(RESOURCES_SEALED, 0);
    record_own_time(start);
}

enum poll_outcome record_poll_slowly(struct recorder *recorder, site_word site, uint64_t start, uint64_t end)
{
    struct live_slot *slot = recorder->stream.slot;
    struct rankline_call *run = recorder->polls;
    unsigned flags = site >> 32 | RANKLINE_CALL_POLLS;
    uint32_t time = end - start;
    if (recorder->silent || flags & RANKLINE_CALL_CONTINUED || end - start > INT32_MAX) return POLL_NEEDS_ROW;

    bool joins =
        recorder->polls_commit == slot->commit && start - run->end < record_poll_gap && run->flags == flags;
    for (uint32_t i = 0; joins && i < run->operation_count; i++) {
        if (run->operations[i].site != (uint32_t)site) continue;
        record_count_poll(run, &run->operations[i], start, end);
        return POLL_FOLDED;
    }
    size_t added = sizeof *run->operations;
    if (!joins || run->operation_count == POLL_SITE_LIMIT) {
        run = recorder->polls = stream_next_row(slot);
        *run = (struct rankline_call){.start = start, .site = site, .flags = flags};
        added += sizeof *run;
        slot->intent_count = 0;
    }
    run->end = end;
    run->operations[run->operation_count] = (struct rankline_operation){.kind = RANKLINE_OP_POLLS,
                                                                        .site = site,
                                                                        .longest = time,
                                                                        .shortest = time,
                                                                        .count = 1,
                                                                        .inside = time};
    __atomic_thread_fence(__ATOMIC_RELEASE);
    run->operation_count++;
    bool full = stream_commit(slot, added);
    recorder->polls_commit = slot->commit;
    if (full) record_seal(recorder, false);
    return POLL_FIRST_AT_SITE;
}
