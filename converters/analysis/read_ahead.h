/* Cursors whose calls are decoded on a second core while the first works on earlier ones. Where that would
 * not pay (one core, a short stream, very many streams) they are plain cursors. Use them from one thread. */
#ifndef READ_AHEAD_H
#define READ_AHEAD_H

#include <rankline/reader.h>

enum { READ_AHEAD_CURSORS = 64 }; /* any more are plain ones */

/* Unless `counted` is NULL, the cursors count, and closing one leaves it there, by stream, for the totals. */
struct read_ahead *read_ahead_start(const struct rankline_recording *recording,
                                    struct rankline_cursor **counted);
/* Close its cursors first. */
void read_ahead_stop(struct read_ahead *ahead);

/* As rankline_cursor_open, _next and _close. */
struct ahead_cursor *ahead_cursor_open(struct read_ahead *ahead, uint32_t stream);
struct rankline_call *ahead_cursor_next(struct ahead_cursor *cursor);
void ahead_cursor_close(struct ahead_cursor *cursor);

#endif
