/* SPDX-License-Identifier: BSD-3-Clause */
/* Storing equal copies on several mapped members, from one reading of the source. */
#ifndef GROUP_COPIES_H
#define GROUP_COPIES_H

#include "group/group.h"

struct copies {
	struct member *const *members;
	unsigned count; /* at least 1 */
	bool flush;	/* some member's cached stores need writing back */
};

/* Needs a guard. */
static inline void copies_store(const struct group *group, struct copies copies, struct span span,
				const char *src, struct pending *pending)
{
	char *media[2 * MAX_SLOTS];

	for (unsigned i = 0; i < copies.count; i++) {
		media[i] = data_at(group, copies.members[i], span.offset);
		pending_add(pending, copies.members[i], group->data_offset + span.offset, span.len);
	}
	group->key.kernel->mirror(media, copies.count, src, span.len, copies.flush);
}

/*
 * For after a fault: stores each block on the members that can still take it, so that those agree.
 * Guards itself, and notes further faults.
 */
void copies_store_by_block(const struct group *group, struct copies copies, struct span span,
			   const char *src, struct pending *pending);

#endif
