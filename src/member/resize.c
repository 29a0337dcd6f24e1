/* SPDX-License-Identifier: BSD-3-Clause */
#include "member/resize.h"

#include <sys/mman.h>

#include "member/backend.h"

uint64_t member_measure(const struct member *member)
{
	return member->ops->measure ? max64(member->ops->measure(member), member->bytes)
				    : member->bytes;
}

bool member_can_enlarge(const struct member *member)
{
	return member->ops->can_enlarge && member->ops->can_enlarge(member);
}

int members_enlarge(struct member *const members[], size_t count, uint64_t bytes)
{
	int err = 0;

	for (size_t i = 0; !err && i < count; i++)
		if (member_can_enlarge(members[i]))
			err = members[i]->ops->check_enlarge(members + i, count - i, bytes);
	for (size_t i = 0; !err && i < count; i++)
		if (member_can_enlarge(members[i]))
			err = members[i]->ops->enlarge(members[i], bytes);
	return err;
}

int member_map_larger(struct member *member, bool prefault, struct whole_mapping *mapping)
{
	*mapping = (struct whole_mapping){ NULL, member_measure(member) };
	return mapping->bytes > member->bytes
		       ? member->ops->map_whole(member, mapping->bytes, prefault, &mapping->base)
		       : 0;
}

void member_swap_mapping(struct member *member, struct whole_mapping *mapping)
{
	struct whole_mapping own = { member->base, member->bytes };

	if (!mapping->base)
		return;
	member->base = mapping->base;
	member->bytes = mapping->bytes;
	*mapping = own;
	/* This moves the canary to the new end. */
	fingerprints_verify(member);
}

void whole_mapping_free(struct whole_mapping *mapping)
{
	if (mapping->base)
		munmap(mapping->base, mapping->bytes);
	mapping->base = NULL;
}
