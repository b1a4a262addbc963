/* Short ways to write a synthetic run and diagnose it. Times here are microseconds. */
#ifndef SCENE_H
#define SCENE_H

#include "builder.h"
#include "diagnosis.h"
#include "unit.h"
#include <math.h>

enum { US = 1000 };

struct scene {
    struct builder *builder;
    uint32_t send, receive, isend, irecv, wait, test, probe, barrier, allreduce, bcast, reduce, tracer;
    struct rankline_recording *recording;
    struct totals *totals;
    struct diagnosis diagnosis;
};

#define OPERATION(what, ...)                                                                                 \
    {                                                                                                        \
        .kind = RANKLINE_OP_##what, .object = BUILDER_WORLD, __VA_ARGS__                                     \
    }
#define CALL(scene, stream, site, start, end, ...)                                                           \
    builder_call((scene)->builder, stream, site, (uint64_t)(start)*US, (uint64_t)(end)*US,                   \
                 OPERATIONS(__VA_ARGS__))
#define ASSERT_US(nanoseconds, microseconds) CU_ASSERT_EQUAL(nanoseconds, (uint64_t)(microseconds)*US)
#define ASSERT_NEAR(actual, expected) CU_ASSERT(fabs((double)(actual) - (expected)) <= 0.01 * (expected))

static inline uint32_t scene_site(struct scene *scene, const char *function, enum rankline_role role,
                                  uint32_t line)
{
    return builder_site(scene->builder, function, role, "main", "app.c", line);
}

/* Set hosts and options on `builder` first. */
static inline struct scene scene_on(struct builder *builder)
{
    struct scene scene = {.builder = builder};
    scene.send = scene_site(&scene, "MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, 1);
    scene.receive = scene_site(&scene, "MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT, 2);
    scene.isend = scene_site(&scene, "MPI_Isend", RANKLINE_ROLE_POINT_TO_POINT, 3);
    scene.irecv = scene_site(&scene, "MPI_Irecv", RANKLINE_ROLE_POINT_TO_POINT, 4);
    scene.wait = scene_site(&scene, "MPI_Waitall", RANKLINE_ROLE_WAIT, 5);
    scene.test = scene_site(&scene, "MPI_Test", RANKLINE_ROLE_POLL, 6);
    scene.probe = scene_site(&scene, "MPI_Probe", RANKLINE_ROLE_PROBE, 7);
    scene.barrier = scene_site(&scene, "MPI_Barrier", RANKLINE_ROLE_BARRIER, 8);
    scene.allreduce = scene_site(&scene, "MPI_Allreduce", RANKLINE_ROLE_ALL_TO_ALL, 9);
    scene.bcast = scene_site(&scene, "MPI_Bcast", RANKLINE_ROLE_ONE_TO_ALL, 10);
    scene.reduce = scene_site(&scene, "MPI_Reduce", RANKLINE_ROLE_ALL_TO_ONE, 11);
    scene.tracer = scene_site(&scene, "flush", RANKLINE_ROLE_TRACER, 12);
    return scene;
}

static inline struct scene scene_begin(uint32_t ranks)
{
    return scene_on(builder_create(NULL, ranks));
}

static inline void plain_call(struct scene *scene, uint32_t stream, uint32_t site, uint64_t start,
                              uint64_t end)
{
    builder_call(scene->builder, stream, site, start * US, end * US, NO_OPERATIONS);
}

static inline void send_to(struct scene *scene, uint32_t rank, int32_t peer, uint64_t start, uint64_t end)
{
    CALL(scene, rank, scene->send, start, end, OPERATION(SEND, .peer = peer, .bytes = 8));
}

static inline void receive_from(struct scene *scene, uint32_t rank, int32_t peer, uint64_t start,
                                uint64_t end)
{
    CALL(scene, rank, scene->receive, start, end, OPERATION(RECEIVE, .peer = peer, .bytes = 8));
}

static inline void barrier(struct scene *scene, uint32_t rank, uint64_t start, uint64_t end)
{
    CALL(scene, rank, scene->barrier, start, end,
         OPERATION(COLLECTIVE, .variant = RANKLINE_BARRIER, .peer = RANKLINE_PEER_NONE));
}

static inline void allreduce(struct scene *scene, uint32_t rank, uint64_t start, uint64_t end)
{
    CALL(scene, rank, scene->allreduce, start, end,
         OPERATION(COLLECTIVE, .variant = RANKLINE_ALLREDUCE, .peer = RANKLINE_PEER_NONE, .bytes = 8,
                   .received = 8));
}

static inline const struct diagnosis *scene_diagnose(struct scene *scene,
                                                     const struct rankline_selection *selection)
{
    scene->recording = builder_open(scene->builder, selection);
    scene->totals = totals_compute(scene->recording, &(struct totals_options){0});
    diagnosis_replay(&scene->diagnosis, scene->recording, NULL, 0, NULL);
    diagnosis_finish(&scene->diagnosis, scene->totals);
    return &scene->diagnosis;
}

static inline uint64_t waited(const struct scene *scene, uint32_t rank, uint32_t site, enum wait_kind kind)
{
    const wait_rows *rows = &scene->diagnosis.waits.site_ranks;
    for (size_t at = 0; at < rows->count; at++)
        if (rows->items[at].rank == rank && rows->items[at].site == site)
            return rows->items[at].split.time[kind];
    return 0;
}

static inline void scene_end(struct scene *scene)
{
    diagnosis_free(&scene->diagnosis);
    totals_free(scene->totals);
    rankline_close(scene->recording);
    builder_destroy(scene->builder);
}

#endif
