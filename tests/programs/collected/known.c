/* Programs whose CPU time, I/O and memory are known. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include "../cases.h"
#include "work.h"
#include <fcntl.h>
#include <pthread.h>
#include <rankline/regions.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <threads.h>
#include <unistd.h>

static pthread_barrier_t started;

static void *early_thread(void *unused)
{
    pthread_barrier_wait(&started);
    work(0.3);
    return unused;
}

static int short_thread(void *unused)
{
    (void)unused;
    work(0.002);
    return 0;
}

__attribute__((noinline)) static void inner(double seconds)
{
    work(seconds);
}

__attribute__((noinline)) static void outer(double seconds)
{
    inner(seconds);
    __asm__ volatile("");
}

WHOLE_CASE(threads)
{
    pthread_t thread;
    pthread_barrier_init(&started, NULL, 2);
    pthread_create(&thread, NULL, early_thread, NULL);
    start_mpi(START_PLAIN);
    pthread_barrier_wait(&started);
    pthread_join(thread, NULL);
    usleep(100000);
    outer(0.4);
    MPI_Finalize();
}

WHOLE_CASE(short_threads)
{
    for (int i = 0; i < 200; i++) {
        thrd_t thread;
        thrd_create(&thread, short_thread, NULL);
        thrd_join(thread, NULL);
    }
}

WHOLE_CASE(computes)
{
    outer(0.4);
}

static void touch(size_t mib, int keep)
{
    char *block = mmap(NULL, mib << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    madvise(block, mib << 20, MADV_NOHUGEPAGE);
    memset(block, 1, mib << 20);
    if (!keep) munmap(block, mib << 20);
}

CASE(allocates)
{
    touch(200, 0);
}

CASE(exits)
{
    touch(100, 0);
    exit(0);
}

#ifdef _OPENMP
WHOLE_CASE(openmp)
{
    work(0.3);
#pragma omp parallel num_threads(3)
    work(0.3);
    work(0.3);
}
#endif

WHOLE_CASE(is_killed)
{
    outer(0.4);
    touch(100, 1);
    sleep(1);
    raise(SIGKILL);
}

CASE(regions)
{
    work(0.1);
    rankline_region_begin("solve");
    for (int i = 0; i < 4; i++) {
        rankline_region_begin("step");
        work(0.05);
        rankline_region_end("step");
    }
    work(0.1);
    rankline_region_end("solve");
    MPI_Pcontrol(0);
    work(0.2);
    MPI_Pcontrol(1);
}

/* Each file is written once and read once, whole. */
static void use_posix(void)
{
    static char data[3000];
    struct iovec parts[] = {{data, 100}, {data, 200}};
    int file = open("posix", O_RDWR | O_CREAT, 0600), ends[2];
    REQUIRE(write(file, data, 1000) + writev(file, parts, 2) + pwrite(file, data, 700, 1300) == 2000);
    REQUIRE(fsync(file) == 0 && lseek(file, 0, SEEK_SET) == 0);
    REQUIRE(readv(file, parts, 2) + read(file, data, 700 + size) + pread(file, data, 3000 * size, 1001) ==
            2000);
    close(file);
    /* The same number is now no file. */
    REQUIRE(pipe(ends) == 0 && write(ends[1], data, 10) == 10 && read(ends[0], data, 10) == 10);
}

static void use_stdio(void)
{
    static char block[100000];
    FILE *stream = fopen("stdio", "w");
    for (int i = 0; i < 20000; i++) {
        fprintf(stream, "%d line\n", i);
        fputs("second\n", stream);
        fputc('x', stream);
    }
    fwrite(block, 1, sizeof block, stream);
    fclose(stream);
    stream = fopen("stdio", "r");
    for (int i = 0, number; i < 20000; i++) {
        REQUIRE(fscanf(stream, "%d", &number) == 1 && number == i); /* NOLINT: the call under test */
        REQUIRE(fgets(block, 100 * size, stream) && fread(block, 7, size, stream) && getc(stream) == 'x');
    }
    REQUIRE(fread(block, 1, sizeof block, stream) == sizeof block);
    fclose(stream);
    fprintf(fopen("never closed", "w"), "%d", 12345);
}

static void *write_from_thread(void *unused)
{
    REQUIRE(write(open("thread", O_WRONLY | O_CREAT, 0600), "1234", 4) == 4);
    return unused;
}

CASE(files)
{
    use_posix();
    use_stdio();
    pthread_t thread;
    pthread_create(&thread, NULL, write_from_thread, NULL);
    pthread_join(thread, NULL);
    MPI_File file;
    MPI_File_open(WORLD, "mpi", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_write(file, "12345678", 8, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
}

WHOLE_CASE(many_files)
{
    for (int i = 0; i < 5000; i++) {
        char name[32];
        snprintf(name, sizeof name, "file%d", i);
        int file = creat(name, 0600);
        REQUIRE(write(file, "12", 2) == 2 && close(file) == 0 && unlink(name) == 0);
    }
}
