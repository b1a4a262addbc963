#include "timeline_grid.h"
#include "must.h"
#include <math.h>
#include <sys/param.h>

enum {
    ROW_LIMIT = 1024,
    CELL_LIMIT = 1 << 21,
    FEWEST_SLICES = 1 << 11,
    MOST_SLICES = 1 << 16,
    COARSE = 8, /* fine slices in one of the overview's */
    OVERALL_SLICES = 1 << 13,
    CLOSE_UP_LIMIT = 4,
    CLOSE_UP_PARTS = 64 /* a close-up is one of this many parts of the run */
};

/* Boyer and Moore's vote finds a site that has the majority, in constant space. */
struct vote {
    uint32_t site;
    float lead;
};

struct sums {
    float time[TIMELINE_LAYERS];
    struct vote call;
};

struct timeline_grid {
    uint64_t start, end, slice;
    uint32_t slice_count; /* a power of two */
    uint32_t lane_count, row_count, lanes_per_row;
    struct sums *sums;    /* slice by slice, so that the replay, which goes by time, stays in the cache */
    struct vote *samples; /* at the overview's resolution */
};

struct timeline_grid *grid_create(const struct timeline *timeline, uint64_t rows)
{
    struct timeline_grid *grid = must(calloc(1, sizeof *grid));
    grid->start = timeline->start;
    grid->end = timeline->end;
    grid->lane_count = timeline->lanes.count;
    grid->lanes_per_row = howmany(grid->lane_count, ROW_LIMIT);
    grid->row_count = howmany(grid->lane_count, grid->lanes_per_row);
    /* Beyond a few slices for each call, more would add only size. */
    uint64_t wanted = MIN(MIN(MOST_SLICES, CELL_LIMIT / grid->row_count), 4 * rows / grid->lane_count);
    for (grid->slice_count = FEWEST_SLICES; 2 * (uint64_t)grid->slice_count <= wanted;)
        grid->slice_count *= 2;
    grid->slice = (grid->end - grid->start - 1) / grid->slice_count + 1;
    size_t cells = (size_t)grid->row_count * grid->slice_count;
    grid->sums = must(calloc(cells, sizeof *grid->sums));
    grid->samples = must(calloc(cells / COARSE, sizeof *grid->samples));
    return grid;
}

static void cast(struct vote *vote, uint32_t site, float weight)
{
    vote->lead += vote->site == site ? weight : -weight;
    if (vote->lead < 0) *vote = (struct vote){site, -vote->lead};
}

/* Makes a stretch's times relative to the grid, and cuts it to fit. False if nothing is left. */
static bool clip(const struct timeline_grid *grid, struct timeline_stretch *stretch)
{
    uint64_t start = MAX(stretch->start, grid->start), end = MIN(stretch->end, grid->end);
    stretch->start = start - grid->start;
    stretch->end = end - grid->start;
    return start < end;
}

void grid_add(struct timeline_grid *grid, struct timeline_stretch stretch, enum timeline_layer layer,
              float weight, uint32_t site)
{
    if (!clip(grid, &stretch)) return;
    uint64_t slice = stretch.start / grid->slice;
    struct sums *sums = grid->sums + slice * grid->row_count + stretch.lane / grid->lanes_per_row;
    for (uint64_t at = stretch.start, edge = (slice + 1) * grid->slice; at < stretch.end;
         sums += grid->row_count) {
        float time = (float)(int64_t)(MIN(edge, stretch.end) - at);
        sums->time[layer] += weight * time;
        if (site) cast(&sums->call, site, time);
        at = edge;
        edge += grid->slice;
    }
}

void grid_add_sample(struct timeline_grid *grid, struct timeline_stretch stretch, uint32_t site)
{
    if (!clip(grid, &stretch)) return;
    struct vote *row =
        grid->samples + (size_t)(stretch.lane / grid->lanes_per_row) * grid->slice_count / COARSE;
    uint64_t width = grid->slice * COARSE;
    for (uint64_t slice = stretch.start / width; slice <= (stretch.end - 1) / width; slice++)
        cast(&row[slice], site, 1);
}

/* A rectangle of the grid. */
struct block {
    uint32_t row, row_count, slice, slice_count;
};

static struct timeline_cell merge(const struct timeline_grid *grid, struct block block)
{
    struct sums total = {0};
    for (size_t slice = block.slice; slice < block.slice + block.slice_count; slice++) {
        const struct sums *first = grid->sums + slice * grid->row_count + block.row;
        for (const struct sums *sums = first; sums < first + block.row_count; sums++) {
            for (int layer = 0; layer < TIMELINE_LAYERS; layer++) total.time[layer] += sums->time[layer];
            cast(&total.call, sums->call.site, sums->call.lead);
        }
    }
    uint32_t lanes =
        MIN(block.row_count * grid->lanes_per_row, grid->lane_count - block.row * grid->lanes_per_row);
    float scale = 100 / ((float)lanes * (float)block.slice_count * (float)grid->slice);
    struct timeline_cell cell = {.site = total.call.site};
    for (int layer = 0; layer < TIMELINE_LAYERS; layer++)
        cell.percent[layer] = (uint8_t)lrintf(MAX(0, MIN(100, total.time[layer] * scale)));
    if (block.row_count == 1)
        cell.sample_site = grid->samples[((size_t)block.row * grid->slice_count + block.slice) / COARSE].site;
    return cell;
}

/* Merges `slice_count` columns of blocks like `first`. */
static struct timeline_summary summarise(const struct timeline_grid *grid, struct block first,
                                         uint32_t slice_count)
{
    struct timeline_summary summary = {.start = grid->start + first.slice * grid->slice,
                                       .slice = first.slice_count * grid->slice,
                                       .slice_count = slice_count,
                                       .row_count = grid->row_count / first.row_count,
                                       .lanes_per_row = grid->lanes_per_row * first.row_count};
    summary.cells = must(calloc((size_t)summary.row_count * slice_count, sizeof *summary.cells));
    struct block block = first;
    for (size_t slice = 0; slice < slice_count; slice++, block.slice += block.slice_count)
        for (size_t row = 0; row < summary.row_count; row++) {
            block.row = row * block.row_count;
            summary.cells[row * slice_count + slice] = merge(grid, block);
        }
    return summary;
}

static void add_close_up(const struct timeline_grid *grid, struct timeline *timeline, uint64_t time)
{
    ARRAY_EACH(other, &timeline->close_ups)
        if (time - other->start < other->slice * other->slice_count) return;
    uint32_t count = grid->slice_count / CLOSE_UP_PARTS;
    uint64_t middle = (MAX(time, grid->start) - grid->start) / grid->slice;
    uint32_t first = MIN(MAX(middle, count / 2) - count / 2, grid->slice_count - count);
    *must(array_push(&timeline->close_ups)) = summarise(grid, (struct block){0, 1, first, 1}, count);
}

void grid_finish(struct timeline_grid *grid, struct timeline *timeline)
{
    uint32_t overall = MIN(grid->slice_count, OVERALL_SLICES);
    timeline->overall =
        summarise(grid, (struct block){0, grid->row_count, 0, grid->slice_count / overall}, overall);
    timeline->overview = summarise(grid, (struct block){0, 1, 0, COARSE}, grid->slice_count / COARSE);
    ARRAY_EACH(moment, &timeline->moments)
        if (!timeline->whole && timeline->close_ups.count < CLOSE_UP_LIMIT)
            add_close_up(grid, timeline, moment->end);
    free(grid->sums);
    free(grid->samples);
    free(grid);
}
