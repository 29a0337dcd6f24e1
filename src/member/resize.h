/* SPDX-License-Identifier: BSD-3-Clause */
/* Members that become larger while they are open. Only files do. */
#ifndef MEMBER_RESIZE_H
#define MEMBER_RESIZE_H

#include "member/member.h"

/* What a member holds now, which may be more than it had when it was opened. */
uint64_t member_measure(const struct member *member);

bool member_can_enlarge(const struct member *member);

/*
 * Makes the files among these members at least so large, durably, and allocates the new part, which
 * is zeros. If their file systems are known to lack the space, it changes none.
 */
int members_enlarge(struct member *const members[], size_t count, uint64_t bytes);

/* A mapping of all of a member, beside the one that it uses. */
struct whole_mapping {
	char *base; /* NULL for none */
	uint64_t bytes;
};

/* Maps all that a member holds now, unless it has not become larger. */
int member_map_larger(struct member *member, bool prefault, struct whole_mapping *mapping);

/* Exchanges that with the member's own. Nothing may be using either, nor may it have bounce pages.
 */
void member_swap_mapping(struct member *member, struct whole_mapping *mapping);

void whole_mapping_free(struct whole_mapping *mapping);

#endif
