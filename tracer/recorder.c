#include "recorder.h"

#include "modules.h"
#include "phases.h"
#include "recording.h"
#include "resources.h"
#include "stacks.h"
#include <dlfcn.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Region names made from a counter would otherwise fill memory. A full table begins again. */
enum { KNOWN_LIMIT = 1 << 15 };

struct numbered_thread {
    uint64_t key; /* the system's ID */
    uint32_t number;
};

static struct recorder no_recorder;
THREAD_LOCAL struct recorder *recorder_self = &no_recorder;
static THREAD_LOCAL struct recorder *silent_self;

static ARRAY(struct recorder *) all, spare;
static TABLE(struct numbered_thread) threads;
static pthread_key_t exit_key;
static uint64_t unloads;

uint32_t recorder_thread_number(uint32_t system_thread_id)
{
    LOCKED;
    static uint32_t count;
    size_t known = threads.count;
    struct numbered_thread *thread = table_put(&threads, &(uint64_t){system_thread_id});
    if (!thread) return count++;
    if (threads.count > known) thread->number = count++;
    return thread->number;
}

/* Runs when a thread ends. If a later destructor calls MPI, the thread gets a recorder again and this runs
 * again. */
static void release(void *unused)
{
    (void)unused;
    if (silent_self) {
        free(silent_self->stream.slot);
        table_free(&silent_self->known);
    }
    free(silent_self);
    silent_self = NULL;
    struct recorder *recorder = recorder_self;
    if (recorder == &no_recorder || !recording_is_open()) return;
    phases_end_all();
    stream_close(&recorder->stream);
    recorder_self = &no_recorder;
    LOCKED;
    struct numbered_thread *thread = table_find(&threads, &(uint64_t){syscall(SYS_gettid)});
    if (thread) table_remove(&threads, thread);
    if (array_reserve(&spare, spare.count + 1)) *array_push(&spare) = recorder;
}

static void release_at_exit(void)
{
    static bool made;
    if (!made) made = pthread_key_create(&exit_key, release) == 0;
    if (made) pthread_setspecific(exit_key, &exit_key);
}

struct recorder *recorder_get(void)
{
    if (recorder_self != &no_recorder) return recorder_self;
    LOCKED;
    if (!spare.count) {
        bool room = array_reserve(&all, all.count + 1) && array_reserve(&spare, 1);
        struct recorder *made = room ? calloc(1, sizeof *made) : NULL;
        if (!made) return NULL;
        *array_push(&all) = *array_push(&spare) = made;
    }
    struct recorder *recorder = spare.items[spare.count - 1];
    uint32_t thread_id = syscall(SYS_gettid);
    if (!stream_open(&recorder->stream, RANKLINE_STREAM_CALLS, recorder_thread_number(thread_id), thread_id))
        return NULL;
    spare.count--;
    recorder->polls_commit = UINT64_MAX;
    release_at_exit();
    recorder_self = recorder;
    resources_notify(RESOURCES_THREAD_BEGINS, 0);
    return recorder;
}

struct recorder *recorder_get_silent(void)
{
    if (silent_self) return silent_self;
    LOCKED;
    struct recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder || !(recorder->stream.slot = calloc(1, sizeof *recorder->stream.slot))) {
        free(recorder);
        return NULL;
    }
    recorder->silent = true;
    recorder->polls_commit = UINT64_MAX;
    release_at_exit();
    return silent_self = recorder;
}

uint64_t recorder_recall(struct recorder *recorder, uint64_t key)
{
    if (unlikely(recorder->unloads != __atomic_load_n(&unloads, __ATOMIC_RELAXED))) return 0;
    struct cached *cached = recorder_cached(recorder, key);
    if (likely(cached->key == key)) return cached->value;
    const struct cached *known = table_find(&recorder->known, &key);
    return known ? (*cached = *known).value : 0;
}

static void clear_cache(struct recorder *recorder)
{
    for (size_t i = 0; i < LENGTH(recorder->cache); i++)
        __atomic_store_n(&recorder->cache[i].key, 0, __ATOMIC_RELAXED);
}

void recorder_remember(struct recorder *recorder, uint64_t key, uint64_t value)
{
    GUARDED;
    uint64_t unloads_now = __atomic_load_n(&unloads, __ATOMIC_RELAXED);
    if (recorder->unloads != unloads_now || recorder->known.count >= KNOWN_LIMIT) {
        table_free(&recorder->known);
        clear_cache(recorder);
        recorder->unloads = unloads_now;
    }
    struct cached *known = table_put(&recorder->known, &key);
    if (known) known->value = value;
}

site_word recorder_site(struct recorder *recorder, const struct function *function, uintptr_t caller)
{
    uintptr_t frames[STACK_DEPTH_LIMIT];
    size_t count = stacks_take(caller, frames);
    uint64_t key = sites_key(function, frames, count);
    site_word site = recorder_recall(recorder, key);
    if (!site && (site = sites_find(function, frames, count))) recorder_remember(recorder, key, site);
    return site;
}

/* The next library may be loaded at the same addresses, and must not inherit this one's sites. */
EXPORT int dlclose(void *handle)
{
    __typeof__(&dlclose) real = (__typeof__(real))dlsym(RTLD_NEXT, "dlclose");
    if (!recording_is_open()) return real(handle);
    resources_notify(RESOURCES_BEFORE_UNLOAD, 0);
    int result = real(handle);
    LOCKED;
    if (!modules_refresh()) return result;
    sites_forget_addresses();
    __atomic_add_fetch(&unloads, 1, __ATOMIC_RELAXED);
    ARRAY_EACH(recorder, &all) clear_cache(*recorder);
    return result;
}
