#include "collective_bytes.h"

#include "order.h"

struct collective_bytes collective_bytes(const struct rankline_operation *collective, uint64_t size,
                                         uint64_t rank, bool is_root)
{
    uint64_t given = collective->bytes, got = collective->received;
    uint64_t in_place = (collective->flags & RANKLINE_FLAG_IN_PLACE) != 0;
    uint64_t partners = beyond(size, in_place);
    switch (collective->variant) {
    case RANKLINE_BCAST: return (struct collective_bytes){size * given, is_root ? given : got};
    case RANKLINE_GATHER:
    case RANKLINE_GATHERV:
        return (struct collective_bytes){in_place ? 0 : given, beyond(got, in_place * given)};
    case RANKLINE_SCATTER:
    case RANKLINE_SCATTERV:
        return (struct collective_bytes){beyond(given, in_place * got), in_place ? 0 : got};
    case RANKLINE_ALLGATHER:
    case RANKLINE_ALLGATHERV:
        return (struct collective_bytes){partners * given, beyond(got, in_place * given)};
    case RANKLINE_ALLREDUCE: return (struct collective_bytes){partners * given, partners * got};
    case RANKLINE_REDUCE: return (struct collective_bytes){in_place ? 0 : given, partners * got};
    case RANKLINE_REDUCE_SCATTER:
    case RANKLINE_REDUCE_SCATTER_BLOCK:
        return (struct collective_bytes){beyond(given, in_place * got), partners * got};
    case RANKLINE_SCAN:
        return (struct collective_bytes){beyond(partners, rank) * given, (rank + 1 - in_place) * given};
    case RANKLINE_EXSCAN: return (struct collective_bytes){beyond(size, rank + 1) * given, rank * given};
    default: return (struct collective_bytes){given, got};
    }
}
