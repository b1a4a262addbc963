/* One thread waits for a receive that the other cancels, as programs stop a listener. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static MPI_Request request;

static void *listen_once(void *unused)
{
    MPI_Request copy = request;
    MPI_Status status;
    int cancelled;
    MPI_Wait(&copy, &status);
    MPI_Test_cancelled(&status, &cancelled);
    printf("cancelled %d\n", cancelled);
    return unused;
}

int main(void)
{
    int started, provided, buffer;
    MPI_Initialized(&started);
    MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &provided);
    MPI_Irecv(&buffer, 1, MPI_INT, 0, 5, MPI_COMM_WORLD, &request);
    pthread_t thread;
    pthread_create(&thread, NULL, listen_once, NULL);
    usleep(100000);
    MPI_Cancel(&request);
    pthread_join(thread, NULL);
    return MPI_Finalize();
}
