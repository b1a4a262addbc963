/* The libFuzzer target: writes the files that a recipe describes, reads all of them, checks what the reader
 * promises, and runs the analyses and outputs on them. */
#include "call_lines.h"
#include "folded_stacks.h"
#include "frame.h"
#include "module_lookup.h"
#include "perfetto_export.h"
#include "recipe.h"
#include "report.h"
#include <fcntl.h>
#include <unistd.h>
#include <zstd.h>

#define REQUIRE(condition) ((condition) ? (void)0 : (warnx("broken promise: %s", #condition), abort()))

enum { FILE_BYTES = 4 << 20, ANALYSED_RANKS = 64 };

static char *directory;
static int files[LENGTH(recipe_files)];

/* Linked in place of module_lookup, so that made-up paths never reach the file system. */
bool no_module(struct reading *reading, uint32_t module, struct lookup *lookups,
               size_t count) __asm__("__wrap_module_lookup");
bool no_module(struct reading *reading, uint32_t module, struct lookup *lookups, size_t count)
{
    (void)reading, (void)module, (void)lookups, (void)count;
    return false;
}

/* Linked in place of log_fail_on_chunk, which would end the fuzzer. */
void skip_chunk(const struct reading *reading, uint32_t rank,
                const struct stored_frame *chunk) __asm__("__wrap_log_fail_on_chunk");
void skip_chunk(const struct reading *reading, uint32_t rank, const struct stored_frame *chunk)
{
    (void)reading, (void)rank, (void)chunk;
}

/* Ranks without files cost time and show nothing new. Counts past the reader's limit are left as they are. */
static void keep_ranks_few(uint8_t *notes, size_t size)
{
    size_t at = sizeof(struct note_header) + offsetof(struct note_rank, rank_count);
    uint32_t count;
    if (size < at + sizeof count || notes[0] != NOTE_RANK) return;
    memcpy(&count, notes + at, sizeof count);
    if (count <= RANK_LIMIT) memset(notes + at + 1, 0, sizeof count - 1);
}

static void append_frame(int file, struct piece bytes, size_t plain)
{
    static uint8_t content[UINT16_MAX], payload[2 * UINT16_MAX];
    static ZSTD_CCtx *context;
    struct frame_header header;
    if (!context) context = must(ZSTD_createCCtx());
    if (bytes.size < sizeof header) return;
    memcpy(&header, note_take(&bytes, sizeof header), sizeof header);
    plain = earlier(plain, bytes.size);
    memcpy(payload, note_take(&bytes, plain), plain);
    memcpy(content, bytes.bytes, bytes.size);
    if (header.kind == FRAME_NOTES) keep_ranks_few(content, bytes.size);
    header.size =
        plain + ZSTD_compressCCtx(context, payload + plain, sizeof payload - plain, content, bytes.size, 1);
    frame_finish(&header, payload);
    lseek(file, 0, SEEK_END);
    REQUIRE(write(file, &header, sizeof header) > 0 && write(file, payload, header.size) >= 0);
}

static void follow_recipe(struct piece recipe)
{
    int folder = open(directory, O_RDONLY | O_DIRECTORY);
    for (size_t i = 0; i < LENGTH(files); i++) {
        unlinkat(folder, recipe_files[i], 0);
        files[i] = -1;
    }
    for (struct step step; recipe.size >= sizeof step;) {
        memcpy(&step, note_take(&recipe, sizeof step), sizeof step);
        size_t size = earlier(step.size, recipe.size), number = step.file % LENGTH(files);
        struct piece bytes = {note_take(&recipe, size), size};
        if (files[number] < 0) files[number] = openat(folder, recipe_files[number], O_WRONLY | O_CREAT, 0600);
        switch (step.kind % STEP_KIND_COUNT) {
        case STEP_FRAME: append_frame(files[number], bytes, step.place); break;
        case STEP_PATCH:
            REQUIRE(pwrite(files[number], bytes.bytes, size, step.place % FILE_BYTES) >= 0);
            break;
        default: REQUIRE(ftruncate(files[number], step.place % FILE_BYTES) == 0);
        }
    }
    for (size_t i = 0; i < LENGTH(files); i++)
        if (files[i] >= 0) close(files[i]);
    close(folder);
}

static void check_definitions(const struct rankline_recording *recording)
{
    for (const struct rankline_site *site = recording->sites; site < recording->sites + recording->site_count;
         site++) {
        REQUIRE(site->function < recording->function_count && site->frame_count >= 1);
        for (const struct rankline_frame *frame = site->frames; frame < site->frames + site->frame_count;
             frame++)
            REQUIRE(frame->module < recording->module_count && frame->function[0] && frame->file);
    }
    for (uint32_t i = 1; i < recording->object_count; i++) {
        const struct rankline_object *object = &recording->objects[i];
        REQUIRE(object->parent < i && object->site < recording->site_count);
        REQUIRE(object->group < recording->group_count && object->other_group < recording->group_count);
        int32_t place = rankline_rank_in_group(recording, object->group, 1);
        REQUIRE(place < 0 || recording->groups[object->group].members[place] == 1);
    }
    for (uint32_t i = 1; i < recording->region_count; i++) REQUIRE(recording->regions[i].parent < i);
    REQUIRE(!recording->damage_count || !recording->complete);
}

static void check_operation(const struct rankline_recording *recording,
                            const struct rankline_operation *operation)
{
    REQUIRE(operation->kind < RANKLINE_OP_COUNT);
    if (operation->kind == RANKLINE_OP_POLLS)
        REQUIRE(operation->site < recording->site_count);
    else if (operation->kind == RANKLINE_OP_METRIC)
        REQUIRE(operation->object < recording->metric_count);
    else if (operation->kind > RANKLINE_OP_POLLS)
        REQUIRE(operation->object < recording->region_count);
    else
        REQUIRE(operation->object < recording->object_count &&
                operation->peer < (int32_t)recording->rank_count);
}

static void check_stream(const struct rankline_recording *recording, uint32_t stream)
{
    struct rankline_cursor *cursor = rankline_cursor_open(recording, stream);
    uint64_t time = recording->streams[stream].start;
    for (const struct rankline_call *call; (call = rankline_cursor_next(cursor)); time = call->end) {
        REQUIRE(time <= call->start && call->start <= call->end &&
                call->end <= recording->streams[stream].end);
        REQUIRE(call->end <= recording->end && call->site < recording->site_count);
        for (uint32_t i = 0; i < call->operation_count; i++) check_operation(recording, &call->operations[i]);
    }
    rankline_cursor_close(cursor);
}

static void report(FILE *file, const struct rankline_recording *recording, enum output_format format,
                   bool timeline)
{
    const struct report_options options = {.format = format};
    struct analysis *analysis =
        analysis_run(recording, &(struct analysis_options){.by_rank = report_needs_ranks(recording, &options),
                                                           .timeline = timeline});
    report_write(file, analysis, &options);
    analysis_free(analysis);
}

/* One output for each input, and often none, since they cost far more than the reader. */
static void write_output(const struct rankline_recording *recording, size_t choice)
{
    static FILE *nowhere;
    if (!nowhere) nowhere = must(fopen("/dev/null", "w"));
    switch (choice % 13) {
    case 0:
    case 1: report(nowhere, recording, OUTPUT_TEXT, false); break;
    case 2: report(nowhere, recording, OUTPUT_JSON, choice % 5 == 0); break;
    case 3: call_lines_write(nowhere, recording, true); break;
    case 4: folded_stacks_write(nowhere, recording); break;
    case 5:
        if (recording->traced) perfetto_export(recording, nowhere);
        break;
    default:
        for (uint32_t rank = 0; rank < recording->rank_count; rank++)
            free(rankline_totals(recording, rank, &(size_t){0}));
    }
}

static void remove_directory(void)
{
    follow_recipe((struct piece){0});
    rmdir(directory);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    if (!directory) {
        directory = must(
            mkdtemp(must_format("%s/rankline-fuzz-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp")));
        atexit(remove_directory);
    }
    follow_recipe((struct piece){bytes, size});
    const struct rankline_selection window = {2000, 9000, size % 8 ? NULL : "0"};
    struct rankline_recording *recording = rankline_open(directory, size % 4 ? NULL : &window, NULL);
    if (!recording) return 0;
    check_definitions(recording);
    for (uint32_t stream = 0; stream < recording->stream_count; stream++) check_stream(recording, stream);
    if (recording->rank_count <= ANALYSED_RANKS) write_output(recording, size);
    rankline_close(recording);
    return 0;
}
