#include "resources.h"

void resources_notify(enum resources_event event, uint32_t region)
{
    (void)event;
    (void)region;
}
