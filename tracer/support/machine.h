/* Describes the machine, for the recording and for `rankline info`. */
#ifndef MACHINE_H
#define MACHINE_H

/* Calls `tell` with each fact that is known: processor, architecture, kernel, logical_cores,
 * threads_per_core, processor_mhz, caches and memory_bytes. Numbers are decimal. */
void machine_describe(void (*tell)(const char *key, const char *value, void *context), void *context);

#endif
