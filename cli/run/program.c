#include "program.h"

#include "must.h"
#include "process.h"
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Enough for a launcher, some wrappers and the program, and few enough for a line of a thousand files. */
enum { INSPECTED_LIMIT = 8 };

static bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *program_locate(const char *name)
{
    if (strchr(name, '/')) return is_executable(name) ? must(strdup(name)) : NULL;
    const char *search = getenv("PATH");
    char *folders = strdupa(search ? search : "/bin:/usr/bin");
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        char *path = must_format("%s/%s", *folder ? folder : ".", name);
        if (is_executable(path)) return path;
        free(path);
    }
    return NULL;
}

static const char *mpi_of_library(const char *name)
{
    static const struct {
        const char *pattern, *mpi;
    } known[] = {{"libmpi.so.12", "mpich"},
                 {"libmpich*.so*", "mpich"},
                 {"libmpi_*.so.12", "mpich"},
                 {"libmpi.so.[2-9]0", "openmpi"},
                 {"libmpi_ibm.so*", "openmpi"}};
    for (size_t i = 0; i < LENGTH(known); i++)
        if (fnmatch(known[i].pattern, name, 0) == 0) return known[i].mpi;
    return NULL;
}

/* A line of ldd's: "\tlibmpi.so.40 => /usr/lib/libmpi.so.40 (0x7f...)". */
static void note_library(struct program *program, char *line)
{
    char *name = line + strspn(line, " \t"), *arrow = strstr(name, " => ");
    if (!arrow) return;
    *arrow = '\0';
    program->address_sanitizer |= strncmp(name, "libasan.", strlen("libasan.")) == 0;
    /* The linker may have dropped MPI itself from a relinked program. */
    if (strcmp(name, "librankline-openmpi.so") == 0) program->mpi = "openmpi";
    if (strcmp(name, "librankline-mpich.so") == 0) program->mpi = "mpich";
    const char *mpi = mpi_of_library(name);
    if (!mpi || program->mpi_library) return;
    program->mpi = mpi;
    char *path = arrow + strlen(" => "), *address = strrchr(path, '(');
    if (address) program->mpi_library = must(strndup(path, (size_t)(address - 1 - path)));
}

/* The loader is asked, because MPI often comes through another library, along the program's own search path.
 */
static void list_libraries(struct program *program, char *path)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    pid_t child;
    bool started =
        posix_spawnp(&child, "ldd", &actions, NULL, (char *[]){"ldd", "--", path, NULL}, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    FILE *listing = must(fdopen(ends[0], "r"));
    for (char line[8192]; fgets(line, sizeof line, listing);) note_library(program, line);
    fclose(listing);
    if (started) waitpid(child, NULL, 0);
}

struct program program_inspect(const struct words *command)
{
    struct program program = {0};
    for (size_t i = 0, inspected = 0; i < command->count && inspected < INSPECTED_LIMIT && !program.mpi;
         i++) {
        const char *word = command->items[i];
        char *path = program_locate(word), start[SELFMAG + 1];
        /* Launchers also look in the current folder. */
        if (!path && is_executable(word)) path = must_format("./%s", word);
        if (path && strcmp(read_short_file(path, start, sizeof start), ELFMAG) == 0) {
            list_libraries(&program, path);
            inspected++;
        }
        free(path);
    }
    return program;
}
