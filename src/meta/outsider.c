/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/outsider.h"

#include "meta/history.h"
#include "meta/private.h"

bool meta_is_called(struct pmraid *vol, const char *name, const uint8_t *uuid)
{
	const struct state *state;
	bool is_called;

	meta_lock(vol->meta);
	state = &vol->meta->now->state;
	is_called = uuid ? same_uuid(state->uuid, uuid) : !strcmp(state->name, name);
	meta_unlock(vol->meta);
	return is_called;
}

bool meta_has_spare(struct pmraid *vol, const struct member_identity *identity)
{
	const struct spare_list *spares;
	bool has = false;

	meta_lock(vol->meta);
	spares = &vol->meta->now->spares;
	for (unsigned i = 0; i < spares->count; i++)
		has |= is_alive(spares->at[i]) && member_is_at(spares->at[i], identity);
	meta_unlock(vol->meta);
	return has;
}

/* A handle that only inspects has no lock, so the volume may have gone on without it. */
static bool was_written_apart(const struct pmraid *vol, const struct state *other)
{
	const struct state *state = &vol->meta->now->state;

	if (other->epoch_number > state->epoch_number)
		return vol->access != MEMBER_INSPECT;
	return !history_forgot(state, other) && history_diverges(state, other);
}

static int check_outsider(const struct pmraid *vol, const struct member *member,
			  const struct superblock *superblock, uint64_t named_slots)
{
	const struct membership *now = vol->meta->now;
	const struct member_identity identity = { .device = member->device,
						  .inode = member->inode };

	if (!are_of_one_volume(&now->state, &superblock->state))
		return refuse(-EINVAL,
			      "%.768s is a member of another volume than the open one that is "
			      "named with it; name the members of one",
			      member->path);
	if (superblock->owner.spare)
		return 0;
	for (unsigned slot = 0; slot < now->state.slot_count; slot++) {
		const struct member *holder = now->slots[slot].holder;

		/* It may have joined since the caller looked. */
		if (is_alive(holder) && member_is_at(holder, &identity))
			return 0;
		if (is_alive(holder) && !(named_slots & bit(slot)) &&
		    same_uuid(holder->uuid, superblock->owner.uuid))
			return refuse(-ENOTUNIQ,
				      "%.768s is a copy of the member that the open volume has in "
				      "slot %u; name that member, or only the copy's own fellows",
				      member->path, slot);
	}
	if (was_written_apart(vol, &superblock->state))
		return refuse(-ENOTUNIQ,
			      "%.768s was written apart from the open volume that is named with "
			      "it; leave it out, or move it away",
			      member->path);
	return 0;
}

int meta_check_outsider(struct pmraid *vol, const struct member *member,
			const struct superblock *superblock, uint64_t named_slots)
{
	int rc;

	meta_lock(vol->meta);
	rc = check_outsider(vol, member, superblock, named_slots);
	meta_unlock(vol->meta);
	return rc;
}
