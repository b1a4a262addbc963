#include "must.h"
#include "source.h"
#include "unit.h"
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUILT_AT = 1000000 };
static const char LINES[] = "1\n2\n3\r\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14";

static char folder[] = "/tmp/rankline-source-XXXXXX";
static struct source_excerpt excerpt;

static void write_file(const char *name, time_t changed)
{
    FILE *file = must(fopen(name, "w"));
    fputs(LINES, file);
    fclose(file);
    CU_ASSERT_EQUAL(utimensat(AT_FDCWD, name, (struct timespec[]){{changed, 0}, {changed, 0}}, 0), 0);
}

static bool reads(const char *name, uint32_t line, bool usable)
{
    char *path = must_format("%s/%s", folder, name);
    struct rankline_recording recording = {.modules =
                                               &(struct rankline_module){.path = "app", .usable = usable}};
    bool found = source_read(&excerpt, &recording, &(struct rankline_frame){.file = path, .line = line});
    free(path);
    return found;
}

TEST(only_the_source_that_was_built_is_read)
{
    CU_ASSERT_FATAL(mkdtemp(folder) && chdir(folder) == 0);
    write_file("app", BUILT_AT);
    write_file("app.F90", BUILT_AT - 1);
    write_file("edited.c", BUILT_AT + 1);
    write_file("notes.txt", BUILT_AT - 1);
    CU_ASSERT(symlink("notes.txt", "link.c") == 0 && mkfifo("pipe.c", 0600) == 0);

    CU_ASSERT(reads("app.F90", 7, true) && excerpt.first_line == 2);
    CU_ASSERT_STRING_EQUAL(excerpt.text, "2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n");
    CU_ASSERT(reads("app.F90", 14, true));
    CU_ASSERT_STRING_EQUAL(excerpt.text, "9\n10\n11\n12\n13\n14\n");
    CU_ASSERT(reads("app.F90", 1, true) && excerpt.first_line == 1);
    CU_ASSERT(!reads("app.F90", 15, true) && !reads("app.F90", 0, true) && !reads("app.F90", 7, false));

    const char *refused[] = {"edited.c", "notes.txt", "link.c", "pipe.c", "app"};
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) CU_ASSERT(!reads(refused[i], 7, true));
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) unlink(refused[i]);
    CU_ASSERT(unlink("app.F90") == 0 && rmdir(folder) == 0);
}
