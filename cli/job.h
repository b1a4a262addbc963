/* What a launcher has told this process, through the environment, about its place in a parallel job. */
#ifndef JOB_H
#define JOB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct job {
    bool launched;   /* this process is a rank; the shell of a batch script is not */
    const char *mpi; /* "openmpi" or "mpich" where the launcher tells, else NULL */
    uint32_t rank;
    uint32_t size; /* 0 if the launcher does not say */
};

struct job job_find(void);

#endif
