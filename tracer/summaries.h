/* Has the `rankline` command beside this library write the summaries, so that no analysis, and none of its
 * libraries, is ever in the application's process. */
#ifndef SUMMARIES_H
#define SUMMARIES_H

#include <stdbool.h>

/* Tells an enclosing `rankline run` where the recording is, or with "" that there is none. True if there is
 * one that heard: it then writes the summaries itself, however the job ends. */
bool summaries_announce(const char *directory);

/* Says whether this process is the one that writes the summaries: at summaries_write, or else when it exits.
 */
void summaries_take_on(bool is_responsible);
void summaries_write(void);

/* Writes a numbered text report of the run so far. */
void summaries_write_interim(bool concise);

#endif
