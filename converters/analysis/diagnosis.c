#include "account.h"
#include "must.h"

void diagnosis_replay(struct diagnosis *diagnosis, const struct rankline_recording *recording,
                      const struct replay_observer *observers, size_t observer_count,
                      struct rankline_cursor **counted)
{
    *diagnosis = (struct diagnosis){.recording = recording};
    struct account *account = account_create(recording);
    diagnosis->replayed = recording->traced && recording->uses_mpi && account->traced_ranks;
    if (!diagnosis->replayed) {
        account_free(account);
        if (observer_count) replay_run(recording, observers, observer_count, counted);
        return;
    }
    struct replay_observer *all = must(calloc(observer_count + 1, sizeof *all));
    all[0] = account_observer(account);
    for (size_t at = 0; at < observer_count; at++) all[at + 1] = observers[at];
    diagnosis->counts = replay_run(recording, all, observer_count + 1, counted);
    free(all);
    samples_conclude(account);
    waits_collect(account, &diagnosis->waits);
    causes_collect(account, &diagnosis->causes);
    critical_path_find(account, &diagnosis->critical_path);
    diagnosis->account = account;
}

static bool all_ended_cleanly(const struct rankline_recording *recording)
{
    for (uint32_t rank = 0; rank < recording->rank_count; rank++)
        if (recording->ranks[rank].ending != RANKLINE_ENDED_CLEANLY) return false;
    return true;
}

void diagnosis_finish(struct diagnosis *diagnosis, const struct totals *totals)
{
    const struct rankline_recording *recording = diagnosis->recording;
    struct account *account = diagnosis->account;
    efficiencies_find(account, recording, totals, &diagnosis->efficiencies);
    const struct efficiency *run = &diagnosis->efficiencies.run;
    diagnosis->findings.run_time = run->known ? run->elapsed : totals->wall;
    diagnosis->findings.judged = diagnosis->findings.run_time && all_ended_cleanly(recording);
    if (run->known) {
        diagnosis->findings.parallel_efficiency = run->parallel;
        struct evidence evidence = {recording, totals, account_is_representative(account) ? account : NULL,
                                    diagnosis};
        findings_of_work(&evidence);
        findings_of_mpi(&evidence);
    }
    account_free(account);
    diagnosis->account = NULL;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
    account_free(diagnosis->account);
    array_free(&diagnosis->waits.sites);
    array_free(&diagnosis->waits.ranks);
    array_free(&diagnosis->waits.site_ranks);
    array_free(&diagnosis->causes.by_rank);
    array_free(&diagnosis->causes.by_activity);
    free(diagnosis->causes.rank_times);
    array_free(&diagnosis->critical_path.by_activity);
    array_free(&diagnosis->critical_path.segments);
    free(diagnosis->critical_path.rank_times);
    array_free(&diagnosis->efficiencies.regions);
    array_free(&diagnosis->efficiencies.intervals);
    findings_free(&diagnosis->findings);
    *diagnosis = (struct diagnosis){0};
}
