#include "installation.h"

#include "array.h"
#include "must.h"
#include <libgen.h>
#include <limits.h>

const char *installation_command(void)
{
    static char path[PATH_MAX];
    if (!*path && !realpath("/proc/self/exe", path)) err(EXIT_FAILURE, "cannot tell where it is installed");
    return path;
}

const struct served_mpi *installation_mpi(size_t place)
{
    static const struct served_mpi served[] = {SERVED_MPIS};
    return place < LENGTH(served) ? &served[place] : NULL;
}

char *installation_library(const char *mpi)
{
    return must_format("%s/lib/librankline-%s.so", dirname(dirname(strdupa(installation_command()))), mpi);
}
