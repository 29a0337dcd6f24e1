/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/observer.h"

#include "meta/private.h"

void meta_observe(struct pmraid *vol, const struct meta_observer *observer)
{
	vol->meta->observer = observer;
}

void meta_announce_bad(struct pmraid *vol, const struct group *group, uint64_t positions,
		       struct span span)
{
	struct meta *meta = vol->meta;
	unsigned position;

	if (has_strips(group))
		return;
	meta_lock(meta);
	for_each_bit (position, group->parities ? positions : 1) {
		struct span rest = span;
		struct range range;

		while (geometry_next_range(vol->geometry, group, position, &rest, &range))
			publish_range(meta, range);
	}
	meta_unlock(meta);
}

void meta_announce_late_write(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	struct meta *meta = vol->meta;

	meta_lock(meta);
	for (const struct pmraid_iov *at = extents; meta->observer && at < extents + count; at++)
		meta->observer->range_overtaken(&(struct pinned){ vol, meta->now },
						(struct range){ at->offset, at->offset + at->len });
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
