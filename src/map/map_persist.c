/* SPDX-License-Identifier: BSD-3-Clause */
/* pmraid_persist(): making the caller's stores to a map durable. */
#include "map/map_list.h"
#include "meta/meta.h"

static const struct map *map_holding(const struct pmraid *vol, const void *addr, size_t len)
{
	static _Thread_local const struct map *last STATIC_TLS;
	const struct map *map = last;

	if (likely(map && map_holds(map, vol, addr, len)))
		return map;
	for (map = maps_first(); map && !map_holds(map, vol, addr, len);)
		map = map->in_pool.next;
	last = map;
	return map;
}

static void flush_range(void *arg)
{
	const struct member *range = arg;

	persist_flush(range->base, range->bytes);
}

static bool flush_guarded(const void *addr, size_t len)
{
	struct member range; /* a guard reads only `base` and `bytes` */
	struct member *guarded = &range;
	struct fault fault;

	range.base = (char *)addr - (uintptr_t)addr % LINE_BYTES;
	range.bytes = len + (uintptr_t)addr % LINE_BYTES;
	return guard_run(&guarded, 1, flush_range, &range, &fault);
}

/*
 * Has the next fence msync a range. That goes through the members, so that a write-back error,
 * which Linux reports only once, is remembered.
 */
static bool add_pages(const struct pmraid *vol, uint64_t offset, size_t len,
		      struct pending *pending)
{
	for (uint64_t end = min64(offset + len, vol->geometry->size); offset < end;) {
		struct place place = volume_place(vol, offset);
		struct member *member = group_members(place.group)->holder[0];

		if (!member)
			return false;
		place.len = min64(place.len, end - offset);
		pending_include(pending, member, place.group->data_offset + place.offset,
				place.len);
		offset += place.len;
	}
	return true;
}

int pmraid_persist(struct pmraid *vol, const void *addr, size_t len)
{
	const struct map *map;
	struct pending pending;
	unsigned ticket;
	bool durable;
	int rc = meta_admit(vol, ALLOW_READS);

	if (unlikely(rc) || !len)
		return rc;
	map = map_holding(vol, addr, len);
	if (unlikely(!map))
		return refuse(-EINVAL, "%zu bytes at %p are not within a map of this volume", len,
			      addr);
	if (!map->writable)
		return 0;
	pending_init(&pending);
	durable = !map->flush || flush_guarded(addr, len);
	ticket = grace_enter(&vol->grace);
	if (map->sync)
		durable &= add_pages(vol, map->offset + (uint64_t)((const char *)addr - map->base),
				     len, &pending);
	/* The caller's stores are durable before the call returns. */
	durable &= pending_fence(&pending, FENCE_MAP_PERSIST);
	grace_leave(&vol->grace, ticket);
	if (likely(durable))
		return 0;
	return refuse(-EIO, "a member under the map has failed, so the stores may be lost; "
			    "see pmraid detail");
}
