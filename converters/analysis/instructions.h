/* What the processor was doing at each CPU sample, judged from the machine code around the sampled address,
 * for x86-64 and AArch64. It needs no hardware counters and no binaries: the code is kept in the recording.
 */
#ifndef INSTRUCTIONS_H
#define INSTRUCTIONS_H

#include <rankline/reader.h>

enum instruction_class {
    INSTRUCTION_UNKNOWN, /* no code was kept, or it is another processor's; leave these out of the shares */
    INSTRUCTION_SCALAR,  /* arithmetic on one number, floating-point or integer */
    INSTRUCTION_VECTOR,
    INSTRUCTION_MEMORY,
    INSTRUCTION_OTHER, /* branches, comparisons, moves between registers */
    INSTRUCTION_CLASS_COUNT
};

/* What the method cannot tell, for outputs to say beside the shares. */
#define INSTRUCTIONS_CAVEAT                                                                                  \
    "These shares come from the instructions that samples interrupted, not from counters. They show what "   \
    "kind of "                                                                                               \
    "instruction the time went to, not cache misses, vector width or FLOPS. Arithmetic that waits for an "   \
    "operand "                                                                                               \
    "from memory counts as arithmetic."

/* The class of each of the recording's sites: unknown for all but samples. The caller frees the result. */
enum instruction_class *instructions_classify(const struct rankline_recording *recording);

#endif
