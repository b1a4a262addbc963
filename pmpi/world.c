#include "world.h"

#include "digest.h"
#include "folder.h"
#include "groups.h"
#include "handshake.h"
#include "leaks.h"
#include "notebook.h"
#include "process.h"
#include "recording.h"
#include "requests.h"
#include "summaries.h"
#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static bool talks, is_announced;
static pid_t running;

static void complain(const char *sentence)
{
    say("%s", sentence);
}

/* What tells this job from others, for ranks that cannot ask each other. */
static uint64_t silent_identity(int rank_count)
{
    static const char *const variables[] = {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports",
                                            "PMI_JOBID", "SLURM_STEP_ID"};
    if (*recording_settings.job) return digest_text(recording_settings.job, 0) | 1;
    uint64_t identity = 0;
    for (size_t i = 0; i < LENGTH(variables); i++)
        if (getenv(variables[i])) identity = digest_text(getenv(variables[i]), identity);
    if (identity) return digest_text(getenv("SLURM_JOB_ID") ? getenv("SLURM_JOB_ID") : "", identity) | 1;
    /* Hydra names no job, but the ranks on a host have one parent. */
    pid_t process = rank_count > 1 ? getppid() : getpid();
    return digest_bytes(&process, sizeof process, process_start_time(process)) | 1;
}

static void note_library(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    PMPI(Get_library_version)(version, &(int){0});
    version[strcspn(version, ",\n")] = '\0';
    for (char *tab; (tab = strchr(version, '\t'));) *tab = ' ';
    notebook_fact(FACT_OF_RUN, "mpi_version", version);
}

/* Returns the run's identity, or 0 if nothing is to be recorded. */
static uint64_t agree_on_run(int rank, int rank_count, bool has_world)
{
    struct settings *settings = &recording_settings;
    settings_read(settings, rank == 0 ? complain : NULL);
    talks = has_world && !*settings->job;
    uint64_t run = 0;
    if (settings->mode != MODE_OFF && (rank == 0 || !talks)) {
        MPI_Comm parent = MPI_COMM_NULL;
        if (has_world) PMPI(Comm_get_parent)(&parent);
        run = talks ? digest_bytes(&(uint64_t){clock_ns(CLOCK_REALTIME)}, 8, getpid()) | 1
                    : silent_identity(rank_count);
        if (!folder_claim(settings, rank_count, parent != MPI_COMM_NULL, talks ? 0 : run, rank == 0)) run = 0;
    }
    if (rank == 0 || !talks) is_announced = summaries_announce(run && rank == 0 ? settings->directory : "");
    if (talks) handshake_share(&run);
    return run;
}

bool world_start(MPI_Group world, bool may_talk)
{
    int rank, rank_count;
    PMPI(Group_rank)(world, &rank);
    PMPI(Group_size)(world, &rank_count);
    groups_set_world(world);
    uint64_t run = agree_on_run(rank, rank_count, may_talk);
    int cause = 0;
    if (run) {
        running = getpid();
        clock_start(recording_settings.clock == CLOCK_CHOICE_AUTO);
        cause = recording_start(run, rank, rank_count, true);
    }
    if (!run || cause) {
        recording_disable();
        groups_forget_world();
    } else {
        note_library();
        recording_settle();
        if (rank == 0 && !is_announced) summaries_take_on(true);
    }
    if (run && talks) handshake_started(cause);
    if (cause && !talks) recording_say_failure(cause, 1);
    return run && !cause;
}

bool world_is_running(void)
{
    return running == getpid();
}

void world_arrive(void)
{
    if (talks) handshake_arrive();
}

static bool is_last_to_finish(void)
{
    char raw[PATH_MAX + 8];
    snprintf(raw, sizeof raw, "%s/raw", recording_settings.directory);
    DIR *folder = opendir(raw);
    if (!folder) return false;
    const struct dirent *entry;
    while ((entry = readdir(folder)) && !strstr(entry->d_name, ".live")) continue;
    /* Ranks that finish together all see no live file, and the one that makes this mark counts as the last.
     */
    int mark = entry ? -1 : openat(dirfd(folder), "finished", O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    closedir(folder);
    return mark >= 0 && close(mark) == 0;
}

void world_finish(void)
{
    struct rank_state state = {0};
    bool was_open = recording_is_open();
    running = 0;
    if (was_open) {
        requests_count_leaks();
        objects_count_leaks();
        leaks_write();
        state = recording_finish();
    }
    GUARDED;
    if (talks) {
        handshake_finished(state);
    } else if (was_open) {
        recording_say_troubles(state, 1);
        summaries_take_on(!is_announced && is_last_to_finish());
    }
}
