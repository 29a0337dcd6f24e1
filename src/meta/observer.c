/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/observer.h"

#include "meta/private.h"

void meta_observe(struct pmraid *vol, const struct meta_observer *observer)
{
	vol->meta->observer = observer;
}

void meta_announce_repair(struct pmraid *vol, struct range range)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	publish_range(meta, range);
	meta_unlock(meta);
}

bool meta_pin(struct pmraid *vol, void (*work)(const struct pinned *pin, void *arg), void *arg)
{
	struct meta *meta = vol->meta;

	if (pthread_mutex_lock(&meta->mutex))
		return false;
	work(&(struct pinned){ vol, meta->now }, arg);
	meta_unlock(meta);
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
	struct meta *meta = vol->meta;

	meta_lock(meta);
	meta->writable_maps--;
	meta->heartbeat.mapped |= was_used;
	meta_unlock(meta);
}
