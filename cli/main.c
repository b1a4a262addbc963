/* The `rankline` command: finds the subcommand and runs it. */
#include "must.h"
#include "subcommand.h"
#include "typed.h"
#include <errno.h>
#include <stdio.h>

static void print_help(FILE *stream)
{
    fputs("Usage: rankline COMMAND [OPTION...] [ARGUMENT...]\n"
          "Records every MPI call of a program, and explains where its time went.\n\n",
          stream);
    for (const struct subcommand *command = subcommands; command; command = command->next)
        if (command->summary) fprintf(stream, "  %-10s %s\n", command->name, command->summary);
    fputs("\nStart with:  rankline run mpirun -np 4 ./app\n"
          "'rankline COMMAND --help' lists a command's options.\n",
          stream);
}

static const struct subcommand *find_subcommand(const char *name)
{
    const struct subcommand *nearest = NULL;
    unsigned least = 3;
    for (const struct subcommand *command = subcommands; command; command = command->next) {
        unsigned distance = typed_distance(name, command->name);
        if (distance >= least) continue;
        least = distance;
        nearest = command;
    }
    if (!nearest) errx(EXIT_USAGE, "'%s' is not a command; 'rankline --help' lists them", name);
    if (least) errx(EXIT_USAGE, "'%s' is not a command; did you mean '%s'?", name, nearest->name);
    return nearest;
}

static int dispatch(int count, char **arguments)
{
    if (count < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    if (typed_is(arguments[1], "--version|-V|version")) {
        puts("rankline " RANKLINE_VERSION);
        return EXIT_SUCCESS;
    }
    if (typed_is(arguments[1], "--help|-h|-?|help")) {
        if (count == 2) {
            print_help(stdout);
            return EXIT_SUCCESS;
        }
        arguments[1] = arguments[2];
        arguments[2] = "--help";
    }
    const struct subcommand *command = find_subcommand(arguments[1]);
    static char name[32];
    snprintf(name, sizeof name, "rankline %s", command->name);
    arguments[1] = name;
    return command->run(count - 1, arguments + 1);
}

int main(int count, char **arguments)
{
    argp_err_exit_status = EXIT_USAGE;
    program_invocation_short_name = "rankline";
    int status = dispatch(count, arguments);
    if (fflush(stdout) != 0 || ferror(stdout)) err(EXIT_FAILURE, "cannot write to standard output");
    return status;
}
