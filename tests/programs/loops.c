/* Spends its CPU time in one kind of loop. "arithmetic" is scalar or vector code, as the compiler is told;
 * "memory" follows a chain of pointers through more memory than the caches hold; "shares" does both, 3 to 1.
 */
#include <mpi.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

enum { VALUES = 1024, LINKS = 1 << 23 };
static double values[VALUES];
static uint32_t links[LINKS];

__attribute__((noinline)) static void arithmetic(void)
{
    for (int repeat = 0; repeat < 200; repeat++)
        for (int i = 0; i < VALUES; i++) {
            double x = values[i];
            values[i] = (((x * 0.25 + 0.5) * x + 0.125) * x + 1) / (x * x + 2);
        }
}

__attribute__((noinline)) static void memory(void)
{
    static volatile uint32_t place;
    uint32_t at = place;
    for (int i = 0; i < 10000; i++) at = links[at];
    place = at;
}

static void spend(void (*loop)(void), double seconds)
{
    for (clock_t end = clock() + (clock_t)(seconds * CLOCKS_PER_SEC); clock() < end;) loop();
}

int main(int count, char **arguments)
{
    const char *kind = count > 1 ? arguments[1] : "shares";
    for (uint32_t i = 0; i < LINKS; i++) links[i] = (i * 1664525U + 1013904223U) % LINKS;
    MPI_Init(&count, &arguments);
    if (strcmp(kind, "memory") != 0) spend(arithmetic, 0.9);
    if (strcmp(kind, "arithmetic") != 0) spend(memory, strcmp(kind, "memory") == 0 ? 0.9 : 0.3);
    MPI_Finalize();
    return values[0] < 0;
}
