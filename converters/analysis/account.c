/* Follows each thread through the replay: where its time goes, its path, and its clock on an ideal network.
 */
#include "account.h"
#include "must.h"

enum {
    INTERVALS = 100,
    FIRST_STEP_LIMIT = 8192,
    MOST_MARKERS_ON_A_PATH = 16384,
    MOST_MARKERS = 1 << 21,
    /* Lets short runs be compared without any limit. */
    FIRST_EFFORT = 1 << 20,
    EFFORT_PER_CALL = 4
};

uint64_t *number_of(numbers *table, uint64_t first, uint64_t second)
{
    const uint64_t key[] = {first, second};
    return &must(table_put(table, key))->number;
}

uint64_t number_or_zero(const numbers *table, uint64_t first, uint64_t second)
{
    const uint64_t key[] = {first, second};
    const struct numbered *entry = table_find(table, key);
    return entry ? entry->number : 0;
}

static uint32_t spot_of(struct account *account, uint32_t rank, uint32_t site)
{
    uint64_t *number = number_of(&account->spot_numbers, rank, site);
    if (!*number) {
        *number = account->spots.count;
        *must(array_push(&account->spots)) = (struct spot){.rank = rank, .site = site};
    }
    return (uint32_t)*number;
}

static uint32_t stretch_of(struct account *account, uint32_t from_spot, uint32_t to_site)
{
    uint64_t *number = number_of(&account->stretch_numbers, from_spot, to_site);
    if (*number) return (uint32_t)*number;
    uint32_t rank = account->spots.items[from_spot].rank, from_site = account->spots.items[from_spot].site;
    uint64_t *code = number_of(&account->code_numbers, from_site, to_site);
    if (!*code) {
        *code = account->codes.count;
        *must(array_push(&account->codes)) = (struct code){.from_site = from_site, .to_site = to_site};
    }
    uint32_t to_spot = spot_of(account, rank, to_site == UNTRACED ? 0 : to_site);
    *number = account->stretches.count;
    *must(array_push(&account->stretches)) = (struct stretch){.rank = rank,
                                                              .to_site = to_site,
                                                              .from_spot = from_spot,
                                                              .to_spot = to_spot,
                                                              .code = (uint32_t)*code};
    return (uint32_t)*number;
}

static inline void add_step(struct account *account, struct thread *thread, uint32_t stretch,
                            uint64_t transfer, uint64_t compute)
{
    if (!array_reserve(&account->steps, account->steps.count + 1)) must(NULL);
    struct step *steps = account->steps.items;
    steps[account->steps.count] =
        (struct step){thread->path, stretch, transfer, compute, thread->origin, steps[thread->path].marked};
    thread->path = (uint32_t)account->steps.count++;
    account->stretches.items[stretch].time += compute;
}

static void add_untraced_step(struct account *account, struct thread *thread, uint64_t time)
{
    add_step(account, thread, stretch_of(account, spot_of(account, thread->rank, 0), UNTRACED), 0, time);
}

static inline void spend(struct account *account, struct thread *thread, uint64_t until, struct usage usage)
{
    if (until > thread->interval_end) {
        intervals_cross(account, thread, until, usage);
        return;
    }
    thread->usage.traced += usage.traced;
    thread->usage.useful += usage.useful;
    thread->usage.ideal += usage.ideal;
    thread->clock = until;
}

/* A thread other than the first is taken to branch from it. */
static void start_thread(struct account *account, struct thread *thread, const struct replay_event *event)
{
    const struct rankline_recording *recording = account->recording;
    const struct rankline_rank *rank = &recording->ranks[event->rank];
    const struct thread *first = &account->threads[rank->first_stream];
    account->replay = event->replay;
    thread->started = true;
    thread->is_main = thread == first;
    thread->rank = event->rank;
    thread->stream = event->stream;
    thread->from = later(later(rank->start, rank->reset), account->start);
    thread->to = later(thread->from, earlier(rank->trace_end, recording->selection.to));
    thread->spot = spot_of(account, event->rank, 0);
    thread->last_end = thread->clock = thread->from;
    thread->transfer = thread->from - account->start;
    if (thread->is_main) return;
    thread->interval_end = UINT64_MAX;
    if (!first->started) return;
    thread->path = first->path;
    thread->ideal = first->ideal;
    thread->transfer = 0;
    thread->last_end = later(thread->from, earlier(first->last_end, event->stamp.time));
}

static inline uint64_t clipped(const struct thread *thread, uint64_t time)
{
    return later(earlier(time, thread->to), thread->last_end);
}

/* Takes from `*time` as much of `part` as it has. */
static inline uint64_t take(uint64_t *time, uint64_t part)
{
    part = earlier(part, *time);
    *time -= part;
    return part;
}

static void add_polling_step(struct account *account, struct thread *thread, uint64_t time)
{
    if (!time) return;
    uint32_t spot = spot_of(account, thread->rank, thread->poll_site);
    account->spots.items[spot].split.transfer += time;
    add_step(account, thread, stretch_of(account, spot, 0), time, 0);
}

/* Takes out of a stretch what is not the application's work, and returns the rest. */
static uint64_t set_aside(struct account *account, struct thread *thread, uint64_t time, uint64_t *polled)
{
    uint64_t untraced = take(&time, thread->tracer + thread->lost);
    if (untraced) add_untraced_step(account, thread, untraced);
    *polled = take(&time, *polled);
    thread->spinning += beyond(*polled, thread->polls);
    if (!*polled) add_polling_step(account, thread, take(&time, thread->polls));
    thread->tracer = thread->lost = thread->polls = 0;
    return time;
}

/* Ends the stretch that leads to a call at `site`. A loop that polled for it counts as part of the call. */
static inline void end_stretch(struct account *account, struct thread *thread, uint32_t site, uint64_t time,
                               uint64_t polled)
{
    uint64_t compute = time - thread->last_end, lost = thread->lost,
             began = thread->last_end - thread->transfer;
    if (((began ^ time) >> account->marker_bits || !thread->path) &&
        account->steps.items[thread->path].marked != thread->stream)
        path_mark(account, thread, began);
    if (thread->tracer | lost | thread->polls | polled)
        compute = set_aside(account, thread, compute, &polled);
    uint32_t number = account->stretches.items[thread->stretch].next;
    const struct stretch *guess = &account->stretches.items[number];
    if (guess->to_site != site || guess->from_spot != thread->spot) {
        number = stretch_of(account, thread->spot, site);
        account->stretches.items[thread->stretch].next = number;
    }
    add_step(account, thread, number, thread->transfer, compute);
    if (thread->samples.count) samples_assign(account, thread, number);
    thread->in_call = true;
    thread->stretch = number;
    thread->spot = account->stretches.items[number].to_spot;
    thread->useful += compute;
    thread->ideal.time += compute;
    thread->ideal.unbarred += compute;
    time -= polled;
    spend(account, thread, time, (struct usage){beyond(time - thread->last_end, lost), compute, compute});
    thread->last_end = time;
    thread->transfer = 0;
}

static void end_thread(struct account *account, struct thread *thread, uint32_t site, uint64_t time)
{
    end_stretch(account, thread, site, clipped(thread, time), 0);
    thread->ended = true;
    if (!thread->is_main) return;
    intervals_flush(account, thread);
    raise_ideal(&account->ideal_end, thread->ideal);
}

static void note_regions(struct account *account, const struct thread *thread,
                         const struct rankline_call *call)
{
    uint64_t since = clipped(thread, call->start) - thread->last_end;
    uint64_t now = thread->ideal.time + beyond(since, thread->tracer + thread->lost + thread->polls);
    for (uint32_t at = 0; at < call->operation_count; at++) {
        const struct rankline_operation *operation = &call->operations[at];
        uint64_t *start = number_of(&account->region_starts, thread->stream, operation->object);
        if (operation->kind == RANKLINE_OP_REGION_BEGIN) *start = now;
        if (operation->kind == RANKLINE_OP_REGION_END)
            *number_of(&account->region_times, thread->rank, operation->object) += beyond(now, *start);
    }
}

/* Rows that do not end a stretch. */
static void note_aside(struct account *account, struct thread *thread, const struct replay_event *event)
{
    const struct rankline_call *call = event->call;
    uint64_t span = clipped(thread, call->end) - clipped(thread, call->start);
    if (event->role == RANKLINE_ROLE_TRACER) thread->tracer += span;
    if (event->role == RANKLINE_ROLE_REGION) note_regions(account, thread, call);
    if (!replay_polls_failed(call, event->role) || !span) return;
    uint64_t inside = call->operation_count ? 0 : span, most = 0;
    thread->poll_site = call->site;
    for (const struct rankline_operation *polls = call->operations;
         polls < call->operations + call->operation_count; polls++) {
        inside += polls->inside;
        if (polls->inside <= most) continue;
        most = polls->inside;
        thread->poll_site = polls->site;
    }
    if (span < call->end - call->start)
        inside = (uint64_t)((double)inside * span / (call->end - call->start));
    thread->polls += earlier(inside, span);
}

static inline bool ends_stretch(const struct replay_event *event)
{
    return role_is_mpi(event->role) && !replay_polls_failed(event->call, event->role);
}

static inline void follow(struct account *account, struct thread *thread, const struct replay_event *event)
{
    const struct rankline_call *call = event->call;
    if (call->start > thread->from) thread->lost += event->untraced;
    if ((call->flags & RANKLINE_CALL_UNFINISHED) ||
        (event->role == RANKLINE_ROLE_FINALIZE && call->end >= account->recording->ranks[event->rank].end)) {
        end_thread(account, thread, call->site, call->start);
    } else if (!ends_stretch(event)) {
        note_aside(account, thread, event);
    } else if (call->end > thread->from || call->start >= thread->from) {
        end_stretch(account, thread, call->site, clipped(thread, call->start), event->polled);
    } else {
        thread->spot = spot_of(account, thread->rank, call->site);
    }
}

static void enter(void *context, struct replay_event *event)
{
    struct account *account = context;
    struct thread *thread = &account->threads[event->stream];
    if (!thread->started) {
        if (event->role == RANKLINE_ROLE_SAMPLE) samples_note(account, event);
        if (account->recording->streams[event->stream].kind != RANKLINE_STREAM_CALLS) return;
        start_thread(account, thread, event);
    }
    if (account->steps.count >= account->step_limit) paths_compact(account, event->replay);
    account->effort += EFFORT_PER_CALL;
    if (!thread->ended) follow(account, thread, event);
    event->stamp.ideal = thread->ideal;
    event->stamp.path = thread->path;
}

/* Returns the part of the wait that is in the time looked at. */
static uint64_t note_wait(struct account *account, struct thread *thread, const struct replay_event *event)
{
    const struct replay_wait *wait = &event->wait;
    uint64_t until = event->call->start - event->polled + wait->time;
    uint64_t time = clipped(thread, until) - thread->last_end;
    uint64_t first = clipped(thread, until - wait->tail) - thread->last_end;
    if (!time) return 0;
    struct wait_split *split = &account->spots.items[thread->spot].split;
    split->time[wait->kind] += first;
    split->count[wait->kind] += first > 0;
    split->time[WAIT_LATE_RECEIVER] += time - first;
    split->count[WAIT_LATE_RECEIVER] += time > first;
    split->waiting += time;
    causes_charge(account, thread, wait->cause->path, time, wait->kind);
    thread->path = wait->cause->path;
    return time;
}

static void leave(void *context, const struct replay_event *event)
{
    struct account *account = context;
    struct thread *thread = &account->threads[event->stream];
    thread->in_call = false;
    if (!thread->started || thread->ended || !ends_stretch(event) || event->call->end <= thread->from) return;
    uint64_t end = clipped(thread, event->call->end), duration = end - thread->last_end,
             before = thread->ideal.time;
    uint64_t waited = event->wait.time ? note_wait(account, thread, event) : 0;
    thread->transfer = duration - waited;
    if (event->polled > waited) {
        uint64_t polling = beyond(clipped(thread, event->call->start) - thread->last_end, waited);
        add_polling_step(account, thread, take(&thread->transfer, polling));
    }
    account->spots.items[thread->spot].split.transfer += thread->transfer;
    raise_ideal(&thread->ideal, event->needs);
    /* No network makes the disks faster. */
    if (event->role == RANKLINE_ROLE_FILE_IO || event->role == RANKLINE_ROLE_FILE_METADATA) {
        thread->ideal.time += thread->transfer;
        thread->ideal.unbarred += thread->transfer;
    }
    spend(account, thread, end, (struct usage){duration, 0, thread->ideal.time - before});
    thread->last_end = end;
}

static void note_message(void *context, const struct replay_message *message)
{
    struct account *account = context;
    const struct thread *thread = &account->threads[message->received->stream];
    struct spot *spot = &account->spots.items[thread->spot];
    spot->messages++;
    spot->bytes += message->received->call->operations[message->operation].bytes;
}

static void close_thread(void *context, const struct replay_event *event)
{
    struct account *account = context;
    struct thread *thread = &account->threads[event->stream];
    if (!thread->started && event->stream == account->recording->ranks[event->rank].first_stream)
        start_thread(account, thread, event);
    thread->lost += event->untraced;
    if (thread->started && !thread->ended)
        end_thread(account, thread, 0, thread->is_main ? event->stamp.time : 0);
    array_free(&thread->samples);
    if (!thread->is_main) thread->path = 0;
}

struct replay_observer account_observer(struct account *account)
{
    return (struct replay_observer){.context = account,
                                    .enter = enter,
                                    .message = note_message,
                                    .leave = leave,
                                    .close = close_thread,
                                    .roughly_in_order = true};
}

static void find_span(struct account *account)
{
    const struct rankline_recording *recording = account->recording;
    account->start = UINT64_MAX;
    for (const struct rankline_rank *rank = recording->ranks; rank < recording->ranks + recording->rank_count;
         rank++) {
        if (!rank->selected || !rank->stream_count || !recording->streams[rank->first_stream].row_count)
            continue;
        account->traced_ranks++;
        account->start = earlier(account->start, later(rank->start, rank->reset));
        account->end = later(account->end, earlier(rank->end, rank->trace_end));
    }
    account->start = later(account->traced_ranks ? account->start : 0, recording->selection.from);
    account->end = later(earlier(account->end, recording->selection.to), account->start);
}

struct account *account_create(const struct rankline_recording *recording)
{
    struct account *account = must(calloc(1, sizeof *account));
    account->recording = recording;
    find_span(account);
    account->threads = must(calloc(recording->stream_count + 1, sizeof *account->threads));
    account->site_comparisons = must(calloc(recording->site_count + 1, sizeof *account->site_comparisons));
    must(array_push(&account->spots));
    must(array_push(&account->stretches));
    must(array_push(&account->codes));
    must(array_push(&account->steps))->marked = UINT32_MAX;
    account->step_limit = FIRST_STEP_LIMIT;
    account->effort = FIRST_EFFORT;

    uint64_t length = account->end - account->start;
    uint64_t markers =
        later(earlier(MOST_MARKERS_ON_A_PATH, MOST_MARKERS / (recording->stream_count + 1)), 2);
    while (length >> account->marker_bits > markers) account->marker_bits++;
    account->interval_length = length / INTERVALS + (length % INTERVALS || !length);
    must(array_extend(&account->intervals,
                      later(1, length / account->interval_length + (length % account->interval_length > 0))));
    return account;
}

void account_free(struct account *account)
{
    if (!account) return;
    numbers *tables[] = {&account->spot_numbers,     &account->stretch_numbers, &account->code_numbers,
                         &account->function_numbers, &account->sample_counts,   &account->code_sample_counts,
                         &account->region_starts,    &account->region_times};
    for (size_t at = 0; at < LENGTH(tables); at++) table_free(tables[at]);
    for (uint32_t stream = 0; stream < account->recording->stream_count; stream++)
        array_free(&account->threads[stream].samples);
    array_free(&account->spots);
    array_free(&account->stretches);
    array_free(&account->codes);
    array_free(&account->steps);
    array_free(&account->late_steps);
    array_free(&account->intervals);
    free(account->threads);
    free(account->site_comparisons);
    free(account->sampled_functions);
    free(account->stretch_functions);
    free(account);
}
