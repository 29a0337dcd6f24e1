/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/lost.h"

#include <inttypes.h>

#include "meta/private.h"

uint64_t lost_distance(const struct pmraid *vol, uint64_t offset, uint64_t len)
{
	const struct lost_map *map = &vol->published.lost;

	for (uint64_t region = offset >> map->shift; region << map->shift < offset + len; region++)
		if (atomic_load_explicit(&map->words[region / 64], memory_order_acquire) &
		    bit(region % 64))
			return max64(region << map->shift, offset) - offset;
	return len;
}

uint64_t lost_first(struct pmraid *vol, uint64_t offset, uint64_t len)
{
	struct meta *meta = vol->meta;
	const struct range *range;
	uint64_t first;

	if (likely(!lost_is_near(vol, offset, len)))
		return UINT64_MAX;
	meta_lock(meta);
	range = ranges_next(&meta->now->state.lost, offset);
	first = range && range->start < offset + len ? max64(range->start, offset) : UINT64_MAX;
	meta_unlock(meta);
	return first;
}

static int refuse_full(void)
{
	return refuse(-ENOSPC,
		      "the volume lists %d lost ranges, which is the limit; rewrite some of "
		      "them whole",
		      MAX_RANGES);
}

struct losses {
	unsigned count;
	uint64_t offsets[MAX_SLOTS];
};

static int add_losses(struct meta *meta, struct state *next, void *arg)
{
	const struct losses *losses = arg;

	(void)meta;
	for (unsigned i = 0; i < losses->count; i++)
		if (!ranges_add(&next->lost, losses->offsets[i], losses->offsets[i] + BLOCK_BYTES))
			return refuse_full();
	return 0;
}

static bool is_listed(const struct meta *meta, uint64_t offset)
{
	const struct range *range = ranges_next(&meta->now->state.lost, offset);

	return range && range->start <= offset && range->end >= offset + BLOCK_BYTES;
}

int lost_record(struct pmraid *vol, const struct group *group, uint64_t positions, uint64_t offset)
{
	struct meta *meta = vol->meta;
	struct losses losses = { 0 };
	unsigned position;
	int rc = 0;

	meta_lock(meta);
	for_each_bit (position, group->parities ? positions : 1) {
		uint64_t in_group;

		if (group_offset_of(group, position, offset, &in_group) &&
		    !is_listed(meta, volume_offset(vol, group, in_group)))
			losses.offsets[losses.count++] = volume_offset(vol, group, in_group);
	}
	if (losses.count)
		rc = epoch_commit(meta, add_losses, &losses);
	for (unsigned i = 0; !rc && i < losses.count; i++)
		event_raise(
			&vol->events, PMRAID_EVENT_DATA_LOST,
			(struct subject){ PMRAID_NO_SLOT, NULL, losses.offsets[i], BLOCK_BYTES },
			"no copy is left of the 4 KiB at offset %" PRIu64 "; write them again",
			losses.offsets[i]);
	meta_unlock(meta);
	return rc;
}

static int remove_range(struct meta *meta, struct state *next, void *arg)
{
	const struct range *range = arg;

	(void)meta;
	return ranges_remove(&next->lost, range->start, range->end) ? 0 : refuse_full();
}

int lost_forget(struct pmraid *vol, uint64_t offset, uint64_t len)
{
	struct meta *meta = vol->meta;
	struct range range = { offset, offset + len };
	int rc;

	if (likely(lost_first(vol, offset, len) == UINT64_MAX))
		return 0;
	DEFER_CANCELLATION();
	meta_lock(meta);
	rc = epoch_commit(meta, remove_range, &range);
	if (!rc)
		publish_range(meta, range);
	meta_unlock(meta);
	return rc;
}

int lost_check_room(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	struct meta *meta = vol->meta;
	size_t needed;

	meta_lock(meta);
	needed = meta->now->state.lost.count;
	for (size_t i = 0; i < count; i++) {
		const struct range *range = ranges_next(&meta->now->state.lost, extents[i].offset);

		needed += range && range->start < extents[i].offset;
	}
	meta_unlock(meta);
	return needed > MAX_RANGES ? refuse_full() : 0;
}
