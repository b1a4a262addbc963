/* Lays out a folded run of failed polls. The times of the single polls were not kept, so the polls of each
 * site become one interval, as long as their time inside, and these follow one another at the run's end. A
 * viewer's sum of time in a function is then right, and it never counts a call that was not made. */
#ifndef POLLS_H
#define POLLS_H

#include <rankline/reader.h>

/* Whether the run is one poll, which is shown as the plain call that it was. */
static inline bool polls_are_single(const struct rankline_call *run)
{
    return run->operation_count == 1 && run->operations->count == 1;
}

struct polls_layout {
    uint64_t at, end;
    double scale; /* below 1 if a window has cut the run */
};

static inline struct polls_layout polls_lay_out(const struct rankline_call *run)
{
    double inside = 0, span = (double)(run->end - run->start);
    for (uint32_t i = 0; i < run->operation_count; i++) inside += (double)run->operations[i].inside;
    if (inside >= span) return (struct polls_layout){run->start, run->end, inside > 0 ? span / inside : 1};
    return (struct polls_layout){run->end - (uint64_t)inside, run->end, 1};
}

/* The interval of the run's next operation. */
static inline struct rankline_span polls_place(struct polls_layout *layout,
                                               const struct rankline_operation *polls)
{
    uint64_t start = layout->at;
    double length = (double)polls->inside * layout->scale;
    layout->at = length < (double)(layout->end - start) ? start + (uint64_t)length : layout->end;
    return (struct rankline_span){start, layout->at};
}

#endif
