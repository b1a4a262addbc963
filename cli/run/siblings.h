/* Inside a launcher: what can be told of the job's other ranks. The tracer's handshake would wait for ever
 * for one that was started without `rankline run`. */
#ifndef SIBLINGS_H
#define SIBLINGS_H

/* NULL if the launcher shows that every rank starts as this one did. Otherwise a value for RANKLINE_JOB, the
 * same on all ranks of this job and on no other. All ranks reach the same answer. */
const char *siblings_job_identity(void);

#endif
