/* SPDX-License-Identifier: BSD-3-Clause */
#include "repair/trust.h"

#include "group/span.h"

static uint64_t positions_in(const struct group *group, uint64_t slots)
{
	return slots >> group->first_slot & low_bits(group->width);
}

static unsigned first_slot_of(const struct group *group, uint64_t positions)
{
	return group->first_slot + lowest_bit(positions);
}

static int check_group(const struct group *group, uint64_t trusted)
{
	const struct member_set *set = group_members(group);
	unsigned first = group->first_slot, last = first + group->width - 1;

	if (trusted & ~set->live)
		return refuse(-EINVAL,
			      "slot %u has no working member, so it cannot be trusted; name one "
			      "that pmraid detail shows as active",
			      first_slot_of(group, trusted & ~set->live));
	if (trusted & set->joining)
		return refuse(-EBUSY,
			      "slot %u is being replaced; wait for the rebuild before you trust it",
			      first_slot_of(group, trusted & set->joining));
	if (count_bits(set->live) <= group->data_members)
		return refuse(-EINVAL,
			      "slot %u has no copy or parity to be compared with, so there is "
			      "nothing to choose; scrub without trusting it",
			      first_slot_of(group, trusted));
	if (trusted == set->live)
		return refuse(-EINVAL,
			      "every working member of slots %u to %u is trusted, so none could be "
			      "rewritten; leave out the one that is wrong",
			      first, last);
	if (!is_enough(group, trusted))
		return refuse(-EINVAL,
			      "with parity, it takes %u trusted members of slots %u to %u to tell "
			      "which other is wrong, not %u; trust all but the one that is wrong",
			      group->data_members, first, last, count_bits(trusted));
	return 0;
}

int trust_check(const struct pmraid *vol, uint64_t trusted)
{
	unsigned count = vol->geometry->slot_count;
	int rc = 0;

	if (trusted & ~low_bits(count))
		return refuse(-EINVAL,
			      "there is no slot %u to trust: this volume has slots 0 to %u",
			      lowest_bit(trusted & ~low_bits(count)), count - 1);
	for_each_group (group, vol->geometry)
		if (!rc && positions_in(group, trusted))
			rc = check_group(group, positions_in(group, trusted));
	return rc;
}

int trust_review(const struct pmraid *vol, uint64_t trusted)
{
	for_each_group (group, vol->geometry) {
		const struct member_set *set = group_members(group);
		uint64_t gone = positions_in(group, trusted) & (~set->live | set->joining);

		if (gone)
			return refuse(-ESTALE,
				      "the trusted member in slot %u has failed or is being "
				      "replaced; see pmraid detail, and scrub again",
				      first_slot_of(group, gone));
	}
	return 0;
}

struct choice {
	const struct member_set *set;
	const struct finding *finding;
	uint64_t trusted; /* positions, which are enough to hold the data */
	uint64_t differing;
};

static bool agree(const struct choice *choice, uint64_t positions)
{
	const struct group *group = choice->finding->group;
	bool proved;

	return count_bits(positions) <= group->data_members ||
	       !group->ops->find_mismatch(group, choice->set, positions, choice->finding->span,
					  &proved);
}

/* Finds those that differ from the trusted members, unless these differ among themselves. */
static void choose(void *arg)
{
	struct choice *choice = arg;
	unsigned position;

	if (!agree(choice, choice->trusted))
		return;
	for_each_bit (position, choice->finding->compared & ~choice->trusted)
		if (!agree(choice, choice->trusted | bit(position)))
			choice->differing |= bit(position);
	check_tripwires(choice->set, choice->finding->compared);
}

void trust_apply(const struct member_set *set, uint64_t trusted, struct finding *finding)
{
	uint64_t positions = positions_in(finding->group, trusted);
	struct choice choice = { set, finding, positions & finding->compared, 0 };

	if (finding->verdict != PMRAID_VERDICT_GUESSED) {
		if (finding->wrong & positions) {
			finding->outcome = PMRAID_OUTCOME_CONTESTED;
			finding->why = "a slot that was named as trusted is proved wrong";
		}
	} else if (is_enough(finding->group, choice.trusted) &&
		   media_run(set->all, set->count, choose, &choice) && choice.differing) {
		finding->verdict = PMRAID_VERDICT_CHOSEN;
		finding->wrong = choice.differing;
		finding->why = "it differs from what was named as trusted";
	} else {
		finding->outcome = PMRAID_OUTCOME_UNSETTLED;
		finding->wrong |= finding->compared;
		finding->why = "the slots that were named as trusted do not tell which is wrong";
	}
}
