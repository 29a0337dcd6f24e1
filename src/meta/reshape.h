/* SPDX-License-Identifier: BSD-3-Clause */
/* Changing a volume's shape: in one epoch on the members, and then in the handle. */
#ifndef META_RESHAPE_H
#define META_RESHAPE_H

#include "format/shape_change.h"
#include "volume/volume.h"

/* Copies the committed state, to plan a change from. */
void meta_copy_state(struct pmraid *vol, struct state *copy);

/* shape_change_init() from the committed state. */
void meta_begin_shape_change(struct pmraid *vol, struct shape_change *change);

/*
 * Needs the repair lock, a closed gate, and all lanes and rows' locks. `members` are for the slots
 * that the change adds, and are the volume's unless there is an error. The holder of a slot that it
 * removes departs.
 *
 * Return: 0; or an error, and the shape is as it was.
 */
int meta_reshape(struct pmraid *vol, const struct shape_change *change,
		 struct member *const members[]);

#endif
