#include "interrupted.h"

#include "signals.h"
#include "watched.h"
#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#define UNW_LOCAL_ONLY
#include <libunwind.h>

#define QUOTED(name) #name
#define FIND(library, name) ((__typeof__(&(name)))dlsym(library, QUOTED(name)))

static __typeof__(&unw_init_local2) begin_walk;
static __typeof__(&unw_step) step;
static __typeof__(&unw_get_reg) get_register;
static uintptr_t loader_start, loader_size;

static void find_loader(void)
{
    const ElfW(Ehdr) *file = (const void *)(loader_start = getauxval(AT_BASE));
    const ElfW(Phdr) *headers = file ? (const void *)(loader_start + file->e_phoff) : NULL;
    for (size_t i = 0; file && i < file->e_phnum; i++)
        if (headers[i].p_type == PT_LOAD) loader_size = headers[i].p_vaddr + headers[i].p_memsz;
}

void interrupted_prepare(void)
{
    void *library = dlopen("libunwind.so.8", RTLD_NOW | RTLD_LOCAL);
    if (!library) return;
    step = FIND(library, unw_step);
    get_register = FIND(library, unw_get_reg);
    if (step && get_register) begin_walk = FIND(library, unw_init_local2);
    find_loader();
}

static uintptr_t instruction_in(const ucontext_t *context)
{
#if defined(__x86_64__)
    return context->uc_mcontext.gregs[REG_RIP];
#elif defined(__aarch64__)
    return context->uc_mcontext.pc;
#else
    (void)context;
    return 0;
#endif
}

/* The unwinder takes the loader's lock and its own, and reads the list of libraries. It blocks all signals
 * while it holds its own. */
static bool can_unwind(uintptr_t instruction)
{
    return begin_walk && !guard_depth && !watched_self.in_loader && !signals_seem_blocked &&
           instruction - loader_start >= loader_size;
}

size_t interrupted_stack(void *context, uintptr_t *frames, size_t depth)
{
    size_t count = 0;
    frames[count++] = instruction_in(context);
    if (depth == 1 || !can_unwind(frames[0])) return count;
    unw_cursor_t cursor;
    unw_word_t address;
    guard_depth++;
    if (begin_walk(&cursor, context, UNW_INIT_SIGNAL_FRAME) == 0)
        while (count < depth && step(&cursor) > 0 && get_register(&cursor, UNW_REG_IP, &address) == 0 &&
               address)
            frames[count++] = address;
    guard_depth--;
    signals_seem_blocked = false;
    return count;
}
