#include "array.h"
#include "ranklist.h"
#include "typed.h"
#include "unit.h"

struct example {
    const char *text;
    uint64_t value;
};

static void check(bool (*read)(const char *, uint64_t *), const struct example *right,
                  const char *const *wrong)
{
    for (uint64_t value = 0; right->text; right++) {
        CU_ASSERT(read(right->text, &value));
        CU_ASSERT_EQUAL(value, right->value);
    }
    for (uint64_t value = 7; *wrong; wrong++) {
        CU_ASSERT_FALSE(read(*wrong, &value));
        CU_ASSERT_EQUAL(value, 7);
    }
}

TEST(sizes)
{
    check(typed_size,
          (struct example[]){{"0", 0},
                             {"4096", 4096},
                             {"64M", 64 << 20},
                             {" 64 MiB\r\n", 64 << 20},
                             {"64mb", 64 << 20},
                             {"64\u00A0MB", 64 << 20},
                             {"1.5g", 3 << 29},
                             {".5K", 512},
                             {"1e3", 1000},
                             {"2 TB", 2ULL << 40},
                             {0}},
          (const char *[]){"", "M", "-1", "1,5G", "1,500", "64 MiBs", "64 M B", "0.2", "1e30", "6 4", "0x10",
                           NULL});
}

TEST(times)
{
    check(typed_time,
          (struct example[]){{"0", 0},
                             {"1.5", 1500000000},
                             {"0.1 S", 100000000},
                             {"200ms", 200000000},
                             {"3\u00B5s", 3000},
                             {"16ns", 16},
                             {"2e-3", 2000000},
                             {"1m30s", 90000000000},
                             {"1 min 30 sec", 90000000000},
                             {"1:30", 90000000000},
                             {"01:00:00.5", 3600500000000},
                             {"86400.000000001", 86400000000001},
                             {0}},
          (const char *[]){"", "s", "-1", "1,5", "1m30", "1:60", "1:", "1:2:3:4", "5 parsecs", "1e99", "nan",
                           NULL});
}

TEST(whole_numbers)
{
    check(typed_whole, (struct example[]){{" 08 ", 8}, {"+3", 3}, {"18446744073709551615", UINT64_MAX}, {0}},
          (const char *[]){"", "1.5", "-1", "18446744073709551616", "4x", NULL});
}

TEST(switches)
{
    const char *yes[] = {"1", "YES", " True ", "on\r"}, *no[] = {"0", "No", "FALSE", "\toff"};
    bool value = false;
    for (size_t i = 0; i < LENGTH(yes); i++) {
        CU_ASSERT(typed_switch(yes[i], &value) && value);
        CU_ASSERT(typed_switch(no[i], &value) && !value);
    }
    CU_ASSERT_FALSE(typed_switch("10", &value) || typed_switch("yess", &value) || typed_switch("", &value));
}

TEST(trimming)
{
    char text[8];
    CU_ASSERT(typed_trim(text, sizeof text, "\uFEFF \"a b\" \r\n") && strcmp(text, "a b") == 0);
    CU_ASSERT(typed_trim(text, sizeof text, "'a' 'b'") && strcmp(text, "'a' 'b'") == 0);
    CU_ASSERT_FALSE(typed_trim(text, sizeof text, "12345678"));
}

TEST(distances)
{
    CU_ASSERT_EQUAL(typed_distance("mode", "MODE"), 0);
    CU_ASSERT_EQUAL(typed_distance("mdoe", "mode"), 1);
    CU_ASSERT_EQUAL(typed_distance("kitten", "sitting"), 3);
}

static uint32_t first_ranks(const char *list)
{
    bool chosen[16] = {0};
    uint32_t bits = 0;
    CU_ASSERT(ranklist_valid(list, NULL));
    ranklist_mark(list, chosen, LENGTH(chosen));
    for (uint32_t rank = 0; rank < LENGTH(chosen); rank++) {
        CU_ASSERT_EQUAL(chosen[rank], ranklist_contains(list, rank));
        bits |= (uint32_t)chosen[rank] << rank;
    }
    return bits;
}

TEST(rank_lists)
{
    const char *same[] = {"0-3,8", " 0 - 3 , 8 ", "8;0..3", "[0-3,8]", "0 1 2 3 8,", "0\u20133,8,2\r\n"};
    for (size_t i = 0; i < LENGTH(same); i++) CU_ASSERT_EQUAL(first_ranks(same[i]), 0x10F);
    CU_ASSERT_EQUAL(first_ranks("12-"), 0xF000);
    CU_ASSERT_EQUAL(first_ranks("0-99:4"), 0x1111);
    CU_ASSERT_EQUAL(first_ranks("ALL"), 0xFFFF);
    const char *wrong[] = {"",      " , ",   "3-1",           "-1",        "a", "1.5",
                           "0-3:0", "1-2-3", "0-99999999999", "4294967296"};
    for (size_t i = 0; i < LENGTH(wrong); i++) CU_ASSERT_FALSE(ranklist_valid(wrong[i], NULL));
    uint32_t highest = 0;
    CU_ASSERT(ranklist_valid("3,20-,7-9", &highest) && highest == 20);
}

TEST(printed_rank_lists_read_back)
{
    char text[64];
    CU_ASSERT_STRING_EQUAL(ranklist_format(text, sizeof text, (uint32_t[]){0, 1, 2, 3, 8}, 5), "0-3,8");
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        uint32_t bits = unit_random(&seed) % 0xFFFF + 1, ranks[16], count = 0;
        for (uint32_t rank = 0; rank < LENGTH(ranks); rank++)
            if (bits >> rank & 1) ranks[count++] = rank;
        CU_ASSERT_EQUAL(first_ranks(ranklist_format(text, sizeof text, ranks, count)), bits);
    }
    uint32_t even[100];
    for (uint32_t i = 0; i < LENGTH(even); i++) even[i] = 2 * i;
    CU_ASSERT_STRING_EQUAL(ranklist_format(text, 32, even, LENGTH(even)), "0,2,4,6,8,10,12,14,16,18,20,...");
}
