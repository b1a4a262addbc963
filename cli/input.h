/* The recording that a subcommand reads: its argument, the options that choose a part of it, and opening it.
 */
#ifndef INPUT_H
#define INPUT_H

#include <argp.h>
#include <err.h>
#include <rankline/reader.h>
#include <stdlib.h>

struct input {
    const char *directory;
    struct rankline_selection selection;
};

/* Parsers to list among a subcommand's argp children. On ARGP_KEY_INIT, point state->child_inputs[i] at a
 * struct input, which they fill in whole. */
extern const struct argp input_parser;     /* one DIR, --from, --to and --ranks */
extern const struct argp directory_parser; /* one DIR alone */

/* Opens the recording, or says why not and ends the command with EXIT_FAILURE. */
static inline struct rankline_recording *input_open(const struct input *input)
{
    struct rankline_error error;
    struct rankline_recording *recording = rankline_open(input->directory, &input->selection, &error);
    if (!recording) errx(EXIT_FAILURE, "%s", error.text);
    return recording;
}

#endif
