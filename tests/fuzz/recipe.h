/* The fuzzer's input: a recipe for the files of a recording. Checksums and zstd would stop nearly every
 * mutation at the door, so a recipe has the frames unpacked, and they are packed after the mutation. */
#ifndef RECIPE_H
#define RECIPE_H

#include <stdint.h>

static const char *const recipe_files[] = {"0.log",  "1.log",  "2.log",        "0.live",
                                           "1.live", "2.live", "launcher.log", "names"};

enum step_kind {
    STEP_FRAME,  /* appends a frame: its header, `place` bytes as they are, and the rest packed */
    STEP_PATCH,  /* writes the bytes at `place` */
    STEP_RESIZE, /* to `place` bytes */
    STEP_KIND_COUNT
};

/* `size` bytes follow it. */
struct step {
    uint8_t kind, file;
    uint16_t size;
    uint32_t place;
};

#endif
