#include "job.h"

#include "array.h"
#include "typed.h"

/* The first whose rank is set holds. mpirun comes before Slurm, whose srun may have started mpirun's daemons.
 */
static const struct {
    const char *rank, *size, *mpi;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "openmpi"},
    {"PMI_RANK", "PMI_SIZE", "mpich"},
    {"PMI_ID", "PMI_SIZE", "mpich"},
    {"PALS_RANKID", "PMI_SIZE", "mpich"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL},
};

static bool read_number(const char *variable, uint32_t *number)
{
    const char *text = getenv(variable);
    uint64_t value;
    if (!text || !typed_whole(text, &value) || value > INT32_MAX) return false;
    *number = (uint32_t)value;
    return true;
}

struct job job_find(void)
{
    for (size_t i = 0; i < LENGTH(launchers); i++) {
        struct job job = {.launched = true, .mpi = launchers[i].mpi};
        if (!read_number(launchers[i].rank, &job.rank)) continue;
        read_number(launchers[i].size, &job.size);
        /* Slurm also gives a rank to a batch script, and to the shell of `srun --pty`. */
        bool shell = !job.size || getenv("SLURM_PTY_PORT");
        if (strcmp(launchers[i].rank, "SLURM_PROCID") == 0 && shell) break;
        return job;
    }
    return (struct job){.size = 1};
}
