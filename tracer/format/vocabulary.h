/* The names under which the tracer records what happens outside MPI calls: samples, metrics and facts. */
#ifndef VOCABULARY_H
#define VOCABULARY_H

/* Samples are rows of role RANKLINE_ROLE_SAMPLE, in one RANKLINE_STREAM_SAMPLES stream per thread. Each row
 * stands for FACT_SAMPLE_PERIOD of that thread's CPU time, in user or kernel mode; a sample that stands for
 * more is repeated. A thread that sleeps has none. The site's function says what the thread was doing. */
#define SAMPLE_SERIAL "sample_serial"     /* thread 0 in the program's code, outside parallel regions */
#define SAMPLE_PARALLEL "sample_parallel" /* likewise, in an OpenMP region or while other threads run */
#define SAMPLE_MPI "sample_mpi"           /* thread 0 inside an MPI call */
#define SAMPLE_IO "sample_io"             /* thread 0 inside a recorded POSIX or stdio call */
#define SAMPLE_WORKER "sample_worker"     /* another of the program's threads in the program's code */
#define SAMPLE_WORKER_MPI "sample_worker_mpi"
#define SAMPLE_WORKER_IO "sample_worker_io"
#define SAMPLE_HELPER "sample_helper" /* a thread that the MPI library started for itself */
#define SAMPLE_TRACER "sample_tracer" /* any thread, doing the tracer's own work */

/* Metrics are read at the start, at the end and in between, not always evenly. */
#define METRIC_RESIDENT "resident_size" /* bytes, now */
#define METRIC_PEAK "peak_memory"       /* bytes: the highest resident size since the process began */
/* These accumulate from 0 at the start, over all threads and leaving out pauses, so a rank's result is the
 * maximum of its readings. One that the machine does not expose is not defined. */
#define METRIC_USER_TIME "user_time"     /* ns */
#define METRIC_SYSTEM_TIME "system_time" /* ns */
#define METRIC_MINOR_FAULTS "minor_faults"
#define METRIC_MAJOR_FAULTS "major_faults"
#define METRIC_VOLUNTARY_SWITCHES "voluntary_switches"
#define METRIC_INVOLUNTARY_SWITCHES "involuntary_switches"
/* uJ, of the whole host, pauses included. Every rank has it: take one rank of each host. */
#define METRIC_ENERGY "host_energy"
/* A counter is an accumulating metric with this unit, named as PAPI names it ("PAPI_TOT_INS"). */
#define UNIT_COUNTER "events"
/* What a counter counted, on all threads, while thread 0 was in a user region: an accumulating metric with
 * this unit, named "<counter>@<region>". The region is its path of names, outermost first, joined by "/". */
#define UNIT_REGION_COUNTER "events in region"

/* Facts of the run. Numbers are decimal. Lists of cores read "0-3,8" (ranklist.h). */
#define FACT_SAMPLE_PERIOD "sample_period_ns"    /* absent if nothing was sampled */
#define FACT_SAMPLING_TROUBLE "sampling_trouble" /* one sentence: why it never began, or ended early */
#define FACT_POSIX_IO "posix_io"                 /* "yes" if POSIX and stdio calls were recorded */
#define FACT_COUNTERS_MISSING "counters_missing" /* names, parted by commas */
#define FACT_COUNTERS_MULTIPLEXED "counters_multiplexed" /* "yes": counts are estimates */

/* Facts of a rank. They are written at the end, and ever more rarely before it. */
#define FACT_RANK_CORES "allowed_cores"      /* the cores that any of the program's threads may run on */
#define FACT_OPENMP_THREADS "openmp_threads" /* OMP_NUM_THREADS, if set */
/* "<cpu ns> <ns spent runnable but waiting for a core> <allowed cores>" for each of the program's threads,
 * since the start, parted by ";". Thread 0 is first. MPI's helpers are left out, and so are threads that have
 * ended, beyond the first 256. */
#define FACT_THREADS "threads"
/* The resident size in bytes at up to 64 evenly spaced times from the start on, parted by spaces. It shows
 * growth in profile mode too. */
#define FACT_RESIDENT_HISTORY "resident_history"

/* Facts of a host (machine.h), which each of its ranks records. Any may be absent. */
#define FACT_PROCESSOR "processor"
#define FACT_ARCHITECTURE "architecture"
#define FACT_KERNEL "kernel"
#define FACT_LOGICAL_CORES "logical_cores" /* hardware threads that are online */
#define FACT_THREADS_PER_CORE "threads_per_core"
#define FACT_PROCESSOR_MHZ "processor_mhz"
#define FACT_CACHES "caches" /* "L1d 32 KiB, L1i 32 KiB, L2 1024 KiB" */
#define FACT_MEMORY "memory_bytes"

/* POSIX and stdio calls are rows of role RANKLINE_ROLE_POSIX_IO or _METADATA among their thread's calls, each
 * with one RANKLINE_OP_IO on a RANKLINE_POSIX_FILE that is named by its absolute path or by one of these. A
 * stdio call that only touches its buffer has no row: its bytes count in the file's next one. */
#define FILES_FURTHER "(further files)" /* beyond the first 4096 of a rank */
#define FILES_FAILED "(failed calls)"   /* calls on a path that failed, as when looking for a file */

#endif
