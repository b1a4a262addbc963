/* Names the phases of a program, for the summary and the timelines. Regions nest, and each thread has its
 * own. From Fortran: call rankline_region_begin("solve"), with no interface block needed. */
#ifndef RANKLINE_REGIONS_H
#define RANKLINE_REGIONS_H

#ifdef __cplusplus
extern "C" {
#endif

/* The name is copied. */
void rankline_region_begin(const char *name);

/* Ends the innermost open region of that name, and any that are still open inside it. */
void rankline_region_end(const char *name);

#ifdef __cplusplus
}
#endif

#endif
