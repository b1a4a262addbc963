/* Hooks of one-sided communication. */
#ifndef WINDOWS_H
#define WINDOWS_H

#include "communicators.h"

#define before_new_window before_derive
HOOK(after_new_window);
#define before_access no_hook
HOOK(after_access);
HOOK(before_fence);
HOOK(after_fence);
HOOK(before_target);
HOOK(after_target);
HOOK(before_all_targets);
#define after_all_targets after_target
HOOK(before_epoch);
HOOK(after_epoch);

#endif
