/* SPDX-License-Identifier: BSD-3-Clause */
/* Finding the members that have shrunk, gone away or been deleted, though no I/O has met them. */
#ifndef META_VANISHED_H
#define META_VANISHED_H

#include "volume/volume.h"

/* Kills them, but for a deleted member that the group cannot do without. */
void kill_vanished(struct pmraid *vol, const struct group *group);

/* The positions whose holder is deleted. If the group needs them, an event tells of each once. */
uint64_t find_deleted(struct pmraid *vol, const struct group *group);

#endif
