#include "totals_gather.h"

#include "digest.h"
#include "must.h"
#include "order.h"
#include "site_function.h"

static struct rankline_span overlap(struct rankline_span one, struct rankline_span other)
{
    return (struct rankline_span){later(one.start, other.start), earlier(one.end, other.end)};
}

static uint64_t length_of(struct rankline_span span)
{
    return beyond(span.end, span.start);
}

static enum rankline_role role_of(const struct gather *gather, uint32_t site)
{
    return site_function(gather->recording, site)->role;
}

static bool is_in_app_time(enum rankline_role role)
{
    return role != RANKLINE_ROLE_INIT && role != RANKLINE_ROLE_FINALIZE;
}

void gather_open(struct gather *gather, const struct rankline_recording *recording,
                 const struct totals_options *options)
{
    *gather = (struct gather){
        .recording = recording,
        .options = options,
        .first_sites = must(calloc(recording->function_count + 1, sizeof *gather->first_sites)),
        .totals = must(calloc(1, sizeof *gather->totals)),
        .function_ids = must(calloc(recording->function_count + 1, sizeof *gather->function_ids)),
        .regions = must(calloc(recording->region_count + 1, sizeof *gather->regions)),
        .span = {UINT64_MAX, 0},
        .site_shares = must(calloc(recording->site_count + 1, sizeof *gather->site_shares)),
        .function_shares = must(calloc(recording->function_count + 1, sizeof *gather->function_shares)),
    };
    gather->totals->ranks = must(calloc(recording->rank_count + 1, sizeof *gather->totals->ranks));
    gather->totals->site_ids = must(calloc(recording->site_count + 1, sizeof *gather->totals->site_ids));
}

void gather_close(struct gather *gather)
{
    free(gather->function_ids);
    free(gather->first_sites);
    free(gather->regions);
    table_free(&gather->bins);
    table_free(&gather->files);
    free(gather->site_shares);
    array_free(&gather->shared_sites);
    free(gather->function_shares);
    table_free(&gather->region_shares);
}

static struct function_totals *function_of(struct gather *gather, uint32_t site)
{
    struct totals *totals = gather->totals;
    uint32_t number = gather->recording->sites[site].function;
    if (!gather->function_ids[number]) {
        struct function_totals *function = must(array_push(&totals->functions));
        function->function = number;
        function->in_app_time = is_in_app_time(role_of(gather, site));
        for (uint32_t rank = 0; rank < gather->rank; rank++)
            if (totals->ranks[rank].counted) spread_add(&function->time, rank, 0);
        gather->function_ids[number] = totals->functions.count;
    }
    return &totals->functions.items[gather->function_ids[number] - 1];
}

static struct site_totals *site_of(struct gather *gather, uint32_t site)
{
    struct totals *totals = gather->totals;
    if (gather->options->one_site_per_function) {
        uint32_t *first = &gather->first_sites[gather->recording->sites[site].function];
        site = *first = *first ? *first : site;
    }
    if (!totals->site_ids[site]) {
        *must(array_push(&totals->sites)) =
            (struct site_totals){.site = site, .in_app_time = is_in_app_time(role_of(gather, site))};
        totals->site_ids[site] = totals->sites.count;
    }
    return &totals->sites.items[totals->site_ids[site] - 1];
}

static struct tally tally_of(const struct rankline_total *line)
{
    return (struct tally){line->count, line->sum, line->minimum, line->maximum};
}

static void measure(struct gather *gather, const struct rankline_total *line, enum measure measure)
{
    size_t place = site_of(gather, line->subject) - gather->totals->sites.items;
    struct site_rank *share = &gather->site_shares[place];
    if (!share->rank) *must(array_push(&gather->shared_sites)) = place;
    share->rank = 1;
    tally_add(&share->measures[measure], tally_of(line));
}

static void add_calls(struct gather *gather, const struct rankline_total *line)
{
    struct rank_totals *rank = &gather->totals->ranks[gather->rank];
    enum rankline_role role = role_of(gather, line->subject);
    uint64_t on_main_thread = beyond(line->sum, line->other);
    if (role == RANKLINE_ROLE_TRACER) rank->time.tracer += on_main_thread;
    if (role == RANKLINE_ROLE_POSIX_IO || role == RANKLINE_ROLE_POSIX_METADATA)
        rank->time.posix_io += on_main_thread;
    if (!role_is_mpi(role)) return;

    measure(gather, line, MEASURE_TIME);
    struct function_totals *function = function_of(gather, line->subject);
    function->calls += line->count;
    gather->function_shares[function - gather->totals->functions.items] += line->sum;
    rank->calls += line->count;
    if (!is_in_app_time(role)) return;
    gather->totals->call_time += line->sum;
    rank->time.mpi += on_main_thread;
    rank->time.other_threads_mpi += line->other;
    if (role == RANKLINE_ROLE_FILE_IO || role == RANKLINE_ROLE_FILE_METADATA)
        rank->time.mpi_io += on_main_thread;
}

static void add_to_bin(struct size_bin *bin, const struct rankline_total *line)
{
    bin->count += line->count;
    bin->bytes += line->sum;
    bin->time += line->other;
}

static void add_sizes(struct gather *gather, const struct rankline_total *line)
{
    bool collective = line->kind == RANKLINE_OP_COLLECTIVE;
    unsigned bytes_class = earlier(line->bytes_class, SIZE_CLASSES - 1);
    uint32_t function = gather->recording->sites[line->subject].function;
    uint64_t key = (uint64_t)function << 32 | collective << 16 | line->size_class << 8 | bytes_class;
    struct function_bin *bin = &must(table_put(&gather->bins, &key))->value;
    *bin = (struct function_bin){function, collective, line->size_class, bytes_class, bin->bin};
    add_to_bin(&bin->bin, line);
    if (!collective)
        add_to_bin(&gather->totals->message_sizes[bytes_class], line);
    else if (line->variant != RANKLINE_BARRIER && line->variant < RANKLINE_CREATE_HANDLE)
        add_to_bin(&gather->totals->collective_sizes[bytes_class], line);
}

static void add_operations(struct gather *gather, const struct rankline_total *line)
{
    if (!line->count || !role_is_mpi(role_of(gather, line->subject))) return;
    struct rank_totals *rank = &gather->totals->ranks[gather->rank];
    struct function_totals *function = function_of(gather, line->subject);
    struct site_totals *site = site_of(gather, line->subject);
    switch (line->kind) {
    case RANKLINE_OP_SEND: tally_add(&site->messages, tally_of(line)); /* fall through */
    case RANKLINE_OP_COLLECTIVE: add_sizes(gather, line);              /* fall through */
    case RANKLINE_OP_ACCESS:
        measure(gather, line, line->kind == RANKLINE_OP_ACCESS ? MEASURE_RMA : MEASURE_SENT);
        site->sent_bytes += line->sum;
        function->sent_bytes += line->sum;
        rank->sent_bytes += line->sum;
        break;
    case RANKLINE_OP_RECEIVE:
        site->received_bytes += line->sum;
        function->received_bytes += line->sum;
        rank->received_bytes += line->sum;
        break;
    case RANKLINE_OP_IO:
        if (line->variant > RANKLINE_WRITE) break;
        measure(gather, line, MEASURE_IO);
        function->io_bytes += line->sum;
        break;
    case RANKLINE_OP_POLLS:
        site->failed_polls += line->count;
        function->failed_polls += line->count;
        break;
    case RANKLINE_OP_CANCELLED: site->cancelled_sends += line->count; break;
    case RANKLINE_OP_ERROR: site->errors += line->count; break;
    default: break;
    }
}

static void add_traffic(struct gather *gather, const struct rankline_total *line)
{
    if (line->kind != RANKLINE_OP_SEND || !line->count) return;
    *must(array_push(&gather->totals->pairs)) =
        (struct pair_totals){gather->rank, line->subject, line->count, line->sum};
    gather->totals->messages += line->count;
    gather->totals->message_bytes += line->sum;
}

static void add_region(struct gather *gather, uint64_t region, uint64_t visits, uint64_t time, uint64_t mpi)
{
    if (!region) return;
    struct region_share *share = must(table_put(&gather->region_shares, &region));
    share->visits += visits;
    share->time += time;
    share->mpi += earlier(mpi, time);
}

static void add_transfers(struct file_totals *file, const struct rankline_total *line)
{
    struct file_transfers *transfers = &file->by_kind[line->variant];
    transfers->calls += line->count;
    transfers->bytes += line->sum;
    transfers->time += line->other;
    file->time += line->other;
}

static void add_file(struct gather *gather, const struct rankline_total *line)
{
    const struct rankline_object *object = &gather->recording->objects[line->subject];
    bool posix = object->kind == RANKLINE_POSIX_FILE;
    if (line->variant > RANKLINE_IO_METADATA) return;
    add_transfers(&gather->totals->io, line);
    if (!posix && object->kind != RANKLINE_MPI_FILE) return;
    struct gathered_file *file =
        must(table_put(&gather->files, &(uint64_t){digest_text(object->name, posix)}));
    if (!file->value.ranks || file->last_rank != gather->rank) file->value.ranks++;
    file->last_rank = gather->rank;
    file->value.path = object->name;
    file->value.posix = posix;
    add_transfers(&file->value, line);
}

/* The same for the lines of sends and of their cancellations. */
static uint64_t cancellation_key(struct rankline_total line)
{
    line.kind = line.size_class = 0;
    return line.key;
}

static void take_back_cancelled_sends(struct rankline_total *lines, size_t count)
{
    TABLE(struct rankline_total) cancelled = {0};
    for (const struct rankline_total *line = lines; line < lines + count; line++) {
        if (line->kind != RANKLINE_OP_CANCELLED) continue;
        struct rankline_total *owed = must(table_put(&cancelled, &(uint64_t){cancellation_key(*line)}));
        owed->count += line->count;
        owed->sum += line->sum;
    }
    for (struct rankline_total *line = lines; cancelled.count && line < lines + count; line++) {
        if (line->kind != RANKLINE_OP_SEND) continue;
        struct rankline_total *owed = table_find(&cancelled, &(uint64_t){cancellation_key(*line)});
        if (!owed) continue;
        uint64_t messages = earlier(owed->count, line->count), bytes = earlier(owed->sum, line->sum);
        owed->count -= messages;
        owed->sum -= bytes;
        line->count -= messages;
        line->sum -= bytes;
    }
    table_free(&cancelled);
}

/* Counts what a thread was still in when it was last seen. Otherwise a hang would pass for computation. */
static void add_position(struct gather *gather, const struct rankline_stream *stream,
                         struct rankline_span app)
{
    const struct rankline_position *position = stream->position;
    struct time_split *time = &gather->totals->ranks[gather->rank].time;
    enum rankline_role role = role_of(gather, position->site);
    uint64_t in_call = 0, in_mpi = 0;
    /* The time inside a run of polls is already in the totals. */
    if (position->in_call && !position->polling && is_in_app_time(role))
        in_call = length_of(overlap(app, (struct rankline_span){position->since, UINT64_MAX}));
    if (role_is_mpi(role)) in_mpi = in_call;
    if (stream->thread) {
        time->other_threads_mpi += in_mpi;
    } else {
        time->unfinished += in_mpi;
        time->mpi += in_mpi;
        if (role == RANKLINE_ROLE_FILE_IO || role == RANKLINE_ROLE_FILE_METADATA) time->mpi_io += in_mpi;
        if (role == RANKLINE_ROLE_POSIX_IO || role == RANKLINE_ROLE_POSIX_METADATA) time->posix_io += in_call;
    }
    /* How much of an open region's MPI time falls into a window is not known. */
    if (gather->recording->selection.to < gather->recording->ranks[gather->rank].end) return;
    for (const struct rankline_open_region *open = position->regions;
         open && open < position->regions + position->region_count; open++)
        if (open->start >= gather->recording->selection.from)
            add_region(gather, open->region, 1, beyond(app.end, open->start), open->inside + in_mpi);
}

static void add_split(struct time_split *sum, const struct time_split *time)
{
    sum->app += time->app;
    sum->compute += time->compute;
    sum->mpi += time->mpi;
    sum->mpi_io += time->mpi_io;
    sum->unfinished += time->unfinished;
    sum->posix_io += time->posix_io;
    sum->tracer += time->tracer;
    sum->paused += time->paused;
    sum->other_threads_mpi += time->other_threads_mpi;
}

static void close_time(struct gather *gather)
{
    const struct rankline_recording *recording = gather->recording;
    const struct rankline_rank *rank = &recording->ranks[gather->rank];
    struct totals *totals = gather->totals;
    struct time_split *time = &totals->ranks[gather->rank].time;

    struct rankline_span app = {later(rank->start, rank->reset), rank->end};
    app = overlap(app, (struct rankline_span){recording->selection.from, recording->selection.to});
    for (size_t index = 0; index < rank->pause_count; index++)
        time->paused += length_of(overlap(app, rank->pauses[index]));
    time->app = beyond(length_of(app), time->paused);
    if (length_of(app)) {
        if (app.start < gather->span.start) gather->span.start = app.start;
        if (app.end > gather->span.end) gather->span.end = app.end;
    }
    for (uint32_t index = 0; index < rank->stream_count; index++) {
        const struct rankline_stream *stream = &recording->streams[rank->first_stream + index];
        if (stream->position && stream->kind == RANKLINE_STREAM_CALLS) add_position(gather, stream, app);
    }

    /* A few calls fall outside the application's time: those of callbacks during MPI_Finalize, say. */
    time->mpi = earlier(time->mpi, time->app);
    time->mpi_io = earlier(time->mpi_io, time->mpi);
    time->posix_io = earlier(time->posix_io, time->app - time->mpi);
    time->tracer = earlier(time->tracer, time->app - time->mpi - time->posix_io);
    time->compute = time->app - time->mpi - time->posix_io - time->tracer;
    add_split(&totals->time, time);
    spread_add(&totals->app, gather->rank, time->app);
    spread_add(&totals->mpi, gather->rank, time->mpi);
    spread_add(&totals->compute, gather->rank, time->compute);
}

static void close_sites(struct gather *gather)
{
    ARRAY_EACH(place, &gather->shared_sites) {
        struct site_totals *site = &gather->totals->sites.items[*place];
        struct site_rank *share = &gather->site_shares[*place];
        for (int kind = 0; kind < MEASURE_COUNT; kind++) {
            struct tally tally = share->measures[kind];
            if (!tally.count && !tally.sum) continue;
            tally_add(&site->measures[kind], tally);
            spread_add(&site->spreads[kind], gather->rank, tally.sum);
            if (kind != MEASURE_TIME) gather->totals->bytes[kind] += tally.sum;
        }
        share->rank = gather->rank;
        if (gather->options->by_rank) *must(array_push(&site->ranks)) = *share;
        *share = (struct site_rank){0};
    }
    gather->shared_sites.count = 0;
    for (size_t place = 0; place < gather->totals->functions.count; place++) {
        spread_add(&gather->totals->functions.items[place].time, gather->rank,
                   gather->function_shares[place]);
        gather->function_shares[place] = 0;
    }
}

static void close_regions(struct gather *gather)
{
    TABLE_EACH(share, &gather->region_shares) {
        struct region_totals *region = &gather->regions[share->key];
        region->visits += share->visits;
        spread_add(&region->time, gather->rank, share->time);
        spread_add(&region->mpi, gather->rank, share->mpi);
        spread_add(&region->useful, gather->rank, share->time - share->mpi);
    }
    table_free(&gather->region_shares);
}

static int by_receiver(const void *one, const void *other)
{
    const struct pair_totals *first = one, *second = other;
    return ASCENDING(first->to, second->to);
}

void gather_rank(struct gather *gather, uint32_t rank, struct rankline_total *lines, size_t count)
{
    struct totals *totals = gather->totals;
    size_t first_pair = totals->pairs.count;
    gather->rank = rank;
    totals->ranks[rank].counted = true;
    totals->counted_ranks++;
    if (count) take_back_cancelled_sends(lines, count);
    for (size_t index = 0; index < count; index++) {
        const struct rankline_total *line = &lines[index];
        switch (line->family) {
        case RANKLINE_TOTAL_CALLS: add_calls(gather, line); break;
        case RANKLINE_TOTAL_OPERATIONS: add_operations(gather, line); break;
        case RANKLINE_TOTAL_TRAFFIC: add_traffic(gather, line); break;
        case RANKLINE_TOTAL_REGION:
            add_region(gather, line->subject, line->count, line->sum, line->other);
            break;
        case RANKLINE_TOTAL_FILE: add_file(gather, line); break;
        default: break;
        }
    }
    if (totals->pairs.count > first_pair)
        qsort(totals->pairs.items + first_pair, totals->pairs.count - first_pair, sizeof *totals->pairs.items,
              by_receiver);
    totals->calls += totals->ranks[rank].calls;
    close_time(gather);
    close_sites(gather);
    close_regions(gather);
}
