/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Unlike the repair of poison, this needs no log record. It never changes a sector that is good,
 * and one that a crash leaves half rewritten fails its checksum as it did before.
 */
#include "group/sector_mend.h"

#include "group/sector_store.h"

static bool mend_joiners(const struct group *group, const struct member_set *set,
			 const struct sector_state *state, struct pending *pending)
{
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	unsigned position;

	for_each_bit (position, set->joining) {
		if (!sector_make(group, set, state, position, bytes))
			return false;
		span_put_usable(group, set->joiner[position], state->sector.span, bytes, pending);
		if (!sums_put(group, set->joiner[position], state->sector.span, bytes, pending))
			return false;
	}
	return true;
}

static bool mend_holders(const struct group *group, const struct member_set *set,
			 const struct sector_state *state, struct pending *pending)
{
	_Alignas(LINE_BYTES) char bytes[BLOCK_BYTES];
	unsigned position;

	for_each_bit (position, sector_failing(state) | state->unasked) {
		if (!sector_make(group, set, state, position, bytes))
			return false;
		sector_settle(group, set, state, position, bytes, pending);
		if (!sums_put(group, set->holder[position], state->sector.span, bytes, pending))
			return false;
	}
	return true;
}

bool sector_mend(const struct group *group, const struct member_set *set,
		 const struct sector_state *state)
{
	struct pending pending;
	bool whole;

	pending_init(&pending);
	whole = mend_joiners(group, set, state, &pending) &&
		mend_holders(group, set, state, &pending);
	/* The sector is durable before it is said to be repaired, and before its row is written. */
	whole &= pending_fence(&pending, FENCE_SECTOR_MENDED);
	return whole && !row_write_back_bounced(group, set, state->sector.span.offset);
}

/* Only each record's checksum is zeroed, as one word cannot tear. */
static bool retire_cell(struct group *group, const struct member_set *set, uint64_t row,
			struct pending *pending)
{
	bool whole = true;

	group->locks[cell_of(row)].intent_set = NULL;
	for (unsigned i = 0; i < set->count; i++)
		whole &= member_try_store(set->all[i], cell_offset(group, cell_of(row)), NULL,
					  sizeof(uint64_t), pending);
	return whole;
}

/* A torn rewrite can leave a parity with its true bytes again, which its old sum would pass. */
static bool forget_sums(const struct group *group, const struct member_set *set,
			const struct sector_state *state, struct pending *pending)
{
	bool whole = true;
	unsigned position;

	for_each_bit (position, sector_failing(state) & ~state->basis)
		whole &= sums_put(group, set->holder[position], state->sector.span, NULL, pending);
	return whole;
}

bool sector_give_up(struct group *group, const struct member_set *set, struct sector_state *state)
{
	uint64_t offset = state->sector.span.offset;
	struct pending pending;
	bool whole;

	state->basis = sector_best(group, state, set->live, group->data_members);
	pending_init(&pending);
	whole = retire_cell(group, set, offset >> group->row_shift, &pending) &&
		forget_sums(group, set, state, &pending) &&
		mend_joiners(group, set, state, &pending);
	/*
	 * Nothing that follows from the true bytes is left when the wrong ones get a sum. The row's
	 * last record, an old sum or a joiner's sector would otherwise pass beside them, and not
	 * agree.
	 */
	whole &= pending_fence(&pending, FENCE_SECTOR_GIVEN_UP);
	return whole && !row_write_back_bounced(group, set, offset) &&
	       sector_mend(group, set, state);
}

bool sums_withdraw(const struct group *group, const struct member_set *set, uint64_t positions,
		   struct span span)
{
	struct pending pending;
	bool whole = true;
	unsigned position;

	pending_init(&pending);
	for_each_bit (position, positions)
		whole &= sums_put(group, set->holder[position], sectors_around(group, span), NULL,
				  &pending);
	/*
	 * The sums are gone before the repair is logged. Its recovery would take them for proof
	 * that the other members are out of date, and give the bytes up.
	 */
	return pending_fence(&pending, FENCE_SUMS_WITHDRAWN) && whole;
}
