#include "clock.h"

#include "clock_source.h"
#include "digest.h"
#include <string.h>
#include <sys/utsname.h>

bool clock_uses_cycles;
struct note_anchor clock_first_anchors[2];
static double counts_per_ns = 1;

uint64_t clock_ns(clockid_t which)
{
    struct timespec now;
    clock_gettime(which, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static struct note_anchor read_anchor(bool cycles)
{
    /* Of a few tries, the quickest is the one that no interrupt fell into. */
    struct note_anchor best = {0};
    uint64_t narrowest = UINT64_MAX;
    for (int attempt = 0; attempt < 5; attempt++) {
        uint64_t before = clock_cycles(), monotonic = clock_ns(CLOCK_MONOTONIC), after = clock_cycles();
        if (after - before >= narrowest) continue;
        narrowest = after - before;
        best = (struct note_anchor){cycles ? before + narrowest / 2 : monotonic, monotonic,
                                    clock_ns(CLOCK_REALTIME)};
    }
    return best;
}

struct note_anchor clock_anchor(void)
{
    return read_anchor(clock_uses_cycles);
}

__attribute__((constructor(101))) static void take_first_anchor(void)
{
    clock_first_anchors[0] = read_anchor(true);
}

void clock_start(bool allow_cycles)
{
    enum { SHORTEST_BASELINE_NS = 500000 };
    struct note_anchor *first = &clock_first_anchors[0], *second = &clock_first_anchors[1];
    if (!first->monotonic_ns) take_first_anchor(); /* another library's constructor started MPI */
    clock_uses_cycles = allow_cycles && clock_cycles() && kernel_trusts_cycles();
    if (!clock_uses_cycles) first->count = first->monotonic_ns;
    do *second = clock_anchor();
    while (second->monotonic_ns - first->monotonic_ns < SHORTEST_BASELINE_NS);
    counts_per_ns =
        (double)(second->count - first->count) / (double)(second->monotonic_ns - first->monotonic_ns);
}

uint64_t clock_counts_in(uint64_t nanoseconds)
{
    return (uint64_t)((double)nanoseconds * counts_per_ns);
}

uint64_t clock_count_at(uint64_t monotonic_ns)
{
    const struct note_anchor *first = &clock_first_anchors[0];
    return first->count +
           (monotonic_ns > first->monotonic_ns ? clock_counts_in(monotonic_ns - first->monotonic_ns) : 0);
}

uint64_t clock_identity(void)
{
    char text[256];
    struct utsname system;
    uname(&system);
    uint64_t identity = digest_text(system.nodename, clock_uses_cycles);
    identity = digest_text(read_short_file("/proc/sys/kernel/random/boot_id", text, sizeof text), identity);
    return digest_text(read_short_file("/proc/self/timens_offsets", text, sizeof text), identity);
}
