#include "read_ahead.h"

#include "array.h"
#include "cores.h"
#include "layout.h"
#include "must.h"
#include <pthread.h>

/* Waking the other thread costs as much as decoding a hundred calls, so blocks must hold many more. */
enum { BLOCK_BYTES = 96 << 10, FEWEST_ROWS = 20000, PREFETCH_BYTES = 512 };

typedef ARRAY(char) block;

struct ahead_cursor {
    char *next, *end; /* in `current` */
    struct rankline_cursor *plain;
    bool counts;
    struct read_ahead *ahead; /* NULL for a plain cursor */
    block current, coming;
    enum { BLOCK_WANTED, BLOCK_FILLING, BLOCK_READY } state; /* of `coming`; under the lock */
};

struct read_ahead {
    const struct rankline_recording *recording;
    struct rankline_cursor **counted;
    bool pays, running, stopping;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t wanted, ready;
    struct ahead_cursor *cursors[READ_AHEAD_CURSORS];
    size_t cursor_count;
};

/* Called and left with the lock held. */
static void fill(struct ahead_cursor *cursor)
{
    cursor->state = BLOCK_FILLING;
    pthread_mutex_unlock(&cursor->ahead->lock);
    /* A copy, so that this thread does not write to the cache line that the other is reading. */
    block rows = cursor->coming;
    struct rankline_cursor *plain = cursor->plain;
    rows.count = 0;
    for (const struct rankline_call *call;
         rows.count < BLOCK_BYTES && (call = rankline_cursor_next(plain));) {
        size_t size = row_size(call);
        if (!array_reserve(&rows, rows.count + size)) must_exist(NULL);
        memcpy(rows.items + rows.count, call, size);
        rows.count += size;
    }
    pthread_mutex_lock(&cursor->ahead->lock);
    cursor->coming = rows;
    cursor->state = BLOCK_READY;
}

static void *fill_blocks(void *context)
{
    struct read_ahead *ahead = context;
    pthread_mutex_lock(&ahead->lock);
    while (!ahead->stopping) {
        size_t index = 0;
        while (index < ahead->cursor_count && ahead->cursors[index]->state != BLOCK_WANTED) index++;
        if (index == ahead->cursor_count) {
            pthread_cond_wait(&ahead->wanted, &ahead->lock);
        } else {
            fill(ahead->cursors[index]);
            pthread_cond_signal(&ahead->ready);
        }
    }
    pthread_mutex_unlock(&ahead->lock);
    return NULL;
}

struct read_ahead *read_ahead_start(const struct rankline_recording *recording,
                                    struct rankline_cursor **counted)
{
    struct read_ahead *ahead = must(malloc(sizeof *ahead));
    *ahead = (struct read_ahead){
        .recording = recording,
        .counted = counted,
        .pays = usable_cores() > 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .wanted = PTHREAD_COND_INITIALIZER,
        .ready = PTHREAD_COND_INITIALIZER,
    };
    return ahead;
}

void read_ahead_stop(struct read_ahead *ahead)
{
    pthread_mutex_lock(&ahead->lock);
    ahead->stopping = true;
    pthread_cond_signal(&ahead->wanted);
    pthread_mutex_unlock(&ahead->lock);
    if (ahead->running) pthread_join(ahead->thread, NULL);
    free(ahead);
}

struct ahead_cursor *ahead_cursor_open(struct read_ahead *ahead, uint32_t stream)
{
    struct ahead_cursor *cursor = must(calloc(1, sizeof *cursor));
    cursor->counts = ahead->counted;
    if (cursor->counts)
        cursor->plain = ahead->counted[stream] = rankline_cursor_open_counting(ahead->recording, stream);
    else
        cursor->plain = rankline_cursor_open(ahead->recording, stream);
    if (!ahead->pays || ahead->cursor_count == READ_AHEAD_CURSORS ||
        ahead->recording->streams[stream].row_count < FEWEST_ROWS)
        return cursor;
    /* If the thread cannot start, ahead_cursor_next does its work. */
    if (!ahead->running) ahead->running = !pthread_create(&ahead->thread, NULL, fill_blocks, ahead);
    cursor->ahead = ahead;
    pthread_mutex_lock(&ahead->lock);
    ahead->cursors[ahead->cursor_count++] = cursor;
    pthread_mutex_unlock(&ahead->lock);
    return cursor;
}

static void turn_block(struct ahead_cursor *cursor)
{
    struct read_ahead *ahead = cursor->ahead;
    pthread_mutex_lock(&ahead->lock);
    if (cursor->state == BLOCK_WANTED) fill(cursor);
    while (cursor->state != BLOCK_READY) pthread_cond_wait(&ahead->ready, &ahead->lock);
    block spent = cursor->current;
    cursor->current = cursor->coming;
    cursor->coming = spent;
    cursor->state = BLOCK_WANTED;
    pthread_mutex_unlock(&ahead->lock);
    pthread_cond_signal(&ahead->wanted);
    cursor->next = cursor->current.items;
    cursor->end = cursor->current.count ? cursor->next + cursor->current.count : cursor->next;
}

struct rankline_call *ahead_cursor_next(struct ahead_cursor *cursor)
{
    if (!cursor->ahead) return rankline_cursor_next(cursor->plain);
    if (cursor->next == cursor->end) turn_block(cursor);
    if (cursor->next == cursor->end) return NULL;
    struct rankline_call *call = (struct rankline_call *)cursor->next;
    cursor->next += row_size(call);
    __builtin_prefetch(cursor->next + PREFETCH_BYTES);
    return call;
}

void ahead_cursor_close(struct ahead_cursor *cursor)
{
    if (!cursor) return;
    struct read_ahead *ahead = cursor->ahead;
    if (ahead) {
        pthread_mutex_lock(&ahead->lock);
        while (cursor->state == BLOCK_FILLING) pthread_cond_wait(&ahead->ready, &ahead->lock);
        size_t index = 0;
        while (ahead->cursors[index] != cursor) index++;
        ahead->cursors[index] = ahead->cursors[--ahead->cursor_count];
        pthread_mutex_unlock(&ahead->lock);
    }
    if (!cursor->counts) rankline_cursor_close(cursor->plain);
    array_free(&cursor->current);
    array_free(&cursor->coming);
    free(cursor);
}
