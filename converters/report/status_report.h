/* The sections on unfinished ranks and on MPI misuse, in every format. */
#ifndef STATUS_REPORT_H
#define STATUS_REPORT_H

#include "misuse.h"
#include "sheet.h"
#include "status.h"

/* How the ranks ended, where they are and why. Text has nothing if every rank ended cleanly. */
void status_report(struct writer *writer, const struct status *status,
                   const struct rankline_recording *recording);

/* Text has nothing for a clean program. */
void misuse_report(struct writer *writer, const struct misuse *misuse);

#endif
