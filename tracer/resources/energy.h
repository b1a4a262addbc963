/* The energy that the host uses, where the user may read it. These functions need the lock. */
#ifndef ENERGY_H
#define ENERGY_H

void energy_start(void);

/* Adds it to the present reading. The meters wrap, so this must come at least every few minutes. */
void energy_put(void);

#endif
