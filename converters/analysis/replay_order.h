/* The order of the replay's steps. The lanes of a host compete by its own clock, and hosts by repaired time.
 */
#ifndef REPLAY_ORDER_H
#define REPLAY_ORDER_H

#include "replay_state.h"

#define NEVER UINT64_MAX

enum { LANE_PHASE_BITS = 2 };

/* The lower leaf wins a tie. */
static inline void tournament_set(struct tournament *tournament, uint32_t leaf, uint64_t key, uint32_t winner)
{
    size_t place = (size_t)tournament->size + leaf;
    struct contender *nodes = tournament->nodes;
    nodes[place] = (struct contender){key, winner};
    for (; place > 1; place /= 2) {
        struct contender rival = nodes[place ^ 1];
        uint32_t beaten = (rival.key < key) | ((rival.key == key) & (uint32_t)place);
        winner ^= (winner ^ rival.winner) & -beaten;
        key = rival.key < key ? rival.key : key;
        nodes[place / 2] = (struct contender){key, winner};
    }
}

/* After leaves were changed in place. */
static inline void tournament_rebuild(struct tournament *tournament)
{
    struct contender *nodes = tournament->nodes;
    for (size_t place = tournament->size - 1; place > 0; place--)
        nodes[place] = nodes[2 * place + (nodes[2 * place + 1].key < nodes[2 * place].key)];
}

/* At one instant calls begin before any ends, so that a send comes before its receive. */
static inline uint64_t key_of(uint64_t time, enum lane_phase phase)
{
    return (time << (LANE_PHASE_BITS + 1) >> 1) | phase;
}

static inline void schedule_host(struct replay *replay, uint32_t host, uint64_t delay)
{
    const struct host_state *state = &replay->hosts[host];
    uint64_t key = state->lanes.nodes[1].key;
    if (key != NEVER) key += key_of(state->shift + delay, 0);
    tournament_set(&replay->host_order, host, key, host);
}

static inline void schedule(struct replay *replay, struct lane *lane, uint64_t key)
{
    uint32_t host = lane->mailbox->host;
    lane->key = key;
    tournament_set(&replay->hosts[host].lanes, lane->leaf, key, lane->event.stream);
    schedule_host(replay, host, 0);
}

#endif
