#include "totals.h"

#include <math.h>

void tally_add(struct tally *tally, struct tally more)
{
    tally->sum += more.sum;
    if (!more.count) return;
    if (!tally->count || more.minimum < tally->minimum) tally->minimum = more.minimum;
    if (more.maximum > tally->maximum) tally->maximum = more.maximum;
    tally->count += more.count;
}

void spread_add(struct spread *spread, uint32_t rank, uint64_t value)
{
    if (!spread->ranks || value < spread->minimum) {
        spread->minimum = value;
        spread->minimum_rank = rank;
    }
    if (!spread->ranks || value > spread->maximum) {
        spread->maximum = value;
        spread->maximum_rank = rank;
    }
    spread->ranks++;
    spread->sum += value;
    /* Welford's update, which stays exact where a sum of squares would cancel. */
    double distance = (double)value - spread->mean;
    spread->mean = (double)spread->sum / spread->ranks;
    spread->squares += distance * ((double)value - spread->mean);
}

double spread_deviation(const struct spread *spread)
{
    return spread->ranks > 1 && spread->squares > 0 ? sqrt(spread->squares / (spread->ranks - 1)) : 0;
}

uint64_t size_class_lowest(unsigned size_class)
{
    return size_class ? UINT64_C(1) << (size_class - 1) : 0;
}

uint64_t size_class_highest(unsigned size_class)
{
    return size_class ? 2 * size_class_lowest(size_class) - 1 : 0;
}
