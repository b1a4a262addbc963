/* All that the ranks' tracers say to each other: once at the start and once at the end, on a private
 * communicator. Every rank has to take part, also one that records nothing. */
#ifndef HANDSHAKE_H
#define HANDSHAKE_H

#include "layout.h"
#include <stdbool.h>

/* Gives every rank the settings of rank 0, and the run's identity, which is 0 if nothing is to be recorded.
 */
void handshake_share(uint64_t *run);

/* Has rank 0 say so if some ranks could not start, with the errno `cause`; and compares the hosts' clocks. */
void handshake_started(int cause);

/* Returns once all ranks have come to their end, and compares the clocks again. */
void handshake_arrive(void);

/* Returns once all ranks have stored everything. Rank 0 says what troubles they had. */
void handshake_finished(struct rank_state state);

#endif
