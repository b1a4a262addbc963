#include "sites.h"

#include "digest.h"
#include "guard.h"
#include "modules.h"
#include "notebook.h"
#include "table.h"

struct known_site {
    uint64_t key;
    site_word word;
};

static const struct settings *settings;
static bool nothing_traced;
static TABLE(struct known_site) by_address, by_module;

void sites_start(const struct settings *chosen, bool all_untraced)
{
    nothing_traced = all_untraced;
    settings = chosen;
}

uint64_t sites_key(const struct function *function, const uintptr_t *frames, size_t count)
{
    uint64_t key = site_key(function, frames[0]);
    return count == 1 ? key : digest_bytes(frames, count * sizeof *frames, key);
}

static site_word define(const struct function *function, const uintptr_t *addresses, size_t count)
{
    struct note_frame frames[STACK_DEPTH_LIMIT];
    for (size_t i = 0; i < count; i++) frames[i] = modules_locate(addresses[i]);
    uint64_t key = digest_bytes(frames, count * sizeof *frames, (uintptr_t)function);
    struct known_site *known = table_put(&by_module, &key);
    if (!known || known->word) return known ? known->word : 0;

    struct note_site note = {by_module.count, function->role, count};
    NOTE(NOTE_SITE, PIECE(note), {frames, count * sizeof *frames}, piece_text(function->name));
    bool untraced = nothing_traced || (function->role < RANKLINE_ROLE_REGION &&
                                       settings_exclude_function(settings, function->name));
    return known->word = note.site | (site_word)(untraced ? RANKLINE_CALL_UNTRACED : 0) << 32;
}

site_word sites_find(const struct function *function, const uintptr_t *frames, size_t count)
{
    LOCKED;
    if (count > STACK_DEPTH_LIMIT) count = STACK_DEPTH_LIMIT;
    uint64_t key = sites_key(function, frames, count);
    struct known_site *known = table_put(&by_address, &key);
    if (known && !known->word) known->word = define(function, frames, count);
    return known ? known->word : 0;
}

void sites_forget_addresses(void)
{
    LOCKED;
    table_free(&by_address);
}
