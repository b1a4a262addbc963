#include "settings.h"

#include "complaint.h"
#include "mpip.h"
#include "ranklist.h"
#include "typed.h"
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PREFIX "RANKLINE_"
enum { SAMPLE_HZ_LIMIT = 10000 };
static const char separators[] = " \t\r\n,;|:";

static bool parse_mode(const char *text, void *field)
{
    enum mode *mode = field;
    if (typed_is(text, "off|none|no|0|false"))
        *mode = MODE_OFF;
    else if (typed_is(text, "profile|profiling"))
        *mode = MODE_PROFILE;
    else if (typed_is(text, "trace|tracing"))
        *mode = MODE_TRACE;
    else
        return false;
    return true;
}

static bool parse_clock(const char *text, void *field)
{
    bool monotonic = typed_is(text, "monotonic|clock_monotonic");
    if (!monotonic && !typed_is(text, "auto")) return false;
    *(enum clock_choice *)field = monotonic ? CLOCK_CHOICE_MONOTONIC : CLOCK_CHOICE_AUTO;
    return true;
}

static bool parse_switch(const char *text, void *field)
{
    return typed_switch(text, field);
}

static bool parse_depth(const char *text, void *field)
{
    uint64_t depth;
    if (!typed_whole(text, &depth) || depth > STACK_DEPTH_LIMIT) return false;
    /* mpiP's users give 0 to save the cost of call sites, which have none here. */
    *(uint32_t *)field = depth ? (uint32_t)depth : 1;
    return true;
}

static bool parse_rate(const char *text, void *field)
{
    uint64_t hertz = 0;
    if (!typed_is(text, "off|none|no|false") && !typed_frequency(text, &hertz)) return false;
    if (hertz > SAMPLE_HZ_LIMIT) return false;
    *(uint32_t *)field = (uint32_t)hertz;
    return true;
}

static bool parse_limit(const char *text, void *field)
{
    return typed_size(typed_is(text, "none|off|no|unlimited") ? "0" : text, field);
}

static bool parse_text(const char *text, void *field)
{
    size_t size = strlen(text) + 1;
    return size <= SETTING_TEXT_SIZE && memcpy(field, text, size);
}

static bool parse_names(const char *text, void *field)
{
    return parse_text(typed_is(text, "none|off") ? "" : text, field);
}

static bool parse_functions(const char *text, void *field)
{
    for (const char *at = text; *at; at++) {
        char letter = typed_lower(*at);
        if ((letter < 'a' || letter > 'z') && !strchr("0123456789_*?[]!-", letter) &&
            !strchr(separators, letter))
            return false;
    }
    return parse_names(text, field);
}

static bool parse_ranks(const char *text, void *field)
{
    return ranklist_valid(text, NULL) && parse_text(typed_is(text, "all") ? "" : text, field);
}

static bool parse_mpi(const char *text, void *field)
{
    if (typed_is(text, "openmpi|open mpi|open-mpi|ompi")) return parse_text("openmpi", field);
    if (typed_is(text, "mpich")) return parse_text("mpich", field);
    return typed_is(text, "auto") && parse_text("", field);
}

/* No shell expands the tilde of --output=~/runs. */
static bool parse_path(const char *text, void *field)
{
    const char *home = text[0] == '~' && (!text[1] || text[1] == '/') ? getenv("HOME") : NULL;
    if (strlen(text) + (home ? strlen(home) : 0) >= PATH_MAX) return false;
    snprintf(field, PATH_MAX, "%s%s", home ? home : "", home ? text + 1 : text);
    return true;
}

#define FIELD(name, parser) .offset = offsetof(struct settings, name), .parse = (parser)
#define SWITCH(name) FIELD(name, parse_switch), .expected = "yes or no"
#define TEXT(name, parser) FIELD(name, parser), .expected = "a text of at most 1023 bytes"
#define PATH(name) FIELD(name, parse_path), .expected = "a path of at most 4095 bytes"

/* clang-format off */
const struct setting settings_declared[] = {
    {PREFIX "MODE", "mode", 'm', "MODE", "profile", "trace", FIELD(mode, parse_mode),
     .expected = "off, profile or trace", .choices = "off|profile|trace",
     .help = "off, profile (totals, constant size) or trace (every call)"},
    {PREFIX "DIR", "output", 'o', "DIR", PATH(directory),
     .help = "Where the recording goes, in place of rankline-<program>-<ranks>-<date and time>"},
    {PREFIX "STACK_DEPTH", "stack-depth", 0, "N", "1", FIELD(stack_depth, parse_depth),
     .expected = "a whole number from 1 to 64",
     .help = "Frames kept for each call site and sample, up to 64"},
    {PREFIX "PAUSED", "paused", 0, NULL, "no", SWITCH(paused),
     .help = "Record nothing until MPI_Pcontrol(1)"},
    {PREFIX "SAMPLE_HZ", "sample-hz", 0, "N", "0", "200", FIELD(sample_hz, parse_rate),
     .expected = "a rate from 0 to 10000 a second",
     .help = "CPU samples a second, 0 for none"},
    {PREFIX "IO", "io", 0, NULL, "no", "yes", SWITCH(io),
     .help = "Record POSIX and stdio file I/O"},
    {PREFIX "COUNTERS", "counters", 0, "EVENTS", TEXT(counters, parse_names),
     .help = "PAPI events to count, such as PAPI_TOT_INS,PAPI_TOT_CYC"},
    {PREFIX "CLOCK", "clock", 0, "CLOCK", "auto", FIELD(clock, parse_clock),
     .expected = "auto or monotonic", .choices = "auto|monotonic",
     .help = "auto (the cycle counter, where the kernel trusts it) or monotonic"},
    {PREFIX "MAX_SIZE", "max-size", 0, "SIZE", FIELD(max_size, parse_limit),
     .expected = "a size such as 64M or 1.5 GiB",
     .help = "Bytes of trace for each rank, such as 64M, after which only totals are kept"},
    {PREFIX "EXCLUDE", "exclude", 0, "FUNCTIONS", FIELD(exclude, parse_functions),
     .expected = "a list of MPI functions such as MPI_Iprobe,Test*, of at most 1023 bytes",
     .help = "MPI functions to keep only in the totals, such as MPI_Iprobe,Test*"},
    {PREFIX "TRACE_RANKS", "trace-ranks", 0, "RANKS", FIELD(trace_ranks, parse_ranks),
     .expected = RANKLIST_EXPECTED ", of at most 1023 bytes",
     .help = "Trace only these ranks, such as 0-3,8; the others keep totals"},
    {PREFIX "NOTE", "note", 0, "TEXT", TEXT(note, parse_text),
     .help = "A remark to keep with the recording"},
    {PREFIX "SUMMARY", "summary", 0, NULL, "yes", SWITCH(summary),
     .help = "Write summary.txt and report.html when the run ends"},
    {PREFIX "MPI", "mpi", 0, "NAME", "auto", FIELD(mpi, parse_mpi),
     .expected = "auto, openmpi or mpich", .choices = "auto|openmpi|mpich",
     .help = "The program's MPI, for rankline run: auto, openmpi or mpich (also for its descendants)"},
    {PREFIX "NO_MPI", "no-mpi", 0, NULL, "no", SWITCH(no_mpi),
     .help = "Record a program that uses no MPI"},
    {PREFIX "JOURNAL", PATH(journal)},
    {PREFIX "JOB", TEXT(job, parse_text)},
    {0}};
/* clang-format on */

bool settings_assign(struct settings *settings, const struct setting *setting, const char *text,
                     void (*complain)(const char *sentence))
{
    char trimmed[PATH_MAX];
    if (typed_trim(trimmed, sizeof trimmed, text) &&
        setting->parse(trimmed, (char *)settings + setting->offset))
        return true;
    complaint_make(complain, "%s='%.80s' is not %s, so it is ignored", setting->variable, text,
                   setting->expected);
    return false;
}

static void apply_mpip(struct settings *settings, void (*complain)(const char *sentence))
{
    const char *text = getenv("MPIP");
    if (!text) return;
    struct mpip_flags flags;
    mpip_parse(&flags, text, complain);
    typed_trim(settings->mpip, sizeof settings->mpip, text);
    parse_path(flags.directory, settings->parent);
    if (flags.stack_depth) settings->stack_depth = flags.stack_depth;
    settings->paused = flags.paused;
    settings->summary = !flags.no_report;
}

/* The setting that `name`, without its prefix, was probably meant to be; or NULL. */
static const struct setting *nearest_setting(const char *name)
{
    const struct setting *nearest = NULL;
    unsigned least = strlen(name) > 4 ? 3 : 2;
    for (const struct setting *setting = settings_declared; setting->variable; setting++) {
        if (!setting->option) continue;
        const char *own = setting->variable + strlen(PREFIX);
        unsigned distance = typed_distance(name, own);
        bool overlaps = strlen(name) > 2 && (strstr(own, name) || strncmp(name, own, strlen(own)) == 0);
        if (distance > 2 && (overlaps || typed_is(name, setting->option))) distance = 2;
        if (distance < least || (distance == 2 && overlaps && !nearest)) {
            least = distance;
            nearest = setting;
        }
    }
    return nearest;
}

static void check_name(const char *entry, void (*complain)(const char *sentence))
{
    char name[80];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(entry, "="), entry);
    const char *rest = name;
    /* Module systems describe an installation with these. */
    if (!typed_take(&rest, PREFIX) || typed_is(rest, "root|home|prefix|version")) return;
    for (const struct setting *setting = settings_declared; setting->variable; setting++)
        if (strcmp(name, setting->variable) == 0) return;
    const struct setting *nearest = nearest_setting(rest);
    if (nearest)
        complaint_make(complain, "%s is not a setting, so it is ignored; did you mean %s?", name,
                       nearest->variable);
    else
        complaint_make(complain, "%s is not a setting, so it is ignored; 'rankline run --help' lists them",
                       name);
}

void settings_read(struct settings *settings, void (*complain)(const char *sentence))
{
    memset(settings, 0, sizeof *settings);
    for (const struct setting *setting = settings_declared; setting->variable; setting++)
        if (setting->initial) settings_assign(settings, setting, setting->initial, NULL);
    apply_mpip(settings, complain);
    for (const struct setting *setting = settings_declared; setting->variable; setting++) {
        const char *text = getenv(setting->variable);
        if (text && *typed_skip_spaces(text)) settings_assign(settings, setting, text, complain);
    }
    for (char **entry = environ; complain && entry && *entry; entry++) check_name(*entry, complain);
}

static void copy_lower(char to[SETTING_TEXT_SIZE], const char *text)
{
    size_t length = strnlen(text, SETTING_TEXT_SIZE - 1);
    for (size_t i = 0; i < length; i++) to[i] = typed_lower(text[i]);
    to[length] = '\0';
}

bool settings_exclude_function(const struct settings *settings, const char *function)
{
    if (!*settings->exclude) return false;
    char patterns[SETTING_TEXT_SIZE], name[SETTING_TEXT_SIZE], *rest;
    copy_lower(patterns, settings->exclude);
    copy_lower(name, function);
    const char *bare = name;
    typed_take(&bare, "mpi_");
    for (char *pattern = strtok_r(patterns, separators, &rest); pattern;
         pattern = strtok_r(NULL, separators, &rest))
        if (fnmatch(pattern, name, 0) == 0 || fnmatch(pattern, bare, 0) == 0) return true;
    return false;
}

bool settings_trace_rank(const struct settings *settings, uint32_t rank)
{
    return !*settings->trace_ranks || ranklist_contains(settings->trace_ranks, rank);
}
