/* SPDX-License-Identifier: BSD-3-Clause */
/* Giving a mirror a further copy, and taking one away. Every call needs the repair lock. */
#ifndef REPAIR_ATTACH_H
#define REPAIR_ATTACH_H

#include "repair/repair.h"

/* Adds a slot, with the member as its joiner. The rebuild does the rest. */
int attach_copy(struct repair *repair, const char *path, bool force);

int detach_copy(struct repair *repair, unsigned slot);

#endif
