/* Writes synthetic recordings through the real encoder, for tests and benchmarks whose right answers must be
 * known by construction. Times are true nanoseconds since the run began, and the reader gives them back
 * exactly (to a few nanoseconds on a host that drifts). The numbers of sites, objects, regions and metrics
 * are also those that the reader gives. Any failure ends the program.
 *
 *     struct builder *builder = builder_create(NULL, 2);
 *     uint32_t send = builder_site(builder, "MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, "main", "app.c", 12);
 *     builder_call(builder, 0, send, 1000, 1500,
 *                  OPERATIONS({.kind = RANKLINE_OP_SEND, .object = BUILDER_WORLD, .peer = 1, .bytes = 8}));
 *     struct rankline_recording *recording = builder_open(builder, NULL);
 *     ...
 *     rankline_close(recording);
 *     builder_destroy(builder);
 */
#ifndef BUILDER_H
#define BUILDER_H

#include <rankline/reader.h>

/* MPI_COMM_WORLD, which every recording has. */
enum { BUILDER_WORLD = 1 };

/* A NULL `directory` means a temporary one, which builder_destroy removes. */
struct builder *builder_create(const char *directory, uint32_t rank_count);
const char *builder_directory(const struct builder *builder);
/* Writes what is left. Nothing can be added afterwards. */
void builder_finish(struct builder *builder);
/* Finishes, and opens the recording. `selection` may be NULL. */
struct rankline_recording *builder_open(struct builder *builder, const struct rankline_selection *selection);
/* Finishes, and frees the builder. */
void builder_destroy(struct builder *builder);

/* The run as a whole. Set these, and place ranks on hosts, before anything else. */

struct builder_options {
    bool profile;        /* keep totals only */
    bool no_mpi;         /* as under --no-mpi */
    uint32_t tick;       /* in nanoseconds; 0 means 1 */
    uint32_t chunk_rows; /* seal a chunk after this many rows; 0 for when it is full */
    uint64_t run;        /* the run's identity; 0 for a fixed one */
};
void builder_configure(struct builder *builder, struct builder_options options);

/* A host whose clock reads offset_ns + t * (1 + drift) at true time t. The tracer's measurement of that is
 * off by `error_ns`, and has a round trip of `round_trip_ns`. Host 0, "node0", is there from the start with a
 * true clock, and has every rank that is not placed elsewhere. Keep rank 0 on it. */
struct builder_host {
    const char *name;
    int64_t offset_ns;
    double drift;
    int64_t error_ns;
    uint64_t round_trip_ns;
    uint32_t reference_rank; /* the lower rank, on another host, that it compares clocks with */
};
uint32_t builder_host(struct builder *builder, struct builder_host host);
void builder_place(struct builder *builder, uint32_t rank, uint32_t host);

/* Definitions. Asking twice for the same site or region gives the same number. */

void builder_command(struct builder *builder, const char *const *arguments, size_t count);
enum builder_scope { BUILDER_OF_RUN, BUILDER_OF_HOST, BUILDER_OF_RANK };
void builder_fact(struct builder *builder, enum builder_scope scope, uint32_t rank, const char *key,
                  const char *value);

uint32_t builder_site(struct builder *builder, const char *function, enum rankline_role role,
                      const char *caller, const char *file, uint32_t line);
/* A site with several frames, the caller first. Their modules and offsets are made up. */
uint32_t builder_stack(struct builder *builder, const char *function, enum rankline_role role,
                       const struct rankline_frame *frames, uint32_t frame_count);

/* With no members, it has the groups of its parent, or none. */
struct builder_object {
    enum rankline_object_kind kind;
    const char *name;
    uint32_t parent, site;
    const int32_t *members, *remote_members;
    uint32_t member_count, remote_count;
    const uint32_t *dimensions; /* of a periodic Cartesian topology */
    uint32_t dimension_count;
};
uint32_t builder_object(struct builder *builder, struct builder_object object);
uint32_t builder_region(struct builder *builder, const char *name, uint32_t parent);
uint32_t builder_metric(struct builder *builder, const char *name, const char *unit, bool accumulates);

/* Calls. A rank's number is also the number of the stream of its thread 0; builder_stream adds others. Add
 * each stream's calls in order; streams may take turns in any way. */

uint32_t builder_stream(struct builder *builder, uint32_t rank, enum rankline_stream_kind kind,
                        uint32_t thread);

/* Expand to the two arguments `operations, count`. */
#define OPERATIONS(...)                                                                                      \
    (const struct rankline_operation[]){__VA_ARGS__},                                                        \
        sizeof((const struct rankline_operation[]){__VA_ARGS__}) / sizeof(struct rankline_operation)
#define NO_OPERATIONS NULL, 0

/* Fills in each operation's size_class, and the ordinal of a COLLECTIVE, where they are 0. A call whose first
 * operation is RANKLINE_OP_POLLS becomes a run of polls. */
void builder_call(struct builder *builder, uint32_t stream, uint32_t site, uint64_t start, uint64_t end,
                  const struct rankline_operation *operations, size_t count);
/* Gives the stream's next call these rankline_call_flag bits as well. */
void builder_flag_next(struct builder *builder, uint32_t stream, unsigned flags);

/* The life of a rank. By default it ends cleanly, and its application time runs from 0 to its last call's
 * end. */

void builder_span(struct builder *builder, uint32_t rank, uint64_t start, uint64_t end);
void builder_pause(struct builder *builder, uint32_t rank, uint64_t start, uint64_t end);
/* MPI_Pcontrol(2). Call it between the calls that it falls between. */
void builder_reset(struct builder *builder, uint32_t rank, uint64_t time);
void builder_leak(struct builder *builder, uint32_t rank, struct rankline_leaked leak);
void builder_trouble(struct builder *builder, uint32_t rank, uint32_t troubles, int error_number);

/* Any ending. All but a clean one leave the last rows in a live file. RANKLINE_RUNNING holds while this
 * process lives, and RANKLINE_MISSING, which is not for rank 0, leaves no files. */
void builder_ending(struct builder *builder, uint32_t rank, enum rankline_ending ending, int status);
/* Leaves a stream inside a call that began at `since`, or polling at `site` if its last call was a run of
 * polls that ended later. Its rank counts as killed, unless it is given another ending. */
void builder_stuck(struct builder *builder, uint32_t stream, uint32_t site, uint64_t since,
                   const struct rankline_intent *intents, size_t count);
/* Leaves a region open on a stream of a rank that does not end cleanly. Outermost first. */
void builder_leave_open(struct builder *builder, uint32_t stream, struct rankline_open_region region);
/* `rankline run` saw the job end at this time. */
void builder_launcher(struct builder *builder, int status, int signal, uint64_t time);

/* Writes out all of a rank and frees its memory, so that large recordings can be made a rank at a time. */
void builder_finish_rank(struct builder *builder, uint32_t rank);

#endif
