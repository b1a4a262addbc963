/* Tells processes apart, so that a reader can see whether a rank is still alive. */
#ifndef PROCESS_H
#define PROCESS_H

#include <stdint.h>

/* The same for processes that see one set of process IDs: one boot of one host, one PID namespace. */
uint64_t process_boot_identity(void);

/* When a process started, in the kernel's units; 0 if it is gone or a zombie. */
uint64_t process_start_time(uint32_t process_id);

/* Reads a short file, such as one in /proc, as a string. Empty if it cannot be read. Returns `text`. */
char *read_short_file(const char *path, char *text, unsigned size);

#endif
