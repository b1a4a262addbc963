#include "mpip.h"

#include "complaint.h"
#include "settings.h"
#include "typed.h"
#include <stdio.h>
#include <string.h>

static const char separators[] = " \t\r\n,";

static bool *find_switch(struct mpip_flags *flags, char letter)
{
    switch (letter) {
    case 'c': return &flags->concise;
    case 'd': return &flags->no_site_detail;
    case 'e': return &flags->plain_floats;
    case 'n': return &flags->full_paths;
    case 'o': return &flags->paused;
    case 'p': return &flags->point_histogram;
    case 'v': return &flags->both_reports;
    case 'y': return &flags->collective_histogram;
    case 'z': return &flags->no_report;
    default: return NULL;
    }
}

static bool set_value(struct mpip_flags *flags, char letter, const char *value)
{
    uint64_t depth;
    switch (letter) {
    case 'f': snprintf(flags->directory, sizeof flags->directory, "%s", value); return true;
    case 't': return typed_percent(value, &flags->threshold_percent);
    case 'k':
        if (!typed_whole(value, &depth) || depth > STACK_DEPTH_LIMIT) return false;
        flags->has_stack_depth = true;
        flags->stack_depth = (uint32_t)depth;
        return true;
    default: return true;
    }
}

/* One word may hold several flags, and then a value or none: "-cek2". `rest` is strtok_r's place. */
static void parse_word(struct mpip_flags *flags, const char *word, char **rest,
                       void (*complain)(const char *sentence))
{
    for (const char *at = word + 1; *at; at++) {
        char letter = typed_lower(*at);
        bool *flag = find_switch(flags, letter);
        if (flag) {
            *flag = true;
        } else if (strchr("fkmstx", letter)) {
            const char *value = at[1] ? at + 1 + (at[1] == '=') : strtok_r(NULL, separators, rest);
            if (!value)
                complaint_make(complain, "MPIP: -%c needs a value, so it is ignored", letter);
            else if (!set_value(flags, letter, value))
                complaint_make(complain, "MPIP: '%.80s' is no value for -%c, so it is ignored", value,
                               letter);
            return;
        } else if (!strchr("glr", letter)) {
            complaint_make(complain, "MPIP: '-%.80s' is not one of mpiP's flags, so it is ignored", at);
            return;
        }
    }
}

void mpip_parse(struct mpip_flags *flags, const char *text, void (*complain)(const char *sentence))
{
    memset(flags, 0, sizeof *flags);
    char words[SETTING_TEXT_SIZE], *rest;
    if (!typed_trim(words, sizeof words, text ? text : "")) {
        complaint_make(complain, "MPIP is longer than %zu bytes, so it is ignored", sizeof words - 1);
        return;
    }
    for (char *word = strtok_r(words, separators, &rest); word; word = strtok_r(NULL, separators, &rest)) {
        if (*word == '-')
            parse_word(flags, word, &rest, complain);
        else
            complaint_make(complain, "MPIP: '%.80s' is not a flag, so it is ignored", word);
    }
}
