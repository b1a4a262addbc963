/* Opens the archive and divides the ranks among processes and threads. */
#include "otf2_export.h"

#include "cores.h"
#include "global_definitions.h"
#include "must.h"
#include "order.h"
#include "progress.h"
#include "rank_writer.h"
#include "staging.h"
#include <errno.h>
#include <limits.h>
#include <otf2/OTF2_Pthread_Locks.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    MOST_WORKERS = 32,
    MOST_OPEN_LOCATIONS = 128 /* each holds a descriptor and over 4 MiB */
};

/* OTF2 tells of every failure here, so no caller looks at what it returns. */
static OTF2_ErrorCode fail(void *folder, const char *file, uint64_t line, const char *function,
                           OTF2_ErrorCode code, const char *format, va_list arguments)
{
    (void)file, (void)line, (void)function;
    if (code == OTF2_WARNING || code == OTF2_DEPRECATED) return code;
    static pthread_mutex_t first_only = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&first_only);
    char detail[PATH_MAX] = "";
    if (format) vsnprintf(detail, sizeof detail, format, arguments);
    progress_end();
    errx(EXIT_FAILURE, "cannot write %s: %s (%s)", (const char *)folder, OTF2_Error_GetDescription(code),
         detail);
}

static OTF2_FlushType always_flush(void *unused, OTF2_FileType type, OTF2_LocationRef location, void *caller,
                                   bool last)
{
    (void)unused, (void)type, (void)location, (void)caller, (void)last;
    return OTF2_FLUSH;
}

/* Refusing a second chunk makes OTF2 write out the first. */
static void *give_chunk(void *unused, OTF2_FileType type, OTF2_LocationRef location, void **chunk,
                        uint64_t size)
{
    (void)unused, (void)type, (void)location;
    return *chunk ? NULL : (*chunk = must(malloc(size)));
}

static void take_chunk(void *unused, OTF2_FileType type, OTF2_LocationRef location, void **chunk, bool last)
{
    (void)unused, (void)type, (void)location, (void)last;
    free(*chunk);
    *chunk = NULL;
}

/* Every location's empty definition file costs a chunk, but a group of all ranks must fit one. */
static uint64_t definition_chunk_size(uint32_t ranks)
{
    uint64_t size = 10ULL * ranks;
    return size < OTF2_CHUNK_SIZE_MIN   ? OTF2_CHUNK_SIZE_MIN
           : size > OTF2_CHUNK_SIZE_MAX ? OTF2_CHUNK_SIZE_MAX
                                        : size;
}

static OTF2_Archive *open_archive(const char *folder, const struct team *team, uint32_t ranks)
{
    static const OTF2_FlushCallbacks flushing = {.otf2_pre_flush = always_flush};
    static const OTF2_MemoryCallbacks memory = {give_chunk, take_chunk};
    union {
        char text[PATH_MAX];
        uint64_t words[PATH_MAX / sizeof(uint64_t)];
    } path = {0};
    if (team->index == 0) snprintf(path.text, sizeof path.text, "%s", staging_open(folder));
    team_sum(team, path.words, LENGTH(path.words));

    OTF2_Error_RegisterCallback(fail, (void *)folder);
    OTF2_Archive *archive =
        must(OTF2_Archive_Open(path.text, "traces", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                               definition_chunk_size(ranks), OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE));
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetMemoryCallbacks(archive, &memory, NULL);
    if (team->size == 1)
        OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    else if (!team->attach(archive))
        errx(EXIT_FAILURE, "cannot write %s: OTF2 could not use MPI", folder);
    OTF2_Pthread_Archive_SetLockingCallbacks(archive, NULL);
    return archive;
}

static void describe_archive(OTF2_Archive *archive, const struct feed *feed)
{
    const struct rankline_recording *recording = feed->recording;
    OTF2_Archive_SetCreator(archive, "Rankline " RANKLINE_VERSION);
    if (!recording->all_calls_traced)
        OTF2_Archive_SetDescription(archive, recording->complete ? "Part of a run" : "An incomplete run");
    OTF2_Archive_SetBoolProperty(archive, "OTF2::MPI_COMMUNICATION_COMPLETE", recording->all_calls_traced,
                                 true);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::THREAD_FORK_JOIN_EVENT_COMPLETE", true, true);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::THREAD_CREATE_WAIT_EVENT_COMPLETE", true, true);
    OTF2_Archive_SetBoolProperty(archive, "OTF2::THREAD_LOCK_EVENT_COMPLETE", true, true);
}

/* Even a rank with no rows costs two files. */
static uint64_t rank_cost(const struct feed *feed, uint32_t rank)
{
    return feed_rows(feed, rank) + 1000;
}

/* Consecutive ranks, with about the same cost for each process. */
static struct share find_share(const struct feed *feed, const struct team *team)
{
    uint32_t ranks = feed->recording->rank_count;
    double total = 0, before = 0;
    for (uint32_t rank = 0; rank < ranks; rank++) total += (double)rank_cost(feed, rank);
    struct share share = {0};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        double cost = (double)rank_cost(feed, rank);
        uint32_t owner = (uint32_t)((before + cost / 2) / total * team->size);
        share.first += owner < team->index;
        share.end += owner <= team->index;
        before += cost;
    }
    return share;
}

struct workers {
    struct event_job job;
    _Atomic uint32_t next;
    uint32_t end;
};

static void *work(void *context)
{
    struct workers *workers = context;
    for (uint32_t rank; (rank = workers->next++) < workers->end;) write_rank(&workers->job, rank);
    return NULL;
}

static void write_share(struct event_job job, struct share share, const struct team *team)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    uint32_t budget = earlier(files.rlim_cur / 2, MOST_OPEN_LOCATIONS);
    /* A launcher has already given each core a process. */
    uint32_t count = team->size == 1 ? earlier(usable_cores(), MOST_WORKERS) : 1;
    count = earlier(count, earlier(share.end - share.first, budget / 4));
    if (!count) count = 1;
    job.most_open = budget / count > 1 ? budget / count - 1 : 1;

    struct workers workers = {job, share.first, share.end};
    pthread_t threads[MOST_WORKERS];
    uint32_t started = 0;
    while (started + 1 < count && pthread_create(&threads[started], NULL, work, &workers) == 0) started++;
    work(&workers);
    while (started) pthread_join(threads[--started], NULL);
}

static void write_events(struct event_job job, struct share share, const struct team *team)
{
    uint64_t rows = 0;
    for (uint32_t rank = share.first; rank < share.end; rank++) rows += feed_rows(job.catalogue->feed, rank);
    progress_begin("Writing OTF2", team->index == 0 ? rows : 0);
    OTF2_Archive_OpenEvtFiles(job.archive);
    OTF2_Archive_OpenDefFiles(job.archive);
    write_share(job, share, team);
    OTF2_Archive_CloseEvtFiles(job.archive);
    OTF2_Archive_CloseDefFiles(job.archive);
    progress_end();
}

void otf2_export(const struct rankline_recording *recording, const char *folder, enum otf2_viewer viewer,
                 const struct team *team)
{
    OTF2_Archive *archive = open_archive(folder, team, recording->rank_count);
    struct feed *feed = feed_open(recording, viewer == VIEWER_SCALASCA ? FEED_ALWAYS : FEED_AT_GAPS);
    struct share share = find_share(feed, team);
    struct catalogue *catalogue = catalogue_make(feed, viewer, team, share);
    struct event_job job = {.archive = archive, .catalogue = catalogue};
    job.event_counts = must(calloc(recording->stream_count + 1, sizeof *job.event_counts));
    job.ends = must(calloc(recording->rank_count, sizeof *job.ends));
    write_events(job, share, team);
    team_sum(team, job.event_counts, recording->stream_count);
    team_sum(team, job.ends, recording->rank_count);

    if (team->index == 0) {
        uint64_t end = 0;
        for (uint32_t rank = 0; rank < recording->rank_count; rank++)
            if (job.ends[rank] > end) end = job.ends[rank];
        describe_archive(archive, feed);
        write_global_definitions(archive, catalogue, job.event_counts, end);
    }
    OTF2_Archive_Close(archive);
    team_sum(team, &(uint64_t){0}, 1); /* every process has closed it */
    if (team->index == 0) staging_commit();
    free(job.event_counts);
    free(job.ends);
    catalogue_free(catalogue);
    feed_close(feed);
}
