#include "array.h"
#include "phrase.h"
#include "unit.h"

TEST(figures_have_three_digits_and_a_unit)
{
    CU_ASSERT_STRING_EQUAL(phrase_time(999.6e3).text, "1.00 ms");
    CU_ASSERT_STRING_EQUAL(phrase_time(-12.34e9).text, "-12.3 s");
    CU_ASSERT_STRING_EQUAL(phrase_time(86400e9).text, "86400 s");
    CU_ASSERT_STRING_EQUAL(phrase_bytes(1023).text, "1023 B");
    CU_ASSERT_STRING_EQUAL(phrase_bytes(1.5 * (1 << 20)).text, "1.50 MiB");
    CU_ASSERT_STRING_EQUAL(phrase_count(1234567).text, "1,234,567");
    CU_ASSERT_STRING_EQUAL(phrase_count(123).text, "123");
    CU_ASSERT_STRING_EQUAL(phrase_ranks((int32_t[]){0, 1, 2, 8}, 4).text, "ranks 0-2,8");
}

TEST(symbols_lose_their_parameters_and_template_arguments)
{
    static const char *const cases[][2] = {
        {"main", "main"},
        {"libx (1).so+0x12", "libx (1).so+0x12"},
        {"LAMMPS_NS::CommBrick::forward_comm(int)", "LAMMPS_NS::CommBrick::forward_comm"},
        {"void grid::halo<double, std::pair<int, int> >(std::vector<double>&) const", "grid::halo"},
        {"(anonymous namespace)::exchange(int)", "exchange"},
        {"Solver::operator()(int)", "Solver::operator()"},
        {"Field::operator<<(int)", "Field::operator<<"},
        {"apply_operator(int)", "apply_operator"},
        {"run(int)::{lambda()#1}::operator()() const", "run::{lambda#1}::operator()"},
        {"step(int) [clone ._omp_fn.0]", "step"},
    };
    for (size_t index = 0; index < LENGTH(cases); index++)
        CU_ASSERT_STRING_EQUAL(phrase_symbol(cases[index][0]).text, cases[index][1]);
}

TEST(a_long_phrase_is_cut_between_characters)
{
    char text[601] = "x";
    for (size_t index = 1; index < 599; index += 2) memcpy(text + index, "\xC3\xA9", 3);
    struct phrase phrase = phrase_format("%s", text);
    CU_ASSERT_STRING_EQUAL(phrase.text + strlen(phrase.text) - 5, "\xC3\xA9...");
}
