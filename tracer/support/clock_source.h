/* Whether the processor's cycle counter is fit to time calls: it is if the kernel keeps its own time by it.
 */
#ifndef CLOCK_SOURCE_H
#define CLOCK_SOURCE_H

#include "process.h"
#include <stdbool.h>
#include <string.h>

static inline bool kernel_trusts_cycles(void)
{
    char source[32];
    read_short_file("/sys/devices/system/clocksource/clocksource0/current_clocksource", source,
                    sizeof source);
    return strcmp(source, "tsc\n") == 0 || strcmp(source, "arch_sys_counter\n") == 0;
}

#endif
