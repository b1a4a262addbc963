/* The sizes that one rank's sites send. Without a trace, they are the only clue to who sent a message. */
#ifndef SENDING_SITES_H
#define SENDING_SITES_H

#include "array.h"
#include <rankline/call.h>

typedef ARRAY(struct sending_size) sending_sites;

/* From the result of rankline_totals. Free it with array_free. */
sending_sites sending_sites_find(const struct rankline_total *totals, size_t count);

/* The site that could have sent `messages` with `bytes` in all, or 0 unless there is exactly one. */
uint32_t only_sending_site(const sending_sites *sites, int64_t messages, uint64_t bytes);

#endif
