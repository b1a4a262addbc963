/* The recording's groups of ranks, and the index behind rankline_rank_in_group. */
#ifndef GROUP_TABLE_H
#define GROUP_TABLE_H

#include "reading.h"

/* The number of the group with these members, added if it is new. Group 0 is the empty one. Refuses the
 * recording past GROUP_MEMBER_LIMIT. */
uint32_t group_table_add(struct reading *reading, const struct note_run *runs, size_t run_count);

#endif
