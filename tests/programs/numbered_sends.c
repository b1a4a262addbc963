/* Two threads each send numbered messages to MPI_COMM_SELF's only rank, in bursts, until standard input ends.
 * Tags count up from 0, so a reader can tell a lost or doubled call. */
#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum { THREADS = 2, BURST = 3000, TAGS = 30000 };
static atomic_bool stop;

static void *send_numbered(void *communicator)
{
    for (int sent = 0; !stop; usleep(5000))
        for (int i = 0; i < BURST; i++, sent++)
            MPI_Sendrecv(NULL, 0, MPI_BYTE, 0, sent % TAGS, NULL, 0, MPI_BYTE, 0, sent % TAGS,
                         *(MPI_Comm *)communicator, MPI_STATUS_IGNORE);
    return NULL;
}

int main(int count, char **arguments)
{
    int provided;
    MPI_Comm communicators[THREADS];
    pthread_t threads[THREADS];
    MPI_Init_thread(&count, &arguments, MPI_THREAD_MULTIPLE, &provided);
    for (int i = 0; i < THREADS; i++) MPI_Comm_dup(MPI_COMM_SELF, &communicators[i]);
    for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, send_numbered, &communicators[i]);
    puts("sending");
    fflush(stdout);
    while (getchar() != EOF) continue;
    stop = 1;
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    MPI_Finalize();
    return 0;
}
