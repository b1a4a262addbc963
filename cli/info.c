/* `rankline info`: this machine, its clock and counters, and the MPIs that this installation serves. */
#include "clock_source.h"
#include "installation.h"
#include "machine.h"
#include "papi_library.h"
#include "phrase.h"
#include "subcommand.h"
#include "vocabulary.h"
#include <unistd.h>

static void print_line(const char *label, const char *text)
{
    printf("  %-24s %s\n", label, text);
}

static void print_fact(const char *key, const char *value, void *context)
{
    (void)context;
    if (strcmp(key, FACT_MEMORY) == 0) {
        print_line("memory", phrase_bytes(strtod(value, NULL)).text);
        return;
    }
    char *label = strdupa(key);
    for (char *gap; (gap = strchr(label, '_'));) *gap = ' ';
    print_line(label, value);
}

static void print_counter(const char *name, const char *meaning, void *count)
{
    ++*(size_t *)count;
    print_line(name, meaning);
}

static void print_mpis(void)
{
    const struct served_mpi *mpi;
    for (size_t place = 0; (mpi = installation_mpi(place)); place++) {
        char *library = installation_library(mpi->name);
        printf("  %-24s %s%s\n", mpi->name, mpi->version, place ? "" : " (the default)");
        printf("    %-22s %s\n", "built with", mpi->compiler);
        printf("    %-22s %s%s\n", "library", library, access(library, R_OK) == 0 ? "" : " (missing)");
        free(library);
    }
}

static const struct argp parser = {
    .doc = "Describe this machine, its clock and counters, and the MPIs that this installation serves."
           "\vA login node may differ from the compute nodes: ask those with `srun -n 1 rankline info`."};

static int info(int count, char **arguments)
{
    argp_parse(&parser, count, arguments, 0, NULL, NULL);
    puts("Rankline " RANKLINE_VERSION "\n\nMPIs served");
    print_mpis();

    puts("\nMachine");
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    print_line("host", host);
    machine_describe(print_fact, NULL);
    print_line("clock", kernel_trusts_cycles()
                            ? "the cycle counter"
                            : "CLOCK_MONOTONIC: the kernel does not trust the cycle counter");

    puts("\nCounters for --counters");
    size_t counters = 0;
    const char *lack = papi_list_counters(print_counter, &counters);
    if (!counters) printf("  none: %s\n", lack ? lack : "this machine lets PAPI count nothing");
    return EXIT_SUCCESS;
}

SUBCOMMAND(.name = "info", .summary = "describe this machine and the MPIs that are served", .parser = &parser,
           .run = info)
