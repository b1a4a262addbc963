/* Names and users' text as every export format shows them. */
#ifndef WORDING_H
#define WORDING_H

#include "phrase.h"

enum { LONGEST_TEXT = 8192, LONGEST_SHOWN_TEXT = 4 * LONGEST_TEXT /* with every byte as \xNN */ };

/* A copy of the first LONGEST_TEXT bytes that is valid UTF-8 on one line. The caller frees it. */
char *export_text(const char *text);

/* "inner (a.c:12) < outer (b.c:40)". The caller frees it. */
char *export_stack(const struct rankline_site *site);

#endif
