#include "progress.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { FIRST_DELAY_MS = 500, INTERVAL_MS = 100 };

static struct {
    const char *label; /* NULL while there is nothing to show */
    uint64_t total;
    _Atomic uint64_t done, next_ms;
    atomic_bool shown;
} progress;

static uint64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void progress_begin(const char *label, uint64_t total)
{
    progress.label = total && isatty(STDERR_FILENO) ? label : NULL;
    progress.total = total;
    progress.done = 0;
    progress.next_ms = milliseconds() + FIRST_DELAY_MS;
}

void progress_advance(uint64_t done)
{
    if (!progress.label) return;
    done += atomic_fetch_add(&progress.done, done);
    uint64_t now = milliseconds(), due = progress.next_ms;
    if (now < due || !atomic_compare_exchange_strong(&progress.next_ms, &due, now + INTERVAL_MS)) return;
    progress.shown = true;
    double share = done < progress.total ? (double)done / (double)progress.total : 1;
    fprintf(stderr, "\r%s: %d%%\033[K", progress.label, (int)(100 * share));
}

void progress_end(void)
{
    if (progress.shown) fputs("\r\033[K", stderr);
    progress.shown = false;
    progress.label = NULL;
}
