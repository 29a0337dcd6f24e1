/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/superseded.h"

#include "base/cancel.h"
#include "meta/private.h"

static void stop(struct meta *meta, unsigned slot, const char *path)
{
	struct pmraid *vol = meta->vol;

	if (meta->superseded)
		return;
	meta->superseded = meta->beyond_resuming = true;
	atomic_store(&vol->published.suspended, true);
	atomic_store(&vol->published.allows, 0);
	event_raise(
		&vol->events, PMRAID_EVENT_SUPERSEDED,
		(struct subject){ .slot = slot,
				  .member = &(struct member){ .path = (char *)path } },
		"a remote member has been taken over, so this is no longer the primary, and its "
		"reads and writes fail; close the volume");
}

void meta_supersede(struct pmraid *vol, unsigned slot, const char *path)
{
	meta_lock(vol->meta);
	stop(vol->meta, slot, path);
	meta_unlock(vol->meta);
}

int check_not_superseded(struct meta *meta)
{
	for (unsigned slot = 0; slot < meta->now->state.slot_count; slot++) {
		const struct slot_members *present = &meta->now->slots[slot];
		const struct member *both[] = { present->holder, present->joiner };

		for (unsigned i = 0; i < COUNT_OF(both); i++)
			if (both[i] && atomic_load(&both[i]->damage.superseded))
				stop(meta, slot, both[i]->path);
	}
	if (!meta->superseded)
		return 0;
	return refuse(-ESTALE, "a remote member has been taken over, so this is no longer the "
			       "primary; close the volume");
}

int meta_check_not_superseded(struct pmraid *vol)
{
	DEFER_CANCELLATION();
	int rc;

	meta_lock(vol->meta);
	rc = check_not_superseded(vol->meta);
	meta_unlock(vol->meta);
	return rc;
}
