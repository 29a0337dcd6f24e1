/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/rival.h"

#include <stdlib.h>

#include "volume/label.h"

/* A superblock that cannot be read proves nothing. */
static bool has_changed(struct member *member, uint64_t sequence, uint64_t epoch_id)
{
	struct superblock *found = sequence ? malloc(sizeof(*found)) : NULL;
	int copies = found ? label_peek(member, found) : -ENOMEM;
	bool changed = copies == -ENODATA || copies == -ENOTSUP;

	if (copies > 0 && (copies == 2 || found->label.sequence >= sequence))
		changed = found->label.sequence != sequence || found->state.epoch_id != epoch_id ||
			  memcmp(found->label.uuid, member->uuid, UUID_BYTES) != 0;
	free(found);
	return changed;
}

static bool is_watched(const struct member *member)
{
	return member && member->link && !damage_is_fatal(&member->damage);
}

static void check_member(struct member *member)
{
	if (!is_watched(member) || !has_changed(member, member->sequence, member->epoch_id))
		return;
	atomic_store(&member->astray, true);
	damage_kill(&member->damage, "was changed by a second writer");
}

void rivals_check(struct pmraid *vol)
{
	for (unsigned slot = 0; slot < vol->slot_count; slot++) {
		check_member(vol->seats[slot].holder);
		check_member(vol->seats[slot].joiner);
	}
}

void rivals_watch(struct pmraid *vol, const struct group *group)
{
	const struct roster *roster = group_roster(group);

	for (unsigned i = 0; roster->remote && i < roster->count; i++) {
		struct member *member = roster->all[i];
		uint64_t sequence, epoch_id;

		if (!is_watched(member))
			continue;
		pthread_mutex_lock(&vol->membership);
		sequence = member->sequence;
		epoch_id = member->epoch_id;
		pthread_mutex_unlock(&vol->membership);
		if (!has_changed(member, sequence, epoch_id))
			continue;
		/* It may have been an epoch of our own. */
		pthread_mutex_lock(&vol->membership);
		check_member(member);
		pthread_mutex_unlock(&vol->membership);
	}
}
