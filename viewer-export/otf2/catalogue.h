/* Gives OTF2's numbers to what a recording defines. Every process of a team arrives at the same numbers
 * before any event is written, so the archive needs no mapping tables. */
#ifndef CATALOGUE_H
#define CATALOGUE_H

#include "array.h"
#include "feed.h"
#include "otf2_export.h"
#include "table.h"
#include <otf2/otf2.h>

#define UNDEFINED OTF2_UNDEFINED_UINT32

enum attribute {
    ATTRIBUTE_SITE,
    ATTRIBUTE_STACK,
    ATTRIBUTE_CALLS,
    ATTRIBUTE_INSIDE,
    ATTRIBUTE_CONTINUES,
    ATTRIBUTE_UNFINISHED,
    ATTRIBUTE_PEER,
    ATTRIBUTE_TAG,
    ATTRIBUTE_BYTES,
    ATTRIBUTE_COMMUNICATOR,
    ATTRIBUTE_COUNT
};

/* Regions that stand for no function of the program. */
enum extra_region { EXTRA_POLLING, EXTRA_CONTINUED, EXTRA_INHERITED, EXTRA_PROGRAM };

/* The first groups. Those of `catalogue.groups` follow. */
enum { GROUP_LOCATIONS, GROUP_SELF, FIRST_LISTED_GROUP };

struct site_entry {
    enum rankline_role role;
    OTF2_RegionRef region;
    OTF2_SourceCodeLocationRef place;
    OTF2_StringRef stack; /* if it has several frames */
};

struct object_entry {
    OTF2_CommRef communicator; /* itself, or the one that a window or file is on */
    uint32_t handle;           /* of a window or file */
    OTF2_GroupRef group, other_group;
    bool defines_communicator; /* else it shares that of an earlier object */
    bool has_lifetime;         /* events say when it is made and freed */
    bool joined;               /* an inter-communicator that is written as one group */
};

/* World ranks. Processes of other jobs are left out. */
struct group_entry {
    uint32_t size;
    uint64_t *members;
};

struct numbered {
    uint64_t key; /* a digest */
    uint32_t number;
};

struct catalogue {
    const struct feed *feed;
    const struct rankline_recording *recording;
    enum otf2_viewer viewer;
    bool world_peers; /* events name world ranks, not ranks in the communicator */
    bool metrics;     /* not for ViTE, which would draw them over the calls, nor for Scalasca */
                      /* String 0 is empty. The words of the command follow, then the stacks. */
    uint32_t word_count, string_count;
    struct site_entry *sites;
    struct object_entry *objects;
    OTF2_RegionRef *function_regions, *user_regions, first_extra_region;
    ARRAY(struct group_entry) groups;
    TABLE(struct numbered) group_numbers;
    /* For each of the recording's groups that has processes of other jobs: its ranks without them. */
    uint32_t **closed_ranks;
};

/* Collective over `team`. This process surveys the ranks of `share`, if the program makes that necessary. */
struct share {
    uint32_t first, end;
};
struct catalogue *catalogue_make(const struct feed *feed, enum otf2_viewer viewer, const struct team *team,
                                 struct share share);
void catalogue_free(struct catalogue *catalogue);

/* The group with these world ranks, in this order; or UNDEFINED. */
OTF2_GroupRef catalogue_find_group(const struct catalogue *catalogue, const uint64_t *members, size_t size);

/* How events on `object` name a world rank; UNDEFINED if it is no member. */
uint32_t catalogue_peer(const struct catalogue *catalogue, uint32_t object, int32_t world_rank);

static inline OTF2_LocationRef location_of(const struct rankline_stream *stream)
{
    return (uint64_t)stream->thread << 32 | stream->rank;
}

#endif
