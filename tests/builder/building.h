/* What the builder's files share. */
#ifndef BUILDING_H
#define BUILDING_H

#include "builder.h"
#include "fold.h"
#include "frame.h"
#include "must.h"

struct built_site {
    char *function;
    enum rankline_role role;
    uint32_t frame_count;
    struct note_frame *frames;
};

struct built_object {
    struct note_object note; /* with the builder's numbers */
    ARRAY(struct note_run) runs;
    ARRAY(struct note_dimension) dimensions;
    char *name;
    uint32_t size;
};

struct built_name {
    char *name, *unit;
    uint32_t detail; /* a region's parent; whether a metric accumulates */
};

struct built_stream {
    uint32_t rank, own_number, thread, kind;
    uint32_t sequence, row_count, next_flags;
    struct bytes rows;
    struct live_slot *slot; /* without its rows; NULL unless it is stuck or has open regions */
};

enum defined { DEFINED_SITE, DEFINED_OBJECT, DEFINED_REGION, DEFINED_METRIC, DEFINED_COUNT };

struct built_number {
    uint64_t key;
    uint32_t number, ordinal;
};

/* Rank 0 defines everything in order, and the others only what they use, under numbers of their own. */
struct built_rank {
    bool begun, finished, has_span, filtered;
    uint32_t host, note_sequence, noted_streams;
    enum rankline_ending ending;
    struct rank_state state;
    struct rankline_span span;
    uint64_t last_time;
    struct bytes notes;
    struct fold fold;
    ARRAY(uint32_t) streams;
    TABLE(struct built_number) numbers;
    uint32_t defined[DEFINED_COUNT];
};

struct builder {
    char *directory;
    int folder; /* raw/ */
    bool temporary, finished;
    struct builder_options options;
    uint32_t rank_count;
    uint64_t clock_errors; /* of all hosts together */
    struct built_rank *ranks;
    ARRAY(struct builder_host) hosts;
    ARRAY(struct built_stream) streams;
    ARRAY(struct built_site) sites; /* these four from number 1 */
    ARRAY(struct built_object) objects;
    ARRAY(struct built_name) regions;
    ARRAY(struct built_name) metrics;
    TABLE(struct built_number) known;
    struct bytes names;
    struct encoder *encoder;
    struct note_module module;
    char *module_path;
};

/* What a rank's clock reads at a true time, and how many counts a duration has. */
uint64_t building_count(const struct builder *builder, uint32_t rank, uint64_t time);
uint64_t building_duration(const struct builder *builder, uint32_t rank, uint64_t duration);

/* Adds a note to a rank, after its first ones. */
void building_note(struct builder *builder, uint32_t rank, enum note_type type, const struct piece *pieces,
                   size_t count);

/* A rank's own number for one of the builder's, which is defined on the rank if it is new. */
uint32_t building_own(struct builder *builder, uint32_t rank, enum defined what, uint32_t number);
void building_define_all(struct builder *builder, uint32_t rank);
void building_free_definitions(struct builder *builder);

/* Writes a stream's open chunk to the log, or folds it. */
void building_seal(struct builder *builder, struct built_stream *stream);

#endif
