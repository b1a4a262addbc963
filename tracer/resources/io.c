#include "io.h"

#include "notebook.h"
#include "record.h"
#include "signals.h"
#include "vocabulary.h"
#include <sys/mman.h>
#include <unistd.h>

enum { ROOM_FOR_A_ROW = 4096 };

bool io_enabled;
static pid_t owner;
/* In a page that the kernel clears in a child, however it was forked. NULL if the kernel cannot. */
static bool *is_owner;

bool io_can_record(void)
{
    return recording_is_open() && !watched_self.in_loader && getpid() == owner && !signals_in_handler();
}

static void add_row(struct io io, uint64_t end, struct io_call call, enum rankline_io variant, uint64_t bytes)
{
    if (io.file == FILE_IGNORED) return;
    GUARDED;
    struct record record;
    site_word site = record_find(&record, call.function, call.caller)
                         ? record.site
                         : record_prepare(call.function, call.caller);
    struct rankline_operation operation = {
        .kind = RANKLINE_OP_IO, .variant = variant, .object = io.file, .bytes = bytes};
    if (site) record_whole(site, io.start, end, &operation);
}

/* Returns the time, or 0 if the call cannot be recorded. */
static uint64_t stop_clock(struct io io, bool is_safe)
{
    if (!io.start) return 0;
    uint64_t end = clock_now();
    watched_self.in_io = false;
    return is_safe || io_can_record() ? end : 0;
}

/* Whether the row takes only a few stores, and cannot be in the middle of another. */
static bool needs_no_check(struct io_call call)
{
    struct record record;
    return !signals_may_interrupt && is_owner && *is_owner && recording_is_open() &&
           record_find(&record, call.function, call.caller) &&
           (uint32_t)record.slot->commit < CHUNK_BYTES - ROOM_FOR_A_ROW;
}

bool io_end(struct io io, struct io_call call, enum rankline_io variant, uint64_t bytes)
{
    uint64_t end = stop_clock(io, needs_no_check(call));
    if (end) add_row(io, end, call, variant, bytes);
    return end;
}

void io_end_open(struct io io, struct io_call call, int number)
{
    descriptor_forget(number);
    uint64_t end = stop_clock(io, false);
    if (!end) return;
    io.file = number < 0 ? descriptor_failures() : descriptor_identify(number);
    add_row(io, end, call, RANKLINE_IO_METADATA, 0);
}

void io_end_path(struct io io, struct io_call call, int folder, const char *path, bool succeeded)
{
    uint64_t end = stop_clock(io, false);
    if (!end) return;
    io.file = succeeded ? descriptor_identify_path(folder, path ? path : "") : descriptor_failures();
    add_row(io, end, call, RANKLINE_IO_METADATA, 0);
}

static void settle(int number)
{
    struct descriptor *descriptor = &descriptors[number];
    for (enum rankline_io variant = RANKLINE_READ; variant <= RANKLINE_WRITE; variant++) {
        if (!descriptor->buffered[variant] || !io_can_record()) continue;
        uint64_t bytes = __atomic_exchange_n(&descriptor->buffered[variant], 0, __ATOMIC_RELAXED);
        uint32_t file = descriptor->file == FILE_UNKNOWN ? descriptor_identify(number) : descriptor->file;
        uint64_t now = clock_now();
        add_row((struct io){now, file}, now, IO_CALL("stdio_buffer", IO), variant, bytes);
    }
}

void io_settle(int number)
{
    /* Also during a pause, or the bytes would count for the next file with this number. */
    const struct live_slot *slot = recorder_self->stream.slot;
    if (io_enabled && descriptor_at(number) && !guard_depth && !watched_self.in_io &&
        !(slot && slot->in_call))
        settle(number);
}

void io_settle_all(void)
{
    for (int number = 0; number < descriptors_end; number++) io_settle(number);
}

void io_start(void)
{
    owner = getpid();
#ifdef MADV_WIPEONFORK
    bool *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED && madvise(page, sizeof *page, MADV_WIPEONFORK) == 0) *(is_owner = page) = true;
#endif
    io_enabled = true;
    notebook_fact(FACT_OF_RUN, FACT_POSIX_IO, "yes");
}
