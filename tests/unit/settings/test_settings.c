#include "array.h"
#include "mpip.h"
#include "settings.h"
#include "unit.h"
#include <stdio.h>

static struct settings settings;
static char complaint[512];
static int complaints;

static void complain(const char *sentence)
{
    snprintf(complaint, sizeof complaint, "%s", sentence);
    complaints++;
}

#define READ(...) read_from((char *[]){__VA_ARGS__, NULL})
static void read_from(char *const *variables)
{
    clearenv();
    for (; *variables; variables++) putenv(*variables);
    complaints = 0;
    settings_read(&settings, complain);
}

TEST(defaults)
{
    READ("RANKLINE_MODE= ", "RANKLINE_ROOT=/opt/rankline");
    CU_ASSERT(settings.mode == MODE_PROFILE && settings.stack_depth == 1 &&
              settings.clock == CLOCK_CHOICE_AUTO);
    CU_ASSERT(settings.summary && !settings.paused && !settings.io && !settings.sample_hz &&
              !settings.max_size);
    CU_ASSERT(!*settings.directory && !settings_exclude_function(&settings, "MPI_Send"));
    CU_ASSERT(settings_trace_rank(&settings, 9));
    CU_ASSERT_EQUAL(complaints, 0);
}

TEST(values_as_typed)
{
    READ("RANKLINE_MODE= Trace\r", "RANKLINE_MAX_SIZE=64 MiB", "RANKLINE_PAUSED=ON",
         "RANKLINE_SAMPLE_HZ=1 kHz", "RANKLINE_CLOCK='Monotonic'", "RANKLINE_STACK_DEPTH= 8", "HOME=/home/a",
         "RANKLINE_DIR= ~/My Runs ", "RANKLINE_TRACE_RANKS=0-3, 8", "RANKLINE_MPI=Open MPI");
    CU_ASSERT(settings.mode == MODE_TRACE && settings.max_size == 64 << 20 && settings.paused);
    CU_ASSERT(settings.sample_hz == 1000 && settings.clock == CLOCK_CHOICE_MONOTONIC &&
              settings.stack_depth == 8);
    CU_ASSERT_STRING_EQUAL(settings.directory, "/home/a/My Runs");
    CU_ASSERT_STRING_EQUAL(settings.mpi, "openmpi");
    CU_ASSERT(settings_trace_rank(&settings, 8) && !settings_trace_rank(&settings, 4));
    CU_ASSERT_EQUAL(complaints, 0);
}

TEST(a_tilde_alone_is_the_home_folder)
{
    READ("HOME=/home/a", "RANKLINE_DIR=~");
    CU_ASSERT_STRING_EQUAL(settings.directory, "/home/a");
}

TEST(a_wrong_value_is_named_once_and_leaves_the_default)
{
    char *wrong[] = {"RANKLINE_MODE=tracee",        "RANKLINE_STACK_DEPTH=65", "RANKLINE_PAUSED=maybe",
                     "RANKLINE_SAMPLE_HZ=-1",       "RANKLINE_MAX_SIZE=1,5G",  "RANKLINE_TRACE_RANKS=3-1",
                     "RANKLINE_EXCLUDE=MPI_Send()", "RANKLINE_CLOCK=\033[2J"};
    READ("OTHER=1");
    static struct settings defaults;
    memcpy(&defaults, &settings, sizeof settings);
    for (size_t i = 0; i < LENGTH(wrong); i++) {
        READ(wrong[i]);
        CU_ASSERT_EQUAL(complaints, 1);
        CU_ASSERT_NSTRING_EQUAL(complaint, wrong[i], strcspn(wrong[i], "=") + 1);
        CU_ASSERT_PTR_NULL(strchr(complaint, '\033'));
        CU_ASSERT_EQUAL(memcmp(&settings, &defaults, sizeof settings), 0);
    }
}

TEST(a_misspelt_name_gets_a_suggestion)
{
    char *examples[][2] = {{"RANKLINE_MDOE=trace", "RANKLINE_MODE?"},
                           {"rankline_mode=trace", "RANKLINE_MODE?"},
                           {"RANKLINE_STACKDEPTH=2", "RANKLINE_STACK_DEPTH?"},
                           {"RANKLINE_DEPTH=2", "RANKLINE_STACK_DEPTH?"},
                           {"RANKLINE_DIRECTORY=x", "RANKLINE_DIR?"},
                           {"RANKLINE_OUTPUT=x", "RANKLINE_DIR?"},
                           {"RANKLINE_COLOUR=1", "--help"}};
    for (size_t i = 0; i < LENGTH(examples); i++) {
        READ(examples[i][0]);
        CU_ASSERT_EQUAL(complaints, 1);
        CU_ASSERT_PTR_NOT_NULL(strstr(complaint, examples[i][1]));
    }
}

TEST(excluded_functions)
{
    READ("RANKLINE_EXCLUDE=mpi_iprobe, Test*;MPI_Comm_?ank");
    const char *excluded[] = {"MPI_Iprobe", "MPI_Test", "MPI_Testall", "MPI_Comm_rank"};
    const char *kept[] = {"MPI_Probe", "MPI_Win_test", "MPI_Comm_size"};
    for (size_t i = 0; i < LENGTH(excluded); i++)
        CU_ASSERT(settings_exclude_function(&settings, excluded[i]));
    for (size_t i = 0; i < LENGTH(kept); i++) CU_ASSERT_FALSE(settings_exclude_function(&settings, kept[i]));
}

TEST(mpip_flags_in_both_spellings)
{
    const char *same[] = {"-t 10.5 -k 2 -c -e -f out -s 512", "-t10.5,-k2,-ce,-fout,-l",
                          " -cek 2\t-t 10.5% -f out\r\n"};
    for (size_t i = 0; i < LENGTH(same); i++) {
        struct mpip_flags flags;
        complaints = 0;
        mpip_parse(&flags, same[i], complain);
        CU_ASSERT(flags.threshold_percent == 10.5 && flags.stack_depth == 2 && flags.concise &&
                  flags.plain_floats);
        CU_ASSERT(!flags.paused && !flags.no_report && !flags.both_reports && !complaints);
        CU_ASSERT_STRING_EQUAL(flags.directory, "out");
    }
}

TEST(own_variables_win_over_mpip)
{
    READ("MPIP=-k 4 -o -z -f out");
    CU_ASSERT(settings.stack_depth == 4 && settings.paused && !settings.summary);
    CU_ASSERT_STRING_EQUAL(settings.parent, "out");
    READ("MPIP=-k 4 -o -z", "RANKLINE_STACK_DEPTH=2", "RANKLINE_PAUSED=no", "RANKLINE_SUMMARY=yes");
    CU_ASSERT(settings.stack_depth == 2 && !settings.paused && settings.summary);
    READ("MPIP=-q -k many -o stray -t");
    CU_ASSERT(complaints == 4 && settings.paused && settings.stack_depth == 1);
}
