/* What a site calls. */
#ifndef SITE_FUNCTION_H
#define SITE_FUNCTION_H

#include <rankline/reader.h>

static inline const struct rankline_function *site_function(const struct rankline_recording *recording,
                                                            uint32_t site)
{
    return &recording->functions[recording->sites[site].function];
}

static inline bool role_is_mpi(enum rankline_role role)
{
    return role < RANKLINE_ROLE_POSIX_IO;
}

#endif
