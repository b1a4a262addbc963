/* Reads the recording of numbered_sends.c again and again while it is written, until it has enough messages.
 * Fails at the first reading that is not a true beginning of the run. */
#include <err.h>
#include <rankline/reader.h>
#include <stdlib.h>

enum { TAGS = 30000 };

static uint64_t traced_messages(const struct rankline_recording *recording, uint32_t stream)
{
    uint64_t sent = 0;
    struct rankline_cursor *cursor = rankline_cursor_open(recording, stream);
    for (const struct rankline_call *call; (call = rankline_cursor_next(cursor));) {
        if (!call->site) errx(1, "a call has no site");
        for (uint32_t i = 0; i < call->operation_count; i++)
            if (call->operations[i].kind == RANKLINE_OP_SEND &&
                call->operations[i].tag != (int)(sent++ % TAGS))
                errx(1, "a message is lost or doubled");
    }
    rankline_cursor_close(cursor);
    return sent;
}

static uint64_t messages(const char *directory)
{
    struct rankline_error error;
    struct rankline_recording *recording = rankline_open(directory, NULL, &error);
    if (!recording) errx(1, "%s", error.text);
    if (recording->damage_count) errx(1, "%s", recording->damages->text);
    if (recording->ranks->ending != RANKLINE_RUNNING) errx(1, "the rank is not seen to run");
    uint64_t traced = 0, counted = 0;
    for (uint32_t stream = 0; stream < recording->stream_count; stream++)
        traced += traced_messages(recording, stream);
    size_t count;
    struct rankline_total *totals = rankline_totals(recording, 0, &count);
    for (size_t i = 0; i < count; i++)
        if (totals[i].family == RANKLINE_TOTAL_TRAFFIC && totals[i].kind == RANKLINE_OP_SEND)
            counted += totals[i].count;
    if (recording->traced && counted != traced) errx(1, "the totals are not those of the trace");
    free(totals);
    rankline_close(recording);
    return counted;
}

int main(int count, char **arguments)
{
    if (count != 3) errx(2, "usage: read_numbered DIR MESSAGES");
    uint64_t before = 0, enough = strtoull(arguments[2], NULL, 10);
    while (before < enough) {
        uint64_t now = messages(arguments[1]);
        if (now < before) errx(1, "a later reading has fewer messages: %lu, %lu", before, now);
        before = now;
    }
    return 0;
}
