/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/history.h"

/*
 * How many ancestors that are not branches are kept. They tell a copy that is only old from one
 * that has been written since.
 */
#define RECENT_EPOCHS 32

bool history_has(const struct state *state, uint64_t id)
{
	for (unsigned i = 0; i < state->history_count; i++)
		if (state->history[i].id == id)
			return true;
	return false;
}

bool history_went_on(const struct state *head, const struct state *other, uint64_t id)
{
	for (unsigned i = 0; i < other->history_count; i++)
		if (other->history[i].id == id && other->history[i].number < other->epoch_number)
			return !history_has(head, other->epoch_id);
	return false;
}

static bool has_proposal(const struct state *state, uint64_t id)
{
	for (unsigned i = 0; i < state->history_count; i++)
		if (state->history[i].id == id)
			return state->history[i].number > state->epoch_number;
	return false;
}

bool are_within_one_epoch(const struct state *a, const struct state *b)
{
	return has_proposal(a, b->epoch_id) || has_proposal(b, a->epoch_id);
}

bool are_of_one_volume(const struct state *a, const struct state *b)
{
	return same_uuid(a->uuid, b->uuid) || are_within_one_epoch(a, b);
}

uint64_t history_next_number(const struct state *state)
{
	uint64_t highest = 0;

	for (unsigned i = 0; i < state->history_count; i++)
		highest = max64(highest, state->history[i].number);
	return highest + 1;
}

enum worth {
	WORTH_ANCESTOR,
	WORTH_BRANCH,
	WORTH_PROPOSAL,
	WORTH_NEEDED /* a member, present or away, relies on the epoch */
};

static enum worth worth_of(const struct state *state, const struct epoch *epoch)
{
	if (epoch->id == state->epoch_id || epoch->id == state->branch_id)
		return WORTH_NEEDED;
	if (epoch->number > state->epoch_number)
		return WORTH_PROPOSAL;
	if (!epoch->branch)
		return WORTH_ANCESTOR;
	for (unsigned slot = 0; slot < state->slot_count; slot++)
		if (state->slots[slot].left_branch == epoch->id)
			return WORTH_NEEDED;
	return WORTH_BRANCH;
}

static struct epoch *oldest_of(struct state *state, enum worth worth)
{
	struct epoch *oldest = NULL;

	for (unsigned i = 0; i < state->history_count; i++) {
		struct epoch *epoch = &state->history[i];

		if (worth_of(state, epoch) == worth && (!oldest || epoch->number < oldest->number))
			oldest = epoch;
	}
	return oldest;
}

static void make_room(struct state *state)
{
	struct epoch *least = NULL;
	unsigned ancestors = 0;

	for (unsigned i = 0; i < state->history_count; i++)
		ancestors += worth_of(state, &state->history[i]) == WORTH_ANCESTOR;
	if (ancestors < RECENT_EPOCHS) {
		if (state->history_count < MAX_HISTORY)
			return;
		/* The recent ancestors outlast the old branches. */
		least = oldest_of(state, WORTH_BRANCH);
	}
	for (enum worth worth = WORTH_ANCESTOR; !least && worth <= WORTH_NEEDED; worth++)
		least = oldest_of(state, worth);
	if (!least)
		return;
	state->horizon = max64(state->horizon, least->number + 1);
	*least = state->history[--state->history_count];
}

void history_add(struct state *state, struct epoch epoch)
{
	if (history_has(state, epoch.id))
		return;
	make_room(state);
	state->history[state->history_count++] = epoch;
}

void history_carry_proposals(struct state *state, const struct state *other)
{
	for (unsigned i = 0; i < other->history_count; i++)
		if (other->history[i].number > other->epoch_number)
			history_add(state, other->history[i]);
}

/* Branches are forgotten oldest first, and only once the history is full. */
bool history_forgot(const struct state *head, const struct state *other)
{
	uint64_t branch_number = other->epoch_number;

	for (unsigned i = 0; i < other->history_count; i++)
		if (other->history[i].id == other->branch_id)
			branch_number = other->history[i].number;
	for (unsigned i = 0; i < head->history_count; i++)
		if (worth_of(head, &head->history[i]) == WORTH_BRANCH &&
		    head->history[i].number <= branch_number)
			return false;
	return head->history_count == MAX_HISTORY && other->epoch_number < head->horizon;
}

/* A holder in both states took part in both epochs, so the later has superseded the earlier. */
static bool share_a_holder(const struct state *head, const struct state *other)
{
	for (unsigned slot = 0; slot < head->slot_count; slot++) {
		unsigned theirs = slot_held_by(other, head->slots[slot].holder);

		if (theirs != PMRAID_NO_SLOT && !head->slots[slot].failed &&
		    !other->slots[theirs].failed)
			return true;
	}
	return false;
}

/*
 * Members can only be written apart after each side has let go of the other, in a branch epoch.
 * So an epoch too old to be remembered is an ancestor if its last branch is one.
 */
bool history_diverges(const struct state *head, const struct state *other)
{
	if (history_has(head, other->epoch_id))
		return false;
	if (other->epoch_number < head->horizon && history_has(head, other->branch_id))
		return false;
	return !history_forgot(head, other) || !share_a_holder(head, other);
}
