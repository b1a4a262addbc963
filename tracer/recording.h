/* The life of this process's recording, from its start to its end. A process has at most one. */
#ifndef RECORDING_H
#define RECORDING_H

#include "layout.h"
#include "settings.h"

/* What every wrapper looks at first. */
enum gate {
    GATE_CLOSED, /* mode off, a failure, a forked child, or the end */
    GATE_PAUSED, /* only calls that make or free something matter */
    GATE_OPEN,
    GATE_EARLY /* not yet started */
};
extern uint8_t recording_gate_now __attribute__((visibility("hidden")));

static inline enum gate recording_gate(void)
{
    return __atomic_load_n(&recording_gate_now, __ATOMIC_RELAXED);
}

static inline bool recording_is_open(void)
{
    return recording_gate() == GATE_OPEN || recording_gate() == GATE_PAUSED;
}

/* The starter fills these, with a claimed folder (folder.h), before recording_start. */
extern struct settings recording_settings;

/* Opens the files and the calling thread's recorder, after clock_start. Returns 0 or an errno. */
int recording_start(uint64_t run, uint32_t rank, uint32_t rank_count, bool uses_mpi);

/* Starts what watches the process from outside MPI and writes the notes so far. The last step of the start.
 */
void recording_settle(void);

/* The application's time begins: opens the gate, unless the settings say to start paused. */
void recording_begin(uint64_t time);

/* Records nothing from now on, and leaves what was recorded as it is. */
void recording_disable(void);

void recording_set_paused(bool paused);

/* A new number for a communicator, window or file. */
uint32_t recording_new_object(void);

/* Notes that the process is about to end in an unusual way. */
void recording_set_ending(enum live_ending ending, int status);

/* The application's time ends. What follows is still recorded. */
void recording_end(uint64_t time);

/* Stores everything and closes the files. Returns how it went. */
struct rank_state recording_finish(void);

/* Says that `rank_count` ranks could not start, for the errno `cause`. */
void recording_say_failure(int cause, uint32_t rank_count);

/* Says in one message what the troubles in `state`, which `rank_count` ranks had, mean for the recording. */
void recording_say_troubles(struct rank_state state, uint32_t rank_count);

#endif
