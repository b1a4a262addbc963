/* Each thread's writer of calls. It is made at the thread's first call, and passes to a later thread when
 * this one ends, so that memory follows the threads alive at once. */
#ifndef RECORDER_H
#define RECORDER_H

#include "guard.h"
#include "sites.h"
#include "stream.h"
#include "table.h"

enum { CACHE_BITS = 11 };

struct cached {
    uint64_t key, value;
};

struct recorder {
    struct stream stream;
    /* The run of failed polls that is the last row for as long as the slot's commit word is `polls_commit`.
     */
    struct rankline_call *polls;
    uint64_t polls_commit;
    uint64_t last_end;                    /* of the latest call made inside another */
    bool silent;                          /* it lets hooks keep their state, and stores nothing */
    uint64_t region_names[LIVE_REGIONS];  /* digests */
    TABLE(struct cached) known;           /* what it was told to remember */
    uint64_t unloads;                     /* how many libraries had gone when `known` was begun */
    struct cached cache[1 << CACHE_BITS]; /* what it recalled lately */
};

/* Never NULL: before a thread's first call, it has no slot and an empty cache. */
extern THREAD_LOCAL struct recorder *recorder_self __attribute__((visibility("hidden")));

/* The calling thread's recorder, made if need be. NULL if it cannot be. */
struct recorder *recorder_get(void);
/* Likewise its silent one. */
struct recorder *recorder_get_silent(void);

/* The number by which streams name a thread of this process: 0 for the first that is asked about. A later
 * thread with the same system ID gets a new one if the earlier made calls. Takes the lock. */
uint32_t recorder_thread_number(uint32_t system_thread_id);

/* The one place where the hot path looks for `key`. */
static inline struct cached *recorder_cached(struct recorder *recorder, uint64_t key)
{
    return &recorder->cache[key * 0x9E3779B97F4A7C15U >> (64 - CACHE_BITS)];
}

/* The value of `key`, now in the cache; or 0. Takes no lock. All is forgotten when a library is unloaded. */
uint64_t recorder_recall(struct recorder *recorder, uint64_t key);
void recorder_remember(struct recorder *recorder, uint64_t key, uint64_t value);

/* The site of `function` called from `caller`, with as much stack as the settings ask for. 0 on failure. */
site_word recorder_site(struct recorder *recorder, const struct function *function, uintptr_t caller);

#endif
