#include "resources.h"

#include "clerk.h"
#include "clock.h"
#include "counters.h"
#include "energy.h"
#include "io.h"
#include "machine.h"
#include "metrics.h"
#include "notebook.h"
#include "recording.h"
#include "sampler.h"
#include "signals.h"
#include "thread_facts.h"
#include "usage.h"

enum {
    SHORTEST_GAP_NS = 50000000,
    LONGEST_GAP_NS = 1000000000,
    READINGS_WANTED = 256,
    FIRST_FACTS_NS = 250000000
};

static bool running, paused, has_clerk;
static uint64_t started, next_reading, next_facts; /* ns; the last two since the start */

static void update_tallies(bool counts)
{
    usage_update(counts);
    counters_update(counts);
}

static void take_reading(bool is_last)
{
    usage_put();
    /* Without the clerk, a meter could wrap unseen. */
    if (has_clerk) energy_put();
    counters_put(is_last);
    metrics_end_reading();
}

static void note_facts(void)
{
    thread_facts_note();
    usage_note_history();
}

/* Readings and facts come ever more rarely, so that a long run's take little room. */
static void keep_up(void)
{
    sampler_drain();
    uint64_t elapsed = clock_ns(CLOCK_MONOTONIC) - started, gap = elapsed / READINGS_WANTED;
    if (elapsed < next_reading) return;
    next_reading = elapsed + (gap < SHORTEST_GAP_NS  ? SHORTEST_GAP_NS
                              : gap > LONGEST_GAP_NS ? LONGEST_GAP_NS
                                                     : gap);
    update_tallies(!paused);
    take_reading(false);
    if (elapsed < next_facts) return;
    next_facts = 2 * elapsed;
    note_facts();
}

static void clerk_task(void)
{
    LOCKED;
    if (running) keep_up();
}

static void note_host_fact(const char *key, const char *value, void *unused)
{
    (void)unused;
    notebook_fact(FACT_OF_HOST, key, value);
}

static void start(uint32_t rank)
{
    GUARDED;
    const struct settings *settings = &recording_settings;
    watched_self.is_first = true;
    if (settings->sample_hz || settings->io || settings->no_mpi) {
        signals_reserve();
        signals_watch_handlers();
    }
    /* Before the counters, which would count it. */
    if (settings->sample_hz || settings->io || *settings->counters) has_clerk = clerk_start(clerk_task);
    if (*settings->counters) counters_start(rank == 0);
    if (settings->sample_hz) sampler_start();
    machine_describe(note_host_fact, NULL);
    if (settings->io) io_start();
}

static void start_readings(void)
{
    LOCKED;
    thread_facts_start();
    usage_start();
    if (has_clerk) energy_start();
    update_tallies(false);
    take_reading(false);
    started = clock_ns(CLOCK_MONOTONIC);
    next_facts = FIRST_FACTS_NS;
    paused = true;
    running = true;
}

static void finish(void)
{
    LOCKED;
    sampler_finish();
    update_tallies(!paused);
    take_reading(true);
    note_facts();
    counters_finish();
    running = false;
}

/* For a program that exits with the recording open. */
__attribute__((destructor(150))) static void store_the_rest(void)
{
    if (!running || guard_depth || signals_in_handler()) return;
    io_settle_all();
    LOCKED;
    sampler_drain();
    update_tallies(!paused);
    take_reading(true);
}

static void handle_locked(enum resources_event event, uint32_t region)
{
    LOCKED;
    if (!running) return;
    if (event == RESOURCES_SEALED) {
        keep_up();
    } else if (event == RESOURCES_BEFORE_UNLOAD) {
        sampler_drain();
    } else if (event == RESOURCES_PAUSE || event == RESOURCES_RESUME) {
        update_tallies(!paused);
        paused = event == RESOURCES_PAUSE;
    } else {
        counters_update(!paused);
        if (event == RESOURCES_REGION_BEGINS) counters_begin_region();
        if (event == RESOURCES_REGION_ENDS) counters_end_region(region);
    }
}

void resources_notify(enum resources_event event, uint32_t number)
{
    switch (event) {
    case RESOURCES_START:
        start(number);
        start_readings();
        break;
    case RESOURCES_FINISH:
        if (!running) break;
        io_settle_all();
        clerk_stop();
        finish();
        break;
    case RESOURCES_THREAD_BEGINS:
        watched_adopt();
        /* Now, because the recorder forgets the number when the thread ends. */
        if (watched_self.thread) watched_number(watched_self.thread);
        break;
    case RESOURCES_FORKED:
        running = false;
        sampler_abandon();
        break;
    case RESOURCES_SEALED:
        if (!has_clerk) handle_locked(event, number);
        break;
    case RESOURCES_REGION_BEGINS:
    case RESOURCES_REGION_ENDS:
        if (*recording_settings.counters && watched_self.is_first) handle_locked(event, number);
        break;
    default: handle_locked(event, number);
    }
}
