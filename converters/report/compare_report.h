/* A comparison of runs as text, JSON or CSV. docs/reports.md describes it. */
#ifndef COMPARE_REPORT_H
#define COMPARE_REPORT_H

#include "compare.h"
#include "sheet.h"

/* The `sections` of writer_run; its context is a finished struct comparison. */
void compare_report(struct writer *writer, const void *comparison);

#endif
