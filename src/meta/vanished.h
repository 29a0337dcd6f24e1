/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the members that have shrunk, gone away or been deleted, before any I/O meets them. */
#ifndef META_VANISHED_H
#define META_VANISHED_H

#include "volume/volume.h"

/* Kills a group's vanished members, except deleted ones that the group cannot do without. */
void kill_vanished(struct pmraid *vol, const struct group *group);

/* The positions whose holder is deleted. If the group needs them, each raises one event. */
uint64_t find_deleted(struct pmraid *vol, const struct group *group);

#endif
