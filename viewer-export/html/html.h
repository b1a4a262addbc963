/* The report and the comparison as one HTML file each, which loads nothing from anywhere. docs/page.md
 * describes them. The caller checks `file` for errors. */
#ifndef HTML_H
#define HTML_H

#include "analysis.h"
#include <stdio.h>

struct comparison;

/* Shows a timeline if the analysis has one. `with_source` adds the lines around hot sites. */
void html_write_report(FILE *file, const struct analysis *analysis, bool with_source);

void html_write_comparison(FILE *file, const struct comparison *comparison);

#endif
