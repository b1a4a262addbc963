/* Reads one rank's log and live file into the recording: its definitions, an index of its chunks, its
 * streams, and where its threads were last seen. Times stay clock counts and chunks stay unread. */
#ifndef RANK_LOAD_H
#define RANK_LOAD_H

#include "reading.h"

/* Finds the note with which a rank introduces itself. False if its files have none that can be read. */
bool rank_identify(struct reading *reading, uint32_t rank, struct note_rank *note);

/* Ranks are loaded in order. One that cannot be read gets a damage and stays unreadable. */
void rank_load(struct reading *reading, uint32_t rank);

#endif
