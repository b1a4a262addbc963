#include "subcommand.h"

#include "typed.h"
#include <string.h>

struct subcommand *subcommands;

void subcommand_add(struct subcommand *subcommand)
{
    struct subcommand **place = &subcommands;
    while (*place && strcmp((*place)->name, subcommand->name) < 0) place = &(*place)->next;
    subcommand->next = *place;
    *place = subcommand;
}

int parse_choice(struct argp_state *state, const char *option, const char *text, const char *choices)
{
    const char *rest = choices;
    for (int place = 0; *rest; place++) {
        char choice[32];
        size_t length = strcspn(rest, "|");
        snprintf(choice, sizeof choice, "%.*s", (int)length, rest);
        if (typed_is(text, choice)) return place;
        rest += length + (rest[length] == '|');
    }
    argp_error(state, "%s: '%s' is not one of %s", option, text, choices);
    return 0;
}
