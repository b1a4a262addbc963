/* Score-P's way to count the bytes of a collective: as if each block went to each rank that needs it in a
 * message of its own, also from a rank to itself unless it is in place. */
#ifndef COLLECTIVE_BYTES_H
#define COLLECTIVE_BYTES_H

#include <rankline/call.h>
#include <stdbool.h>

struct collective_bytes {
    uint64_t sent, received;
};

/* `size` is that of the communicator, or of its remote side; `rank` is our own in it. */
struct collective_bytes collective_bytes(const struct rankline_operation *collective, uint64_t size,
                                         uint64_t rank, bool is_root);

#endif
