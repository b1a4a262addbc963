/* Each thread's CPU time, its wait for a core, and the cores that it may use. These need the lock. */
#ifndef THREAD_FACTS_H
#define THREAD_FACTS_H

#include "watched.h"

void thread_facts_start(void);
void thread_facts_end_thread(const struct watched *thread);

/* Notes FACT_THREADS and FACT_RANK_CORES. */
void thread_facts_note(void);

#endif
