/* Explains the waiting of a run, in one replay: wait states, their causes, the critical path, efficiencies
 * and findings. Without a trace it gives what the totals allow. */
#ifndef DIAGNOSIS_H
#define DIAGNOSIS_H

#include "causes.h"
#include "efficiency.h"
#include "findings.h"
#include "waits.h"

struct diagnosis {
    bool replayed; /* else the next four were not measured */
    struct replay_counts counts;
    struct waits waits;
    struct causes causes;
    struct critical_path critical_path;
    struct efficiencies efficiencies;
    struct findings findings; /* other analyses add theirs afterwards */
};

/* `observers` see the same replay, if the recording has any rows. */
void diagnosis_make(struct diagnosis *diagnosis, const struct rankline_recording *recording,
                    const struct replay_observer *observers, size_t observer_count);
void diagnosis_free(struct diagnosis *diagnosis);

#endif
