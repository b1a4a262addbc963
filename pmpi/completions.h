/* Hooks of the calls that start, complete and free requests. */
#ifndef COMPLETIONS_H
#define COMPLETIONS_H

#include "requests.h"

/* Makes a call on one request look like a call on an array. */
static inline void list_requests(struct arguments *call)
{
    if (!call->has_requests) {
        call->requests = call->request;
        call->request_count = 1;
    }
    if (unlikely(!call->requests || call->request_count < 0)) call->request_count = 0;
}

static inline void restart(struct record *record, struct request *request)
{
    struct packed packed = request->packed;
    if (request->operation.kind == RANKLINE_OP_COLLECTIVE)
        packed.link = pair_of(packed.link, ++request->starts);
    request->is_cancelled = false;
    request_start(record, request, request->operation.kind, packed);
}

#define before_start no_hook

static inline HOOK(after_start)
{
    list_requests(call);
    for (int i = 0; i < call->request_count; i++) {
        record_make_room(record);
        requests_lock();
        struct request **link = requests_locate((word)call->requests[i], &call->requests[i], UINT64_MAX);
        if (link && (*link)->is_persistent && !(*link)->is_empty) restart(record, *link);
        requests_unlock();
    }
}

/* Finds room to save each request in, and for statuses that the program ignores. */
static inline void prepare_completion(struct arguments *call)
{
    list_requests(call);
    keep_status(call);
    MPI_Status *statuses = call->scratch->statuses;
    call->saved = call->scratch->saved;
    if (unlikely(call->request_count > SCRATCH_REQUESTS)) {
        call->saved = call->allocated =
            malloc(call->request_count * (sizeof *call->saved + sizeof *statuses));
        if (!call->saved) {
            call->request_count = 0;
            return;
        }
        statuses = (MPI_Status *)(call->saved + call->request_count);
    }
    if (call->has_statuses && call->statuses == MPI_STATUSES_IGNORE) call->statuses = statuses;
}

/* MPI_Wait and MPI_Waitall complete all that they are given, so their requests can be taken beforehand, with
 * one look-up for both the intent and the completion. */
static inline HOOK(before_wait)
{
    prepare_completion(call);
    requests_lock();
    /* Backwards, because requests that share a handle are then each on top. */
    for (int i = call->request_count; i-- > 0;) {
        call->saved[i].request = requests_take((word)call->requests[i], &call->requests[i], UINT64_MAX);
        request_intend(record, call->saved[i].request);
    }
    requests_unlock();
}

/* Sealing takes the other lock, and may take long. */
static inline void make_room_unlocked(struct record *record)
{
    if (likely(record_has_room(record))) return;
    requests_unlock();
    record_make_room(record);
    requests_lock();
}

static inline HOOK(after_wait)
{
    requests_lock();
    for (int i = 0; i < call->request_count; i++) {
        struct request *request = call->saved[i].request;
        if (!request) continue;
        const MPI_Status *status = call->has_statuses ? &call->statuses[i] : call->status;
        if (unlikely(call->result != MPI_SUCCESS) &&
            (request->is_persistent ? call->has_statuses && (call->result != MPI_ERR_IN_STATUS ||
                                                             status->MPI_ERROR == MPI_ERR_PENDING)
                                    : call->requests[i] != MPI_REQUEST_NULL)) {
            requests_put_back(request, (word)call->requests[i], &call->requests[i]);
            continue;
        }
        make_room_unlocked(record);
        request_finish(record, request, status);
    }
    requests_unlock();
    if (unlikely(call->allocated)) free(call->allocated);
}

static inline void intend_all(struct record *record, const MPI_Request *handles, int count)
{
    requests_lock();
    for (int i = 0; i < count && record->slot->intent_count <= LIVE_INTENTS; i++) {
        if (handles[i] == MPI_REQUEST_NULL) continue;
        struct request **link = requests_locate((word)handles[i], &handles[i], UINT64_MAX);
        request_intend(record, link ? *link : NULL);
    }
    requests_unlock();
}

/* The other calls may complete any or none, and MPI overwrites the handles of those that they do. */
static inline HOOK(before_completion)
{
    prepare_completion(call);
    call->sequence = __atomic_load_n(&requests.sequence, __ATOMIC_RELAXED);
    for (int i = 0; i < call->request_count; i++) call->saved[i].handle = call->requests[i];
    if (!call->is_poll) intend_all(record, call->requests, call->request_count);
}

/* False if the request was null, inactive or unknown. */
static inline bool complete(struct record *record, struct arguments *call, int index, int status_index)
{
    if ((unsigned)index >= (unsigned)call->request_count || call->saved[index].handle == MPI_REQUEST_NULL)
        return false;
    record_make_room(record);
    requests_lock();
    struct request *request =
        requests_take((word)call->saved[index].handle, &call->requests[index], call->sequence);
    bool was_active = request && request->is_active;
    if (request)
        request_finish(record, request, call->has_statuses ? &call->statuses[status_index] : call->status);
    requests_unlock();
    return was_active;
}

static inline HOOK(after_completion)
{
    bool succeeded = call->result == MPI_SUCCESS, progressed = false;
    if (call->has_indices) {
        for (int i = 0; (succeeded || call->result == MPI_ERR_IN_STATUS) && i < *call->done_count; i++)
            progressed |= complete(record, call, call->indices[i], i);
    } else if (succeeded && call->has_index) {
        if (!call->has_flag || *call->flag) progressed = complete(record, call, *call->index, 0);
    } else if (!succeeded || *call->flag) {
        /* After an error, only the handles tell what has ended. */
        for (int i = 0; i < call->request_count; i++)
            if (succeeded || call->requests[i] == MPI_REQUEST_NULL)
                progressed |= complete(record, call, i, i);
    }
    if (call->is_poll && succeeded && !progressed && unlikely(record_failed_poll(record)))
        intend_all(record, call->requests, call->request_count);
    if (unlikely(call->allocated)) free(call->allocated);
}

HOOK(before_peek);
HOOK(after_peek);
#define before_cancel no_hook
HOOK(after_cancel);
HOOK(before_release);
HOOK(after_release);

#endif
