/* Writes the fuzzer's first recipes into a folder: small recordings that use all of the format. */
#include "builder.h"
#include "log_scan.h"
#include "recipe.h"
#include <fcntl.h>
#include <stdio.h>
#include <zstd.h>

enum { RANKS = 3, STEPS = 2, STEP_NS = 6000, PATCH_BYTES = 32 };

static uint32_t site(struct builder *builder, const char *function, enum rankline_role role)
{
    return builder_site(builder, function, role, "main", "seed.c", role + 1);
}

static void add_messages(struct builder *builder, uint32_t rank, uint64_t time)
{
    const int32_t next = (int32_t)(rank + 1) % RANKS, previous = (int32_t)(rank + RANKS - 1) % RANKS;
    const uint8_t later = RANKLINE_FLAG_NONBLOCKING;
    uint32_t post = site(builder, "MPI_Startall", RANKLINE_ROLE_POINT_TO_POINT);
    uint32_t poll = site(builder, "MPI_Test", RANKLINE_ROLE_POLL);
    builder_call(
        builder, rank, post, time, time + 100,
        OPERATIONS({RANKLINE_OP_RECEIVE_POST, later, .object = BUILDER_WORLD, .peer = previous, .request = 1},
                   {RANKLINE_OP_SEND, later, .object = BUILDER_WORLD, .peer = next, .request = 2, .bytes = 8},
                   {RANKLINE_OP_COLLECTIVE, later, RANKLINE_BCAST, .object = BUILDER_WORLD, .bytes = 4},
                   {RANKLINE_OP_COLLECTIVE_POST, .object = BUILDER_WORLD, .request = 3}));
    builder_call(builder, rank, poll, time + 200, time + 900,
                 OPERATIONS({RANKLINE_OP_POLLS, .site = poll, .longest = 20, .shortest = 5, .count = 30,
                             .inside = 300}));
    builder_call(builder, rank, site(builder, "MPI_Waitall", RANKLINE_ROLE_WAIT), time + 1000, time + 2000,
                 OPERATIONS({RANKLINE_OP_RECEIVE, later, .object = BUILDER_WORLD, .peer = previous,
                             .request = 1, .bytes = 8, .posted_site = post},
                            {RANKLINE_OP_SEND_DONE, .request = 2, .posted_site = post},
                            {RANKLINE_OP_COLLECTIVE_DONE, later, RANKLINE_BCAST, .object = BUILDER_WORLD,
                             .request = 3}));
}

static void add_step(struct builder *builder, uint32_t rank, uint64_t time, uint32_t file)
{
    uint32_t mark = site(builder, "region", RANKLINE_ROLE_REGION),
             region = builder_region(builder, "solve", 0);
    builder_call(builder, rank, mark, time, time, OPERATIONS({RANKLINE_OP_REGION_BEGIN, .object = region}));
    add_messages(builder, rank, time + (uint64_t)400 * rank);
    builder_call(builder, rank, site(builder, "MPI_File_write", RANKLINE_ROLE_FILE_IO), time + 3000,
                 time + 3500,
                 OPERATIONS({RANKLINE_OP_IO, .variant = RANKLINE_WRITE, .object = file, .bytes = 4096}));
    builder_call(builder, rank, site(builder, "MPI_Barrier", RANKLINE_ROLE_BARRIER), time + 4000 + rank,
                 time + 5000,
                 OPERATIONS({RANKLINE_OP_COLLECTIVE, .object = BUILDER_WORLD, .peer = RANKLINE_PEER_NONE}));
    builder_call(builder, rank, mark, time + 5000, time + 5000,
                 OPERATIONS({RANKLINE_OP_REGION_END, .object = region, .elapsed = 5000, .inside = 2900}));
}

static void add_measurements(struct builder *builder)
{
    const struct rankline_frame frames[] = {
        {.function = "force", .file = "f.c", .line = 3, .machine = 62, .code_size = 1, .code = {0x90}},
        {.function = "main"}};
    builder_call(builder, builder_stream(builder, 0, RANKLINE_STREAM_SAMPLES, 0),
                 builder_stack(builder, "sample", RANKLINE_ROLE_SAMPLE, frames, 2), 2500, 2500,
                 NO_OPERATIONS);
    builder_call(builder, builder_stream(builder, 1, RANKLINE_STREAM_METRICS, 1),
                 site(builder, "metrics", RANKLINE_ROLE_METRIC), 2600, 2600,
                 OPERATIONS({RANKLINE_OP_METRIC, .object = builder_metric(builder, "resident", "B", false),
                             .value = 99}));
    builder_pause(builder, 2, 5100, 5200);
    builder_leak(builder, 0, (struct rankline_leaked){RANKLINE_LEAK_REQUEST, 1, 2});
    builder_fact(builder, BUILDER_OF_RUN, 0, "note", "seed");
    builder_command(builder, (const char *[]){"./seed"}, 1);
}

static struct builder *build(bool profile, bool killed, uint32_t chunk_rows)
{
    struct builder *builder = builder_create(NULL, RANKS);
    builder_configure(builder, (struct builder_options){.profile = profile, .chunk_rows = chunk_rows});
    builder_place(builder, 2, builder_host(builder, (struct builder_host){"far", 12345, 1e-5, 0, 100, 0}));
    uint32_t grid = builder_object(builder, (struct builder_object){.parent = BUILDER_WORLD,
                                                                    .members = (int32_t[]){2, 0, 1},
                                                                    .member_count = RANKS,
                                                                    .dimensions = (uint32_t[]){RANKS},
                                                                    .dimension_count = 1});
    uint32_t file =
        builder_object(builder, (struct builder_object){RANKLINE_MPI_FILE, "out", .parent = grid});
    add_measurements(builder);
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        for (uint64_t step = 0; step < STEPS; step++) add_step(builder, rank, step * STEP_NS, file);
        if (!killed) continue;
        struct rankline_intent intent = {RANKLINE_OP_RECEIVE, .object = grid,
                                         .peer = (int32_t)(rank + 1) % RANKS};
        builder_stuck(builder, rank, site(builder, "MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT), 20000, &intent,
                      1);
        builder_leave_open(builder, rank, (struct rankline_open_region){1, 19000, 10});
    }
    if (killed) builder_launcher(builder, 0, 9, 30000);
    builder_finish(builder);
    return builder;
}

static void write_step(FILE *recipe, struct step step, const void *bytes)
{
    fwrite(&step, sizeof step, 1, recipe);
    fwrite(bytes, 1, step.size, recipe);
}

static void write_frames(FILE *recipe, uint8_t number, const struct raw_file *file, const uint8_t *bytes)
{
    static uint8_t unpacked[UINT16_MAX];
    const uint32_t magic = ZSTD_MAGICNUMBER;
    struct log_scan scan = {0};
    log_scan(&scan, file);
    ARRAY_EACH(frame, &scan.frames) {
        /* Second copies of notes would only dilute the mutations. */
        if (frame > scan.frames.items && frame->header.header_checksum == frame[-1].header.header_checksum)
            continue;
        const uint8_t *payload = bytes + frame->offset;
        size_t plain = (uint8_t *)must(memmem(payload, frame->header.size, &magic, sizeof magic)) - payload;
        size_t size = sizeof frame->header + plain;
        memcpy(unpacked, payload - sizeof frame->header, size);
        size += ZSTD_decompress(unpacked + size, sizeof unpacked - size, payload + plain,
                                frame->header.size - plain);
        write_step(recipe, (struct step){STEP_FRAME, number, size, plain}, unpacked);
    }
    log_scan_free(&scan);
}

/* A live file is nearly all zeros. */
static void write_patches(FILE *recipe, uint8_t number, const uint8_t *bytes, size_t size)
{
    static const uint8_t zeros[PATCH_BYTES];
    for (size_t start = 0, end = 0; start < size; start = end += PATCH_BYTES) {
        while (end < size && memcmp(bytes + end, zeros, PATCH_BYTES) != 0) end += PATCH_BYTES;
        if (end > start)
            write_step(recipe, (struct step){STEP_PATCH, number, end - start, start}, bytes + start);
    }
    write_step(recipe, (struct step){STEP_RESIZE, number, 0, size}, bytes);
}

static void write_recipe(const char *path, const struct builder *builder)
{
    FILE *recipe = fopen(path, "w");
    if (!recipe) err(1, "%s", path);
    for (size_t number = 0; number < LENGTH(recipe_files); number++) {
        char *name = must_format("%s/raw/%s", builder_directory(builder), recipe_files[number]);
        struct raw_file file = raw_open(AT_FDCWD, name);
        uint8_t *bytes = must(calloc(1, file.size + PATCH_BYTES));
        if (file.size && raw_read(&file, 0, bytes, file.size)) {
            if (strstr(recipe_files[number], ".live"))
                write_patches(recipe, number, bytes, file.size);
            else
                write_frames(recipe, number, &file, bytes);
        }
        raw_close(&file);
        free(bytes);
        free(name);
    }
    fclose(recipe);
}

int main(int count, char **arguments)
{
    if (count != 2) errx(2, "usage: fuzz-seeds FOLDER");
    for (unsigned variant = 0; variant < 8; variant++) {
        struct builder *builder = build(variant & 1, variant & 2, variant & 4 ? 5 : 0);
        char *path = must_format("%s/seed-%u", arguments[1], variant);
        write_recipe(path, builder);
        free(path);
        builder_destroy(builder);
    }
    return 0;
}
