#include "thread_facts.h"

#include "clock.h"
#include "notebook.h"
#include "process.h"
#include "ranklist.h"
#include "recording.h"
#include "vocabulary.h"
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ENDED_LIMIT = 256, CORE_LIMIT = 4096, LIST_SIZE = 1024, ENTRY_SIZE = LIST_SIZE + 64 };

struct cores {
    cpu_set_t sets[CORE_LIMIT / CPU_SETSIZE];
};

static struct cores rank_cores;
static char *ended[ENDED_LIMIT], *first_entry;
static size_t ended_count;
static const struct watched *first;

static uint64_t time_queued(const struct watched *thread)
{
    char path[64], text[128];
    snprintf(path, sizeof path, "/proc/self/task/%u/schedstat", thread->system_id);
    const char *field = strchr(read_short_file(path, text, sizeof text), ' ');
    return field ? strtoull(field, NULL, 10) : 0;
}

static char *list_cores(const struct cores *cores, char list[LIST_SIZE])
{
    static uint32_t numbers[CORE_LIMIT];
    size_t count = 0;
    for (uint32_t core = 0; core < CORE_LIMIT; core++)
        if (CPU_ISSET_S(core, sizeof *cores, cores->sets)) numbers[count++] = core;
    return ranklist_format(list, LIST_SIZE, numbers, count);
}

static char *describe(const struct watched *thread, char entry[ENTRY_SIZE])
{
    struct cores cores = {0};
    char list[LIST_SIZE];
    sched_getaffinity((pid_t)thread->system_id, sizeof cores, cores.sets);
    CPU_OR_S(sizeof cores, rank_cores.sets, rank_cores.sets, cores.sets);
    uint64_t queued = time_queued(thread);
    snprintf(entry, ENTRY_SIZE, "%" PRIu64 " %" PRIu64 " %s",
             clock_ns(thread->cpu_clock) - thread->cpu_before,
             queued > thread->queued_before ? queued - thread->queued_before : 0, list_cores(&cores, list));
    return entry;
}

void thread_facts_start(void)
{
    first = watched_self.thread;
    WATCHED_EACH(thread)
    {
        if (thread->is_helper) continue;
        thread->cpu_before = clock_ns(thread->cpu_clock);
        thread->queued_before = time_queued(thread);
    }
    notebook_fact(FACT_OF_RANK, FACT_OPENMP_THREADS, getenv("OMP_NUM_THREADS"));
}

void thread_facts_end_thread(const struct watched *thread)
{
    char entry[ENTRY_SIZE];
    if (!recording_is_open() || thread->is_helper) return;
    if (thread == first) {
        first_entry = strdup(describe(thread, entry));
        first = NULL;
    } else if (ended_count < ENDED_LIMIT && (ended[ended_count] = strdup(describe(thread, entry)))) {
        ended_count++;
    }
}

void thread_facts_note(void)
{
    char entry[ENTRY_SIZE], *text = NULL;
    size_t size;
    FILE *all = first || first_entry ? open_memstream(&text, &size) : NULL;
    if (!all) return;
    fputs(first ? describe(first, entry) : first_entry, all);
    WATCHED_EACH(thread)
    if (thread != first && !thread->is_helper) fprintf(all, ";%s", describe(thread, entry));
    for (size_t i = 0; i < ended_count; i++) fprintf(all, ";%s", ended[i]);
    if (fclose(all) == 0) notebook_fact(FACT_OF_RANK, FACT_THREADS, text);
    free(text);
    notebook_fact(FACT_OF_RANK, FACT_RANK_CORES, list_cores(&rank_cores, entry));
}
