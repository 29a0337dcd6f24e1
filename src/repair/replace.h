/* SPDX-License-Identifier: BSD-3-Clause */
/* Replace: giving a slot a new member, which gets a full copy. */
#ifndef REPAIR_REPLACE_H
#define REPAIR_REPLACE_H

#include "repair/repair.h"

/* The path is a spare's, or that of a file, device or URI to take; a missing file is made. */
int replace_slot(struct repair *repair, unsigned slot, const char *path, bool force);

#endif
