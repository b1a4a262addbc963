/* What the parts of the reader share: an open recording as the reader itself sees it. Opening goes through
 * these steps, each in its own file:
 *
 *   log_scan, live_scan   one rank's files as frames, in the rank's own numbers and clock counts
 *   rank_load             that rank's notes and chunks, added to the recording through definitions
 *   site_names            addresses become names, and sites with equal names become one
 *   clock_map             one timeline
 *   rank_settle           times in nanoseconds, endings, positions, and the check of the selected chunks
 */
#ifndef READING_H
#define READING_H

#include "frame.h"
#include "must.h"
#include "order.h"
#include "table.h"
#include <limits.h>
#include <rankline/reader.h>

/* Sizes in a file are never trusted. docs/reader.md lists these limits. */
enum {
    RANK_LIMIT = 1 << 21,
    GROUP_MEMBER_LIMIT = 1 << 27, /* in all distinct groups together */
    FACT_LIMIT = 1024,            /* of the run, of a host or of a rank */
    STACK_LIMIT = 1024,
    DIMENSION_LIMIT = 255,
    DAMAGES_PER_RANK = 16
};

/* A frame at `offset` in its rank's log, or made from the live file and kept in `memory`. */
struct stored_frame {
    struct frame_header header;
    uint64_t offset; /* of the payload */
    const void *memory;
    struct rankline_span span; /* of a chunk, in nanoseconds, once its rank is settled */
    bool checked; /* a selected chunk whose checksum held on opening, so it is not in the damage */
};

struct stored_frames {
    struct stored_frame *items;
    size_t count, capacity;
};

/* A rank's own numbers as the recording's. */
struct numbering {
    uint32_t *items;
    size_t count, capacity;
};

static inline uint32_t numbering_get(const struct numbering *numbering, uint64_t own)
{
    return own < numbering->count ? numbering->items[own] : 0;
}

/* Clock counts as nanoseconds since the run began: a line through (count, time). */
struct clock_line {
    uint64_t count;
    int64_t time;
    int64_t slope; /* with SLOPE_BITS bits after the point */
};
enum { SLOPE_BITS = 50 };
#define TIME_LIMIT ((int64_t)1 << 62)

static inline __int128 clock_line_unbounded(const struct clock_line *line, uint64_t count)
{
    return line->time + ((__int128)(int64_t)(count - line->count) * line->slope >> SLOPE_BITS);
}

static inline uint64_t clock_line_time(const struct clock_line *line, uint64_t count)
{
    __int128 time = clock_line_unbounded(line, count);
    return time < 0 ? 0 : time > TIME_LIMIT ? TIME_LIMIT : (uint64_t)time;
}

static inline uint64_t clock_line_duration(const struct clock_line *line, uint64_t counts)
{
    unsigned __int128 half = (uint64_t)1 << (SLOPE_BITS - 1);
    unsigned __int128 time = ((unsigned __int128)counts * (uint64_t)line->slope + half) >> SLOPE_BITS;
    return time > TIME_LIMIT ? TIME_LIMIT : (uint64_t)time;
}

/* All that the ranks on one clock noted about it. */
struct shared_clock {
    bool cycle_counter;
    uint32_t anchor_count, offset_count;
    struct note_anchor first_anchor, last_anchor;
    struct note_offset first_offset, last_offset;
    uint64_t earliest; /* count at which any of its ranks did anything, or UINT64_MAX */
    struct clock_line line;
    uint64_t uncertainty;
};

struct fact_list {
    struct rankline_fact *items;
    size_t count, capacity;
};

struct rank_source {
    bool readable;
    bool alive; /* its process is running on this host */
    bool local; /* it ran on this host, since its last boot */
    bool has_state, has_totals;
    uint32_t clock, damage_count;
    struct rank_state state;
    uint64_t last_seen; /* clock count */
    struct numbering sites, objects, regions, metrics;
    struct stored_frames chunks; /* by stream, then in order */
    struct stored_frame totals;
    ARRAY(struct rankline_span) pauses;
    ARRAY(struct rankline_leaked) leaks;
    struct fact_list facts;
};

/* What a slot of the live file says of its thread: in the rank's numbers until the rank is settled. */
struct last_sight {
    struct rankline_position position;
    uint64_t call_start;
    struct rankline_intent *intents;
    struct rankline_open_region *regions;
};

struct stream_source {
    size_t first_chunk, chunk_count;
    struct last_sight *sight; /* or NULL */
};

/* A return address or sampled instruction in a module. */
struct code_address {
    struct rankline_frame frame;
    bool sampled, named;
};

/* A site as the ranks know it, before equal source lines are merged. */
struct address_site {
    uint32_t function, frame_count;
    size_t first_frame; /* in `site_addresses` */
};

struct module_source {
    uint64_t identity;
    uint64_t file_size, file_time_ns;
};

/* Finds a world rank in a group: by arithmetic if `stride` is not 0, else in `sorted`. */
struct group_index {
    int32_t first, stride;
    const struct group_place {
        int32_t world_rank, rank;
    } * sorted;
};

struct known_number {
    uint64_t key;
    uint32_t number; /* plus 1 */
};

struct known_text {
    uint64_t key;
    const char *text;
};

struct reading {
    struct rankline_recording public; /* first, so that one pointer serves for both */
    int folder;                       /* raw/ */
    uint64_t boot_identity;           /* of this process */
    struct encoder *encoder;          /* for the rows of live files */
    struct rankline_error refusal;    /* set when the recording must not be read at all */
    uint64_t run;
    uint64_t launcher_unix_ns;
    size_t group_members;

    struct rankline_rank *ranks;
    struct rank_source *rank_sources;
    ARRAY(struct rankline_stream) streams;
    ARRAY(struct stream_source) stream_sources;
    ARRAY(struct rankline_host) hosts;
    ARRAY(struct fact_list) host_facts;
    ARRAY(struct shared_clock) clocks;
    ARRAY(struct rankline_function) functions;
    ARRAY(struct rankline_module) modules;
    ARRAY(struct module_source) module_sources;
    ARRAY(struct code_address) addresses;
    ARRAY(struct address_site) address_sites;
    struct numbering site_addresses;
    ARRAY(struct rankline_site) sites;
    ARRAY(struct rankline_group) groups;
    ARRAY(struct group_index) group_indexes;
    ARRAY(struct rankline_object) objects;
    ARRAY(struct rankline_region) regions;
    ARRAY(struct rankline_metric) metrics;
    ARRAY(struct rankline_damage) damages;
    ARRAY(const char *) arguments;
    struct fact_list facts;

    TABLE(struct known_number) numbers;
    TABLE(struct known_text) texts;
    ARRAY(void *) owned;
};

static inline const struct reading *reading_of(const struct rankline_recording *recording)
{
    return (const struct reading *)recording;
}

static inline const struct clock_line *reading_clock(const struct reading *reading, uint32_t rank)
{
    return &reading->clocks.items[reading->rank_sources[rank].clock].line;
}

/* Whether the selection leaves out some of the run's time. */
static inline bool reading_has_window(const struct reading *reading)
{
    return reading->public.selection.from > 0 || reading->public.selection.to < reading->public.end;
}

/* Memory that lasts as long as the recording: a copy of `bytes`, or zeros if that is NULL. */
void *reading_keep(struct reading *reading, const void *bytes, size_t size);
/* A lasting copy of `text`, one for all that are equal. */
const char *reading_text(struct reading *reading, const char *text);

/* The tables whose entries are found again by a digest of what defines them. */
enum numbered {
    NUMBERED_HOST,
    NUMBERED_CLOCK,
    NUMBERED_FUNCTION,
    NUMBERED_MODULE,
    NUMBERED_ADDRESS,
    NUMBERED_ADDRESS_SITE,
    NUMBERED_SITE,
    NUMBERED_GROUP,
    NUMBERED_OBJECT,
    NUMBERED_REGION,
    NUMBERED_METRIC
};
/* The number that `digest` was given before. If it is new, it is given `next`, which the caller then adds. */
uint32_t reading_number(struct reading *reading, enum numbered table, uint64_t digest, size_t next);

/* Notes damage to a rank's file, such as "log". `lost` is in clock counts until the rank is settled; an end
 * of UINT64_MAX is the end of the run. The text follows the file's name. */
__attribute__((format(printf, 5, 6))) void reading_damage(struct reading *reading, uint32_t rank,
                                                          const char *file, struct rankline_span lost,
                                                          const char *format, ...);
#define WHOLE_RUN ((struct rankline_span){0, UINT64_MAX})
#define NO_TIME ((struct rankline_span){0, 0})

/* Says why the recording cannot be read, unless a reason is known already. */
__attribute__((format(printf, 2, 3))) void reading_refuse(struct reading *reading, const char *format, ...);
/* Refuses the recording if a file of it has a later format than ours. True if so. */
bool reading_refuse_version(struct reading *reading, unsigned version);

/* An open regular file. `descriptor` is -1, with errno set, if there is none. */
struct raw_file {
    int descriptor;
    uint64_t size, time_ns;
};
/* Never blocks on a pipe or a device. `folder` is as for openat. */
struct raw_file raw_open(int folder, const char *name);
struct raw_file raw_open_rank(const struct reading *reading, uint32_t rank, const char *suffix);
/* False unless all of it was read. */
bool raw_read(const struct raw_file *file, uint64_t offset, void *to, size_t size);
void raw_close(struct raw_file *file);

#endif
