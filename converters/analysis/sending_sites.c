#include "sending_sites.h"

#include "must.h"
#include "order.h"

struct reach {
    uint32_t site; /* 0 for none */
    uint64_t largest;
};

/* In order of `smallest`. Of this entry and all before it, the two sites with the largest messages. */
struct sending_size {
    uint64_t smallest;
    struct reach first, second;
};

static int by_smallest(const void *one, const void *other)
{
    const struct sending_size *first = one, *second = other;
    return ASCENDING(first->smallest, second->smallest);
}

static void add_reach(struct sending_size *size, struct reach reach)
{
    if (reach.site == size->first.site) {
        size->first.largest = later(size->first.largest, reach.largest);
    } else if (reach.largest > size->first.largest) {
        size->second = size->first;
        size->first = reach;
    } else if (!size->second.site || reach.largest > size->second.largest) {
        size->second = reach;
    }
}

sending_sites sending_sites_find(const struct rankline_total *totals, size_t count)
{
    sending_sites sites = {0};
    for (const struct rankline_total *total = totals; count--; total++)
        if (total->family == RANKLINE_TOTAL_OPERATIONS && total->kind == RANKLINE_OP_SEND && total->subject)
            *must(array_push(&sites)) =
                (struct sending_size){total->minimum, {total->subject, total->maximum}};
    ARRAY_SORT(&sites, by_smallest);
    for (size_t at = 1; at < sites.count; at++) {
        struct sending_size size = sites.items[at - 1];
        size.smallest = sites.items[at].smallest;
        add_reach(&size, sites.items[at].first);
        sites.items[at] = size;
    }
    return sites;
}

uint32_t only_sending_site(const sending_sites *sites, int64_t messages, uint64_t bytes)
{
    size_t small_enough = 0;
    for (size_t high = sites->count; small_enough < high;) {
        size_t middle = (small_enough + high) / 2;
        if (sites->items[middle].smallest <= bytes)
            small_enough = middle + 1;
        else
            high = middle;
    }
    if (!small_enough) return 0;
    const struct sending_size *size = &sites->items[small_enough - 1];
    uint64_t needed = messages == 1 ? bytes : 0;
    bool rivalled = size->second.site && size->second.largest >= needed;
    return size->first.largest >= needed && !rivalled ? size->first.site : 0;
}
