/* SPDX-License-Identifier: BSD-3-Clause */
/* Maps: the ranges of addresses that pmraid_map() stitches together from the members. */
#ifndef MAP_MAP_H
#define MAP_MAP_H

#include "volume/volume.h"

/* From now on, the handle's maps follow its members, and SIGBUS is handled for both. */
int maps_open(struct pmraid *vol);

/* Unmaps all that the program has left mapped. Return: as for pmraid_drain(), which comes first. */
int maps_unmap_all(struct pmraid *vol);

/* Undoes maps_open(). Accepts a handle that it was never called on. */
void maps_close(struct pmraid *vol);

#endif
