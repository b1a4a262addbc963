#include "unit.h"

#include <CUnit/Basic.h>

void unit_add(const char *name, void (*test)(void))
{
    static CU_pSuite suite;
    if (!suite) {
        CU_initialize_registry();
        suite = CU_add_suite("unit", NULL, NULL);
    }
    CU_add_test(suite, name, test);
}

uint64_t unit_random(uint64_t *seed)
{
    uint64_t mixed = *seed += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ mixed >> 30) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ mixed >> 27) * 0x94D049BB133111EBU;
    return mixed ^ mixed >> 31;
}

int main(void)
{
    CU_basic_set_mode(CU_BRM_VERBOSE);
    int failed = CU_basic_run_tests() != CUE_SUCCESS || CU_get_number_of_failures() > 0;
    CU_cleanup_registry();
    return failed;
}
