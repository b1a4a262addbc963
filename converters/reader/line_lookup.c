#include "line_lookup.h"

#include "readable_name.h"
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stdio.h>

enum { NESTING_LIMIT = 256 };

struct unit_search {
    struct reading *reading;
    struct lookup *lookups;
    size_t count;
    Dwarf_Die unit;
};

/* Steps through the lookups that lie in a unit or function. Start with only `die` set. */
struct covered {
    Dwarf_Die *die;
    ptrdiff_t range;
    Dwarf_Addr base, end;
    struct lookup *next;
};

static struct lookup *next_covered(const struct unit_search *search, struct covered *covered)
{
    const struct lookup *limit = search->lookups + search->count;
    while (!covered->next || covered->next == limit || covered->next->address >= covered->end) {
        Dwarf_Addr start;
        covered->range = dwarf_ranges(covered->die, covered->range, &covered->base, &start, &covered->end);
        if (covered->range <= 0) return NULL;
        /* The linker leaves the functions that it discards at address 0 or 1. */
        covered->next = start > 1 ? lookup_first_from(search->lookups, search->count, start) : NULL;
    }
    return covered->next++;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) == 0 ? number : 0;
}

static void set_line(struct unit_search *search, struct rankline_frame *frame, const char *file,
                     uint32_t line)
{
    char path[2 * PATH_MAX];
    if (!file || !line) return;
    const char *folder = file[0] == '/' ? NULL : text_of(&search->unit, DW_AT_comp_dir);
    /* Distributions map their build folder to a relative name, which libdw has then put in front already. */
    if (folder && folder[0] != '/') folder = NULL;
    snprintf(path, sizeof path, "%s%s%s", folder ? folder : "", folder ? "/" : "", file);
    frame->file = reading_text(search->reading, path);
    frame->line = line;
}

/* The symbol where that says more, as for a static C++ function, whose entry has no scope in its name. */
static const char *function_name(const struct unit_search *search, Dwarf_Die *die,
                                 const struct lookup *lookup)
{
    const char *linkage = text_of(die, DW_AT_linkage_name), *name = text_of(die, DW_AT_name);
    if (!linkage) linkage = text_of(die, DW_AT_MIPS_linkage_name);
    bool inlined = dwarf_tag(die) == DW_TAG_inlined_subroutine;
    if (!linkage && !inlined) linkage = lookup->symbol;
    if (linkage && (!name || readable_name_has_scope(linkage)))
        return readable_name(search->reading, linkage);
    return name ? reading_text(search->reading, name) : "";
}

/* The wrappers in system headers, such as vector intrinsics and fortified I/O, belong to their caller. */
static bool is_system_wrapper(Dwarf_Die *die)
{
    if (dwarf_tag(die) != DW_TAG_inlined_subroutine || !dwarf_hasattr_integrate(die, DW_AT_artificial))
        return false;
    const char *file = dwarf_decl_file(die);
    return file && strstr(file, "/include/") && (strncmp(file, "/usr/", 5) == 0 || strstr(file, "/lib/gcc/"));
}

static void give_to_caller(struct unit_search *search, Dwarf_Die *die, struct lookup *lookup)
{
    Dwarf_Files *files;
    if (dwarf_getsrcfiles(&search->unit, &files, NULL) != 0) return;
    set_line(search, lookup->frame, dwarf_filesrc(files, number_of(die, DW_AT_call_file), NULL, NULL),
             number_of(die, DW_AT_call_line));
}

/* gfortran loses the line of a call through a generic interface whose arguments are all plain variables, and
 * gives that of the procedure's heading, where no call can be. Returns that line, or 0. */
static uint32_t line_of_no_call(struct unit_search *search, Dwarf_Die *die)
{
    const char *producer = text_of(&search->unit, DW_AT_producer);
    int line;
    return producer && strstr(producer, "GNU Fortran") && dwarf_decl_line(die, &line) == 0 ? line : 0;
}

/* Names the lookups in a function. Returns whether what it holds has to be searched too. */
static bool visit_function(struct unit_search *search, Dwarf_Die *die)
{
    struct covered covered = {.die = die};
    struct lookup *lookup = next_covered(search, &covered);
    /* A function may hold others that lie outside it: Fortran's contained ones, and OpenMP bodies. */
    if (!lookup) return dwarf_tag(die) == DW_TAG_subprogram;
    const char *name = is_system_wrapper(die) ? NULL : function_name(search, die, lookup);
    uint32_t false_line = line_of_no_call(search, die);
    for (; lookup; lookup = next_covered(search, &covered)) {
        if (!lookup->sampled && lookup->frame->line == false_line) lookup->frame->line = 0;
        if (name)
            lookup->frame->function = name;
        else
            give_to_caller(search, die, lookup);
        if (name && dwarf_tag(die) == DW_TAG_subprogram) lookup->frame->outer_function = name;
    }
    return name != NULL;
}

static bool visit(struct unit_search *search, Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_subprogram:
    case DW_TAG_inlined_subroutine: return visit_function(search, die);
    case DW_TAG_lexical_block:
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type: return true;
    default: return false;
    }
}

/* Outer functions come first, so that the innermost has the last word. */
static void walk_unit(struct unit_search *search, Dwarf_Die *root)
{
    Dwarf_Die path[NESTING_LIMIT];
    int depth = dwarf_child(root, &path[0]) == 0 ? 0 : -1;
    while (depth >= 0) {
        if (visit(search, &path[depth]) && depth + 1 < NESTING_LIMIT &&
            dwarf_child(&path[depth], &path[depth + 1]) == 0) {
            depth++;
            continue;
        }
        while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0) depth--;
    }
}

/* Returns whether the unit holds any lookup. */
static bool find_lines(struct unit_search *search)
{
    struct covered covered = {.die = &search->unit};
    bool any = false;
    for (struct lookup *lookup; (lookup = next_covered(search, &covered)); any = true) {
        Dwarf_Line *line = dwarf_getsrc_die(&search->unit, lookup->address);
        int number;
        if (line && dwarf_lineno(line, &number) == 0)
            set_line(search, lookup->frame, dwarf_linesrc(line, NULL, NULL), number);
    }
    return any;
}

void line_lookup(struct reading *reading, Elf *elf, struct lookup *lookups, size_t count)
{
    Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    if (!dwarf) return;
    struct unit_search search = {.reading = reading, .lookups = lookups, .count = count};
    Dwarf_Die split;
    uint8_t type;
    for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, &type, &search.unit, &split) == 0;)
        if (find_lines(&search))
            walk_unit(&search, type == DW_UT_skeleton && split.addr ? &split : &search.unit);
    dwarf_end(dwarf);
}
