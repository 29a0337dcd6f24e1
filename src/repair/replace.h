/* SPDX-License-Identifier: BSD-3-Clause */
/* Replace: giving a slot a new member, which gets a full copy. Needs the repair lock. */
#ifndef REPAIR_REPLACE_H
#define REPAIR_REPLACE_H

#include "repair/repair.h"

/* `path` names a spare, a file, a device or a URI. A file that does not exist is made. */
int replace_slot(struct repair *repair, unsigned slot, const char *path, bool force);

#endif
