/* Copies a live file while a make-believe rank in profile mode writes it. The rank takes its steps between
 * the reader's reads, so every interleaving can occur, and a seed repeats it. */
#include "live_scan.h"
#include "log_scan.h"
#include "unit.h"
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 3, CHUNK_ROWS = 3, IMAGE_BYTES = 4096, GROWTHS = 4, FILE_LIMIT = 4 << 20 };
enum { READINGS = 20 };

static struct rank {
    uint64_t seed;
    int descriptor;
    char *file;
    uint64_t size;
    struct live_slot *slots[THREADS];
    struct totals_image *images[2];
    uint64_t generation, calls[THREADS], folded[THREADS];
    enum { IDLE, IMAGE_OPEN, IMAGE_DONE } stage; /* of the fold that holds the lock */
    unsigned folding, growths;
    unsigned rest, burst; /* before one read in `rest`, it takes up to `burst` steps */
} rank;

static void *add_extent(enum extent_kind kind, size_t size)
{
    struct extent *extent = (struct extent *)(rank.file + rank.size);
    rank.size += size;
    CU_ASSERT_FATAL(rank.size <= FILE_LIMIT && ftruncate(rank.descriptor, (off_t)rank.size) == 0);
    *extent = (struct extent){LIVE_MAGIC, FORMAT_VERSION, kind, size};
    return extent;
}

static struct totals_image *add_image(void)
{
    return (struct totals_image *)((struct extent *)add_extent(EXTENT_TOTALS, IMAGE_BYTES) + 1);
}

static void take_fold_step(void)
{
    struct live_slot *slot = rank.slots[rank.folding];
    struct totals_image **image = &rank.images[(rank.generation + 1) % 2];
    if (rank.stage == IDLE) {
        if (rank.growths < GROWTHS && unit_random(&rank.seed) % 16 == 0) {
            *image = add_image();
            rank.growths++;
        }
        (*image)->generation = 0;
        rank.stage = IMAGE_OPEN;
    } else if (rank.stage == IMAGE_OPEN) {
        rank.folded[rank.folding] += CHUNK_ROWS;
        **image = (struct totals_image){++rank.generation, slot->stream, slot->commit >> 32, true, THREADS};
        for (int i = 0; i < THREADS; i++) (*image)->totals[i].count = rank.folded[i];
        rank.stage = IMAGE_DONE;
    } else {
        slot->commit = commit_word((slot->commit >> 32) + 1, 0);
        rank.stage = IDLE;
    }
}

static void take_step(void)
{
    unsigned thread = unit_random(&rank.seed) % THREADS;
    struct live_slot *slot = rank.slots[thread];
    uint32_t length = slot->commit;
    if (length < CHUNK_ROWS * sizeof(struct rankline_call)) {
        uint64_t time = ++rank.calls[thread];
        *(struct rankline_call *)(slot->rows + length) =
            (struct rankline_call){.start = time, .end = time, .site = 1};
        slot->commit += sizeof(struct rankline_call);
        return;
    }
    if (rank.stage == IDLE) rank.folding = thread;
    take_fold_step();
}

bool real_read(const struct raw_file *file, uint64_t offset, void *to,
               size_t size) __asm__("__real_raw_read");
bool late_read(const struct raw_file *file, uint64_t offset, void *to,
               size_t size) __asm__("__wrap_raw_read");
bool late_read(const struct raw_file *file, uint64_t offset, void *to, size_t size)
{
    if (unit_random(&rank.seed) % rank.rest == 0)
        for (uint64_t steps = unit_random(&rank.seed) % rank.burst; steps; steps--) take_step();
    return real_read(file, offset, to, size);
}

static void start_rank(uint64_t seed, unsigned rest, unsigned burst)
{
    rank = (struct rank){.seed = seed, .rest = rest, .burst = burst, .descriptor = memfd_create("live", 0)};
    rank.file = mmap(NULL, FILE_LIMIT, PROT_READ | PROT_WRITE, MAP_SHARED, rank.descriptor, 0);
    CU_ASSERT_FATAL(rank.file != MAP_FAILED);
    add_extent(EXTENT_HEADER, sizeof(struct live_header));
    for (int i = 0; i < 2; i++) rank.images[i] = add_image();
    for (int i = 0; i < THREADS; i++) {
        rank.slots[i] = add_extent(EXTENT_SLOT, sizeof(struct live_slot));
        rank.slots[i]->stream = i + 1;
    }
}

/* By the rules for stale rows in docs/format.md. */
static uint64_t calls_seen(const struct live_scan *scan, uint32_t thread)
{
    const struct totals_image *image = log_totals_image(&scan->totals);
    uint64_t calls = image ? image->totals[thread].count : 0;
    ARRAY_EACH(copy, &scan->slots) {
        bool stale =
            image && image->stream == copy->slot->stream && image->sequence >= copy->slot->commit >> 32;
        if (copy->slot->stream == thread + 1 && !stale)
            calls += copy->rows.count / sizeof(struct rankline_call);
    }
    return calls;
}

/* Returns how many readings say that they were outrun. All others must be right. */
static unsigned check_readings(unsigned seeds, unsigned rest, unsigned burst)
{
    unsigned short_readings = 0, long_readings = 0, damaged_readings = 0, outrun = 0;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        start_rank(seed, rest, burst);
        for (int reading = 0; reading < READINGS; reading++) {
            const struct rank before = rank;
            struct live_scan scan = {0};
            live_scan(&scan, &(struct raw_file){.descriptor = rank.descriptor, .size = rank.size});
            for (uint32_t thread = 0; thread < THREADS; thread++) {
                short_readings += !scan.outrun && calls_seen(&scan, thread) < before.calls[thread];
                long_readings += calls_seen(&scan, thread) > rank.calls[thread];
            }
            damaged_readings += scan.damaged;
            outrun += scan.outrun;
            live_scan_free(&scan);
        }
        CU_ASSERT(rank.generation > 0);
        munmap(rank.file, FILE_LIMIT);
        close(rank.descriptor);
    }
    CU_ASSERT_EQUAL(short_readings, 0);
    CU_ASSERT_EQUAL(long_readings, 0);
    CU_ASSERT_EQUAL(damaged_readings, 0);
    return outrun;
}

TEST(a_reading_has_each_call_made_before_it_and_none_twice)
{
    CU_ASSERT_EQUAL(check_readings(1000, 6, 16), 0);
}

TEST(also_if_the_rank_folds_between_most_reads)
{
    CU_ASSERT_EQUAL(check_readings(50, 1, 10), 0);
}

TEST(a_reading_that_cannot_keep_up_says_so)
{
    CU_ASSERT(check_readings(20, 1, 400) > 0);
}
