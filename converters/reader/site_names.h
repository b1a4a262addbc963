/* Names the addresses of a recording, from raw/names or else from the modules themselves, and makes the
 * recording's sites of them. */
#ifndef SITE_NAMES_H
#define SITE_NAMES_H

#include "reading.h"

/* Afterwards each rank's numbering of sites, and each object's site, refer to `reading->sites`. */
void site_names_resolve(struct reading *reading);

#endif
