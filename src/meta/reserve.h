/* SPDX-License-Identifier: BSD-3-Clause */
/* Reserving the members' space on their file systems, so that stores do not run out of it. */
#ifndef META_RESERVE_H
#define META_RESERVE_H

#include "volume/volume.h"

/* For a writing open: allocates all of the members' space, or none if there is too little. */
int meta_reserve_space(struct pmraid *vol);

/* Allocates space for the members' metadata. Return: 0; -ENOSPC, which an epoch would give too. */
int meta_reserve_metadata(struct pmraid *vol);

#endif
