#include "redirect.h"

#include "guard.h"
#include <link.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct redirection {
    bool (*wanted)(const char *file_name);
    void *(*target)(const char *symbol);
    unsigned long long loads_done, loads_now;
};

static const ElfW(Phdr) * find_header(const struct dl_phdr_info *library, uint32_t type)
{
    for (size_t i = 0; i < library->dlpi_phnum; i++)
        if (library->dlpi_phdr[i].p_type == type) return &library->dlpi_phdr[i];
    return NULL;
}

/* The pages that the loader made read-only once it had filled them in. */
static bool protect(const struct dl_phdr_info *library, int protection)
{
    const ElfW(Phdr) *header = find_header(library, PT_GNU_RELRO);
    if (!header) return true;
    uintptr_t mask = ~(uintptr_t)(sysconf(_SC_PAGESIZE) - 1), start = library->dlpi_addr + header->p_vaddr;
    return mprotect((void *)(start & mask), ((start + header->p_memsz) & mask) - (start & mask),
                    protection) == 0;
}

static int redirect_library(struct dl_phdr_info *library, size_t size, void *argument)
{
    (void)size;
    struct redirection *redirection = argument;
    redirection->loads_now = library->dlpi_adds;
    if (redirection->loads_now == redirection->loads_done) return 1;
    const ElfW(Phdr) *dynamic = find_header(library, PT_DYNAMIC);
    if (!dynamic || !redirection->wanted(basename(library->dlpi_name)) ||
        !protect(library, PROT_READ | PROT_WRITE))
        return 0;

    /* The loader has already made these addresses absolute. */
    uintptr_t values[DT_NUM] = {0};
    for (const ElfW(Dyn) *entry = (void *)(library->dlpi_addr + dynamic->p_vaddr); entry->d_tag; entry++)
        if (entry->d_tag < DT_NUM) values[entry->d_tag] = entry->d_un.d_val;
    const ElfW(Sym) *symbols = (void *)values[DT_SYMTAB];
    /* Calls go through the first table, or with -fno-plt through the second. */
    static const int tables[][2] = {{DT_JMPREL, DT_PLTRELSZ}, {DT_RELA, DT_RELASZ}};
    for (size_t table = 0; table < 2; table++) {
        const ElfW(Rela) *slots = (void *)values[tables[table][0]];
        for (size_t i = 0; i < values[tables[table][1]] / sizeof *slots; i++) {
            void *target = redirection->target((const char *)values[DT_STRTAB] +
                                               symbols[ELF64_R_SYM(slots[i].r_info)].st_name);
            if (target)
                __atomic_store_n((void **)(library->dlpi_addr + slots[i].r_offset), target, __ATOMIC_RELAXED);
        }
    }
    protect(library, PROT_READ);
    return 0;
}

void redirect_calls(bool (*wanted)(const char *file_name), void *(*target)(const char *symbol))
{
    LOCKED;
    static unsigned long long loads_done;
    struct redirection redirection = {wanted, target, loads_done, 0};
    dl_iterate_phdr(redirect_library, &redirection);
    loads_done = redirection.loads_now;
}
