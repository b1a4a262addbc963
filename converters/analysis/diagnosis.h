/* Explains the waiting of a run, in one replay: wait states, their causes, the critical path, efficiencies
 * and findings. Without a trace it gives what the totals allow. */
#ifndef DIAGNOSIS_H
#define DIAGNOSIS_H

#include "causes.h"
#include "efficiency.h"
#include "findings.h"
#include "totals.h"
#include "waits.h"

struct diagnosis {
    const struct rankline_recording *recording;
    bool replayed; /* else the next four were not measured */
    struct replay_counts counts;
    struct waits waits;
    struct causes causes;
    struct critical_path critical_path;
    struct efficiencies efficiencies;
    struct findings findings; /* other analyses add theirs afterwards */
    struct account *account;  /* between the two steps below */
};

/* Fills all that comes from the trace. It needs no totals, so they can be computed meanwhile. `observers` see
 * the same replay, in either mode, if the recording has any rows. `counted` is as for replay_run. */
void diagnosis_replay(struct diagnosis *diagnosis, const struct rankline_recording *recording,
                      const struct replay_observer *observers, size_t observer_count,
                      struct rankline_cursor **counted);
/* Then fills the rest. */
void diagnosis_finish(struct diagnosis *diagnosis, const struct totals *totals);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
