/* Usage: export_scenes SCENE DIR [RANKS [STEPS]]
 * Writes a synthetic recording for the tests of `rankline export`, with times that no real run would repeat.
 */
#include "builder.h"
#include <stdlib.h>
#include <string.h>

enum { STEP = 1000000 };

static struct builder *builder;
static uint32_t ranks, steps;

static uint32_t site(const char *function, enum rankline_role role, uint32_t line)
{
    return builder_site(builder, function, role, "main", "scene.c", line);
}

static uint32_t message_site(const char *function)
{
    return site(function, RANKLINE_ROLE_POINT_TO_POINT, 10);
}

static void mark(uint32_t stream, uint64_t time, uint8_t kind, uint32_t region)
{
    builder_call(builder, stream, site("region", RANKLINE_ROLE_REGION, 1), time, time,
                 OPERATIONS({.kind = kind, .object = region}));
}

static struct rankline_operation message(uint8_t kind, int32_t peer, uint64_t bytes, uint32_t request)
{
    return (struct rankline_operation){.kind = kind,
                                       .flags = request ? RANKLINE_FLAG_NONBLOCKING : 0,
                                       .object = BUILDER_WORLD,
                                       .peer = peer,
                                       .tag = 7,
                                       .bytes = bytes,
                                       .request = request};
}

/* Step s takes millisecond s + 1. Each rank posts a receive, sends 8 + s bytes to the next rank, completes
 * the receive of the step before, and joins an MPI_Allreduce. So a message is in flight at every whole
 * millisecond. */
static void ring_rank(uint32_t rank)
{
    uint32_t post = message_site("MPI_Irecv"), send = message_site("MPI_Send");
    uint32_t wait = site("MPI_Wait", RANKLINE_ROLE_WAIT, 20),
             reduce = site("MPI_Allreduce", RANKLINE_ROLE_ALL_TO_ALL, 30);
    uint32_t solve = builder_region(builder, "solve", 0);
    int32_t next = (int32_t)((rank + 1) % ranks), previous = (int32_t)((rank + ranks - 1) % ranks);
    mark(rank, STEP / 2, RANKLINE_OP_REGION_BEGIN, solve);
    for (uint32_t step = 0; step <= steps; step++) {
        uint64_t at = (step + 1ULL) * STEP;
        if (step < steps) {
            builder_call(builder, rank, post, at + 100000, at + 101000,
                         OPERATIONS(message(RANKLINE_OP_RECEIVE_POST, previous, 0, 1 + step % 2)));
            builder_call(builder, rank, send, at + 200000, at + 210000,
                         OPERATIONS(message(RANKLINE_OP_SEND, next, 8 + step, 0)));
        }
        if (step > 0)
            builder_call(builder, rank, wait, at + 300000, at + 400000,
                         OPERATIONS(message(RANKLINE_OP_RECEIVE, previous, 7 + step, 2 - step % 2)));
        builder_call(builder, rank, reduce, at + 500000 + rank % 4 * 50000, at + 700000 + rank % 4 * 50000,
                     OPERATIONS({.kind = RANKLINE_OP_COLLECTIVE,
                                 .variant = RANKLINE_ALLREDUCE,
                                 .object = BUILDER_WORLD,
                                 .peer = RANKLINE_PEER_NONE,
                                 .bytes = 8,
                                 .received = 8}));
    }
    mark(rank, (steps + 2ULL) * STEP, RANKLINE_OP_REGION_END, solve);
}

static void ring(void)
{
    for (uint32_t rank = 0; rank < ranks; rank++) {
        ring_rank(rank);
        builder_finish_rank(builder, rank);
    }
}

static void profile(void)
{
    builder_configure(builder, (struct builder_options){.profile = true});
    ring();
}

static void chunked(void)
{
    builder_configure(builder, (struct builder_options){.chunk_rows = 16});
    ring();
}

/* Rank 1's clock is measured 50 microseconds wrong, and messages take 2 in either direction. */
static void hosts(void)
{
    builder_place(builder, 1,
                  builder_host(builder, (struct builder_host){"node1", 5000000000, 1e-5, 50000, 120000}));
    for (uint32_t step = 0; step < steps; step++) {
        uint64_t at = (step + 1ULL) * STEP;
        uint32_t from = step % 2, to = 1 - from;
        builder_call(builder, from, message_site("MPI_Send"), at, at + 1000,
                     OPERATIONS(message(RANKLINE_OP_SEND, (int32_t)to, 8, 0)));
        builder_call(builder, to, message_site("MPI_Recv"), at, at + 2000,
                     OPERATIONS(message(RANKLINE_OP_RECEIVE, (int32_t)from, 8, 0)));
    }
}

/* Rank 0 sends with tag 7, and both ranks are killed while waiting for tag 9. */
static void killed(void)
{
    mark(0, 500, RANKLINE_OP_REGION_BEGIN, builder_region(builder, "solve", 0));
    builder_call(builder, 0, message_site("MPI_Send"), 1000, 2000,
                 OPERATIONS(message(RANKLINE_OP_SEND, 1, 8, 0)));
    for (uint32_t rank = 0; rank < 2; rank++)
        builder_stuck(
            builder, rank, site("MPI_Recv", RANKLINE_ROLE_POINT_TO_POINT, 40), 3000,
            &(struct rankline_intent){
                .kind = RANKLINE_OP_RECEIVE, .object = BUILDER_WORLD, .peer = 1 - (int32_t)rank, .tag = 9},
            1);
    builder_launcher(builder, 0, 9, STEP);
}

/* `steps` threads live at once on rank 0. Each posts a receive, which the next one completes. */
static void threads(void)
{
    uint32_t wait = site("MPI_Wait", RANKLINE_ROLE_WAIT, 20);
    for (uint32_t thread = 0; thread < steps; thread++) {
        uint32_t stream = thread ? builder_stream(builder, 0, RANKLINE_STREAM_CALLS, thread) : 0;
        uint32_t other = (thread + 1) % steps;
        uint64_t at = 1000ULL * (thread + 1);
        builder_call(builder, stream, message_site("MPI_Irecv"), at, at + 10,
                     OPERATIONS(message(RANKLINE_OP_RECEIVE_POST, 1, 0, thread + 1)));
        builder_call(builder, 1, message_site("MPI_Send"), at + 20, at + 30,
                     OPERATIONS(message(RANKLINE_OP_SEND, 0, 8 + thread, 0)));
        builder_call(builder, stream, wait, at + STEP, at + STEP + 10,
                     OPERATIONS(message(RANKLINE_OP_RECEIVE, 1, 8 + other, other + 1)));
    }
}

/* Rank 1 frees its first receive before the message is sent, and gets the second message. */
static void freed(void)
{
    struct rankline_operation released = message(RANKLINE_OP_RECEIVE, 0, 0, 1);
    released.flags |= RANKLINE_FLAG_RELEASED;
    builder_call(builder, 1, message_site("MPI_Irecv"), 1000, 1100,
                 OPERATIONS(message(RANKLINE_OP_RECEIVE_POST, 0, 0, 1)));
    builder_call(builder, 1, site("MPI_Request_free", RANKLINE_ROLE_OTHER, 50), 1200, 1300, &released, 1);
    builder_call(builder, 1, message_site("MPI_Recv"), 1400, 5000,
                 OPERATIONS(message(RANKLINE_OP_RECEIVE, 0, 16, 0)));
    builder_call(builder, 0, message_site("MPI_Send"), 2000, 2100,
                 OPERATIONS(message(RANKLINE_OP_SEND, 1, 8, 0)));
    builder_call(builder, 0, message_site("MPI_Send"), 3000, 3100,
                 OPERATIONS(message(RANKLINE_OP_SEND, 1, 16, 0)));
}

/* Rank 0 sends three messages, of which rank 1 receives the second while it is paused. */
static void paused(void)
{
    for (uint64_t step = 1; step <= 3; step++) {
        builder_call(builder, 0, message_site("MPI_Send"), step * STEP, step * STEP + 100,
                     OPERATIONS(message(RANKLINE_OP_SEND, 1, step, 0)));
        if (step == 2)
            builder_pause(builder, 1, 3 * STEP / 2, 5 * STEP / 2);
        else
            builder_call(builder, 1, message_site("MPI_Recv"), step * STEP, step * STEP + 200,
                         OPERATIONS(message(RANKLINE_OP_RECEIVE, 0, step, 0)));
    }
}

static void odd_requests(void)
{
    uint32_t isend = message_site("MPI_Isend"), wait = site("MPI_Wait", RANKLINE_ROLE_WAIT, 20);
    builder_call(builder, 1, isend, 1000, 1100, OPERATIONS(message(RANKLINE_OP_SEND, 0, 8, 1)));
    builder_call(builder, 1, site("MPI_Cancel", RANKLINE_ROLE_OTHER, 50), 1200, 1300, NO_OPERATIONS);
    builder_call(builder, 1, wait, 1400, 1500,
                 OPERATIONS({.kind = RANKLINE_OP_CANCELLED,
                             .variant = RANKLINE_OP_SEND,
                             .object = BUILDER_WORLD,
                             .bytes = 8,
                             .request = 1}));

    struct rankline_operation outside = message(RANKLINE_OP_SEND, RANKLINE_PEER_OUTSIDE, 64, 1);
    outside.object = builder_object(
        builder, (struct builder_object){.kind = RANKLINE_INTERCOMMUNICATOR,
                                         .name = "children",
                                         .members = (const int32_t[]){0, 1},
                                         .member_count = 2,
                                         .remote_members = (const int32_t[]){RANKLINE_PEER_OUTSIDE},
                                         .remote_count = 1});
    builder_call(builder, 1, isend, 2000, 2100, &outside, 1);
    builder_call(builder, 1, wait, 2200, 2300, OPERATIONS({.kind = RANKLINE_OP_SEND_DONE, .request = 1}));
}

/* What is not one plain call with its operations. */
static void oddities(void)
{
    uint32_t hostile = builder_region(builder, "a\nb\xff\033[2J", 0),
             inner = builder_region(builder, "inner", hostile);
    uint32_t test = site("MPI_Test", RANKLINE_ROLE_POLL, 60),
             probe = site("MPI_Iprobe", RANKLINE_ROLE_POLL, 61);
    mark(0, 1000, RANKLINE_OP_REGION_BEGIN, hostile);
    mark(0, 1500, RANKLINE_OP_REGION_BEGIN, inner);
    builder_call(builder, 0, test, 2000, 12000,
                 OPERATIONS({.kind = RANKLINE_OP_POLLS,
                             .site = test,
                             .count = 100,
                             .inside = 3000,
                             .shortest = 30,
                             .longest = 30},
                            {.kind = RANKLINE_OP_POLLS,
                             .site = probe,
                             .count = 50,
                             .inside = 1000,
                             .shortest = 20,
                             .longest = 20}));
    mark(0, 13000, RANKLINE_OP_REGION_END, hostile); /* that of `inner` is lost */
    builder_call(builder, 0, site("tracer", RANKLINE_ROLE_TRACER, 0), 14000, 15000, NO_OPERATIONS);

    uint32_t finalize = site("MPI_Finalize", RANKLINE_ROLE_FINALIZE, 70);
    builder_call(builder, 0, finalize, 20000, 21000, NO_OPERATIONS);
    builder_call(builder, 0, site("MPI_Comm_rank", RANKLINE_ROLE_OTHER, 71), 22000, 23000, NO_OPERATIONS);
    builder_flag_next(builder, 0, RANKLINE_CALL_CONTINUED);
    builder_call(builder, 0, finalize, 24000, 25000, NO_OPERATIONS);

    uint32_t memory = builder_metric(builder, "resident memory", "bytes", false);
    uint32_t readings = builder_stream(builder, 0, RANKLINE_STREAM_METRICS, 0);
    for (uint64_t time = 5000; time <= 20500; time += 15500)
        builder_call(builder, readings, site("metrics", RANKLINE_ROLE_METRIC, 0), time, time,
                     OPERATIONS({.kind = RANKLINE_OP_METRIC, .object = memory, .value = time * 2}));

    odd_requests();
    uint32_t file = builder_object(
        builder, (struct builder_object){.kind = RANKLINE_POSIX_FILE, .name = "/data/out.txt"});
    builder_call(
        builder, 1, site("write", RANKLINE_ROLE_POSIX_IO, 80), 3000, 4000,
        OPERATIONS({.kind = RANKLINE_OP_IO, .variant = RANKLINE_WRITE, .object = file, .bytes = 4096}));
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*build)(void);
    } scenes[] = {{"ring", ring},         {"profile", profile}, {"chunked", chunked},
                  {"hosts", hosts},       {"killed", killed},   {"threads", threads},
                  {"oddities", oddities}, {"freed", freed},     {"paused", paused}};
    ranks = count > 3 ? (uint32_t)strtoul(arguments[3], NULL, 10) : 2;
    steps = count > 4 ? (uint32_t)strtoul(arguments[4], NULL, 10) : 10;
    for (size_t i = 0; count > 2 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) != 0) continue;
        builder = builder_create(arguments[2], ranks);
        builder_command(builder, (const char *const[]){"./scene", scenes[i].name}, 2);
        scenes[i].build();
        builder_destroy(builder);
        return 0;
    }
    return 2;
}
