/* SPDX-License-Identifier: BSD-3-Clause */
/* Reading one block on all of a group's members, and comparing it. */
#include "group/block.h"

struct check {
	const struct group *group;
	const struct member_set *set;
	struct span block;
	uint64_t usable;
	uint64_t mismatched;
	bool proved;
};

/*
 * With no redundancy left there is nothing to compare, and under a map record the copies may
 * rightly differ. Loading still finds poison.
 */
static void load_each(const struct check *check)
{
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	unsigned position;

	for_each_bit (position, check->usable)
		span_load(check->group, check->set->holder[position], check->block, bytes);
}

static void compare(void *arg)
{
	struct check *check = arg;

	check->mismatched = 0;
	if (count_bits(check->usable) > check->group->data_members &&
	    !primary_at(check->set, check->block.offset))
		check->mismatched = check->group->ops->find_mismatch(
			check->group, check->set, check->usable, check->block, &check->proved);
	else
		load_each(check);
	/* Bytes that agree are right, so only a mismatch asks whether a member was overwritten. */
	if (check->mismatched)
		check_tripwires(check->set, check->usable);
}

uint64_t block_check(const struct group *group, const struct member_set *set, uint64_t offset,
		     bool *proved)
{
	struct check check = { .group = group, .set = set, .block = { offset, BLOCK_BYTES } };

	do
		check.usable = span_usable(group, set, check.block);
	while (!media_run(set->all, set->count, compare, &check));
	*proved = check.proved;
	return check.mismatched;
}
