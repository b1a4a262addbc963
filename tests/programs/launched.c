/* Shows how it was launched. Every rank makes one MPI_Barrier; then, by its arguments:
 *   show NAME   each rank prints a variable
 *   echo N      rank 0 copies its input to both outputs, and exits with N
 *   hang        rank 0 says "ready", and all wait for ever
 *   die         rank 0 is killed */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);
    const char *action = argc > 1 ? argv[1] : "";
    if (strcmp(action, "show") == 0) {
        const char *value = getenv(argv[2]);
        /* In one write, so that the ranks' lines do not mix. */
        dprintf(STDOUT_FILENO, "%s\n", value ? value : "unset");
    }
    if (strcmp(action, "echo") == 0 && rank == 0)
        for (char line[100]; fgets(line, sizeof line, stdin);) {
            printf("out %s", line);
            fprintf(stderr, "err %s", line);
        }
    if (strcmp(action, "hang") == 0 && rank == 0) puts("ready");
    fflush(stdout);
    if (strcmp(action, "die") == 0 && rank == 0) raise(SIGKILL);
    while (strcmp(action, "hang") == 0 || strcmp(action, "die") == 0) pause();
    MPI_Finalize();
    return strcmp(action, "echo") == 0 && rank == 0 ? atoi(argv[2]) : 0;
}
