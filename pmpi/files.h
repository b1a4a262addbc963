/* Hooks of MPI-IO. A split collective moves its data, for the record, at its end. */
#ifndef FILES_H
#define FILES_H

#include "communicators.h"

#define before_open_file before_derive
HOOK(after_open_file);
#define before_close_file before_destroy
HOOK(after_close_file);
HOOK(before_io);
HOOK(after_io);
#define before_split_begin before_io
HOOK(after_split_begin);
#define before_split_end before_io
HOOK(after_split_end);

#endif
