/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Growing a volume: lengthening its last zone, or appending zones. The new space is zeroed in
 * slices while nothing refers to it, and one epoch then makes it the volume's. Every call needs the
 * repair lock.
 */
#ifndef REPAIR_GROW_H
#define REPAIR_GROW_H

#include "repair/repair.h"

/* With no `paths` it lengthens the last zone. `member_bytes` is as in struct pmraid_grow_opts. */
int grow_start(struct repair *repair, const char *const paths[], size_t count,
	       uint64_t member_bytes, bool force);

/* Return: how many bytes it stored. */
uint64_t grow_slice(struct repair *repair, uint64_t budget);

void grow_report(const struct repair *repair, struct pmraid_progress *progress);

/* Gives up a grow, if there is one, and removes the files that it made. */
void grow_abandon(struct repair *repair);

#endif
