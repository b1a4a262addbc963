#include "library.h"

#include "array.h"
#include "recording.h"
#include "summaries.h"
#include <dlfcn.h>
#include <errno.h>
#include <fnmatch.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

const struct function library_functions[FUNCTION_COUNT] = {
#define FUNCTION(name, role, hooked) {"MPI_" #name, RANKLINE_ROLE_##role},
#include "functions.def"
#undef FUNCTION
};

static const char *const profiling_names[FUNCTION_COUNT] = {
#define FUNCTION(name, role, hooked) "PMPI_" #name,
#include "functions.def"
#undef FUNCTION
};

/* Until library_bind, each entry binds and goes on. A recording without MPI opens or closes the gate, and so
 * lets calls reach their entries, before anything has bound. */
#define MOST_PARAMETERS                                                                                      \
    (word a, word b, word c, word d, word e, word f, word g, word h, word i, word j, word k, word l, word m)
#define FUNCTION(name, role, hooked)                                                                         \
    __attribute__((cold)) static int bind_##name MOST_PARAMETERS                                             \
    {                                                                                                        \
        library_bind();                                                                                      \
        return ((int(*) MOST_PARAMETERS)library_entries[FUNCTION_##name])(a, b, c, d, e, f, g, h, i, j, k,   \
                                                                          l, m);                             \
    }
#include "functions.def"
#undef FUNCTION

void (*library_entries[FUNCTION_COUNT])(void) = {
#define FUNCTION(name, role, hooked) (void (*)(void)) bind_##name,
#include "functions.def"
#undef FUNCTION
};

#ifdef OPEN_MPI
#define DEFINE_HANDLE(name) void *predefined_##name;
PREDEFINED_HANDLES(DEFINE_HANDLE)
#endif

static bool matches(const char *pattern, const char *file_name)
{
    return fnmatch(pattern, file_name, FNM_EXTMATCH) == 0;
}

bool library_is_fortran(const char *file_name)
{
    return matches("lib@(mpi_mpifh|mpi_usempi|mpifort|mpichfort|mpichf90|fmpich)*", file_name);
}

bool library_is_internal(const char *file_name)
{
    return matches("@(mca_|libmca_|libopen-@(pal|rte).|libmpi.so|libmpich.so|libmpi_@(cray|gnu|intel))*",
                   file_name);
}

struct paths {
    char **items;
    size_t count, capacity;
};

static int add_if_mpi(struct dl_phdr_info *loaded, size_t size, void *list)
{
    (void)size;
    struct paths *paths = list;
    if (matches("lib?(f)mpi*", basename(loaded->dlpi_name)) && array_push(paths))
        paths->items[paths->count - 1] = strdup(loaded->dlpi_name);
    return 0;
}

/* The loaded MPI library that has `symbol`, also if it was opened with RTLD_LOCAL. It is never closed. */
static void *find_holder(const char *symbol)
{
    struct paths paths = {0};
    void *holder = NULL;
    dl_iterate_phdr(add_if_mpi, &paths);
    ARRAY_EACH(path, &paths) {
        void *library = *path && !holder ? dlopen(*path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
        if (library && dlsym(library, symbol)) holder = library;
        free(*path);
    }
    array_free(&paths);
    return holder;
}

/* A linker drops a library whose every use we supply, so the program may have none of its MPI, or no Fortran
 * part. Only the launcher then tells which MPI it was. */
static void load_dropped(bool fortran)
{
    bool open_mpi = strcmp(BUILT_FOR, "openmpi") == 0, loaded = find_holder("PMPI_Init");
    if (loaded) open_mpi = find_holder("ompi_mpi_comm_world");
    if (!loaded && getenv("OMPI_COMM_WORLD_SIZE")) open_mpi = true;
    if (!loaded && getenv("MPI_LOCALNRANKS")) open_mpi = false;
    const char *names;
    if (open_mpi == (strcmp(BUILT_FOR, "openmpi") == 0))
        names = fortran ? BUILT_FORTRAN_LIBRARIES : BUILT_LIBRARY;
    else if (open_mpi)
        names = fortran ? "libmpi_mpifh.so.40:libmpi_usempif08.so.40" : "libmpi.so.40";
    else
        names = fortran ? "libmpichfort.so.12:libmpifort.so.12" : "libmpich.so.12:libmpi.so.12";
    char *list = strdup(names);
    for (char *rest = list, *name; (name = strsep(&rest, ":"));)
        if (*name) dlopen(name, RTLD_LAZY | RTLD_GLOBAL);
    free(list);
}

void *library_find(const char *symbol)
{
    GUARDED;
    void *holder = find_holder(symbol), *found = dlsym(holder ? holder : RTLD_NEXT, symbol);
    if (found) return found;
    load_dropped(true);
    holder = find_holder(symbol);
    return holder ? dlsym(holder, symbol) : NULL;
}

/* For a call that the program's MPI lacks, though ours has it. */
static int unsupported(void)
{
    return MPI_ERR_OTHER;
}

static void refuse(const char *found)
{
    recording_disable();
    settings_read(&recording_settings, NULL);
    static const char *const variables[] = {"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK"};
    for (size_t i = 0; i < LENGTH(variables); i++) {
        const char *rank = getenv(variables[i]);
        if (rank && strcmp(rank, "0") != 0) return;
    }
    summaries_announce("");
    if (recording_settings.mode == MODE_OFF) return;
    if (found)
        say("%s uses %s, but this library is for %s, so it runs untraced. Use librankline-%s.so or `rankline "
            "run --mpi %s`.",
            program_invocation_short_name, found, BUILT_FOR, found, found);
    else
        say("%s uses an MPI that is neither Open MPI nor of the MPICH family, so it runs untraced.",
            program_invocation_short_name);
}

static void bind_once(void)
{
    GUARDED;
    if (!dlsym(RTLD_NEXT, "MPI_Init") && !find_holder("MPI_Init")) load_dropped(false);
    void *library = dlsym(RTLD_DEFAULT, "PMPI_Init") ? RTLD_DEFAULT : find_holder("MPI_Init");
    const char *found = dlsym(library, "ompi_mpi_comm_world") ? "openmpi"
                        : dlsym(library, "MPIR_Dup_fn")       ? "mpich"
                                                              : NULL;
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        void *entry = dlsym(library, profiling_names[i]);
        /* Serial stand-ins for MPI have no profiling names. */
        if (!entry) entry = dlsym(library == RTLD_DEFAULT ? RTLD_NEXT : library, library_functions[i].name);
        library_entries[i] = entry ? (void (*)(void))entry : (void (*)(void))unsupported;
    }
#ifdef OPEN_MPI
    /* The executable may hold its own copy of a handle, which is then the one that counts. */
#define FIND_HANDLE(name)                                                                                    \
    if (!(predefined_##name = dlsym(RTLD_DEFAULT, #name))) predefined_##name = dlsym(library, #name);
    PREDEFINED_HANDLES(FIND_HANDLE)
#endif
    dlerror();
    if (!found || strcmp(found, BUILT_FOR) != 0) refuse(found);
}

void library_bind(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, bind_once);
}
