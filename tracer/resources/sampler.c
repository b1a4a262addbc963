#include "sampler.h"

#include "clock.h"
#include "digest.h"
#include "interrupted.h"
#include "notebook.h"
#include "recorder.h"
#include "recording.h"
#include "signals.h"
#include "slow_stream.h"
#include "ticker.h"
#include "vocabulary.h"
#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    RING_SAMPLES = 256,
    LONGEST_TICK_NS = 10000000,
    /* Recursion makes stacks without end. Past this many sites, a sample is only its first frame. */
    SITE_LIMIT = 50000
};

enum activity { SERIAL, PARALLEL, IN_MPI, IN_IO, WORKER, WORKER_MPI, WORKER_IO, HELPER, TRACER };

static const struct function functions[] = {
    {SAMPLE_SERIAL, RANKLINE_ROLE_SAMPLE},    {SAMPLE_PARALLEL, RANKLINE_ROLE_SAMPLE},
    {SAMPLE_MPI, RANKLINE_ROLE_SAMPLE},       {SAMPLE_IO, RANKLINE_ROLE_SAMPLE},
    {SAMPLE_WORKER, RANKLINE_ROLE_SAMPLE},    {SAMPLE_WORKER_MPI, RANKLINE_ROLE_SAMPLE},
    {SAMPLE_WORKER_IO, RANKLINE_ROLE_SAMPLE}, {SAMPLE_HELPER, RANKLINE_ROLE_SAMPLE},
    {SAMPLE_TRACER, RANKLINE_ROLE_SAMPLE}};

struct sample {
    uint64_t time;
    uint32_t periods;
    uint16_t activity, frame_count;
    uintptr_t frames[];
};

struct sampled {
    struct ticker ticker;
    struct stream *stream; /* opened at the first sample */
    uint64_t next_due;     /* the CPU time at which the next period is over */
    uint32_t taken, stored;
    uint64_t ring[];
};

static bool sampling;
static uint64_t period_ns;
static uint32_t depth;
static int (*in_openmp_region)(void);
static uint64_t worker_seen, worker_memory; /* clock counts */

static size_t sample_size(void)
{
    return sizeof(struct sample) + depth * sizeof(uintptr_t);
}

static struct sample *sample_at(struct sampled *sampled, uint32_t number)
{
    return (struct sample *)((char *)sampled->ring + number % RING_SAMPLES * sample_size());
}

static bool is_parallel(uint64_t now)
{
    static bool uses_openmp;
    if (in_openmp_region && in_openmp_region()) return uses_openmp = true;
    /* OpenMP's idle threads spin, so that running says nothing there. */
    return !uses_openmp && now < __atomic_load_n(&worker_seen, __ATOMIC_RELAXED) + worker_memory;
}

static enum activity activity_now(uint64_t now)
{
    const struct live_slot *slot = recorder_self->stream.slot;
    bool is_first = watched_self.is_first;
    if (watched_self.is_helper) return HELPER;
    if (guard_depth) return TRACER;
    if (slot && slot->in_call) return is_first ? IN_MPI : WORKER_MPI;
    if (watched_self.in_io) return is_first ? IN_IO : WORKER_IO;
    if (is_first) return is_parallel(now) ? PARALLEL : SERIAL;
    __atomic_store_n(&worker_seen, now, __ATOMIC_RELAXED);
    return WORKER;
}

/* Signals come at the kernel's ticks, and only one for a long system call, so the thread's CPU clock says
 * what each stands for. Returns the sample to fill in and publish, or NULL. */
static struct sample *begin_sample(struct sampled *sampled)
{
    uint64_t cpu = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (cpu < sampled->next_due ||
        sampled->taken - __atomic_load_n(&sampled->stored, __ATOMIC_ACQUIRE) == RING_SAMPLES)
        return NULL;
    uint64_t periods = 1 + (cpu - sampled->next_due) / period_ns, now = clock_now();
    sampled->next_due += periods * period_ns;
    if (recording_gate() != GATE_OPEN) return NULL;
    struct sample *sample = sample_at(sampled, sampled->taken);
    *sample = (struct sample){now, periods, activity_now(now), 1};
    return sample;
}

static void publish(struct sampled *sampled)
{
    __atomic_store_n(&sampled->taken, sampled->taken + 1, __ATOMIC_RELEASE);
}

static bool is_our_code(uintptr_t instruction)
{
    extern const char library_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
    extern const char code_end[] __asm__("etext") __attribute__((visibility("hidden")));
    return instruction >= (uintptr_t)library_start && instruction < (uintptr_t)code_end;
}

static void take_sample(int number, siginfo_t *about, void *context)
{
    (void)number;
    (void)about;
    int saved_errno = errno;
    struct sampled *sampled = watched_self.thread ? watched_self.thread->sampled : NULL;
    struct sample *sample = sampled ? begin_sample(sampled) : NULL;
    if (sample) {
        sample->frame_count = interrupted_stack(context, sample->frames, depth);
        if (is_our_code(sample->frames[0])) sample->activity = TRACER;
        publish(sampled);
    }
    errno = saved_errno;
}

static void store(struct stream *stream, const struct sample *sample)
{
    static bool has_many_sites;
    site_word site =
        sites_find(&functions[sample->activity], sample->frames, has_many_sites ? 1 : sample->frame_count);
    if ((uint32_t)site > SITE_LIMIT) has_many_sites = true;
    for (uint32_t i = 0; site && i < sample->periods; i++)
        slow_stream_add(stream, site, sample->time, NULL, 0);
}

static void drain(struct watched *thread)
{
    struct sampled *sampled = thread->sampled;
    uint32_t taken = sampled ? __atomic_load_n(&sampled->taken, __ATOMIC_ACQUIRE) : 0;
    if (!sampled || taken == sampled->stored) return;
    if (!sampled->stream)
        sampled->stream =
            slow_stream_open(RANKLINE_STREAM_SAMPLES, watched_number(thread), thread->system_id);
    for (uint32_t number = sampled->stored; sampled->stream && number != taken; number++)
        store(sampled->stream, sample_at(sampled, number));
    __atomic_store_n(&sampled->stored, taken, __ATOMIC_RELEASE);
}

void sampler_drain(void)
{
    if (!sampling) return;
    WATCHED_EACH(thread) drain(thread);
}

static void note_trouble(const char *sentence)
{
    static bool noted;
    if (!noted) notebook_fact(FACT_OF_RUN, FACT_SAMPLING_TROUBLE, sentence);
    noted = true;
}

void sampler_begin_thread(struct watched *thread)
{
    if (!sampling) return;
    /* A random start gives a thread that lives for a part of a period its fair chance. */
    uint64_t now = clock_now(), first_ns = 1 + digest_bytes(&now, sizeof now, 0) % period_ns;
    struct sampled *sampled = calloc(1, sizeof *sampled + RING_SAMPLES * sample_size());
    if (sampled) sampled->next_due = clock_ns(thread->cpu_clock) + first_ns;
    __atomic_store_n(&thread->sampled, sampled, __ATOMIC_RELEASE);
    if (!sampled || !ticker_start(&sampled->ticker, thread, first_ns, period_ns))
        note_trouble("Some threads were not sampled, because the system had no timer left for them.");
}

/* A thread that often sleeps can miss the kernel's ticks for long. What it used since the last one goes to
 * the function that it was started with or, for the main thread, to its last sample. */
static void stop_own_ticker(struct watched *thread)
{
    struct sampled *sampled = thread->sampled;
    bool was_running = sampled->ticker.running;
    ticker_stop(&sampled->ticker);
    struct sample *rest = was_running && (thread->routine || sampled->taken) ? begin_sample(sampled) : NULL;
    if (!rest) return;
    if (thread->routine) {
        rest->activity = thread->is_helper ? HELPER : WORKER;
        rest->frames[0] = thread->routine;
    } else {
        uint32_t periods = rest->periods;
        memcpy(rest, sample_at(sampled, sampled->taken - 1), sample_size());
        rest->periods = periods;
    }
    publish(sampled);
}

void sampler_end_thread(struct watched *thread)
{
    struct sampled *sampled = thread->sampled;
    if (sampled && sampling) {
        stop_own_ticker(thread);
        drain(thread);
        if (sampled->stream) slow_stream_close(sampled->stream);
    }
    free(sampled);
}

static void stop_tickers(void)
{
    WATCHED_EACH(thread)
    if (thread->sampled) ticker_stop(&thread->sampled->ticker);
}

void sampler_finish(void)
{
    if (!sampling) return;
    if (watched_self.thread && watched_self.thread->sampled) stop_own_ticker(watched_self.thread);
    stop_tickers();
    sampler_drain();
    sampling = false;
}

void sampler_abandon(void)
{
    sampling = false;
}

static void lose_signal(void)
{
    LOCKED;
    sampler_finish();
    note_trouble("Sampling ended early, because the program installed a handler for SIGURG.");
}

/* Only GCC's library is asked: it reads one variable, where LLVM's may start its whole runtime. */
static void find_openmp(void)
{
    void *library = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library && !dlsym(library, "__kmpc_fork_call"))
        in_openmp_region = (int (*)(void))dlsym(library, "omp_in_parallel");
    dlerror();
}

void sampler_start(void)
{
    period_ns = UINT64_C(1000000000) / recording_settings.sample_hz;
    worker_memory = clock_counts_in(period_ns + LONGEST_TICK_NS);
    depth = recording_settings.stack_depth > 1 ? recording_settings.stack_depth : 1;
    if (depth > 1) interrupted_prepare();
    find_openmp();

    LOCKED;
    const char *trouble = ticker_choose();
    if (!trouble && !signals_take(take_sample, lose_signal))
        trouble = "Nothing is sampled, because the program has a handler for SIGURG.";
    if (trouble) {
        note_trouble(trouble);
        return;
    }
    char text[32];
    snprintf(text, sizeof text, "%" PRIu64, period_ns);
    notebook_fact(FACT_OF_RUN, FACT_SAMPLE_PERIOD, text);
    sampling = true;
    WATCHED_EACH(thread) sampler_begin_thread(thread);
}
