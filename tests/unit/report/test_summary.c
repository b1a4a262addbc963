#include "builder.h"
#include "report.h"
#include "unit.h"
#include <errno.h>

/* Rank r computes for 1 s and sends 1,000 bytes in (r + 1) / 10 s. */
static struct builder *ring(uint32_t ranks)
{
    struct builder *builder = builder_create(NULL, ranks);
    uint32_t site = builder_site(builder, "MPI_Send", RANKLINE_ROLE_POINT_TO_POINT, "grid::halo(int, int)",
                                 "/src/my app.c", 12);
    for (uint32_t rank = 0; rank < ranks; rank++)
        builder_call(builder, rank, site, 1000000000, 1100000000 + rank * UINT64_C(100000000),
                     OPERATIONS({.kind = RANKLINE_OP_SEND,
                                 .object = BUILDER_WORLD,
                                 .peer = (int32_t)((rank + 1) % ranks),
                                 .bytes = 1000}));
    return builder;
}

static char *summary_of(struct builder *builder, struct report_options options)
{
    struct rankline_recording *recording = builder_open(builder, NULL);
    struct analysis *analysis = analysis_run(
        recording, &(struct analysis_options){.by_rank = report_needs_ranks(recording, &options)});
    char *text;
    size_t length;
    FILE *file = open_memstream(&text, &length);
    CU_ASSERT(report_write(file, analysis, &options));
    fclose(file);
    analysis_free(analysis);
    rankline_close(recording);
    builder_destroy(builder);
    return text;
}

#define HAS(text, part) CU_ASSERT_PTR_NOT_NULL(strstr(text, part))

TEST(verbose_sections_have_the_layout_of_mpip)
{
    char *text = summary_of(ring(2), (struct report_options){0});
    HAS(text, "@--- MPI Time (seconds) ---------------------------------------------------\n"
              "---------------------------------------------------------------------------\n"
              "Task    AppTime    MPITime     MPI%\n"
              "   0        1.1        0.1     9.09\n"
              "   1        1.2        0.2    16.67\n"
              "   *        2.3        0.3    13.04\n");
    HAS(text, "  1   0 my_app.c              12 grid::halo               Send\n");
    HAS(text, "Send                    1        300   13.04  100.00          2   0.47\n");
    HAS(text, "Send                    1          2      2e+03      1e+03 100.00\n");
    HAS(text, "Send                        100          0 -        7        512 -     1023\n");
    HAS(text, "Send                 1    *      2      200      150      100  13.04 100.00\n");
    HAS(text, "Send                 1    1       1      1000      1000      1000      1000\n");
    free(text);
}

TEST(concise_sections_give_statistics_over_ranks)
{
    char *text = summary_of(
        ring(2), (struct report_options){.style = STYLE_CONCISE, .plain_floats = true, .full_paths = true});
    HAS(text, "Max                 1.200000          0.200000                 1          1\n");
    HAS(text, "Send                 1       2  200.0000  150.0000  100.0000      1      0\n");
    HAS(text, " /src/my_app.c ");
    CU_ASSERT_PTR_NULL(strstr(text, "@--- MPI Time"));
    free(text);
}

TEST(a_thousand_ranks_take_a_few_screens)
{
    char *text = summary_of(ring(1000), (struct report_options){0});
    size_t lines = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++) lines++;
    CU_ASSERT(lines < 250);
    HAS(text, " 999        101        100    99.01\n");
    free(text);
}

TEST(what_is_missing_comes_first)
{
    struct builder *builder = ring(4);
    builder_trouble(builder, 1, RANKLINE_TROUBLE_LOST_CALLS, ENOSPC);
    builder_ending(builder, 3, RANKLINE_MISSING, 0);
    char *text = summary_of(builder, (struct report_options){0});
    *strstr(text, "Where the Time Went") = 0;
    HAS(text, "Missing rank 3");
    HAS(text, "On rank 1, some calls could not be stored");
    HAS(text, "space");
    free(text);
}
