/* Makes a test program from functions, of which its first argument chooses one. The program checks its own
 * results with REQUIRE, so a tracer that changes them makes it fail. */
#ifndef CASES_H
#define CASES_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)0                                                                                   \
                 : (fprintf(stderr, "%s:%d: not so: %s\n", __FILE__, __LINE__, #condition), exit(99)))

#define WORLD MPI_COMM_WORLD

static int rank, size;
static char **arguments; /* the program, the case, and the case's own */

enum start { START_PLAIN, START_THREADED, START_NONE };

static struct test_case {
    const char *name;
    void (*run)(void);
    enum start start;
} cases[64];
static int case_count;

#define DEFINE_CASE(name, start)                                                                             \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void add_##name(void)                                                \
    {                                                                                                        \
        cases[case_count++] = (struct test_case){#name, name, start};                                        \
    }                                                                                                        \
    static void name(void)

/* Runs between MPI_Init and MPI_Finalize. */
#define CASE(name) DEFINE_CASE(name, START_PLAIN)
/* Likewise, under MPI_THREAD_MULTIPLE. */
#define THREADED_CASE(name) DEFINE_CASE(name, START_THREADED)
/* Starts and ends MPI itself. */
#define WHOLE_CASE(name) DEFINE_CASE(name, START_NONE)

static void start_mpi(enum start start)
{
    int provided = MPI_THREAD_MULTIPLE;
    if (start == START_THREADED)
        MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    else
        MPI_Init(NULL, NULL);
    REQUIRE(provided == MPI_THREAD_MULTIPLE);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
}

int main(int count, char **words)
{
    arguments = words;
    for (int at = 0; count > 1 && at < case_count; at++) {
        if (strcmp(cases[at].name, words[1]) != 0) continue;
        if (cases[at].start != START_NONE) start_mpi(cases[at].start);
        cases[at].run();
        if (cases[at].start != START_NONE) MPI_Finalize();
        return 0;
    }
    fprintf(stderr, "%s: no such case\n", words[0]);
    return 77;
}

#endif
