/* How a file of this folder becomes a subcommand of `rankline`. Its argp parser is the one declaration of its
 * options, from which --help, the man page and the shell completion all come:
 *
 *   static const struct argp parser = {options, parse_option, "DIR", "What it does.\vMore, below the
 * options."}; static int dump(int count, char **arguments) { argp_parse(&parser, count, arguments, 0, NULL,
 * &request); } SUBCOMMAND(.name = "dump", .summary = "print calls as text", .parser = &parser, .run = dump)
 *
 * Report wrong usage with argp_error, which exits with EXIT_USAGE, and anything else with warnx or errx. */
#ifndef SUBCOMMAND_H
#define SUBCOMMAND_H

#include <argp.h>
#include <stdbool.h>
#include <stdlib.h>

/* EXIT_SUCCESS: there is a result, if only from a partial recording. EXIT_FAILURE: there is none. */
enum { EXIT_USAGE = 2 };

struct subcommand {
    const char *name;
    const char *summary; /* for the list in `rankline --help`; NULL keeps it out of lists and manuals */
    const struct argp *parser;
    int (*run)(int count, char **arguments); /* arguments[0] is "rankline NAME"; returns the exit status */
    struct subcommand *next;
};

/* All of them, by name. */
extern struct subcommand *subcommands;
void subcommand_add(struct subcommand *subcommand);

#define SUBCOMMAND(...)                                                                                      \
    __attribute__((constructor)) static void add_subcommand(void)                                            \
    {                                                                                                        \
        static struct subcommand subcommand = {__VA_ARGS__};                                                 \
        subcommand_add(&subcommand);                                                                         \
    }

/* The place of `text` among `choices`, which are written "text|json|csv"; wrong usage if it is none of them.
 * Give an option such a string as its argp `arg`, and the shell completes it too. */
int parse_choice(struct argp_state *state, const char *option, const char *text, const char *choices);

#endif
