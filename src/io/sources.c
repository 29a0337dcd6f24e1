/* SPDX-License-Identifier: BSD-3-Clause */
#include "io/sources.h"

#include "group/sector_check.h"
#include "meta/lost.h"

/* Return: whether it could be read, and is intact. */
static bool load_sum(const struct group *group, const struct member_set *set,
		     struct sector_state *state, unsigned position)
{
	uint64_t sum;

	if (!member_load(set->holder[position], sum_offset(group, state->sector.number), &sum,
			 sizeof(sum)))
		return false;
	state->sums[position] = le64toh(sum);
	return sum_is_intact(state->sums[position]);
}

/* Return: 0 or -EAGAIN. `*doubtful` says whether the repair would make wrong bytes pass. */
static int foresee(const struct group *group, const struct member_set *set,
		   struct sector_state *state, bool *doubtful)
{
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	bool has_spare = count_bits(state->good) > group->data_members;
	unsigned position;

	*doubtful = !state->basis;
	for_each_bit (position, has_spare ? 0 : set->live & ~state->readable) {
		if (!load_sum(group, set, state, position))
			continue;
		/* Without a basis, this sum will vouch for the new bytes or refute them. */
		*doubtful = false;
		if (!state->basis)
			break;
		if (!sector_make(group, set, state, position, bytes))
			return -EAGAIN;
		*doubtful = !sector_fits(group, state, position,
					 sector_hash(group, NULL, bytes, state->sector.span.len));
		if (!*doubtful)
			break;
	}
	return 0;
}

int sources_check(struct pmraid *vol, const struct group *group, struct span span)
{
	const struct member_set *set = group_members(group);
	int rc = 0;

	for_each_sector (sector, group, span) {
		struct sector_state state;
		bool doubtful = false;

		sector_check(group, set, 0, sector, &state);
		if (state.readable != set->live && is_enough(group, state.readable))
			rc = foresee(group, set, &state, &doubtful);
		if (!rc && doubtful)
			rc = lost_record(vol, group, low_bits(group->width) & ~state.good,
					 sector.span);
		if (rc)
			break;
	}
	return rc;
}
