#include "watched.h"

#include "clerk.h"
#include "interpose.h"
#include "recorder.h"
#include "recording.h"
#include "sampler.h"
#include "signals.h"
#include "thread_facts.h"
#include <link.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { UNNUMBERED = -1 };

struct birth {
    void (*routine)(void);
    void *argument;
    bool is_helper, signal_seems_blocked;
};

THREAD_LOCAL struct watched_self watched_self;
struct watched *watched_threads;
static pthread_key_t end_key;
static bool has_end_key;
static unsigned living; /* threads that are listed, or about to be */

static unsigned count_living(int change)
{
    return __atomic_add_fetch(&living, change, __ATOMIC_RELAXED);
}

static void unlist_thread(struct watched *thread)
{
    LOCKED;
    watched_self.thread = NULL;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    sampler_end_thread(thread);
    thread_facts_end_thread(thread);
    if ((*thread->link = thread->next)) thread->next->link = thread->link;
    free(thread);
}

static void end_thread(void *unused)
{
    (void)unused;
    if (!watched_self.thread) return;
    unlist_thread(watched_self.thread);
    /* If main has left by pthread_exit, the process ends with its last thread. */
    if (!count_living(-1)) clerk_stop();
}

static void forget_threads(void)
{
    living = 0;
    guard_after_fork();
    watched_threads = watched_self.thread = NULL;
}

static void prepare(void)
{
    has_end_key = pthread_key_create(&end_key, end_thread) == 0;
    pthread_atfork(NULL, NULL, forget_threads);
}

static void list_thread(uintptr_t routine)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, prepare);
    LOCKED;
    struct watched *thread = has_end_key ? malloc(sizeof *thread) : NULL;
    if (!thread) return;
    *thread = (struct watched){.next = watched_threads,
                               .link = &watched_threads,
                               .system_id = syscall(SYS_gettid),
                               .number = UNNUMBERED,
                               .is_helper = watched_self.is_helper,
                               .routine = routine};
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    pthread_setspecific(end_key, thread);
    if (thread->next) thread->next->link = &thread->next;
    watched_threads = watched_self.thread = thread;
    count_living(1);
    signals_begin_thread();
    sampler_begin_thread(thread);
}

void watched_adopt(void)
{
    if (!watched_self.thread) list_thread(0);
}

uint32_t watched_number(struct watched *thread)
{
    if (thread->number == (uint32_t)UNNUMBERED) thread->number = recorder_thread_number(thread->system_id);
    return thread->number;
}

/* On the new thread. */
static struct birth take_birth(void *given)
{
    struct birth birth = *(struct birth *)given;
    free(given);
    watched_self.is_helper = birth.is_helper;
    signals_seem_blocked = birth.signal_seems_blocked;
    list_thread((uintptr_t)birth.routine);
    count_living(-1);
    return birth;
}

/* On its creator. NULL if the thread is not to be listed. */
static struct birth *give_birth(void (*routine)(void), void *argument)
{
    struct birth *birth = recording_gate() == GATE_CLOSED ? NULL : malloc(sizeof *birth);
    if (!birth) return NULL;
    const struct live_slot *slot = recorder_self->stream.slot;
    bool is_helper = watched_self.is_helper || guard_depth || (slot && slot->in_call);
    *birth = (struct birth){routine, argument, is_helper, signals_seem_blocked};
    watched_adopt();
    count_living(1);
    return birth;
}

static int undo_birth_if(int failure, struct birth *birth)
{
    if (!failure) return 0;
    count_living(-1);
    free(birth);
    return failure;
}

static void *begin_thread(void *given)
{
    struct birth birth = take_birth(given);
    return ((void *(*)(void *))birth.routine)(birth.argument);
}

INTERPOSE(int, pthread_create,
          (pthread_t * thread, const pthread_attr_t *attributes, void *(*routine)(void *), void *argument))
{
    struct birth *birth = give_birth((void (*)(void))routine, argument);
    if (!birth) return REAL(pthread_create)(thread, attributes, routine, argument);
    return undo_birth_if(REAL(pthread_create)(thread, attributes, begin_thread, birth), birth);
}

#if __GLIBC_PREREQ(2, 28)
static int begin_c11_thread(void *given)
{
    struct birth birth = take_birth(given);
    return ((int (*)(void *))birth.routine)(birth.argument);
}

INTERPOSE(int, thrd_create, (void *thread, int (*routine)(void *), void *argument))
{
    struct birth *birth = give_birth((void (*)(void))routine, argument);
    if (!birth) return REAL(thrd_create)(thread, routine, argument);
    return undo_birth_if(REAL(thrd_create)(thread, begin_c11_thread, birth), birth);
}
#endif

int watched_start_unseen(pthread_t *thread, void *(*routine)(void *))
{
    sigset_t all, before;
    sigfillset(&all);
    signals_set_mask(&all, &before);
    int cause = REAL(pthread_create)(thread, NULL, routine, NULL);
    signals_set_mask(&before, NULL);
    return cause;
}

/* The tracer takes the loader's lock while it holds its own, so it must not take them the other way round:
 * backtrace libraries read files from this function's callback. */
INTERPOSE(BEFORE_SANITIZER int, dl_iterate_phdr,
          (int (*visit)(struct dl_phdr_info *, size_t, void *), void *context))
{
    bool was_in_loader = watched_self.in_loader;
    watched_self.in_loader = true;
    int result = REAL(dl_iterate_phdr)(visit, context);
    watched_self.in_loader = was_in_loader;
    return result;
}
