/* `rankline manual`, which the build runs: writes the man pages and the shell completion from the
 * subcommands' own declarations, so that neither can fall behind. */
#include "array.h"
#include "must.h"
#include "output.h"
#include "settings.h"
#include "subcommand.h"
#include <ctype.h>
#include <err.h>
#include <stdio.h>

#define EACH_LISTED(command)                                                                                 \
    for (const struct subcommand *command = subcommands; command; command = command->next)                   \
        if (command->summary)

typedef void option_printer(FILE *file, const struct argp_option *option, const struct argp_option *original);

/* `original` is the option that an alias stands for, or else the option itself. */
static void each_option(FILE *file, const struct argp *parser, option_printer *print)
{
    const struct argp_option *original = parser->options;
    for (const struct argp_option *option = parser->options;
         option && (option->name || option->key || option->doc); option++) {
        if (!(option->flags & OPTION_ALIAS)) original = option;
        if (!(original->flags & OPTION_HIDDEN)) print(file, option, original);
    }
    for (const struct argp_child *child = parser->children; child && child->argp; child++)
        each_option(file, child->argp, print);
}

static bool has_letter(const struct argp_option *option)
{
    return option->key > 0 && option->key < 128 && isalnum(option->key);
}

static void print_roff(FILE *file, const char *text, size_t length)
{
    if (*text == '.' || *text == '\'') fputs("\\&", file);
    for (const char *end = text + strnlen(text, length); text < end; text++) {
        const char *escape = *text == '-' ? "\\-" : *text == '\\' ? "\\e" : *text == '\'' ? "\\(aq" : NULL;
        if (escape)
            fputs(escape, file);
        else
            fputc(*text, file);
    }
}

/* Lines that begin with a space are kept as they are. */
static void print_paragraphs(FILE *file, const char *text)
{
    for (size_t length; *text && *text != '\v'; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n\v");
        fputs(!length ? ".PP" : *text == ' ' ? ".nf\n" : "", file);
        print_roff(file, text, length);
        fputs(*text == ' ' ? "\n.fi\n" : "\n", file);
    }
}

static void print_manual_option(FILE *file, const struct argp_option *option,
                                const struct argp_option *original)
{
    if (!option->name && !option->key) {
        fprintf(file, ".SS %.*s\n", (int)strcspn(option->doc, ":"), option->doc);
        return;
    }
    fputs(".TP\n\\fB", file);
    if (has_letter(option)) fprintf(file, "\\-%c%s", option->key, option->name ? ", " : " ");
    if (option->name) {
        fputs("\\-\\-", file);
        print_roff(file, option->name, SIZE_MAX);
    }
    bool optional = original->flags & OPTION_ARG_OPTIONAL;
    fputs("\\fR", file);
    if (original->arg)
        fprintf(file, "%s\\fI%s\\fR%s",
                optional       ? "[="
                : option->name ? "="
                               : "",
                original->arg, optional ? "]" : "");
    fputs(option == original ? "\n" : "\nThe same as \\-\\-", file);
    print_paragraphs(file, option != original ? original->name : option->doc ? option->doc : "");
}

static void print_command_page(FILE *file, const struct subcommand *command)
{
    const struct argp *parser = command->parser;
    fprintf(file,
            ".TH RANKLINE-%s 1 \"\" \"Rankline " RANKLINE_VERSION
            "\"\n.SH NAME\nrankline\\-%s \\- %s\n.SH SYNOPSIS\n",
            command->name, command->name, command->summary);
    char *forms = strdupa(parser->args_doc ? parser->args_doc : "");
    for (const char *form; (form = strsep(&forms, "\n"));) {
        fprintf(file, "\\fBrankline %s\\fR [OPTION...] ", command->name);
        print_roff(file, form, SIZE_MAX);
        fputs(forms ? "\n.br\n" : "\n", file);
    }
    fputs(".SH DESCRIPTION\n", file);
    print_paragraphs(file, parser->doc);
    const char *more = strchr(parser->doc, '\v');
    if (more) {
        fputs(".PP\n", file);
        print_paragraphs(file, more + 1);
    }
    fputs(".SH OPTIONS\n.TP\n\\fB\\-\\-help\\fR\nList the options\n", file);
    each_option(file, parser, print_manual_option);
    fputs(".SH SEE ALSO\n.BR rankline (1)\n", file);
}

static void print_main_page(FILE *file)
{
    fputs(".TH RANKLINE 1 \"\" \"Rankline " RANKLINE_VERSION "\"\n"
          ".SH NAME\nrankline \\- record every MPI call of a program, and explain where its time went\n"
          ".SH SYNOPSIS\n\\fBrankline\\fR COMMAND [OPTION...] [ARGUMENT...]\n.SH DESCRIPTION\n",
          file);
    print_paragraphs(file,
                     "A program is recorded by putting rankline run before it, or by relinking it:\n\n"
                     "  rankline run mpirun -np 4 ./app\n  mpicc app.c $(pkg-config --libs rankline)\n\n"
                     "Either leaves a folder with summary.txt, report.html and raw/, from which the other "
                     "commands derive everything.");
    fputs(".SH COMMANDS\n", file);
    EACH_LISTED(command) fprintf(file, ".TP\n.BR rankline\\-%s (1)\n%s\n", command->name, command->summary);
    fputs(".SH ENVIRONMENT\nThe defaults are those of a relinked program.\n", file);
    for (const struct setting *setting = settings_declared; setting->variable; setting++) {
        if (!setting->option) continue;
        fprintf(file, ".TP\n.B %s\n", setting->variable);
        print_paragraphs(file, setting->help);
        if (setting->initial) fprintf(file, "(default: %s)\n", setting->initial);
    }
    fputs(".TP\n.B MPIP\nmpiP's flags\n.SH EXIT STATUS\n"
          "0 when a result was produced, also from a partial recording; 1 when none could be; 2 for wrong "
          "usage.\n"
          ".B rankline run\nends as its program did.\n",
          file);
}

static void print_option_name(FILE *file, const struct argp_option *option,
                              const struct argp_option *original)
{
    (void)original;
    if (option->name) fprintf(file, " --%s", option->name);
}

/* " [--format]='text|json' [-o]='FILE'", for the options that need a value. */
static void print_option_value(FILE *file, const struct argp_option *option,
                               const struct argp_option *original)
{
    if (!original->arg || original->flags & OPTION_ARG_OPTIONAL) return;
    if (option->name) fprintf(file, " [--%s]='%s'", option->name, original->arg);
    if (has_letter(option)) fprintf(file, " [-%c]='%s'", option->key, original->arg);
}

/* The part of the completion that knows the options; completion.bash is the rest. */
static void print_completion(FILE *file)
{
    fputs("_rankline_describe() {\n    commands='", file);
    EACH_LISTED(command) fprintf(file, " %s", command->name);
    fputs("'\n    case $1 in\n", file);
    EACH_LISTED(command) {
        fprintf(file, "    %s)\n        options='--help", command->name);
        each_option(file, command->parser, print_option_name);
        fputs("'\n        values=(", file);
        each_option(file, command->parser, print_option_value);
        fputs(")\n        ;;\n", file);
    }
    fputs("    esac\n}\n", file);
}

static FILE *open_in(const char *folder, const char *prefix, const char *name, const char *suffix)
{
    char *path = must_format("%s/%s%s%s", folder, prefix, name, suffix);
    FILE *file = output_open(path);
    free(path);
    if (!file) exit(EXIT_FAILURE);
    return file;
}

static int manual(int count, char **arguments)
{
    if (count != 2) errx(EXIT_USAGE, "usage: rankline manual FOLDER");
    FILE *file = open_in(arguments[1], "", "rankline", ".1");
    print_main_page(file);
    bool written = output_close(file);
    EACH_LISTED(command) {
        file = open_in(arguments[1], "rankline-", command->name, ".1");
        print_command_page(file, command);
        written &= output_close(file);
    }
    file = open_in(arguments[1], "", "options", ".bash");
    print_completion(file);
    return output_close(file) && written ? EXIT_SUCCESS : EXIT_FAILURE;
}

SUBCOMMAND(.name = "manual", .run = manual)
