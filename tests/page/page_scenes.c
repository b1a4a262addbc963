/* Writes the recordings that test_page.py opens: page_scenes SCENE DIR [NAME]. Everything that a user can
 * name is called NAME, if that is given. */
#include "array.h"
#include "builder.h"
#include "digest.h"
#include "must.h"
#include "vocabulary.h"
#include <stdio.h>

static const uint64_t MS = 1000000;
static const char *every_name;

static const char *named(const char *usual)
{
    return every_name ? every_name : usual;
}

static uint32_t site_at(struct builder *builder, const char *function, enum rankline_role role, uint32_t line)
{
    return builder_site(builder, function, role, named("exchange"), named("story.c"), line);
}

static struct builder *begin(const char *directory, uint32_t ranks, struct builder_options options)
{
    struct builder *builder = builder_create(directory, ranks);
    builder_configure(builder, options);
    uint32_t host = builder_host(builder, (struct builder_host){.name = named("node1")});
    for (uint32_t rank = 2; rank < ranks; rank++) builder_place(builder, rank, host);
    builder_command(builder, (const char *[]){named("./story"), named("--steps=1")}, 2);
    builder_fact(builder, BUILDER_OF_RUN, 0, "note", named("a planted run"));
    return builder;
}

static void message(struct builder *builder, int32_t from, int32_t to, uint64_t bytes, uint64_t posted,
                    uint64_t sent)
{
    builder_call(
        builder, from, site_at(builder, "MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 10), sent, sent + MS / 2,
        OPERATIONS(
            {.kind = RANKLINE_OP_SEND, .object = BUILDER_WORLD, .peer = to, .bytes = bytes, .tag = 7}));
    builder_call(
        builder, to, site_at(builder, "MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT, 20), posted, sent + MS,
        OPERATIONS(
            {.kind = RANKLINE_OP_RECEIVE, .object = BUILDER_WORLD, .peer = from, .bytes = bytes, .tag = 7}));
}

static void barrier(struct builder *builder, uint32_t rank, uint64_t start, uint64_t end)
{
    builder_call(
        builder, rank, site_at(builder, "MPI_Barrier", RANKLINE_ROLE_BARRIER, 30), start, end,
        OPERATIONS({.kind = RANKLINE_OP_COLLECTIVE, .object = BUILDER_WORLD, .peer = RANKLINE_PEER_NONE}));
}

/* Four ranks on two hosts for 100 ms. Rank 0 waits from 20 to 60 ms for 4 KiB from rank 1, which then works
 * longest. Rank 2 sends rank 3 five messages of 8 bytes. */
static struct builder *story(const char *directory, bool profile)
{
    struct builder *builder = begin(directory, 4, (struct builder_options){.profile = profile});
    uint32_t region = builder_region(builder, named("solve"), 0);
    uint32_t mark = site_at(builder, "region", RANKLINE_ROLE_REGION, 5);
    builder_call(builder, 1, mark, MS, MS, OPERATIONS({.kind = RANKLINE_OP_REGION_BEGIN, .object = region}));
    builder_call(builder, 1, mark, 51 * MS, 51 * MS,
                 OPERATIONS({.kind = RANKLINE_OP_REGION_END, .object = region, .elapsed = 50 * MS}));
    message(builder, 1, 0, 4096, 20 * MS, 60 * MS);
    for (uint64_t i = 1; i <= 5; i++) message(builder, 2, 3, 8, 2 * i * MS, 2 * i * MS);
    for (uint32_t rank = 0; rank < 4; rank++) barrier(builder, rank, (rank == 1 ? 99 : 89) * MS, 100 * MS);
    return builder;
}

/* Two ranks for 100 ms, paused from 20 to 70. Rank 0 waits for rank 1 from 80 to 90 ms. */
static struct builder *paused(const char *directory)
{
    struct builder *builder = begin(directory, 2, (struct builder_options){0});
    for (uint32_t rank = 0; rank < 2; rank++) {
        barrier(builder, rank, (rank ? 90 : 80) * MS, 90 * MS);
        builder_pause(builder, rank, 20 * MS, 70 * MS);
        builder_span(builder, rank, 0, 100 * MS);
    }
    return builder;
}

/* Two ranks that each wait to receive from the other. */
static struct builder *hung(const char *directory)
{
    struct builder *builder = begin(directory, 2, (struct builder_options){0});
    message(builder, 1, 0, 8, MS, MS);
    for (int32_t rank = 0; rank < 2; rank++) {
        struct rankline_intent intent = {RANKLINE_OP_RECEIVE, .object = BUILDER_WORLD, .peer = 1 - rank,
                                         .tag = 3};
        builder_stuck(builder, rank, site_at(builder, "MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT, 40), 10 * MS,
                      &intent, 1);
    }
    builder_launcher(builder, 0, 9, 100 * MS);
    return builder;
}

/* No MPI: 300 ms in one function and 100 ms in another, while memory grows from 1 MiB to 400. */
static struct builder *serial(const char *directory)
{
    struct builder *builder = begin(directory, 1, (struct builder_options){.no_mpi = true});
    builder_fact(builder, BUILDER_OF_RUN, 0, FACT_SAMPLE_PERIOD, "1000000");
    uint32_t samples = builder_stream(builder, 0, RANKLINE_STREAM_SAMPLES, 0);
    uint32_t metrics = builder_stream(builder, 0, RANKLINE_STREAM_METRICS, 0);
    uint32_t memory = builder_metric(builder, METRIC_RESIDENT, "bytes", false);
    for (uint64_t i = 1; i <= 400; i++) {
        struct rankline_frame frames[] = {{.function = named(i <= 300 ? "factorise" : "solve"), .file = ""},
                                          {.function = "main", .file = ""}};
        builder_call(builder, samples,
                     builder_stack(builder, SAMPLE_SERIAL, RANKLINE_ROLE_SAMPLE, frames, LENGTH(frames)),
                     i * MS, i * MS, NO_OPERATIONS);
        builder_call(builder, metrics, site_at(builder, "metric", RANKLINE_ROLE_METRIC, 0), i * MS, i * MS,
                     OPERATIONS({.kind = RANKLINE_OP_METRIC, .object = memory, .value = i << 20}));
    }
    builder_span(builder, 0, 0, 400 * MS);
    return builder;
}

/* The worst for the page's size: 1,024 ranks with no pattern to compress, and more call sites, with longer
 * names, than it can hold. */
static struct builder *noisy(const char *directory)
{
    enum { RANKS = 1024, SITES = 5000, CALLS = 500 };
    struct builder *builder = begin(directory, RANKS, (struct builder_options){0});
    static uint32_t sites[SITES];
    for (uint32_t i = 0; i < SITES; i++) {
        char *name = must_format("f%0400u", i);
        sites[i] = i % 2 ? builder_site(builder, "MPI_Comm_rank", RANKLINE_ROLE_OTHER, name, name, 1)
                         : builder_site(builder, "MPI_File_sync", RANKLINE_ROLE_FILE_IO, name, name, 1);
        free(name);
    }
    for (uint32_t rank = 0; rank < RANKS; rank++) {
        for (uint64_t call = 0; call < CALLS; call++) {
            uint64_t chance = digest_bytes(&call, sizeof call, rank), start = call * 1000 * MS;
            builder_call(builder, rank, sites[chance % SITES], start, start + chance / SITES % (1000 * MS),
                         NO_OPERATIONS);
        }
        builder_finish_rank(builder, rank);
    }
    return builder;
}

int main(int count, char **words)
{
    if (count < 3) errx(2, "usage: page_scenes story|profile|paused|hung|serial|noisy DIR [NAME]");
    every_name = words[3];
    const char *scene = words[1], *directory = words[2];
    builder_destroy(!strcmp(scene, "hung")     ? hung(directory)
                    : !strcmp(scene, "paused") ? paused(directory)
                    : !strcmp(scene, "serial") ? serial(directory)
                    : !strcmp(scene, "noisy")  ? noisy(directory)
                                               : story(directory, !strcmp(scene, "profile")));
    return 0;
}
