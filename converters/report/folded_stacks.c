#include "folded_stacks.h"

#include "array.h"
#include "must.h"
#include "order.h"
#include "safe_text.h"
#include "site_function.h"
#include "vocabulary.h"
#include <inttypes.h>

struct stack {
    char *text;
    uint64_t samples;
};

/* For each site. The caller frees the result. */
static uint64_t *count_samples(const struct rankline_recording *recording)
{
    uint64_t *samples = must(calloc(recording->site_count, sizeof *samples));
    for (uint32_t rank = 0; rank < recording->rank_count; rank++) {
        size_t count;
        struct rankline_total *totals = rankline_totals(recording, rank, &count);
        for (const struct rankline_total *total = totals; total < totals + count; total++) {
            if (total->family != RANKLINE_TOTAL_CALLS) continue;
            const struct rankline_function *function = site_function(recording, total->subject);
            if (function->role == RANKLINE_ROLE_SAMPLE && strcmp(function->name, SAMPLE_TRACER) != 0)
                samples[total->subject] += total->count;
        }
        free(totals);
    }
    return samples;
}

static void write_frame(FILE *file, const char *function)
{
    char *name = must(strdup(function));
    /* A semicolon would start another frame. Each address without a symbol would be a frame of its own. */
    for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));) *semicolon = ':';
    char *offset = strstr(name, "+0x");
    if (offset) *offset = '\0';
    fputs(ftell(file) ? ";" : "", file);
    fputs(offset ? "[" : "", file);
    write_safely(file, name);
    fputs(offset ? "]" : "", file);
    free(name);
}

static char *stack_text(const struct rankline_site *site)
{
    char *text;
    size_t size;
    FILE *file = must(open_memstream(&text, &size));
    for (uint32_t i = site->frame_count; i--;) {
        const struct rankline_frame *frame = &site->frames[i];
        if (strcmp(frame->outer_function, frame->function) != 0) write_frame(file, frame->outer_function);
        write_frame(file, frame->function);
    }
    fclose(file);
    return must(text);
}

static int compare_stacks(const void *one, const void *other)
{
    return strcmp(((const struct stack *)one)->text, ((const struct stack *)other)->text);
}

bool folded_stacks_write(FILE *file, const struct rankline_recording *recording)
{
    ARRAY(struct stack) stacks = {0};
    uint64_t *samples = count_samples(recording);
    for (uint32_t site = 0; site < recording->site_count; site++)
        if (samples[site])
            *must(array_push(&stacks)) = (struct stack){stack_text(&recording->sites[site]), samples[site]};
    free(samples);
    if (!stacks.count) return false;
    ARRAY_SORT(&stacks, compare_stacks);
    ARRAY_EACH(stack, &stacks) {
        if (stack + 1 < stacks.items + stacks.count && compare_stacks(stack, stack + 1) == 0)
            stack[1].samples += stack->samples;
        else
            fprintf(file, "%s %" PRIu64 "\n", stack->text, stack->samples);
        free(stack->text);
    }
    array_free(&stacks);
    return true;
}
