/* Names and users' text as every export format shows them. */
#ifndef WORDING_H
#define WORDING_H

#include "phrase.h"

/* A copy that is valid UTF-8 on one line, and cut to a length that any reader takes. The caller frees it. */
char *export_text(const char *text);

/* "inner (a.c:12) < outer (b.c:40)". The caller frees it. */
char *export_stack(const struct rankline_site *site);

#endif
