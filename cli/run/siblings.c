#include "siblings.h"

#include "must.h"
#include "process.h"
#include "words.h"
#include <unistd.h>

static const char *text_of(const char *variable)
{
    const char *value = getenv(variable);
    return value ? value : "";
}

static pid_t parent_of(pid_t process)
{
    char text[1024];
    const char *line =
        strstr(read_short_file(must_format("/proc/%d/status", process), text, sizeof text), "\nPPid:");
    return line ? atoi(line + strlen("\nPPid:")) : 0;
}

static struct words command_of(pid_t process)
{
    return words_read(must_format("/proc/%d/cmdline", process));
}

/* Open MPI tells each rank how many parts the line has, and the name of the first part's program. */
static const char *openmpi_identity(void)
{
    if (strcmp(text_of("OMPI_NUM_APP_CTX"), "1") == 0 &&
        strcmp(basename(text_of("OMPI_COMMAND")), "rankline") == 0)
        return NULL;
    return must_format("openmpi-%s-%s", text_of("PMIX_NAMESPACE"),
                       text_of("OMPI_MCA_orte_precondition_transports"));
}

static bool starts_only_rankline(const struct words *command)
{
    bool rankline = false;
    ARRAY_EACH(word, command) {
        if (strcmp(*word, ":") == 0 || word_is_option(*word, "configfile")) return false;
        rankline |= strcmp(basename(*word), "rankline") == 0;
    }
    return rankline;
}

/* Hydra tells nothing, but its proxy on each host is started with the address of this job's mpiexec, whose
 * own line all ranks can see only if they are on its host. NULL also where there is no such proxy. */
static const char *hydra_identity(bool *found)
{
    for (pid_t process = getppid(); process > 1; process = parent_of(process)) {
        struct words proxy = command_of(process);
        const char *address = words_option_value(&proxy, "control-port"),
                   *group = words_option_value(&proxy, "pgid");
        if (!address) continue;
        *found = true;
        struct words launcher = command_of(parent_of(process));
        bool one_host = strcmp(text_of("MPI_LOCALNRANKS"), text_of("PMI_SIZE")) == 0;
        return one_host && starts_only_rankline(&launcher)
                   ? NULL
                   : must_format("hydra-%s-%s", address, group ? group : "");
    }
    return NULL;
}

const char *siblings_job_identity(void)
{
    if (getenv("OMPI_COMM_WORLD_RANK")) return openmpi_identity();
    bool hydra = false;
    const char *identity = hydra_identity(&hydra);
    if (hydra) return identity;
    /* Nothing tells a task of srun's whether --multi-prog started it. */
    if (getenv("SLURM_STEP_ID"))
        return must_format("slurm-%s-%s-%s", text_of("SLURM_JOB_ID"), text_of("SLURM_STEP_ID"),
                           text_of("SLURM_SRUN_COMM_PORT"));
    if (getenv("PALS_APID")) return must_format("pals-%s", text_of("PALS_APID"));
    return getenv("PMIX_NAMESPACE");
}
