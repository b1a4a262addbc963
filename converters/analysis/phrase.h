/* Figures and places, worded for people. They may quote users' text, which outputs must escape. */
#ifndef PHRASE_H
#define PHRASE_H

#include <rankline/reader.h>

/* A short string that is passed by value, so that `phrase_time(t).text` can be an argument of printf. It
 * lasts to the end of the full expression. What does not fit is cut and ends in "...". */
struct phrase {
    char text[256];
};

__attribute__((format(printf, 1, 2))) struct phrase phrase_format(const char *format, ...);
struct phrase phrase_time(double nanoseconds);                  /* "1.25 s", "340 us" */
struct phrase phrase_bytes(double bytes);                       /* "512 B", "1.50 MiB" */
struct phrase phrase_count(uint64_t count);                     /* "1,234,567" */
struct phrase phrase_percent(double share);                     /* "12.3%" for 0.123 */
struct phrase phrase_counted(uint64_t count, const char *noun); /* "1 rank", "1,024 ranks" */

/* `ranks` ascend. */
struct phrase phrase_ranks(const int32_t *ranks, size_t count); /* "rank 7", "ranks 0-6,8" */

/* A demangled name without its return type, parameters and template arguments. */
struct phrase phrase_symbol(const char *symbol);
/* "halo.c:40", or the caller where the line is unknown. */
struct phrase phrase_place(const struct rankline_recording *recording, uint32_t site);
/* "MPI_Send at halo.c:40", or "MPI_Send in exchange" where the line is unknown. */
struct phrase phrase_site(const struct rankline_recording *recording, uint32_t site);
/* The name of the function that a site calls. */
const char *site_function_name(const struct rankline_recording *recording, uint32_t site);

#endif
