/* The settings of a recording. Each is declared once, in settings.c, for its variable, its option of
 * `rankline run` and its help. The struct holds no pointer, so that rank 0 can send it to the others. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum mode { MODE_OFF, MODE_PROFILE, MODE_TRACE };
enum clock_choice { CLOCK_CHOICE_AUTO, CLOCK_CHOICE_MONOTONIC };
enum { STACK_DEPTH_LIMIT = 64, SETTING_TEXT_SIZE = 1024 };

struct settings {
    enum mode mode;
    char directory[PATH_MAX]; /* empty for the default name */
    char parent[PATH_MAX];    /* where the default name goes (mpiP's -f); empty for the current folder */
    uint32_t stack_depth;
    bool paused;
    uint32_t sample_hz;
    char counters[SETTING_TEXT_SIZE];
    enum clock_choice clock;
    uint64_t max_size;                   /* 0 for none */
    char exclude[SETTING_TEXT_SIZE];     /* functions to keep out of the trace */
    char trace_ranks[SETTING_TEXT_SIZE]; /* the ranks that trace; empty for all */
    char note[SETTING_TEXT_SIZE];
    bool io;                      /* record POSIX and stdio calls */
    bool summary;                 /* write summary.txt and report.html when the run ends */
    char mpip[SETTING_TEXT_SIZE]; /* the MPIP variable, for the flags that shape the summary */
    char mpi[SETTING_TEXT_SIZE];  /* which library `rankline run` preloads; empty to let it choose */

    /* From `rankline run` to the library. */
    bool no_mpi;            /* record from the start of the process, with no MPI */
    char journal[PATH_MAX]; /* a file to which rank 0 appends the recording's path and a NUL */
    /* Set where some ranks may lack the library, so that none may wait for another. Ranks with one value
     * share a recording. */
    char job[SETTING_TEXT_SIZE];
};

/* Fills `settings` from the defaults, MPIP and the RANKLINE_* variables. A wrong value leaves the default.
 * It, and a misspelt name, each give one sentence to `complain`, unless that is NULL. */
void settings_read(struct settings *settings, void (*complain)(const char *sentence));

/* Whether `function` ("MPI_Send") is left out of the trace. */
bool settings_exclude_function(const struct settings *settings, const char *function);
bool settings_trace_rank(const struct settings *settings, uint32_t rank);

/* The declaration of one setting. */
struct setting {
    const char *variable;    /* "RANKLINE_MODE" */
    const char *option;      /* "mode"; NULL for what only `rankline run` sets */
    char letter;             /* of the short option, or 0 */
    const char *value_name;  /* "MODE"; NULL for a switch */
    const char *initial;     /* the default as users would type it; NULL for none */
    const char *run_initial; /* the default under `rankline run`, where that differs */
    const char *expected;    /* completes "is not ..." */
    const char *choices;     /* "off|profile|trace", or NULL */
    const char *help;
    size_t offset; /* in struct settings */
    bool (*parse)(const char *trimmed, void *field);
};

/* All settings, and then one with no variable. */
extern const struct setting settings_declared[];

/* Stores `text` as the value of `setting`. If it is wrong, changes nothing, complains and returns false. */
bool settings_assign(struct settings *settings, const struct setting *setting, const char *text,
                     void (*complain)(const char *sentence));

#endif
