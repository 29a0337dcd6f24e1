/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/observer.h"

#include "meta/private.h"

void meta_observe(struct pmraid *vol, const struct meta_observer *observer)
{
	vol->meta->observer = observer;
}

void meta_announce_repair(struct pmraid *vol, struct range range)
{
	meta_lock(vol->meta);
	publish_range(vol->meta, range);
	meta_unlock(vol->meta);
}

bool meta_pin(struct pmraid *vol, void (*work)(const struct pinned *pin, void *arg), void *arg)
{
	if (pthread_mutex_lock(&vol->meta->mutex))
		return false;
	work(&(struct pinned){ vol, vol->meta->now }, arg);
	meta_unlock(vol->meta);
	return true;
}

bool meta_add_writable_map(struct pmraid *vol)
{
	struct meta *meta = vol->meta;
	bool allowed = true;

	meta_lock(meta);
	for (unsigned slot = 0; slot < vol->geometry->slot_count; slot++)
		allowed &= !meta->now->slots[slot].joiner;
	meta->writable_maps += allowed;
	meta_unlock(meta);
	return allowed;
}

void meta_remove_writable_map(struct pmraid *vol, bool was_used)
{
	meta_lock(vol->meta);
	vol->meta->writable_maps--;
	vol->meta->heartbeat.mapped |= was_used;
	meta_unlock(vol->meta);
}
