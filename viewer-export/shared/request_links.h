/* Follows the requests of one rank, on all its threads, and gives each a number that is never used again.
 * A rank may be walked twice: first to learn how requests end, then to act on that when they are posted. */
#ifndef REQUEST_LINKS_H
#define REQUEST_LINKS_H

#include "array.h"
#include "feed.h"
#include "table.h"

struct linked_request {
    uint64_t key; /* the tracer's number, which it uses again */
    uint64_t serial, posted_at;
    uint64_t older; /* the number's previous user, if its end has not been seen; or 0 */
};

/* Start with a zeroed one. */
struct request_links {
    TABLE(struct linked_request) open;
    ARRAY(uint64_t) voided; /* a bit for each serial */
    uint64_t posted;
    bool inherits;               /* the feed starts after the run did */
    uint64_t inherited, adopted; /* receives from before it: in all, and so far */
};

static inline bool is_freed_receive(const struct rankline_operation *operation)
{
    return operation->kind == RANKLINE_OP_RECEIVE && operation->flags & RANKLINE_FLAG_RELEASED;
}

/* Fills in `request` and `unposted`, and extends `lone` from one end of a request to the other. `start` and
 * `end` are the call's times as recorded. */
void request_links_add(struct request_links *requests, const struct rankline_call *call, uint64_t start,
                       uint64_t end, struct feed_link *links);

/* Ends the first walk. */
void request_links_rewind(struct request_links *requests);

void request_links_free(struct request_links *requests);

#endif
