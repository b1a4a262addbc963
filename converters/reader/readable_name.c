#include "readable_name.h"

#include <demangle.h>
#include <stdio.h>

enum { NAME_BYTES = 4096 };

/* How gfortran, Intel's compilers and flang write module::procedure. */
static const struct module_scheme {
    const char *before, *between, *after;
} schemes[] = {{"__", "_MOD_", ""}, {"", "_mp_", "_"}, {"_QM", "P", ""}};

/* `name` has room for NAME_BYTES. False if the symbol is not of a Fortran module. */
static bool module_procedure(const char *symbol, char *name)
{
    for (const struct module_scheme *scheme = schemes; scheme < schemes + LENGTH(schemes); scheme++) {
        if (strncmp(symbol, scheme->before, strlen(scheme->before)) != 0) continue;
        const char *module = symbol + strlen(scheme->before), *middle = strstr(module, scheme->between);
        if (!middle || middle == module) continue;
        const char *procedure = middle + strlen(scheme->between);
        int length = (int)strlen(procedure) - (int)strlen(scheme->after);
        if (length <= 0 || strcmp(procedure + length, scheme->after) != 0) continue;
        snprintf(name, NAME_BYTES, "%.*s::%.*s", (int)(middle - module), module, length, procedure);
        return true;
    }
    return false;
}

bool readable_name_has_scope(const char *symbol)
{
    char name[NAME_BYTES];
    return strncmp(symbol, "_Z", 2) == 0 || module_procedure(symbol, name);
}

const char *readable_name(struct reading *reading, const char *symbol)
{
    char plain[NAME_BYTES], name[2 * NAME_BYTES];
    /* After a dot comes "cold", "isra.0" or the like, and after an at sign a version. */
    snprintf(plain, sizeof plain, "%.*s", symbol[0] ? 1 + (int)strcspn(symbol + 1, ".@") : 0, symbol);
    char *demangled = cplus_demangle(plain, DMGL_AUTO);
    if (demangled)
        snprintf(name, NAME_BYTES, "%s", demangled);
    else if (!module_procedure(plain, name))
        snprintf(name, NAME_BYTES, "%s", plain);
    free(demangled);
    /* The body of an OpenMP region is no copy of its function. */
    const char *body = strstr(symbol, "._omp_fn.");
    if (body) snprintf(name + strlen(name), NAME_BYTES, "._omp_fn.%lu", strtoul(body + 9, NULL, 10));
    return reading_text(reading, name);
}
