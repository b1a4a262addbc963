/* Every cut and every flipped byte of a log costs only the chunk that it touches, and is named. */
#include "builder.h"
#include "frame.h"
#include "must.h"
#include "unit.h"
#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CALLS = 40, CHUNK_ROWS = 10, FILE_BYTES = 4096 };

struct victim {
    struct builder *builder;
    int file;
    size_t size;
    uint8_t bytes[FILE_BYTES];
};

/* Both ranks make call i from 100 i to 100 i + 10 + i. `name` is the file to be damaged. */
static struct victim make_victim(const char *name, enum rankline_ending ending)
{
    struct victim victim = {.builder = builder_create(NULL, 2)};
    builder_configure(victim.builder, (struct builder_options){.chunk_rows = CHUNK_ROWS});
    uint32_t site = builder_site(victim.builder, "MPI_Barrier", RANKLINE_ROLE_BARRIER, "main", "app.c", 7);
    builder_ending(victim.builder, 1, ending, 0);
    for (uint64_t i = 0; i < (uint64_t)2 * CALLS; i++)
        builder_call(victim.builder, i % 2, site, 100 * (i / 2), 100 * (i / 2) + 10 + i / 2, NO_OPERATIONS);
    builder_finish(victim.builder);
    char *path = must_format("%s/raw/%s", builder_directory(victim.builder), name);
    victim.file = open(path, O_RDWR);
    victim.size = read(victim.file, victim.bytes, FILE_BYTES);
    free(path);
    return victim;
}

static void put_bytes(const struct victim *victim, size_t offset, const void *bytes, size_t size)
{
    CU_ASSERT_EQUAL_FATAL(pwrite(victim->file, bytes, size, (off_t)offset), (ssize_t)size);
}

static void cut_at(const struct victim *victim, size_t size)
{
    CU_ASSERT_EQUAL_FATAL(ftruncate(victim->file, (off_t)size), 0);
}

static void remove_victim(const struct victim *victim)
{
    close(victim->file);
    builder_destroy(victim->builder);
}

struct outcome {
    uint32_t calls[2], damages;
    bool complete;
};

/* Also checks that no call is wrong or doubled, and that each missing one lies in a reported span. */
static struct outcome read_back(const struct victim *victim)
{
    struct rankline_recording *recording = builder_open(victim->builder, NULL);
    struct outcome outcome = {.damages = recording->damage_count, .complete = recording->complete};
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct rankline_cursor *cursor = rankline_cursor_open(recording, recording->ranks[rank].first_stream);
        const struct rankline_call *call = rankline_cursor_next(cursor);
        for (uint64_t i = 0; i < CALLS; i++) {
            bool present = call && call->start == 100 * i && call->end == 100 * i + 10 + i, named = false;
            for (uint32_t d = 0; d < recording->damage_count; d++)
                named |=
                    recording->damages[d].lost.start <= 100 * i && 100 * i <= recording->damages[d].lost.end;
            CU_ASSERT_FATAL(present || named);
            if (present) call = rankline_cursor_next(cursor);
            outcome.calls[rank] += present;
        }
        CU_ASSERT_PTR_NULL_FATAL(call);
        rankline_cursor_close(cursor);
    }
    rankline_close(recording);
    return outcome;
}

static struct frame_header header_at(const struct victim *victim, size_t offset)
{
    struct frame_header header;
    memcpy(&header, victim->bytes + offset, sizeof header);
    return header;
}

/* The calls in the chunks that have a byte from `first` up to `limit`. */
static uint32_t calls_touched(const struct victim *victim, size_t first, size_t limit)
{
    uint32_t calls = 0;
    for (size_t at = 0, end; at < victim->size; at = end) {
        struct frame_header header = header_at(victim, at);
        end = at + sizeof header + header.size;
        if (header.kind == FRAME_CHUNK && at < limit && first < end) calls += header.row_count;
    }
    return calls;
}

TEST(a_flipped_bit_anywhere_costs_one_chunk_at_most)
{
    struct victim victim = make_victim("1.log", RANKLINE_ENDED_CLEANLY);
    for (size_t at = 0; at < victim.size; at++) {
        put_bytes(&victim, at, &(uint8_t){victim.bytes[at] ^ 1 << at % 8}, 1);
        struct outcome outcome = read_back(&victim);
        CU_ASSERT_FATAL(outcome.damages && !outcome.complete && outcome.calls[0] == CALLS);
        CU_ASSERT_EQUAL_FATAL(outcome.calls[1], CALLS - calls_touched(&victim, at, at + 1));
        put_bytes(&victim, at, &victim.bytes[at], 1);
    }
    CU_ASSERT(read_back(&victim).complete);
    remove_victim(&victim);
}

TEST(a_cut_anywhere_keeps_all_chunks_before_it)
{
    struct victim victim = make_victim("1.log", RANKLINE_ENDED_CLEANLY);
    for (size_t size = victim.size; size--;) {
        cut_at(&victim, size);
        struct outcome outcome = read_back(&victim);
        CU_ASSERT_EQUAL_FATAL(outcome.calls[1], CALLS - calls_touched(&victim, size, victim.size));
        CU_ASSERT_FATAL(outcome.calls[0] == CALLS && (outcome.calls[1] == CALLS || !outcome.complete));
    }
    remove_victim(&victim);
}

TEST(bytes_missing_from_the_middle_cost_only_their_chunks)
{
    enum { GONE = 5 };
    struct victim victim = make_victim("1.log", RANKLINE_ENDED_CLEANLY);
    cut_at(&victim, victim.size - GONE);
    for (size_t at = 0; at + GONE < victim.size; at += 3) {
        size_t first_copy = sizeof(struct frame_header) + header_at(&victim, 0).size;
        if (at < first_copy && at + GONE > first_copy) continue; /* both copies of the first notes */
        put_bytes(&victim, 0, victim.bytes, at);
        put_bytes(&victim, at, victim.bytes + at + GONE, victim.size - at - GONE);
        struct outcome outcome = read_back(&victim);
        CU_ASSERT_FATAL(!outcome.complete &&
                        outcome.calls[1] >= CALLS - calls_touched(&victim, at, at + GONE));
    }
    remove_victim(&victim);
}

/* The exit status of a child that totals both ranks, and what it said. */
static int total_in_child(const struct victim *victim, const struct rankline_selection *selection,
                          struct rankline_error *said)
{
    int ends[2], status;
    CU_ASSERT_EQUAL_FATAL(pipe(ends), 0);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        struct rankline_recording *recording = builder_open(victim->builder, selection);
        for (uint32_t rank = 0; rank < 2; rank++) free(rankline_totals(recording, rank, &(size_t){0}));
        _exit(0);
    }
    close(ends[1]);
    CU_ASSERT_EQUAL_FATAL(waitpid(child, &status, 0), child);
    *said = (struct rankline_error){""};
    CU_ASSERT(read(ends[0], said->text, sizeof said->text - 1) >= 0);
    close(ends[0]);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(a_chunk_that_passes_its_checksum_and_does_not_decode_is_an_error)
{
    struct victim victim = make_victim("1.log", RANKLINE_ENDED_CLEANLY);
    const uint8_t zeros[FILE_BYTES] = {0};
    struct rankline_error said;
    for (size_t at = 0; at < victim.size; at += sizeof(struct frame_header) + header_at(&victim, at).size) {
        if (header_at(&victim, at).kind != FRAME_CHUNK) continue;
        for (int stops_short = 0; stops_short < 2; stops_short++) {
            struct frame_header header = header_at(&victim, at);
            const uint8_t *payload = stops_short ? victim.bytes + at + sizeof header : zeros;
            header.row_count += stops_short;
            frame_finish(&header, payload);
            put_bytes(&victim, at, &header, sizeof header);
            put_bytes(&victim, at + sizeof header, payload, header.size);
            CU_ASSERT_EQUAL(total_in_child(&victim, NULL, &said), 1);
            CU_ASSERT(strstr(said.text, "raw/1.log") && strstr(said.text, "cannot be decoded"));
            CU_ASSERT_EQUAL(total_in_child(&victim, &(struct rankline_selection){0, UINT64_MAX, "0"}, &said),
                            0);
        }
        put_bytes(&victim, 0, victim.bytes, victim.size);
    }
    CU_ASSERT_EQUAL(total_in_child(&victim, NULL, &said), 0);
    remove_victim(&victim);
}

TEST(a_kill_in_the_middle_of_sealing_loses_and_doubles_nothing)
{
    /* The clean twin's log has the chunk that the killed rank still holds in its live file. */
    struct victim twin = make_victim("1.log", RANKLINE_ENDED_CLEANLY),
                  victim = make_victim("1.log", RANKLINE_KILLED);
    size_t chunk = 0, chunk_size = 0;
    for (size_t at = 0; at < twin.size; at += sizeof(struct frame_header) + header_at(&twin, at).size) {
        if (header_at(&twin, at).kind != FRAME_CHUNK) continue;
        chunk = at;
        chunk_size = sizeof(struct frame_header) + header_at(&twin, at).size;
    }
    for (size_t written = 0; written <= chunk_size; written++) {
        put_bytes(&victim, victim.size, twin.bytes + chunk, written);
        struct outcome outcome = read_back(&victim);
        CU_ASSERT_FATAL(outcome.calls[1] == CALLS && outcome.damages == 0);
    }
    remove_victim(&twin);
    remove_victim(&victim);
}

TEST(a_cut_live_file_costs_only_the_open_chunk)
{
    struct victim victim = make_victim("1.live", RANKLINE_KILLED);
    const size_t rows = sizeof(struct live_header) + offsetof(struct live_slot, rows);
    const size_t sizes[] = {rows + 3 * sizeof(struct rankline_call) + 5, rows - 100, 1000, 10, 0};
    for (size_t i = 0; i < LENGTH(sizes); i++) {
        cut_at(&victim, sizes[i]);
        struct outcome outcome = read_back(&victim);
        CU_ASSERT(outcome.damages && outcome.calls[1] == CALLS - CHUNK_ROWS + (i ? 0 : 3));
    }
    remove_victim(&victim);
}

TEST(a_run_of_polls_may_be_ahead_of_its_commit)
{
    struct builder *builder = builder_create(NULL, 1);
    uint32_t test = builder_site(builder, "MPI_Test", RANKLINE_ROLE_POLL, "main", "app.c", 1);
    uint32_t probe = builder_site(builder, "MPI_Iprobe", RANKLINE_ROLE_POLL, "main", "app.c", 2);
    builder_call(builder, 0, test, 100, 200, OPERATIONS({RANKLINE_OP_POLLS, .site = test, .count = 1}));
    builder_call(builder, 0, test, 300, 400,
                 OPERATIONS({RANKLINE_OP_POLLS, .site = test, .count = 5},
                            {RANKLINE_OP_POLLS, .site = probe, .count = 1}));
    builder_stuck(builder, 0, probe, 390, &(struct rankline_intent){.kind = RANKLINE_OP_PROBE}, 1);
    builder_finish(builder);
    char *path = must_format("%s/raw/0.live", builder_directory(builder));
    struct victim victim = {builder, .file = open(path, O_RDWR)};
    uint64_t commit = commit_word(0, 2 * (sizeof(struct rankline_call) + sizeof(struct rankline_operation)));
    put_bytes(&victim, sizeof(struct live_header) + offsetof(struct live_slot, commit), &commit,
              sizeof commit);

    struct rankline_recording *recording = builder_open(builder, NULL);
    const struct rankline_position *position = recording->streams[0].position;
    CU_ASSERT(recording->damage_count == 0 && recording->streams[0].row_count == 2);
    CU_ASSERT(position->polling && !position->in_call && position->since == 100 &&
              position->intent_count == 1);
    rankline_close(recording);
    remove_victim(&victim);
    free(path);
}

/* Why a recording is refused whose only file has a rank's first note and then `object`. */
static struct rankline_error refusal(uint32_t rank_count, struct note_run members)
{
    struct victim victim = make_victim("0.log", RANKLINE_MISSING);
    const struct note_rank rank = {.rank_count = rank_count};
    const struct note_object object = {.object = 1, .run_count = 1};
    size_t first = note_size(PIECES(PIECE(rank), piece_text("host")));
    size_t size = first + note_size(PIECES(PIECE(object), PIECE(members)));
    note_write(victim.bytes, NOTE_RANK, PIECES(PIECE(rank), piece_text("host")));
    note_write(victim.bytes + first, NOTE_OBJECT, PIECES(PIECE(object), PIECE(members)));
    struct bytes frame = {0};
    frame_pack(&frame, FRAME_NOTES, 0, (struct piece){victim.bytes, size});
    cut_at(&victim, 0);
    put_bytes(&victim, 0, frame.items, frame.count);
    struct rankline_error error = {""};
    rankline_close(rankline_open(builder_directory(victim.builder), NULL, &error));
    array_free(&frame);
    remove_victim(&victim);
    return error;
}

TEST(sizes_past_the_limits_are_refused)
{
    CU_ASSERT_STRING_EQUAL(refusal(4, (struct note_run){0, 1, 4}).text, "");
    CU_ASSERT(strstr(refusal(UINT32_MAX, (struct note_run){0, 1, 4}).text, "the limit is 2097152") != NULL);
    CU_ASSERT(strstr(refusal(4, (struct note_run){0, 1, UINT32_MAX}).text, "members in a communicator") !=
              NULL);
}
