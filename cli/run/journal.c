#include "journal.h"

#include "frame.h"
#include "must.h"
#include "output.h"
#include <fnmatch.h>
#include <libgen.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static bool may_leave_host(const struct words *command)
{
    static const char *const batch_variables[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                                  "PE_HOSTFILE",  "FLUX_URI",  "HYDRA_HOST_FILE"};
    for (size_t i = 0; i < LENGTH(batch_variables); i++)
        if (getenv(batch_variables[i])) return true;
    ARRAY_EACH(word, command)
        if (fnmatch("?(*/)srun", *word, FNM_EXTMATCH) == 0) return true;
    return words_have_option(command, "h|f|host|hosts|hostfile|machinefile|rankfile|app|configfile|nolocal");
}

static char *create_in(const char *folder)
{
    char *real = folder ? realpath(folder, NULL) : NULL;
    if (!real) return NULL;
    char *path = must_format("%s/.rankline-journal-XXXXXX", real);
    free(real);
    int file = mkstemp(path);
    if (file < 0) {
        free(path);
        return NULL;
    }
    close(file);
    return path;
}

/* Beside the recording, other hosts can see it; but there SIGKILL would leave it in the user's way. */
char *journal_create(const struct words *command, const char *directory)
{
    const char *folders[] = {dirname(strdupa(directory)), ".", getenv("TMPDIR"), P_tmpdir, "."};
    char *path = NULL;
    for (size_t i = may_leave_host(command) ? 0 : 2; i < LENGTH(folders) && !path; i++)
        path = create_in(folders[i]);
    return path;
}

struct words journal_take(const char *path)
{
    struct words entries = words_read(path);
    unlink(path);
    return entries;
}

void journal_note_ending(const char *directory, int status)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    struct note_launcher ending = {WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                                   WIFSIGNALED(status) ? WTERMSIG(status) : 0,
                                   (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
    uint8_t note[sizeof(struct note_header) + sizeof ending];
    note_write(note, NOTE_LAUNCHER, PIECES(PIECE(ending)));

    struct bytes frame = {0};
    char *path = must_format("%s/raw/launcher.log", directory);
    FILE *file = frame_pack(&frame, FRAME_NOTES, 0, PIECE(note)) ? output_open(path) : NULL;
    if (file) {
        fwrite(frame.items, 1, frame.count, file);
        output_close(file);
    }
    free(path);
    array_free(&frame);
}
