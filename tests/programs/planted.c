/* Planted CPU shares, writes, allocations and OpenMP imbalance, chosen by the argument. It prints nothing. */
#include <fcntl.h>
#include <mpi.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { MEBIBYTE = 1 << 20 };

static double cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* By CPU time, so that a busy machine does not change the shares. */
static inline __attribute__((always_inline)) void spin(double seconds)
{
    volatile double value = 1;
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        for (int step = 0; step < 200000; step++) value = value * 0.999 + 1;
}

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): only GCC builds this */
__attribute__((noipa)) static void heavy(void)
{
    spin(0.9);
}

/* NOLINTNEXTLINE(clang-diagnostic-unknown-attributes): only GCC builds this */
__attribute__((noipa)) static void light(void)
{
    spin(0.3);
}

static int write_files(void)
{
    static char block[MEBIBYTE];
    int file = open("blocks.dat", O_CREAT | O_WRONLY, 0600);
    for (int count = 0; count < 8; count++)
        if (write(file, block, sizeof block) != sizeof block) return 1;
    FILE *text = fopen("lines.txt", "w");
    for (int line = 0; line < 1000; line++) fprintf(text, "%09d\n", line);
    return close(file) || fclose(text);
}

/* 50 MiB a second for 4 s, by the clock, since page faults take uneven time. */
static void leak(void)
{
    static char *volatile blocks[200];
    double start = omp_get_wtime();
    for (size_t step = 0; step < sizeof blocks / sizeof *blocks; step++) {
        blocks[step] = memset(malloc(MEBIBYTE), 1, MEBIBYTE);
        double early = start + 0.02 * (double)(step + 1) - omp_get_wtime();
        if (early > 0) usleep((useconds_t)(1e6 * early));
    }
}

int main(int count, char **arguments)
{
    int provided, status = 0;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_FUNNELED, &provided);
    if (!strcmp(arguments[1], "cpu")) {
        heavy();
        light();
        status = write_files();
    } else if (!strcmp(arguments[1], "memory")) {
        leak();
    } else {
        light();
#pragma omp parallel num_threads(2)
        omp_get_thread_num() ? heavy() : light();
    }
    MPI_Finalize();
    return status;
}
