/* Declares CUnit tests; unit.c runs all that a program declares. */
#ifndef UNIT_H
#define UNIT_H

#include <CUnit/CUnit.h>
#include <stdint.h>

void unit_add(const char *name, void (*test)(void));

#define TEST(name)                                                                                           \
    static void name(void);                                                                                  \
    __attribute__((constructor)) static void add_##name(void)                                                \
    {                                                                                                        \
        unit_add(#name, name);                                                                               \
    }                                                                                                        \
    static void name(void)

/* The next number of a seeded sequence (SplitMix64). */
uint64_t unit_random(uint64_t *seed);

#endif
