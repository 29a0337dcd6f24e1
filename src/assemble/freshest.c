/* SPDX-License-Identifier: BSD-3-Clause */
#include "assemble/freshest.h"

#include <errno.h>
#include <stdlib.h>

#include "meta/history.h"

static int check_one_volume(const struct scan *scan)
{
	const struct candidate *first = NULL;

	for (const struct candidate *c = scan->at; c < scan->at + scan->count; c++) {
		if (c->problem == -ENOTSUP)
			return refuse(-ENOTSUP, "%s", scan->unsupported);
		if (!c->superblock)
			continue;
		if (first && !are_of_one_volume(state_of(first), state_of(c)))
			return refuse(-EINVAL,
				      "%s and %s are members of different volumes; "
				      "name the members of one",
				      first->member->path, c->member->path);
		if (!first)
			first = c;
	}
	return 0;
}

static bool is_ahead(const struct candidate *a, const struct candidate *b)
{
	return state_of(a)->epoch_number > state_of(b)->epoch_number;
}

static bool has_a_slot(const struct state *state, const uint8_t uuid[UUID_BYTES])
{
	for (const struct slot_state *slot = state->slots; slot < state->slots + state->slot_count;
	     slot++)
		if (same_uuid(slot->holder, uuid) ||
		    (slot->joining && same_uuid(slot->joiner, uuid)))
			return true;
	return false;
}

bool have_diverged(const struct candidate *a, const struct candidate *b)
{
	const struct candidate *behind = is_ahead(b, a) ? a : b;
	const struct state *head = state_of(behind == a ? b : a);

	/*
	 * A member that was replaced too long ago to be placed is passed over, as it is never read.
	 */
	if (history_forgot(head, state_of(behind)) &&
	    !has_a_slot(head, behind->superblock->owner.uuid))
		return false;
	return history_diverges(head, state_of(behind));
}

static int find_winner(const struct scan *scan, const char *name, const struct candidate **winner)
{
	struct member_identity identity;
	char *path;
	int rc = member_resolve(name, &path);

	if (rc)
		return rc;
	rc = member_identify(path, &identity);
	free(path);
	for (size_t i = 0; !rc && i < scan->count; i++) {
		*winner = &scan->at[i];
		if (describes_volume(*winner) && same_identity(&(*winner)->identity, &identity))
			return 0;
	}
	return refuse(-EINVAL,
		      "the winner, %s, is not among the volume's members; name one that is", name);
}

static bool is_eligible(const struct candidate *candidate, const struct candidate *winner)
{
	return describes_volume(candidate) && !(winner && have_diverged(candidate, winner));
}

int choose_freshest(const struct scan *scan, const char *winner_name,
		    const struct candidate **found)
{
	const struct candidate *end = scan->at + scan->count;
	const struct candidate *winner = NULL;
	const struct candidate *head = NULL;
	int rc = check_one_volume(scan);

	if (!rc && winner_name)
		rc = find_winner(scan, winner_name, &winner);
	if (rc)
		return rc;
	for (const struct candidate *c = scan->at; c < end; c++)
		if (is_eligible(c, winner) && (!head || is_ahead(c, head)))
			head = c;
	if (!head && scan->denied)
		return refuse(scan->denied, "%s", scan->denial);
	if (!head && scan->met_wiped)
		return refuse(-ENOENT, "no volume found: %.700s (%s)", scan->absence,
			      scan->takes_wiped
				      ? "nor is there a rescue copy of a superblock, which "
					"release 0.1 did not write and a wipe erases"
				      : "if the start of its members was zeroed, see pmraid "
					"recover --force");
	if (!head)
		return refuse(-ENOENT, "no volume found: %s",
			      *scan->absence ? scan->absence : "only spares were named");
	/* Check even with a winner, since one from before the split decides nothing. */
	for (const struct candidate *c = scan->at; c < end; c++)
		if (is_eligible(c, winner) && have_diverged(head, c))
			return refuse(
				-ENOTUNIQ,
				"%s and %s have diverged: each was written without the other; "
				"name the one to keep with pmraid recover --winner",
				head->member->path, c->member->path);
	*found = head;
	return 0;
}
