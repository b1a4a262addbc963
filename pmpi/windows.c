#include "windows.h"

#include "groups.h"

HOOK(after_new_window)
{
    make_alike(record, call, (word)*call->new_window, RANKLINE_WINDOW);
}

static struct group **epoch_group(const struct arguments *call)
{
    bool exposes = call->variant == RANKLINE_POST || call->variant == RANKLINE_WAIT;
    return exposes ? &call->object->exposed : &call->object->accessed;
}

static void intend_epoch(struct record *record, const struct arguments *call)
{
    const struct group *group = *epoch_group(call);
    for (int i = 0; group && i < group->size && i <= LIVE_INTENTS; i++) {
        struct operation operation = synchronisation(call, group->members[i]);
        record_intend(record, operation);
    }
}

HOOK(before_epoch)
{
    call->object = objects_find((word)call->window);
    if (!call->is_poll) intend_epoch(record, call);
}

HOOK(after_epoch)
{
    if (call->has_flag && !*call->flag) {
        if (record_failed_poll(record)) intend_epoch(record, call);
        return;
    }
    if (call->object == &objects_unknown) return;
    struct group **group = epoch_group(call);
    bool opens = call->variant == RANKLINE_POST || call->variant == RANKLINE_START;
    if (opens) {
        group_release(*group);
        *group = group_translate(call->group);
    }
    for (int i = 0; *group && i < (*group)->size; i++) {
        record_make_room(record);
        record_add(record, synchronisation(call, (*group)->members[i]));
    }
    if (opens) return;
    group_release(*group);
    *group = NULL;
}
