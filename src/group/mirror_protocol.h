/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * How a mirror is written, so that its copies agree after a crash:
 *
 *   1. log     a write-intent for the row, in the row's cell on the members
 *   2. fence
 *   3. store   the data on every member
 *   4. fence
 *
 * The intent stays in the cell, so the next write to the same row starts at 3. After a crash,
 * mirror_replay.c makes the copies of each row that has an intent equal.
 *
 * mirror_write.c supplies the steps for one piece on mapped members, and mirror_round.c those for
 * many pieces on any members.
 */
#ifndef GROUP_MIRROR_PROTOCOL_H
#define GROUP_MIRROR_PROTOCOL_H

#include "group/group.h"

/* Each step is given the `write` of mirror_log_and_store(). No step fences. */
struct mirror_steps {
	/* Stores the intents that are not yet in their cells. Return: whether there were any. */
	bool (*log)(void *write);
	/* Is told the result of the intents' fence. Return: whether the data may be stored. */
	bool (*confirm)(void *write, bool durable);
	void (*store)(void *write);
};

/*
 * Always inlined, so that constant steps become direct calls.
 * Return: false if the intents could not be logged, or a member died in the last fence.
 */
static inline __attribute__((always_inline)) bool
mirror_log_and_store(struct mirror_steps steps, void *write, struct pending *pending)
{
	if (steps.log(write)) {
		/* Of any two copies, one names the row before they can differ in it. */
		bool durable = pending_fence(pending, FENCE_MIRROR_INTENT);

		if (unlikely(!steps.confirm(write, durable)))
			return false;
	}
	steps.store(write);
	/* All copies are durable before the call returns, and before a cell names another row. */
	return pending_fence(pending, FENCE_MIRROR_DATA);
}

/* Whether a row's cell already holds the intent that a write to this member set needs. */
static inline bool has_intent(const struct row_lock *lock, const struct member_set *set,
			      uint64_t row)
{
	return lock->intent_set == set && lock->intent_row == row;
}

static inline void note_intent(struct row_lock *lock, const struct member_set *set, uint64_t row)
{
	lock->intent_set = set;
	lock->intent_row = row;
}

#endif
