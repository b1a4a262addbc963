/* Where the clocks of hosts disagree, a call may seem to end before the one that it needs begins. Its end is
 * then put off until that has been seen, and its host's clock is put forward. */
#include "replay_order.h"

enum {
    FIRST_DELAY_NS = 64,
    /* A repair goes a little further than it must, so that steady drift needs few of them. */
    REPAIR_MARGIN_NS = 50,
    /* Cycle counters of one host agree far better than this. */
    HOST_SKEW_NS = 100000,
    /* A host's clock may be out by this much, and by a thousandth of the run so far. */
    CLOCK_ERROR_NS = 100000000
};

uint64_t replay_tolerance(const struct replay *replay, const struct lane *lane, uint32_t other_host,
                          bool sure)
{
    const struct rankline_host *hosts = replay->recording->hosts;
    uint32_t host = lane->mailbox->host;
    if (other_host == host) return sure ? HOST_SKEW_NS : 0;
    uint64_t uncertainty = hosts[host].clock_uncertainty;
    uncertainty += other_host < replay->recording->host_count ? hosts[other_host].clock_uncertainty
                                                              : replay->counts.clock_uncertainty;
    return sure ? 2 * uncertainty + CLOCK_ERROR_NS + lane->read_end / 1000 : 2 * uncertainty;
}

/* For another host's sake the whole host stands still, because a repair will move all its ranks alike. */
bool replay_postpone(struct replay *replay, struct lane *lane, uint32_t other_host, uint64_t tolerance)
{
    if (lane->phase == LANE_POSTPONED) {
        if (lane->delay >= tolerance) return false;
        lane->delay = later(2 * lane->delay, FIRST_DELAY_NS);
        if (lane->delay > tolerance) lane->delay = tolerance;
    }
    lane->phase = LANE_POSTPONED;
    if (other_host == lane->mailbox->host)
        schedule(replay, lane, key_of(lane->read_end + lane->delay, LANE_POSTPONED));
    else
        schedule_host(replay, lane->mailbox->host, lane->delay + 1);
    return true;
}

bool replay_outlasts_error(const struct replay *replay, const struct lane *lane, uint32_t other_host)
{
    return lane->call->end - lane->call->start + lane->event.polled >
           2 * replay_tolerance(replay, lane, other_host, false);
}

bool replay_may_have_waited(const struct replay *replay, const struct lane *lane,
                            const struct replay_stamp *stamp)
{
    if (stamp->time <= lane->call->end) return true;
    uint32_t host = replay->lanes[stamp->stream].mailbox->host;
    return stamp->time - lane->call->end <= replay_tolerance(replay, lane, host, false) &&
           replay_outlasts_error(replay, lane, host);
}

void replay_repair_clock(struct replay *replay, struct lane *lane)
{
    struct host_state *host = &replay->hosts[lane->mailbox->host];
    uint64_t step = lane->earliest_end - lane->call->end + REPAIR_MARGIN_NS;
    host->shift += step;
    lane->call->end += step;
    replay->counts.clock_repairs++;
    replay->counts.largest_repair = later(replay->counts.largest_repair, step);
    struct replay_jump jump = {lane->mailbox->host, lane->event.stream, lane->read_end, host->shift};
    NOTIFY(replay, jump, &jump);
}
