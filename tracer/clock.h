/* The clock that calls are timed with: the cycle counter where the kernel trusts it, else CLOCK_MONOTONIC. */
#ifndef CLOCK_H
#define CLOCK_H

#include "guard.h"
#include "notes.h"
#include <time.h>

extern bool clock_uses_cycles __attribute__((visibility("hidden")));

uint64_t clock_ns(clockid_t which);

static inline uint64_t clock_cycles(void)
{
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
    uint64_t count;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count));
    return count;
#else
    return 0;
#endif
}

/* In clock counts. */
static inline uint64_t clock_now(void)
{
    return likely(clock_uses_cycles) ? clock_cycles() : clock_ns(CLOCK_MONOTONIC);
}

/* Chooses the clock and measures its rate over the time since the library was loaded. */
void clock_start(bool allow_cycles);

/* The readings that clock_start took: when the library was loaded, and then. */
extern struct note_anchor clock_first_anchors[2];
struct note_anchor clock_anchor(void);

/* The whole clock counts in a span, and the count at an earlier reading of CLOCK_MONOTONIC. */
uint64_t clock_counts_in(uint64_t nanoseconds);
uint64_t clock_count_at(uint64_t monotonic_ns);

/* The same in processes that read one clock: one boot, one host name, one time namespace. */
uint64_t clock_identity(void);

#endif
