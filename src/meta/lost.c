/* SPDX-License-Identifier: BSD-3-Clause */
#include "meta/lost.h"

#include <inttypes.h>

#include "map/remap.h"
#include "meta/epoch.h"

/* A region is no smaller than a mirror's row, which a careful read takes at once. */
#define LEAST_REGION_SHIFT 16

uint64_t lost_distance(const struct pmraid *vol, uint64_t offset, uint64_t len)
{
	const struct lost_map *map = &vol->lost;

	for (uint64_t region = offset >> map->shift; region << map->shift < offset + len; region++)
		if (atomic_load_explicit(&map->words[region / 64], memory_order_acquire) &
		    bit(region % 64))
			return max64(region << map->shift, offset) - offset;
	return len;
}

uint64_t lost_first(struct pmraid *vol, uint64_t offset, uint64_t len)
{
	const struct range *range;
	uint64_t first;

	if (likely(!lost_is_near(vol, offset, len)))
		return UINT64_MAX;
	pthread_mutex_lock(&vol->membership);
	range = ranges_next(&vol->state.lost, offset);
	first = range && range->start < offset + len ? max64(range->start, offset) : UINT64_MAX;
	pthread_mutex_unlock(&vol->membership);
	return first;
}

void lost_init(struct pmraid *vol)
{
	vol->lost.shift = LEAST_REGION_SHIFT;
	while ((vol->size - 1) >> vol->lost.shift >= LOST_MAP_WORDS * UINT64_C(64))
		vol->lost.shift++;
}

void lost_publish(struct pmraid *vol)
{
	const struct ranges *lost = &vol->state.lost;
	unsigned shift = vol->lost.shift;
	uint64_t words[LOST_MAP_WORDS];

	if (!lost->count && !atomic_load(&vol->has_lost))
		return;
	memset(words, 0, sizeof(words));
	for (const struct range *range = lost->at; range < lost->at + lost->count; range++)
		for (uint64_t region = range->start >> shift;
		     region << shift < min64(range->end, vol->size); region++)
			words[region / 64] |= bit(region % 64);
	for (unsigned i = 0; i < LOST_MAP_WORDS; i++)
		atomic_store_explicit(&vol->lost.words[i], words[i], memory_order_release);
	atomic_store(&vol->has_lost, lost->count != 0);
	/* I/O without a lock that looked at the map before now starts again. */
	for (unsigned i = 0; i < vol->group_count; i++)
		fault_seq_bump(&vol->groups[i].fault_seq, 0);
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

static int add_losses(struct pmraid *vol, struct state *next, void *arg)
{
	const struct losses *losses = arg;

	(void)vol;
	for (unsigned i = 0; i < losses->count; i++)
		if (!ranges_add(&next->lost, losses->offsets[i], losses->offsets[i] + BLOCK_BYTES))
			return refuse_full();
	return 0;
}

static bool is_listed(const struct pmraid *vol, uint64_t offset)
{
	const struct range *range = ranges_next(&vol->state.lost, offset);

	return range && range->start <= offset && range->end >= offset + BLOCK_BYTES;
}

int lost_record(struct pmraid *vol, const struct group *group, uint64_t positions, uint64_t offset)
{
	struct losses losses = { 0 };
	unsigned position;
	int rc = 0;

	pthread_mutex_lock(&vol->membership);
	for_each_bit (position, group->parities ? positions : 1) {
		uint64_t in_group;

		if (group_offset_of(group, position, offset, &in_group) &&
		    !is_listed(vol, volume_offset(vol, group, in_group)))
			losses.offsets[losses.count++] = volume_offset(vol, group, in_group);
	}
	if (losses.count)
		rc = epoch_commit(vol, add_losses, &losses);
	for (unsigned i = 0; !rc && i < losses.count; i++)
		event_raise(
			&vol->events, PMRAID_EVENT_DATA_LOST,
			(struct subject){ PMRAID_NO_SLOT, NULL, losses.offsets[i], BLOCK_BYTES },
			"no copy is left of the 4 KiB at offset %" PRIu64 "; write them again",
			losses.offsets[i]);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

static int remove_range(struct pmraid *vol, struct state *next, void *arg)
{
	const struct range *range = arg;

	(void)vol;
	return ranges_remove(&next->lost, range->start, range->end) ? 0 : refuse_full();
}

int lost_forget(struct pmraid *vol, uint64_t offset, uint64_t len)
{
	struct range range = { offset, offset + len };
	int rc;

	if (likely(lost_first(vol, offset, len) == UINT64_MAX))
		return 0;
	DEFER_CANCELLATION();
	pthread_mutex_lock(&vol->membership);
	rc = epoch_commit(vol, remove_range, &range);
	if (!rc)
		remap_range(vol, range);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

int lost_check_room(struct pmraid *vol, const struct pmraid_iov *extents, size_t count)
{
	size_t needed;

	pthread_mutex_lock(&vol->membership);
	needed = vol->state.lost.count;
	for (size_t i = 0; i < count; i++) {
		const struct range *range = ranges_next(&vol->state.lost, extents[i].offset);

		needed += range && range->start < extents[i].offset;
	}
	pthread_mutex_unlock(&vol->membership);
	return needed > MAX_RANGES ? refuse_full() : 0;
}
