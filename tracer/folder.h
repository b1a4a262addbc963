/* Chooses and makes a recording's folder. */
#ifndef FOLDER_H
#define FOLDER_H

#include "settings.h"

/* Makes a folder and any that are missing above it. Returns 0 or an errno. */
int folder_make(const char *path);

/* Replaces settings->directory with the absolute path of a folder that now has a raw/ of this run's own: the
 * one asked for, else a numbered one beside it. A spawned job goes inside the one asked for. With a `run`
 * other than 0, all ranks call this by themselves and get the same folder. On failure, says why if `speak`.
 */
bool folder_claim(struct settings *settings, uint32_t rank_count, bool spawned, uint64_t run, bool speak);

#endif
