#include "modules.h"

#include "array.h"
#include "digest.h"
#include "guard.h"
#include "notebook.h"
#include "table.h"
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/stat.h>

struct module {
    uintptr_t start, end, bias;
    const char *path;
    const ElfW(Phdr) * headers;
    size_t header_count;
    uint32_t number; /* 0 until its note is written */
};

struct numbered {
    uint64_t key; /* of the path and build, so that a plugin keeps its number when it is loaded again */
    uint32_t number;
};

static ARRAY(struct module) modules;
static TABLE(struct numbered) numbers;
static unsigned long long loads, unloads;

static int add_module(struct dl_phdr_info *loaded, size_t size, void *is_first)
{
    (void)size;
    if (*(bool *)is_first) {
        if (loaded->dlpi_adds == loads && loaded->dlpi_subs == unloads) return 1;
        *(bool *)is_first = false;
        loads = loaded->dlpi_adds;
        unloads = loaded->dlpi_subs;
        modules.count = 0;
    }
    struct module *module = array_push(&modules);
    if (!module) return 1;
    *module = (struct module){UINTPTR_MAX,        0, loaded->dlpi_addr, loaded->dlpi_name, loaded->dlpi_phdr,
                              loaded->dlpi_phnum, 0};
    for (const ElfW(Phdr) *header = module->headers; header < module->headers + module->header_count;
         header++) {
        if (header->p_type != PT_LOAD) continue;
        uintptr_t start = module->bias + header->p_vaddr;
        if (start < module->start) module->start = start;
        if (start + header->p_memsz > module->end) module->end = start + header->p_memsz;
    }
    return 0;
}

bool modules_refresh(void)
{
    LOCKED;
    static unsigned long long reported;
    dl_iterate_phdr(add_module, &(bool){true});
    bool unloaded = unloads != reported;
    reported = unloads;
    return unloaded;
}

static struct module *find(uintptr_t address)
{
    dl_iterate_phdr(add_module, &(bool){true});
    ARRAY_EACH(module, &modules)
        if (address >= module->start && address < module->end) return module;
    return NULL;
}

static void read_build_id(const struct module *module, char *text, size_t size)
{
    for (const ElfW(Phdr) *header = module->headers; header < module->headers + module->header_count;
         header++) {
        if (header->p_type != PT_NOTE || header->p_align > 4) continue;
        struct piece notes = {(const void *)(module->bias + header->p_vaddr), header->p_memsz};
        for (const ElfW(Nhdr) * note; (note = note_take(&notes, sizeof *note));) {
            const char *owner = note_take(&notes, (note->n_namesz + 3) & ~3U);
            const uint8_t *id = note_take(&notes, (note->n_descsz + 3) & ~3U);
            if (!owner || !id) break;
            if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 || strcmp(owner, "GNU") != 0) continue;
            for (size_t i = 0; i < note->n_descsz && 2 * i + 2 < size; i++)
                snprintf(text + 2 * i, 3, "%02x", id[i]);
        }
    }
}

static void describe(struct module *module)
{
    char path[PATH_MAX], build_id[129] = "";
    const char *name = *module->path ? module->path : "/proc/self/exe";
    struct stat file = {0};
    if (!realpath(name, path))
        snprintf(path, sizeof path, "%s", *module->path ? name : program_invocation_name);
    stat(name, &file);
    read_build_id(module, build_id, sizeof build_id);
    struct note_module note = {0, file.st_size,
                               file.st_mtim.tv_sec * UINT64_C(1000000000) + file.st_mtim.tv_nsec};
    uint64_t key = digest_text(path, digest_text(build_id, note.file_time_ns));
    struct numbered *numbered = table_put(&numbers, &key);
    if (!numbered) return;
    if (!numbered->number) {
        note.module = numbered->number = numbers.count;
        NOTE(NOTE_MODULE, PIECE(note), piece_text(path), piece_text(build_id));
    }
    module->number = numbered->number;
}

struct note_frame modules_locate(uintptr_t address)
{
    LOCKED;
    struct module *module = find(address);
    if (module && !module->number) describe(module);
    if (!module || !module->number) return (struct note_frame){0, address};
    return (struct note_frame){module->number, address - module->bias};
}

const char *modules_name_at(uintptr_t address)
{
    LOCKED;
    const struct module *module = find(address);
    return module ? basename(module->path) : "";
}
