#include "completions.h"

HOOK(before_peek)
{
    keep_status(call);
}

/* The request ends here for the record, and stays on its stack for the call that will free it. */
HOOK(after_peek)
{
    bool ended = false;
    if (*call->flag) {
        requests_lock();
        struct request **link = requests_locate((word)call->peeked, NULL, UINT64_MAX);
        ended = link && (*link)->is_active;
        if (ended) {
            struct request_ending ending = request_ending(*link, call->status);
            for (int i = 0; i < ending.count; i++) *record->next++ = ending.operations[i];
            (*link)->is_active = false;
        }
        requests_unlock();
    }
    if (!ended && record_failed_poll(record)) intend_all(record, &call->peeked, 1);
}

HOOK(after_cancel)
{
    requests_lock();
    struct request **link = requests_locate((word)*call->request, call->request, UINT64_MAX);
    if (link) (*link)->is_cancelled = true;
    requests_unlock();
}

HOOK(before_release)
{
    if (!call->request) return;
    call->handle = (word)*call->request;
    requests_lock();
    call->sequence = requests.sequence;
    struct request **link = requests_locate(call->handle, call->request, call->sequence);
    bool has_outcome = link && (*link)->is_active &&
                       ((*link)->is_cancelled || (*link)->operation.kind == RANKLINE_OP_RECEIVE);
    requests_unlock();
    /* This is the last chance to learn what was received, or whether the cancel worked. */
    int is_complete = 0;
    if (has_outcome) PMPI(Request_get_status)(*call->request, &is_complete, call->scratch->statuses);
    if (is_complete) call->status = call->scratch->statuses;
}

HOOK(after_release)
{
    requests_lock();
    struct request **link = requests_locate(call->handle, call->request, call->sequence);
    if (link) {
        struct request *request = *link;
        *link = request->older;
        request->is_persistent = false;
        request_finish(record, request, call->status);
    }
    requests_unlock();
}
