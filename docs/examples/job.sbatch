#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=64
#SBATCH --time=00:30:00
# Submit with: sbatch job.sbatch ./app ARGUMENT...

module load rankline

# If the job hits its time limit, the recording is still there: run `rankline report` on it afterwards.
rankline run --output "rankline-$SLURM_JOB_ID" srun "$@"
