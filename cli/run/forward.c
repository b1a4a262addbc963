#include "forward.h"

#include "must.h"
#include "typed.h"

/* An item may have a value: "NAME=1". */
static bool is_listed(const char *list, const char *name, char separator)
{
    size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == separator) &&
            (!at[length] || at[length] == '=' || at[length] == separator))
            return true;
    return false;
}

/* `list`, which may be NULL, and those of `names` that it lacks. */
static char *join(const char *list, const struct words *names, char separator)
{
    char *joined = must(strdup(list ? list : ""));
    ARRAY_EACH(name, names) {
        if (is_listed(joined, *name, separator)) continue;
        char *longer = *joined ? must_format("%s%c%s", joined, separator, *name) : must(strdup(*name));
        free(joined);
        joined = longer;
    }
    return joined;
}

/* The word that gives an MCA parameter its value on the command line, or NULL. */
static char **parameter_word(const struct words *command, const char *name)
{
    for (size_t place = 2; place < command->count; place++) {
        char **word = &command->items[place];
        if (word_is_option(word[-2], "mca|gmca|omca") && strcmp(word[-1], name) == 0) return word;
    }
    return NULL;
}

static const char *parameter_in_file(const char *folder, const char *name_in_folder, const char *name)
{
    FILE *file = folder ? fopen(must_format("%s/%s", folder, name_in_folder), "re") : NULL;
    if (!file) return NULL;
    const char *found = NULL;
    for (char line[4096], value[sizeof line]; fgets(line, sizeof line, file);) {
        const char *rest = line;
        if (typed_take(&rest, name) && typed_take(&rest, "=") && typed_trim(value, sizeof value, rest))
            found = must(strdup(value));
    }
    fclose(file);
    return found;
}

/* The value of an MCA parameter, from the places that Open MPI reads and in its order; or NULL. */
static const char *parameter(const struct words *command, const struct launcher *launcher, const char *name)
{
    char **word = parameter_word(command, name);
    const char *value = word ? *word : getenv(must_format("OMPI_MCA_%s", name));
    if (!value) value = parameter_in_file(getenv("HOME"), ".openmpi/mca-params.conf", name);
    if (!value) value = parameter_in_file(launcher->folder, "../etc/openmpi-mca-params.conf", name);
    return value ? value : parameter_in_file("/etc/openmpi", "openmpi-mca-params.conf", name);
}

/* Gives the launcher `option NAME` for each name, in each part of an MPMD line. */
static void add_to_parts(const struct words *names, struct words *command, size_t place, const char *option)
{
    for (bool first = true; place < command->count; place++, first = false) {
        if (!first && strcmp(command->items[place], ":") != 0) continue;
        ARRAY_EACH(name, names) {
            words_insert(command, ++place, option);
            words_insert(command, ++place, *name);
        }
    }
}

/* Open MPI 4 has three ways, and stops a job that mixes mca_base_env_list with either of the others. So the
 * user's own way is joined. The list that a --tune file fills is the only one that lives with the user's -x
 * and needs no command line. Open MPI 5 takes them from PMIx's list. */
static void forward_openmpi(const struct words *names, struct words *command, const struct launcher *launcher)
{
    const char *list = parameter(command, launcher, "mca_base_env_list");
    if (list) {
        const char *delimiter = parameter(command, launcher, "mca_base_env_list_delimiter");
        char *joined = join(list, names, delimiter && *delimiter ? *delimiter : ';');
        char **word = parameter_word(command, "mca_base_env_list");
        if (word)
            *word = joined;
        else
            setenv("OMPI_MCA_mca_base_env_list", joined, 1);
    } else if (launcher->kind == LAUNCHER_OPENMPI && words_have_option(command, "tune")) {
        add_to_parts(names, command, launcher->place, "-x");
    } else {
        setenv("OMPI_MCA_mca_base_env_list_internal", join(NULL, names, ';'), 1);
    }
    const char *patterns = getenv("PMIX_MCA_pmdl_ompi_include_envars");
    setenv("PMIX_MCA_pmdl_ompi_include_envars", join(patterns ? patterns : "OMPI_*,OPAL_*", names, ','), 1);
}

/* Hydra passes everything unless it is told otherwise. The user's own -genv comes later, and wins. */
static void forward_hydra(const struct words *names, struct words *command, size_t place)
{
    if (!words_have_option(command, "genvnone|genvlist|envnone|envlist")) return;
    ARRAY_EACH(name, names) {
        words_insert(command, ++place, "-genv");
        words_insert(command, ++place, *name);
        words_insert(command, ++place, getenv(*name));
    }
}

static char *extend_export(const char *list, const struct words *names)
{
    if (typed_is(list, "all")) return must(strdup(list));
    return join(typed_is(list, "none|nil") ? NULL : list, names, ',');
}

/* So does srun, which `sbatch --export=NONE` tells otherwise through the environment. */
static void forward_slurm(const struct words *names, struct words *command, const struct launcher *launcher)
{
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < LENGTH(variables); i++) {
        const char *list = getenv(variables[i]);
        if (list) setenv(variables[i], extend_export(list, names), 1);
    }
    for (size_t place = launcher->place + 1; launcher->kind == LAUNCHER_SRUN && place < command->count;
         place++) {
        char **word = &command->items[place];
        if (strcmp(word[-1], "--export") == 0)
            *word = extend_export(*word, names);
        else if (strncmp(*word, "--export=", strlen("--export=")) == 0)
            *word = must_format("--export=%s", extend_export(*word + strlen("--export="), names));
    }
}

void forward_variables(const struct words *names, struct words *command, const struct launcher *launcher)
{
    forward_openmpi(names, command, launcher);
    forward_slurm(names, command, launcher);
    if (launcher->kind == LAUNCHER_HYDRA) forward_hydra(names, command, launcher->place);
}
