#include "metrics.h"

#include "clock.h"
#include "notebook.h"
#include "slow_stream.h"
#include <fcntl.h>
#include <unistd.h>

/* Above those that programs name outright, and below 64, where the kernel would stop to grow its table. */
enum { FIRST_OWN_DESCRIPTOR = 50 };

static struct rankline_operation values[STREAM_SPARE_OPERATIONS];
static size_t value_count;

uint32_t metrics_define(const char *name, const char *unit, bool accumulates)
{
    static uint32_t count;
    struct note_metric note = {++count, accumulates};
    NOTE(NOTE_METRIC, PIECE(note), piece_text(name), piece_text(unit));
    return count;
}

void metrics_put(uint32_t metric, uint64_t value)
{
    if (value_count == LENGTH(values)) metrics_end_reading();
    values[value_count++] =
        (struct rankline_operation){.kind = RANKLINE_OP_METRIC, .object = metric, .value = value};
}

void metrics_end_reading(void)
{
    static const struct function reading = {"rankline_reading", RANKLINE_ROLE_METRIC};
    static struct stream *stream;
    static site_word site;
    if (!site && (site = sites_find(&reading, &(uintptr_t){(uintptr_t)metrics_end_reading + 1}, 1)))
        stream = slow_stream_open(RANKLINE_STREAM_METRICS, 0, getpid());
    if (stream && value_count) slow_stream_add(stream, site, clock_now(), values, value_count);
    value_count = 0;
}

int metrics_open_source(const char *path)
{
    int low = open(path, O_RDONLY | O_CLOEXEC), high = fcntl(low, F_DUPFD_CLOEXEC, FIRST_OWN_DESCRIPTOR);
    if (high < 0) return low;
    close(low);
    return high;
}

char *metrics_read_source(int source, char *text, unsigned size)
{
    ssize_t length = pread(source, text, size - 1, 0);
    text[length > 0 ? length : 0] = '\0';
    return text;
}
