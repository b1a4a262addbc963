#include "module_lookup.h"

#include "line_lookup.h"
#include "readable_name.h"
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdio.h>

#define DEBUG_FOLDER "/usr/lib/debug"

struct elf_file {
    struct raw_file file;
    Elf *elf;
};

static void elf_file_close(struct elf_file *file)
{
    elf_end(file->elf);
    raw_close(&file->file);
    file->elf = NULL;
}

static bool has_build_id(Elf *elf, const char *wanted)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size <= 0 || strlen(wanted) != 2 * (size_t)size) return false;
    for (ssize_t i = 0; i < size; i++) {
        char digits[3];
        snprintf(digits, sizeof digits, "%02x", ((const uint8_t *)bytes)[i]);
        if (strncasecmp(digits, wanted + 2 * i, 2) != 0) return false;
    }
    return true;
}

/* `elf` is NULL unless the file is there and has the build ID, if one is given. */
static struct elf_file elf_file_open(const char *path, const char *build_id)
{
    struct elf_file file = {.file = raw_open(AT_FDCWD, path)};
    elf_version(EV_CURRENT);
    if (file.file.descriptor >= 0) file.elf = elf_begin(file.file.descriptor, ELF_C_READ_MMAP, NULL);
    if (elf_kind(file.elf) != ELF_K_ELF || (build_id[0] && !has_build_id(file.elf, build_id)))
        elf_file_close(&file);
    return file;
}

/* Debugging information that was split off, in the places where gdb looks for it. */
static struct elf_file open_debug_file(const struct rankline_module *module, Elf *elf)
{
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_FOLDER, ""}};
    char path[2 * PATH_MAX];
    if (strlen(module->build_id) < 2) return (struct elf_file){.file.descriptor = -1};
    snprintf(path, sizeof path, DEBUG_FOLDER "/.build-id/%.2s/%s.debug", module->build_id,
             module->build_id + 2);
    struct elf_file debug = elf_file_open(path, module->build_id);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(elf, &checksum);
    int folder_length = (int)(basename(module->path) - module->path);
    for (size_t i = 0; link && !debug.elf && i < LENGTH(places); i++) {
        snprintf(path, sizeof path, "%s%.*s%s%s", places[i][0], folder_length, module->path, places[i][1],
                 link);
        /* The link may have the stripped file's own name. */
        if (strcmp(path, module->path) != 0) debug = elf_file_open(path, module->build_id);
    }
    return debug;
}

struct lookup *lookup_first_from(struct lookup *lookups, size_t count, uint64_t address)
{
    while (count) {
        size_t half = count / 2;
        bool before = lookups[half].address < address;
        if (before) lookups += half + 1;
        count = before ? count - half - 1 : half;
    }
    return lookups;
}

/* Among the names of one function, prefers what a program would call: `memcpy` to `__memcpy`. */
static unsigned merit_of(const GElf_Sym *symbol, const char *name)
{
    return 1 + (GELF_ST_BIND(symbol->st_info) != STB_LOCAL) + 2 * (name[0] != '_');
}

/* Only a symbol whose size covers an address names it: in a stripped library the nearest one is as a rule
 * another function's. */
static void offer_symbol(const GElf_Sym *symbol, const char *name, struct lookup *lookup, struct lookup *end)
{
    unsigned merit = merit_of(symbol, name);
    for (; lookup < end && lookup->address - symbol->st_value < symbol->st_size; lookup++) {
        if (lookup->symbol && (symbol->st_size > lookup->symbol_size ||
                               (symbol->st_size == lookup->symbol_size && merit <= lookup->symbol_merit)))
            continue;
        lookup->symbol = name;
        lookup->symbol_size = symbol->st_size;
        lookup->symbol_merit = merit;
    }
}

static void find_symbols(Elf *elf, struct lookup *lookups, size_t count)
{
    GElf_Shdr header;
    GElf_Sym symbol;
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM))
            continue;
        Elf_Data *table = elf_getdata(section, NULL);
        for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
            if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF) continue;
            struct lookup *first = lookup_first_from(lookups, count, symbol.st_value);
            if (first == lookups + count || first->address - symbol.st_value >= symbol.st_size) continue;
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (name) offer_symbol(&symbol, name, first, lookups + count);
        }
    }
}

static void find_code(Elf *elf, struct lookup *lookups, size_t count)
{
    GElf_Ehdr header;
    GElf_Phdr segment;
    size_t size;
    const char *image = elf_rawfile(elf, &size);
    if (!image || !gelf_getehdr(elf, &header)) return;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_offset > size ||
            segment.p_filesz > size - segment.p_offset)
            continue;
        for (struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
            uint64_t within = lookup->address - segment.p_vaddr;
            if (!lookup->sampled || within >= segment.p_filesz || !(segment.p_flags & PF_X)) continue;
            struct rankline_frame *frame = lookup->frame;
            const char *code = image + segment.p_offset + within;
            frame->machine = header.e_machine;
            frame->code_size = earlier(RANKLINE_CODE_BYTES, segment.p_filesz - within);
            frame->before_size = earlier(RANKLINE_BEFORE_BYTES, within);
            memcpy(frame->code, code, frame->code_size);
            memcpy(frame->before, code - frame->before_size, frame->before_size);
        }
    }
}

static void name_by_symbols(struct reading *reading, struct lookup *lookups, size_t count)
{
    const char *symbol = NULL, *name = "";
    for (struct lookup *lookup = lookups; lookup < lookups + count; lookup++) {
        if (lookup->frame->function[0] || !lookup->symbol) continue;
        if (lookup->symbol != symbol) name = readable_name(reading, symbol = lookup->symbol);
        lookup->frame->function = name;
    }
}

bool module_lookup(struct reading *reading, uint32_t module, struct lookup *lookups, size_t count)
{
    const struct rankline_module *known = &reading->modules.items[module];
    const struct module_source *source = &reading->module_sources.items[module];
    struct elf_file file = elf_file_open(known->path, known->build_id);
    bool same = file.elf && (known->build_id[0] || (file.file.size == source->file_size &&
                                                    file.file.time_ns == source->file_time_ns));
    if (same && count) {
        struct elf_file debug = open_debug_file(known, file.elf);
        find_symbols(file.elf, lookups, count);
        find_symbols(debug.elf, lookups, count);
        find_code(file.elf, lookups, count);
        line_lookup(reading, debug.elf ? debug.elf : file.elf, lookups, count);
        name_by_symbols(reading, lookups, count);
        elf_file_close(&debug);
    }
    elf_file_close(&file);
    return same;
}
