/* Writes a large synthetic recording. In each step every rank computes for a time with jitter, exchanges a
 * message with two others, and joins an MPI_Allreduce. One rank in sixteen computes a third longer, so that
 * the others wait as in a real run, and no message arrives before it leaves. */
#include "builder.h"
#include "digest.h"
#include "must.h"
#include <argp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { COMPUTE_NS = 60000, CALL_NS = 400, LATENCY_NS = 1500, FIRST_STEP_NS = 1000000, TICK_NS = 16 };
enum pattern { HALO, SENDRECV, IRREGULAR };
static const char *const pattern_names[] = {"halo", "sendrecv", "irregular"};

struct plan {
    const char *directory;
    uint64_t ranks, calls, ranks_per_host, chunk_rows;
    enum pattern pattern;
    bool profile, killed;

    struct builder *builder;
    uint64_t steps;
    uint64_t *step_starts; /* and the end of the last */
    uint32_t init, finalize, receives[2], sends[2], exchanges[2], wait, reduce;
};

/* Below `limit`. Any rank can work out another's, so ranks are written one at a time. */
static uint64_t jitter(uint64_t rank, uint64_t step, uint64_t purpose, uint64_t limit)
{
    uint64_t parts[] = {rank, step, purpose};
    return digest_bytes(parts, sizeof parts, 0) % limit;
}

static uint64_t computed_at(const struct plan *plan, uint32_t rank, uint64_t step)
{
    uint64_t extra = rank % 16 == 1 ? COMPUTE_NS / 3 : 0;
    return plan->step_starts[step] + COMPUTE_NS + extra + jitter(rank, step, 0, COMPUTE_NS / 10);
}

static void plan_steps(struct plan *plan)
{
    uint64_t calls_per_step = plan->pattern == SENDRECV ? 3 : 6, calls_per_rank = plan->calls / plan->ranks;
    plan->steps = calls_per_rank > calls_per_step ? calls_per_rank / calls_per_step : 1;
    plan->step_starts = must(calloc(plan->steps + 1, sizeof *plan->step_starts));
    plan->step_starts[0] = FIRST_STEP_NS;
    for (uint64_t step = 0; step < plan->steps; step++) {
        uint64_t latest = 0;
        for (uint32_t rank = 0; rank < plan->ranks; rank++) {
            uint64_t time = computed_at(plan, rank, step);
            if (time > latest) latest = time;
        }
        plan->step_starts[step + 1] = latest + (uint64_t)8 * LATENCY_NS;
    }
}

/* One rank in one step. */
struct walk {
    const struct plan *plan;
    uint32_t rank, request;
    uint64_t step, time;
};

/* Adds a call that ends no earlier than `until`. It and the gap after it add less than CALL_NS to that. */
static void call(struct walk *walk, uint32_t site, uint64_t until,
                 const struct rankline_operation *operations, size_t count)
{
    uint64_t noise = jitter(walk->rank, walk->step, site, UINT32_MAX);
    uint64_t end = (until > walk->time ? until : walk->time) + CALL_NS / 4 + noise % (CALL_NS / 2);
    builder_call(walk->plan->builder, walk->rank, site, walk->time, end, operations, count);
    walk->time = end + CALL_NS / 8 + (noise >> 16) % (CALL_NS / 8);
}

static uint32_t neighbour(const struct walk *walk, uint32_t rank, int side)
{
    uint64_t ranks = walk->plan->ranks;
    uint64_t distance = walk->plan->pattern == IRREGULAR ? 1 + jitter(0, walk->step, 1, 32) % ranks : 1;
    return (rank + (side ? distance : ranks - distance)) % ranks;
}

static struct rankline_operation message(const struct walk *walk, enum rankline_operation_kind kind, int side)
{
    uint32_t peer = neighbour(walk, walk->rank, kind == RANKLINE_OP_SEND ? side : !side);
    uint32_t sender = kind == RANKLINE_OP_SEND ? walk->rank : peer;
    uint64_t bytes =
        walk->plan->pattern == IRREGULAR ? 8 * jitter(sender, walk->step, 100 + side, 4096) : 8192;
    return (struct rankline_operation){.kind = kind,
                                       .object = BUILDER_WORLD,
                                       .peer = (int32_t)peer,
                                       .tag = side,
                                       .bytes = kind == RANKLINE_OP_RECEIVE_POST ? 0 : bytes};
}

static struct rankline_operation nonblocking(struct rankline_operation operation, uint32_t request,
                                             uint32_t site)
{
    operation.flags = RANKLINE_FLAG_NONBLOCKING;
    operation.request = request;
    operation.posted_site = site;
    return operation;
}

static void exchange_nonblocking(struct walk *walk)
{
    const struct plan *plan = walk->plan;
    struct rankline_operation ends[4];
    uint64_t arrival = 0;
    for (int side = 0; side < 2; side++) {
        struct rankline_operation post =
            nonblocking(message(walk, RANKLINE_OP_RECEIVE_POST, side), ++walk->request, 0);
        call(walk, plan->receives[side], 0, &post, 1);
        ends[side] =
            nonblocking(message(walk, RANKLINE_OP_RECEIVE, side), post.request, plan->receives[side]);
        uint64_t time = computed_at(plan, post.peer, walk->step) + (uint64_t)4 * CALL_NS + LATENCY_NS;
        if (time > arrival) arrival = time;
    }
    for (int side = 0; side < 2; side++) {
        struct rankline_operation send =
            nonblocking(message(walk, RANKLINE_OP_SEND, side), ++walk->request, 0);
        call(walk, plan->sends[side], 0, &send, 1);
        ends[2 + side] = (struct rankline_operation){
            .kind = RANKLINE_OP_SEND_DONE, .request = send.request, .posted_site = plan->sends[side]};
    }
    call(walk, plan->wait, arrival, ends, 4);
}

static void exchange_blocking(struct walk *walk)
{
    for (int side = 0; side < 2; side++) {
        struct rankline_operation both[] = {message(walk, RANKLINE_OP_SEND, side),
                                            message(walk, RANKLINE_OP_RECEIVE, side)};
        uint64_t arrival = computed_at(walk->plan, both[1].peer, walk->step) + LATENCY_NS;
        /* The second message leaves once its sender has had the first, which came from this rank. */
        if (side) arrival = (arrival > walk->time ? arrival : walk->time) + (uint64_t)2 * LATENCY_NS;
        call(walk, walk->plan->exchanges[side], arrival, both, 2);
    }
}

static void write_rank(const struct plan *plan, uint32_t rank)
{
    struct walk walk = {.plan = plan, .rank = rank};
    builder_call(plan->builder, rank, plan->init, 0, FIRST_STEP_NS, NO_OPERATIONS);
    for (; walk.step < plan->steps; walk.step++) {
        walk.time = computed_at(plan, rank, walk.step);
        (plan->pattern == SENDRECV ? exchange_blocking : exchange_nonblocking)(&walk);
        call(&walk, plan->reduce, plan->step_starts[walk.step + 1] - CALL_NS,
             OPERATIONS({.kind = RANKLINE_OP_COLLECTIVE,
                         .variant = RANKLINE_ALLREDUCE,
                         .object = BUILDER_WORLD,
                         .peer = RANKLINE_PEER_NONE,
                         .bytes = 8,
                         .received = 8}));
    }
    uint64_t end = plan->step_starts[plan->steps];
    builder_span(plan->builder, rank, FIRST_STEP_NS, end);
    struct rankline_intent intent = {
        .kind = RANKLINE_OP_RECEIVE, .object = BUILDER_WORLD, .peer = (int32_t)neighbour(&walk, rank, 0)};
    if (plan->killed)
        builder_stuck(plan->builder, rank, plan->exchanges[0], end, &intent, 1);
    else
        builder_call(plan->builder, rank, plan->finalize, end, end + COMPUTE_NS, NO_OPERATIONS);
    builder_finish_rank(plan->builder, rank);
}

static void define_sites(struct plan *plan)
{
    struct builder *builder = plan->builder;
    const enum rankline_role message_role = RANKLINE_ROLE_POINT_TO_POINT;
    plan->init = builder_site(builder, "MPI_Init", RANKLINE_ROLE_INIT, "main", "synthetic.c", 10);
    for (uint32_t side = 0; side < 2; side++) {
        plan->receives[side] =
            builder_site(builder, "MPI_Irecv", message_role, "exchange", "synthetic.c", 20 + side);
        plan->sends[side] =
            builder_site(builder, "MPI_Isend", message_role, "exchange", "synthetic.c", 22 + side);
        plan->exchanges[side] =
            builder_site(builder, "MPI_Sendrecv", message_role, "shift", "synthetic.c", 30 + side);
    }
    plan->wait = builder_site(builder, "MPI_Waitall", RANKLINE_ROLE_WAIT, "exchange", "synthetic.c", 24);
    plan->reduce =
        builder_site(builder, "MPI_Allreduce", RANKLINE_ROLE_ALL_TO_ALL, "norm", "synthetic.c", 40);
    plan->finalize = builder_site(builder, "MPI_Finalize", RANKLINE_ROLE_FINALIZE, "main", "synthetic.c", 50);
}

static void place_ranks(const struct plan *plan)
{
    uint32_t host = 0;
    for (uint64_t rank = plan->ranks_per_host; rank < plan->ranks; rank++) {
        char name[32];
        snprintf(name, sizeof name, "node%u", host + 1);
        if (rank % plan->ranks_per_host == 0)
            host =
                builder_host(plan->builder,
                             (struct builder_host){.name = name,
                                                   .offset_ns = (int64_t)jitter(rank, 0, 200, 1000000000000),
                                                   .drift = 1e-6 * ((double)jitter(rank, 0, 201, 41) - 20),
                                                   .round_trip_ns = (uint64_t)2 * LATENCY_NS});
        builder_place(plan->builder, rank, host);
    }
}

static uint64_t positive(struct argp_state *state, const char *text)
{
    char *end;
    double value = strtod(text, &end);
    if (*end || !(value >= 1 && value < 1e15)) argp_error(state, "'%s' is not a count", text);
    return (uint64_t)value;
}

static enum pattern pattern_named(struct argp_state *state, const char *text)
{
    for (enum pattern pattern = HALO; pattern <= IRREGULAR; pattern++)
        if (strcmp(text, pattern_names[pattern]) == 0) return pattern;
    argp_error(state, "there is no pattern '%s'", text);
    return HALO;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    struct plan *plan = state->input;
    switch (key) {
    case 'r': plan->ranks = positive(state, text); break;
    case 'c': plan->calls = positive(state, text); break;
    case 'H': plan->ranks_per_host = positive(state, text); break;
    case 'R': plan->chunk_rows = positive(state, text); break;
    case 'p': plan->pattern = pattern_named(state, text); break;
    case 'P': plan->profile = true; break;
    case 'k': plan->killed = true; break;
    case ARGP_KEY_ARG: plan->directory = text; break;
    case ARGP_KEY_NO_ARGS: argp_usage(state); break;
    default: return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

int main(int count, char **arguments)
{
    static const struct argp_option options[] = {
        {"ranks", 'r', "N", 0, "16 by default", 0},
        {"calls", 'c', "N", 0, "about this many in all; 1e5 by default", 0},
        {"pattern", 'p', "halo|sendrecv|irregular", 0, "how ranks exchange messages", 0},
        {"ranks-per-host", 'H', "N", 0, "64 by default; each host's clock has its own offset and drift", 0},
        {"chunk-rows", 'R', "N", 0, "seal chunks before they are full", 0},
        {"profile", 'P', NULL, 0, "keep totals only", 0},
        {"killed", 'k', NULL, 0, "end in a deadlock and a kill", 0},
        {0}};
    static const struct argp parser = {.options = options,
                                       .parser = parse_option,
                                       .args_doc = "DIR",
                                       .doc = "Writes a synthetic recording."};
    struct plan plan = {.ranks = 16, .calls = 100000, .ranks_per_host = 64};
    argp_parse(&parser, count, arguments, 0, NULL, &plan);
    plan.builder = builder_create(plan.directory, plan.ranks);
    builder_configure(
        plan.builder,
        (struct builder_options){.profile = plan.profile, .tick = TICK_NS, .chunk_rows = plan.chunk_rows});
    place_ranks(&plan);
    builder_command(plan.builder, (const char *[]){"./synthetic", pattern_names[plan.pattern]}, 2);
    define_sites(&plan);
    plan_steps(&plan);
    for (uint32_t rank = 0; rank < plan.ranks; rank++) write_rank(&plan, rank);
    builder_destroy(plan.builder);
    free(plan.step_starts);
    return 0;
}
