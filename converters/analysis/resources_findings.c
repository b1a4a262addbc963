/* Findings about files, threads, cores and memory. */
#include "resources.h"

#include "must.h"
#include "phrase.h"
#include "vocabulary.h"

/* Every program has some I/O, serial code and uneven threads. These shares of the run are more than that. */
static const double MUCH_IO = 0.05, MUCH_IMBALANCE = 0.05, MUCH_SERIAL = 0.15, MUCH_QUEUEING = 0.05,
                    FULL_HOST = 0.9;

enum { SMALL_TRANSFER_BYTES = 64 << 10 };

struct subject {
    const struct resources *resources;
    const struct rankline_recording *recording;
    const struct totals *totals;
    struct findings *findings;
};

static bool is_much(const struct subject *subject, double time, double share)
{
    return time > 0 && time >= share * (double)subject->totals->wall;
}

static void name_io_fault(struct finding *finding, const struct file_totals *io, bool one_rank)
{
    const struct file_transfers *read = &io->by_kind[RANKLINE_READ], *write = &io->by_kind[RANKLINE_WRITE];
    const struct file_transfers *most = read->time > write->time ? read : write;
    const char *verb = most == read ? "reads" : "writes";
    if (2 * io->by_kind[RANKLINE_IO_METADATA].time > io->time) {
        finding->kind = "io_metadata";
        finding->title = must_format("Opening, closing and looking up files is slow");
        finding->remedy =
            must_format("Keep files open, use fewer of them, or let one rank look and tell the others.");
    } else if (2 * io->by_kind[RANKLINE_IO_FLUSH].time > io->time) {
        finding->kind = "io_flushes";
        finding->title = must_format("Forcing data to disk is slow");
        finding->remedy =
            must_format("Synchronise files only at checkpoints that must outlive a crash of the host.");
    } else if (most->calls > 100 && most->bytes / most->calls < SMALL_TRANSFER_BYTES) {
        finding->kind = "small_io";
        finding->title = must_format("Many small %s, of %s on average", verb,
                                     phrase_bytes((double)most->bytes / (double)most->calls).text);
        finding->remedy = must_format("Move a megabyte or more at a time: enlarge the buffer (setvbuf), "
                                      "flush less often, or use collective MPI-IO.");
    } else if (one_rank) {
        finding->kind = "serial_io";
        finding->title = must_format("Rank %d does most of the %s alone", finding->rank, verb);
        finding->remedy = must_format("Let every rank do its part, through MPI-IO or a library on top of "
                                      "it, or overlap it with computing.");
    } else {
        finding->kind = "io";
        finding->title = must_format("Large %s take much of the run", verb);
        finding->remedy = must_format(
            "Move less data or do so less often, stripe the files wider, or use a faster file system.");
    }
}

static void find_slow_io(const struct subject *subject)
{
    const struct totals *totals = subject->totals;
    struct spread io = {0};
    for (uint32_t rank = 0; rank < subject->recording->rank_count; rank++)
        if (totals->ranks[rank].counted)
            spread_add(&io, rank, totals->ranks[rank].time.mpi_io + totals->ranks[rank].time.posix_io);
    if (!totals->files.count || !is_much(subject, (double)io.maximum, MUCH_IO)) return;
    const uint64_t *times = subject->resources->io_site_times;
    bool one_rank = io.ranks > 1 && (double)io.maximum > 0.8 * (double)io.sum;
    struct finding finding = {.gain = io.maximum, .rank = one_rank ? (int32_t)io.maximum_rank : -1};
    for (uint32_t site = 0; site < subject->recording->site_count; site++)
        if (times[site] > times[finding.site]) finding.site = site;
    name_io_fault(&finding, &totals->io, one_rank);
    finding.evidence =
        must_format("Rank %u spends %s on files, and all ranks read %s and write %s. The costliest call is "
                    "%s, and the costliest file %s.",
                    io.maximum_rank, phrase_time((double)io.maximum).text,
                    phrase_bytes((double)totals->io.by_kind[RANKLINE_READ].bytes).text,
                    phrase_bytes((double)totals->io.by_kind[RANKLINE_WRITE].bytes).text,
                    phrase_site(subject->recording, finding.site).text, totals->files.items->path);
    findings_add(subject->findings, finding);
}

static void find_bad_placement(const struct subject *subject)
{
    const struct placement *placement = &subject->resources->threading.placement;
    if (!is_much(subject, (double)placement->loss, MUCH_QUEUEING)) return;
    const char *host = subject->recording->hosts[placement->host].name;
    struct phrase threads = phrase_counted(placement->threads, "working thread"),
                  cores = phrase_counted(placement->cores, "core");
    struct finding finding = {.kind = "binding", .gain = placement->loss, .rank = (int32_t)placement->rank};
    if (placement->fault == PLACEMENT_OVERSUBSCRIBED) {
        finding.kind = "oversubscription";
        finding.title = must_format("Oversubscription: %s has %s for %s", host, threads.text, cores.text);
        finding.remedy = must_format("Start fewer ranks on a host, or lower OMP_NUM_THREADS, so that ranks "
                                     "times threads is at most its cores.");
    } else if (placement->fault == PLACEMENT_THREADS_BOUND) {
        finding.title = must_format("Rank %u has %s bound to %s", placement->rank, threads.text, cores.text);
        finding.remedy = must_format("Give each rank a core for each thread: mpirun --map-by slot:PE=%u or "
                                     "--bind-to none, or srun --cpus-per-task=%u.",
                                     placement->threads, placement->threads);
    } else {
        finding.title =
            must_format("The ranks on %s have %s, all bound to %s", host, threads.text, cores.text);
        finding.remedy =
            must_format("Give each rank its own cores: mpirun --bind-to core, or srun --cpu-bind=cores. "
                        "Check for a taskset or a job that asked for too few.");
    }
    finding.evidence =
        must_format("A thread of rank %u was ready to run but had no core for %s.", placement->rank,
                    phrase_time((double)subject->resources->threading.ranks[placement->rank].queued).text);
    findings_add(subject->findings, finding);
}

/* The sample site with the most samples among those of one sort (vocabulary.h), or 0. */
static uint32_t hottest_site(const struct subject *subject, const char *sort)
{
    const uint64_t *samples = subject->resources->hotspots.site_samples;
    uint32_t hottest = 0;
    for (uint32_t site = 1; site < subject->recording->site_count; site++)
        if (samples[site] > samples[hottest] && !strcmp(site_function_name(subject->recording, site), sort))
            hottest = site;
    return hottest;
}

static struct phrase about_site(const struct subject *subject, uint32_t site)
{
    if (!site) return (struct phrase){""};
    const struct rankline_frame *frame = subject->recording->sites[site].frames;
    struct phrase place = phrase_format(" at %s", phrase_place(subject->recording, site).text);
    return phrase_format(" The hottest code there is %s%s.", phrase_symbol(frame->outer_function).text,
                         frame->line ? place.text : "");
}

static void find_idle_threads(const struct subject *subject)
{
    const struct threading *threading = &subject->resources->threading;
    if (!threading->openmp) return;
    if (is_much(subject, threading->imbalance_loss, MUCH_IMBALANCE)) {
        uint32_t site = hottest_site(subject, SAMPLE_WORKER);
        findings_add(
            subject->findings,
            (struct finding){
                "thread_imbalance", (uint64_t)threading->imbalance_loss, .sample_site = site, .rank = -1,
                must_format("OpenMP threads wait for each other"),
                must_format(
                    "In %s of parallel regions, the threads spend %s of their time synchronising or idle.%s",
                    phrase_time(threading->parallel).text,
                    phrase_percent(
                        share_of(threading->synchronising, threading->synchronising + threading->computing))
                        .text,
                    about_site(subject, site).text),
                must_format("Spread the iterations evenly, as with schedule(dynamic), and merge small "
                            "parallel regions.")});
    }
    if (is_much(subject, threading->serial_loss, MUCH_SERIAL)) {
        uint32_t site = hottest_site(subject, SAMPLE_SERIAL);
        findings_add(
            subject->findings,
            (struct finding){
                "serial_code", (uint64_t)threading->serial_loss, .sample_site = site, .rank = -1,
                must_format("Much of the work runs on one thread of %u", threading->most_threads),
                must_format("A rank computes for %s outside parallel regions.%s",
                            phrase_time(threading->serial).text, about_site(subject, site).text),
                must_format("Run that code in parallel too, or use more ranks with fewer threads each.")});
    }
}

static void find_memory_trouble(const struct subject *subject)
{
    const struct usage *usage = &subject->resources->usage;
    if (usage->growing_ranks) {
        const struct rank_usage *fastest = &usage->ranks[usage->fastest_rank];
        *must(array_push(&subject->findings->list)) = (struct finding){
            "memory_growth", .rank = (int32_t)usage->fastest_rank,
            must_format("Memory grows steadily on %s", phrase_counted(usage->growing_ranks, "rank").text),
            must_format("Rank %u gains %s a second until the end, and peaks at %s.", usage->fastest_rank,
                        phrase_bytes(fastest->growth).text,
                        phrase_bytes((double)fastest->of[USAGE_PEAK_MEMORY]).text),
            must_format("Unless that is meant, look for a leak in the main loop: a longer run will run out "
                        "of memory.")};
    }
    if (usage->host_share >= FULL_HOST)
        *must(array_push(&subject->findings->list)) = (struct finding){
            "memory_full", .rank = -1,
            must_format("The memory of %s is nearly full",
                        subject->recording->hosts[usage->fullest_host].name),
            must_format("The peaks of its ranks add up to %s of it.", phrase_percent(usage->host_share).text),
            must_format("Put fewer ranks on a host before the problem grows, or the job may be killed.")};
}

void resources_add_findings(const struct resources *resources, const struct totals *totals,
                            struct findings *findings)
{
    const struct subject subject = {resources, resources->recording, totals, findings};
    find_slow_io(&subject);
    find_bad_placement(&subject);
    find_idle_threads(&subject);
    find_memory_trouble(&subject);
}
