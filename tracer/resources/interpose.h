/* Stands in for functions of the C library. */
#ifndef INTERPOSE_H
#define INTERPOSE_H

#include "guard.h"

struct real_function {
    const char *name;
    void *address;
};

/* For what AddressSanitizer calls as it starts, before it has the memory that its checks read. */
#define BEFORE_SANITIZER __attribute__((no_sanitize_address))

BEFORE_SANITIZER void *interpose_find(struct real_function *real);

/* Opens the definition of the symbol `name`. Its name in C is another, because the library's headers rename
 * and inline many of these. */
#define INTERPOSE(type, name, parameters)                                                                    \
    static struct real_function real_##name __attribute__((used, section("rankline_real"))) = {#name};       \
    EXPORT type our_##name parameters __asm__(#name);                                                        \
    type our_##name parameters

/* The function that ours stands in for. */
#define REAL(name)                                                                                           \
    ((__typeof__(&our_##name))(likely(real_##name.address) ? real_##name.address                             \
                                                           : interpose_find(&real_##name)))

#endif
