/* The builder's run, clocks and files. */
#include "building.h"
#include "codec.h"
#include "kept_names.h"
#include "process.h"
#include <fcntl.h>
#include <ftw.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* What a true clock and the wall clock read at time 0. */
static const uint64_t FIRST_COUNT = 1000000000000000, FIRST_UNIX_NS = 1700000000000000000;

static void make_folders(struct builder *builder, const char *directory)
{
    const char *parent = getenv("TMPDIR");
    char *raw;
    builder->temporary = !directory;
    if (directory) {
        builder->directory = must(strdup(directory));
        mkdir(directory, 0777);
    } else if (asprintf(&builder->directory, "%s/rankline-built-XXXXXX", parent ? parent : "/tmp") < 0 ||
               !mkdtemp(builder->directory)) {
        err(1, "temporary folder");
    }
    if (asprintf(&raw, "%s/raw", builder->directory) < 0 || mkdir(raw, 0777) != 0)
        err(1, "%s/raw", builder->directory);
    builder->folder = open(raw, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    free(raw);
}

struct builder *builder_create(const char *directory, uint32_t rank_count)
{
    struct builder *builder = must(calloc(1, sizeof *builder));
    make_folders(builder, directory);
    builder->rank_count = rank_count;
    builder->ranks = must(calloc(rank_count, sizeof *builder->ranks));
    builder->encoder = must(encoder_create());
    /* The running program stands in as the one module, so that it is a usable one. */
    struct stat status = {0};
    builder->module_path = must(realpath("/proc/self/exe", NULL));
    stat(builder->module_path, &status);
    builder->module = (struct note_module){
        1, status.st_size, (uint64_t)status.st_mtim.tv_sec * 1000000000U + status.st_mtim.tv_nsec};
    builder_host(builder, (struct builder_host){.name = "node0"});
    int32_t *members = must(calloc(rank_count, sizeof *members));
    for (uint32_t rank = 0; rank < rank_count; rank++)
        members[rank] = (int32_t)builder_stream(builder, rank, RANKLINE_STREAM_CALLS, 0);
    builder_object(builder, (struct builder_object){
                                .name = "MPI_COMM_WORLD", .members = members, .member_count = rank_count});
    free(members);
    return builder;
}

const char *builder_directory(const struct builder *builder)
{
    return builder->directory;
}

void builder_configure(struct builder *builder, struct builder_options options)
{
    builder->options = options;
}

uint32_t builder_host(struct builder *builder, struct builder_host host)
{
    host.name = must(strdup(host.name));
    builder->clock_errors += llabs(host.error_ns);
    *must(array_push(&builder->hosts)) = host;
    return builder->hosts.count - 1;
}

void builder_place(struct builder *builder, uint32_t rank, uint32_t host)
{
    builder->ranks[rank].host = host;
}

static const struct builder_host *host_of(const struct builder *builder, uint32_t rank)
{
    return &builder->hosts.items[builder->ranks[rank].host];
}

uint64_t building_duration(const struct builder *builder, uint32_t rank, uint64_t duration)
{
    return duration + llround((double)duration * host_of(builder, rank)->drift);
}

uint64_t building_count(const struct builder *builder, uint32_t rank, uint64_t time)
{
    return FIRST_COUNT + host_of(builder, rank)->offset_ns + building_duration(builder, rank, time);
}

static void add_note(struct bytes *notes, enum note_type type, const struct piece *pieces, size_t count)
{
    size_t size = note_size(pieces, count);
    note_write(must(array_extend(notes, size)), type, pieces, count);
}

static void note_clocks(struct builder *builder, uint32_t rank, uint64_t time, bool compare)
{
    const struct builder_host *host = host_of(builder, rank);
    struct bytes *notes = &builder->ranks[rank].notes;
    uint64_t count = building_count(builder, rank, time);
    struct note_anchor anchor = {count, count, FIRST_UNIX_NS + time};
    add_note(notes, NOTE_ANCHOR, PIECES(PIECE(anchor)));
    if (!compare || !builder->ranks[rank].host || builder->ranks[rank - 1].host == builder->ranks[rank].host)
        return;
    struct note_offset offset = {host->reference_rank, count,
                                 building_count(builder, host->reference_rank, time) + host->error_ns,
                                 host->round_trip_ns};
    add_note(notes, NOTE_OFFSET, PIECES(PIECE(offset)));
}

/* The first note waits until the rank's first frame, when more is known about it. */
static void begin_rank(struct builder *builder, uint32_t rank)
{
    struct built_rank *built = &builder->ranks[rank];
    if (built->begun) return;
    built->begun = true;
    /* Time 0 is the earliest anchor, which must not be one that a wrong offset has moved. */
    note_clocks(builder, rank, built->host ? builder->clock_errors + 4 : 0, true);
    add_note(&built->notes, NOTE_MODULE,
             PIECES(PIECE(builder->module), piece_text(builder->module_path), piece_text("")));
}

void building_note(struct builder *builder, uint32_t rank, enum note_type type, const struct piece *pieces,
                   size_t count)
{
    begin_rank(builder, rank);
    add_note(&builder->ranks[rank].notes, type, pieces, count);
}

static int open_rank_file(const struct builder *builder, const char *name, int flags)
{
    int file = openat(builder->folder, name, O_WRONLY | O_CREAT | O_CLOEXEC | flags, 0666);
    if (file < 0) err(1, "%s", name);
    return file;
}

static void write_at(int file, uint64_t offset, struct piece piece)
{
    if (piece.size && pwrite(file, piece.bytes, piece.size, (off_t)offset) != (ssize_t)piece.size)
        err(1, "write");
}

static void append(const struct builder *builder, const char *name, struct piece frame)
{
    int file = open_rank_file(builder, name, O_APPEND);
    write_at(file, 0, frame);
    close(file);
}

static void append_packed(const struct builder *builder, const char *name, enum frame_kind kind,
                          uint32_t sequence, struct piece content)
{
    struct bytes frame = {0};
    if (!frame_pack(&frame, kind, sequence, content)) errx(1, "a frame is too large");
    append(builder, name, (struct piece){frame.items, frame.count});
    array_free(&frame);
}

struct file_name {
    char text[32];
};

static struct file_name name_of(uint32_t rank, const char *suffix)
{
    struct file_name name;
    snprintf(name.text, sizeof name.text, "%u.%s", rank, suffix);
    return name;
}

static struct bytes introduction(const struct builder *builder, uint32_t rank)
{
    const struct built_rank *built = &builder->ranks[rank];
    bool running = built->ending == RANKLINE_RUNNING;
    struct bytes notes = {0};
    struct note_rank note = {.run = builder->options.run + 1,
                             .clock_identity = built->host,
                             .boot_identity = built->ending == RANKLINE_UNKNOWN ? 1 : process_boot_identity(),
                             .process_start = running ? process_start_time(getpid()) : 0,
                             .rank = rank,
                             .rank_count = builder->rank_count,
                             .process_id = getpid(),
                             .traced = !builder->options.profile,
                             .uses_mpi = !builder->options.no_mpi,
                             .filtered = built->filtered};
    add_note(&notes, NOTE_RANK, PIECES(PIECE(note), piece_text(host_of(builder, rank)->name)));
    return notes;
}

static void note_streams(struct builder *builder, uint32_t rank)
{
    struct built_rank *built = &builder->ranks[rank];
    while (built->noted_streams < built->streams.count) {
        const struct built_stream *stream =
            &builder->streams.items[built->streams.items[built->noted_streams++]];
        struct note_stream note = {stream->own_number, stream->kind, stream->thread, 0};
        building_note(builder, rank, NOTE_STREAM, PIECES(PIECE(note)));
    }
}

static void flush_notes(struct builder *builder, uint32_t rank)
{
    struct built_rank *built = &builder->ranks[rank];
    note_streams(builder, rank);
    if (!built->notes.count) return;
    struct bytes notes = built->note_sequence ? (struct bytes){0} : introduction(builder, rank);
    memcpy(must(array_extend(&notes, built->notes.count)), built->notes.items, built->notes.count);
    for (int copy = 0; copy < 2; copy++)
        append_packed(builder, name_of(rank, "log").text, FRAME_NOTES, built->note_sequence,
                      (struct piece){notes.items, notes.count});
    built->note_sequence++;
    built->notes.count = 0;
    array_free(&notes);
}

void building_seal(struct builder *builder, struct built_stream *stream)
{
    struct piece rows = {stream->rows.items, stream->rows.count};
    struct built_rank *rank = &builder->ranks[stream->rank];
    if (!rows.size) return;
    if (builder->options.profile || rank->filtered)
        fold_rows(&rank->fold, rows.bytes, rows.size, builder->options.profile ? 0 : RANKLINE_CALL_UNTRACED,
                  stream->thread == 0);
    if (!builder->options.profile) {
        struct frame_header header = {
            .stream = stream->own_number, .stream_kind = stream->kind, .sequence = stream->sequence};
        uint32_t tick = builder->options.tick ? builder->options.tick : 1;
        flush_notes(builder, stream->rank);
        append(builder, name_of(stream->rank, "log").text,
               encoder_encode(builder->encoder, header, rows, tick));
    }
    stream->sequence++;
    stream->rows.count = stream->row_count = 0;
}

void builder_command(struct builder *builder, const char *const *arguments, size_t count)
{
    struct piece *pieces = must(calloc(count + 1, sizeof *pieces));
    for (size_t i = 0; i < count; i++) pieces[i] = piece_text(arguments[i]);
    building_note(builder, 0, NOTE_COMMAND, pieces, count);
    free(pieces);
}

void builder_fact(struct builder *builder, enum builder_scope scope, uint32_t rank, const char *key,
                  const char *value)
{
    struct note_fact note = {scope};
    building_note(builder, rank, NOTE_FACT, PIECES(PIECE(note), piece_text(key), piece_text(value)));
}

static void mark(struct builder *builder, uint32_t rank, enum mark_kind kind, uint64_t time)
{
    struct note_mark note = {kind, building_count(builder, rank, time)};
    building_note(builder, rank, NOTE_MARK, PIECES(PIECE(note)));
}

void builder_span(struct builder *builder, uint32_t rank, uint64_t start, uint64_t end)
{
    builder->ranks[rank].has_span = true;
    builder->ranks[rank].span = (struct rankline_span){start, end};
}

void builder_pause(struct builder *builder, uint32_t rank, uint64_t start, uint64_t end)
{
    mark(builder, rank, MARK_PAUSE, start);
    mark(builder, rank, MARK_RESUME, end);
}

void builder_reset(struct builder *builder, uint32_t rank, uint64_t time)
{
    ARRAY_EACH(stream, &builder->ranks[rank].streams)
        building_seal(builder, &builder->streams.items[*stream]);
    table_free(&builder->ranks[rank].fold.totals);
    builder->ranks[rank].fold = (struct fold){0};
    mark(builder, rank, MARK_RESET, time);
}

void builder_leak(struct builder *builder, uint32_t rank, struct rankline_leaked leak)
{
    struct note_leak note = {leak.kind, building_own(builder, rank, DEFINED_SITE, leak.site), leak.count};
    building_note(builder, rank, NOTE_LEAK, PIECES(PIECE(note)));
}

void builder_trouble(struct builder *builder, uint32_t rank, uint32_t troubles, int error_number)
{
    struct built_rank *built = &builder->ranks[rank];
    built->state.troubles = troubles;
    built->state.trouble_errno = error_number;
}

void builder_ending(struct builder *builder, uint32_t rank, enum rankline_ending ending, int status)
{
    if (builder->ranks[rank].note_sequence && (ending == RANKLINE_RUNNING || ending == RANKLINE_UNKNOWN))
        errx(1, "give a rank this ending before its first chunk is sealed");
    builder->ranks[rank].ending = ending;
    builder->ranks[rank].state.status = status;
}

void builder_launcher(struct builder *builder, int status, int signal, uint64_t time)
{
    struct note_launcher note = {status, signal, FIRST_UNIX_NS + time};
    struct bytes notes = {0};
    add_note(&notes, NOTE_LAUNCHER, PIECES(PIECE(note)));
    append_packed(builder, "launcher.log", FRAME_NOTES, 0, (struct piece){notes.items, notes.count});
    array_free(&notes);
}

/* The caller frees the bytes. */
static struct piece totals_of(struct built_rank *rank)
{
    size_t size = sizeof(struct totals_image) + rank->fold.totals.count * sizeof(struct rankline_total);
    struct totals_image *image = must(calloc(1, size));
    image->generation = 1;
    TABLE_EACH(total, &rank->fold.totals) image->totals[image->count++] = *total;
    return (struct piece){image, size};
}

static uint64_t write_slot(int file, uint64_t offset, struct built_stream *stream)
{
    struct live_slot *slot = stream->slot ? stream->slot : (stream->slot = must(calloc(1, sizeof *slot)));
    slot->extent = (struct extent){LIVE_MAGIC, FORMAT_VERSION, EXTENT_SLOT, sizeof *slot};
    slot->stream = stream->own_number;
    slot->stream_kind = stream->kind;
    slot->commit = commit_word(stream->sequence, stream->rows.count);
    write_at(file, offset, (struct piece){slot, offsetof(struct live_slot, rows)});
    write_at(file, offset + offsetof(struct live_slot, rows),
             (struct piece){stream->rows.items, stream->rows.count});
    return offset + sizeof *slot;
}

static void write_live_file(struct builder *builder, uint32_t rank, struct piece totals)
{
    struct built_rank *built = &builder->ranks[rank];
    if (!built->note_sequence || built->notes.count > LIVE_NOTE_BYTES) flush_notes(builder, rank);
    int file = open_rank_file(builder, name_of(rank, "live").text, 0);
    struct extent extent = {LIVE_MAGIC, FORMAT_VERSION, EXTENT_HEADER, sizeof(struct live_header)};
    uint64_t commit = commit_word(built->note_sequence, built->notes.count), offset = extent.size;
    write_at(file, 0, PIECE(extent));
    write_at(file, offsetof(struct live_header, state), PIECE(built->state));
    write_at(file, offsetof(struct live_header, commit), PIECE(commit));
    write_at(file, offsetof(struct live_header, notes),
             (struct piece){built->notes.items, built->notes.count});
    ARRAY_EACH(stream, &built->streams) offset = write_slot(file, offset, &builder->streams.items[*stream]);
    extent = (struct extent){LIVE_MAGIC, FORMAT_VERSION, EXTENT_TOTALS, sizeof extent + totals.size};
    write_at(file, offset, PIECE(extent));
    write_at(file, offset + sizeof extent, totals);
    close(file);
}

static void note_last_things(struct builder *builder, uint32_t rank)
{
    static const uint32_t endings[RANKLINE_MISSING + 1] = {[RANKLINE_ENDED_CLEANLY] = LIVE_ENDED,
                                                           [RANKLINE_EXITED] = LIVE_EXITED,
                                                           [RANKLINE_ABORTED] = LIVE_ABORTED};
    struct built_rank *built = &builder->ranks[rank];
    bool clean = built->ending == RANKLINE_ENDED_CLEANLY;
    if (!built->has_span) built->span.end = built->last_time;
    uint64_t last = built->span.end > built->last_time ? built->span.end : built->last_time;
    if (rank == 0) building_define_all(builder, 0);
    note_streams(builder, rank);
    mark(builder, rank, MARK_BEGIN, built->span.start);
    if (clean) mark(builder, rank, MARK_END, built->span.end);
    note_clocks(builder, rank, last, clean);
    built->state.ending = endings[built->ending];
    if (built->state.ending != LIVE_RUNNING) built->state.ended = building_count(builder, rank, last);
    if (built->state.troubles & (RANKLINE_TROUBLE_SIZE_LIMIT | RANKLINE_TROUBLE_WRITE))
        built->state.trace_end = building_count(builder, rank, last);
}

static void write_rank(struct builder *builder, uint32_t rank)
{
    struct built_rank *built = &builder->ranks[rank];
    bool clean = built->ending == RANKLINE_ENDED_CLEANLY;
    note_last_things(builder, rank);
    ARRAY_EACH(stream, &built->streams)
        if (clean) building_seal(builder, &builder->streams.items[*stream]);
    struct piece totals = totals_of(built);
    if (clean) {
        flush_notes(builder, rank);
        for (int copy = 0; copy < 2 && built->fold.totals.count; copy++)
            append_packed(builder, name_of(rank, "log").text, FRAME_TOTALS, 0, totals);
        building_note(builder, rank, NOTE_STATE, PIECES(PIECE(built->state)));
        flush_notes(builder, rank);
    } else {
        write_live_file(builder, rank, totals);
    }
    free((void *)totals.bytes);
}

void builder_finish_rank(struct builder *builder, uint32_t rank)
{
    struct built_rank *built = &builder->ranks[rank];
    if (built->finished) return;
    if (built->ending == RANKLINE_MISSING)
        unlinkat(builder->folder, name_of(rank, "log").text, 0);
    else
        write_rank(builder, rank);
    built->finished = true;
    ARRAY_EACH(stream, &built->streams) {
        array_free(&builder->streams.items[*stream].rows);
        free(builder->streams.items[*stream].slot);
    }
    array_free(&built->streams);
    array_free(&built->notes);
    table_free(&built->numbers);
    table_free(&built->fold.totals);
}

void builder_finish(struct builder *builder)
{
    if (builder->finished) return;
    builder->finished = true;
    for (uint32_t rank = 0; rank < builder->rank_count; rank++) builder_finish_rank(builder, rank);
    kept_names_write(builder->folder, &builder->names);
}

struct rankline_recording *builder_open(struct builder *builder, const struct rankline_selection *selection)
{
    struct rankline_error error;
    builder_finish(builder);
    struct rankline_recording *recording = rankline_open(builder->directory, selection, &error);
    if (!recording) errx(1, "%s", error.text);
    return recording;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

void builder_destroy(struct builder *builder)
{
    builder_finish(builder);
    close(builder->folder);
    if (builder->temporary) nftw(builder->directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    building_free_definitions(builder);
    encoder_destroy(builder->encoder);
    ARRAY_EACH(host, &builder->hosts) free((void *)host->name);
    array_free(&builder->hosts);
    array_free(&builder->streams);
    free(builder->ranks);
    free(builder->module_path);
    free(builder->directory);
    free(builder);
}
