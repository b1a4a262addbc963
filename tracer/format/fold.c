#include "fold.h"

#include "layout.h"

#define FOLD_INLINE static inline __attribute__((always_inline))

/* The key of a rankline_total, built in a register: filling its bit-fields goes through memory. */
FOLD_INLINE uint64_t key_of(unsigned family, uint32_t subject, unsigned kind, unsigned variant)
{
    return subject | (uint64_t)(family | (kind & 63) << 4 | variant << 10) << 32;
}

FOLD_INLINE uint64_t classes_of(const struct rankline_operation *operation, uint64_t bytes)
{
    uint64_t bytes_class = bytes ? 64 - __builtin_clzll(bytes) : 0;
    return (uint64_t)(operation->size_class & 63) << 50 | bytes_class << 56;
}

__attribute__((noinline)) static struct rankline_total *new_total(struct fold *fold, uint64_t key)
{
    struct rankline_total *total = table_put(&fold->totals, &key);
    if (total)
        total->minimum = UINT64_MAX;
    else
        fold->failed = true;
    return total;
}

FOLD_INLINE void merge(struct fold *fold, struct rankline_total line)
{
    struct rankline_total *total = table_find(&fold->totals, &(uint64_t){line.key});
    if (__builtin_expect(!total, 0) && !(total = new_total(fold, line.key))) return;
    total->count += line.count;
    total->sum += line.sum;
    total->other += line.other;
    if (__builtin_expect(line.minimum < total->minimum, 0)) total->minimum = line.minimum;
    if (__builtin_expect(line.maximum > total->maximum, 0)) total->maximum = line.maximum;
}

FOLD_INLINE void add(struct fold *fold, uint64_t key, uint64_t value, uint64_t other)
{
    merge(fold, (struct rankline_total){{key}, 1, value, value, value, other});
}

void fold_total(struct fold *fold, const struct rankline_total *total)
{
    merge(fold, *total);
}

FOLD_INLINE void add_bytes(struct fold *fold, uint32_t site, const struct rankline_operation *operation,
                           unsigned kind, unsigned variant, uint64_t bytes, uint64_t other)
{
    add(fold, key_of(RANKLINE_TOTAL_OPERATIONS, site, kind, variant) | classes_of(operation, bytes), bytes,
        other);
}

FOLD_INLINE void add_message(struct fold *fold, uint32_t site, const struct rankline_operation *operation)
{
    add_bytes(fold, site, operation, operation->kind, 0, operation->bytes, 0);
    if (operation->peer >= 0)
        add(fold, key_of(RANKLINE_TOTAL_TRAFFIC, operation->peer, operation->kind, 0), operation->bytes, 0);
}

static void add_polls(struct fold *fold, const struct rankline_operation *polls, bool on_thread_0)
{
    merge(fold, (struct rankline_total){{key_of(RANKLINE_TOTAL_CALLS, polls->site, 0, 0)},
                                        polls->count,
                                        polls->inside,
                                        polls->shortest,
                                        polls->longest,
                                        on_thread_0 ? 0 : polls->inside});
    merge(fold, (struct rankline_total){.key = key_of(RANKLINE_TOTAL_OPERATIONS, polls->site, polls->kind, 0),
                                        .count = polls->count});
}

static void add_io(struct fold *fold, const struct rankline_call *call, const struct rankline_operation *io)
{
    bool posted = io->kind == RANKLINE_OP_IO && io->request;
    /* A wait may end many requests: each is charged an equal part of it. */
    uint64_t file = key_of(RANKLINE_TOTAL_FILE, io->object, 0, io->variant);
    uint64_t time = (call->end - call->start) / (io->kind == RANKLINE_OP_IO ? 1 : call->operation_count);
    if (posted) {
        merge(fold, (struct rankline_total){.key = file, .minimum = UINT64_MAX, .other = time});
        return;
    }
    add(fold, file, io->bytes, time);
    add_bytes(fold, io->kind == RANKLINE_OP_IO ? call->site : io->posted_site, io, RANKLINE_OP_IO,
              io->variant, io->bytes, 0);
}

__attribute__((noinline)) static void add_rare(struct fold *fold, const struct rankline_call *call,
                                               const struct rankline_operation *operation, bool on_thread_0)
{
    switch (operation->kind) {
    case RANKLINE_OP_CANCELLED:
        if (operation->variant == RANKLINE_OP_SEND) add_message(fold, operation->posted_site, operation);
        break;
    case RANKLINE_OP_IO:
    case RANKLINE_OP_IO_DONE: add_io(fold, call, operation); break;
    case RANKLINE_OP_ERROR:
        add(fold, key_of(RANKLINE_TOTAL_OPERATIONS, call->site, operation->kind, (uint8_t)operation->value),
            0, 0);
        break;
    case RANKLINE_OP_POLLS: add_polls(fold, operation, on_thread_0); break;
    case RANKLINE_OP_REGION_END:
        add(fold, key_of(RANKLINE_TOTAL_REGION, operation->object, 0, 0), operation->elapsed,
            operation->inside);
        break;
    case RANKLINE_OP_METRIC:
        add(fold, key_of(RANKLINE_TOTAL_METRIC, operation->object, 0, 0), operation->value, 0);
        break;
    default: break;
    }
}

FOLD_INLINE void add_call(struct fold *fold, const struct rankline_call *call, bool on_thread_0)
{
    uint64_t time = call->end > call->start ? call->end - call->start : 0, other = on_thread_0 ? 0 : time;
    uint64_t key = key_of(RANKLINE_TOTAL_CALLS, call->site, 0, 0);
    if (__builtin_expect(!(call->flags & (RANKLINE_CALL_POLLS | RANKLINE_CALL_CONTINUED)), 1))
        add(fold, key, time, other);
    else if (call->flags & RANKLINE_CALL_CONTINUED)
        merge(fold, (struct rankline_total){{key}, 0, time, UINT64_MAX, 0, other});

    const struct rankline_operation *end = call->operations + call->operation_count;
    for (const struct rankline_operation *operation = call->operations; operation < end; operation++) {
        unsigned kind = operation->kind;
        if (kind == RANKLINE_OP_SEND || kind == RANKLINE_OP_RECEIVE) {
            add_message(fold, operation->posted_site ? operation->posted_site : call->site, operation);
        } else if (kind == RANKLINE_OP_COLLECTIVE || kind == RANKLINE_OP_ACCESS) {
            add_bytes(fold, call->site, operation, kind, operation->variant, operation->bytes,
                      kind == RANKLINE_OP_COLLECTIVE ? time : 0);
            if (operation->received)
                add_bytes(fold, call->site, operation, RANKLINE_OP_RECEIVE, 1, operation->received, 0);
        } else if (kind != RANKLINE_OP_RECEIVE_POST && kind != RANKLINE_OP_SEND_DONE) {
            add_rare(fold, call, operation, on_thread_0);
        }
    }
}

void fold_call(struct fold *fold, const struct rankline_call *call, bool on_thread_0)
{
    add_call(fold, call, on_thread_0);
}

void fold_rows(struct fold *fold, const void *rows, size_t size, unsigned flags, bool on_thread_0)
{
    for (const char *at = rows, *end = at + size; at < end; at += row_size((const void *)at)) {
        const struct rankline_call *row = (const void *)at;
        if ((row->flags & flags) == flags) add_call(fold, row, on_thread_0);
    }
}
