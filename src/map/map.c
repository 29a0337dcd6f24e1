/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/map.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/address_space.h"
#include "io/full_member.h"
#include "map/address_table.h"
#include "map/poison.h"
#include "map/remap.h"
#include "platform/map_count.h"

/* The alignment that suits every copy that may come to be mapped. */
static int find_alignment(const struct membership *membership, uint64_t *align)
{
	const struct state *state = &membership->state;

	*align = (uint64_t)sysconf(_SC_PAGESIZE);
	for (unsigned slot = 0; slot < state->slot_count; slot++) {
		const struct zone_shape *zone = &state->zones[zone_of_slot(state, slot)];
		const struct member *member = membership->slots[slot].holder;

		if (!member || !(member->caps & MEMBER_MAPPED))
			continue;
		if ((zone->groups > 1 && zone->chunk_bytes < member->align) ||
		    (zone->data_offset | zone->data_bytes) % member->align)
			return refuse(-ENOTSUP,
				      "%s can only be mapped in units of %" PRIu64
				      " KiB; use pmraid_read(), or make the volume with chunks "
				      "that large",
				      member->path, member->align / KIB);
		*align = max64(*align, member->align);
	}
	return 0;
}

static int check_mappings(const struct pmraid *vol, const struct map *map)
{
	uint64_t end = map_end(vol, map);
	uint64_t chunk = bit(vol->geometry->zones[0].chunk_shift);
	uint64_t needed = 1;
	uint64_t limit;
	uint64_t left;

	for_each_zone (zone, vol->geometry) {
		uint64_t from = max64(map->offset, zone->offset);
		uint64_t to = min64(end, zone->end);

		if (from < to)
			needed += zone->group_count > 1 ? ((to - from - 1) >> zone->chunk_shift) + 1
							: 1;
	}
	if (map_count_allows(needed, &left, &limit))
		return 0;
	chunk = max64(chunk, MIN_CHUNK_BYTES);
	while (chunk < MAX_CHUNK_BYTES && map->bytes / chunk >= max64(left, 1))
		chunk *= 2;
	return refuse(-ENOMEM,
		      "mapping %" PRIu64 " chunks would exceed vm.max_map_count (%" PRIu64
		      ", with %" PRIu64
		      " to spare); map a smaller window, raise the limit, or use chunks of %" PRIu64
		      " KiB",
		      needed - 1, limit, left, chunk / KIB);
}

static void find_persistence(const struct pmraid *vol, struct map *map)
{
	map->flush = map->sync = false;
	for_each_group (group, vol->geometry) {
		map->flush |= group_members(group)->flush;
		map->sync |= group_members(group)->sync;
	}
}

/* Addresses that agree with the volume's offsets in their low bits let Linux use huge pages. */
static int reserve(struct map *map, uint64_t align)
{
	size_t bytes = map->bytes;

	map->base = address_space_reserve(bytes, align, map->offset);
	if (map->base)
		return 0;
	return refuse(-ENOMEM,
		      "there is no room for %zu bytes in the address space; map a smaller window",
		      bytes);
}

/*
 * The unit to which a map's ends are rounded out. Linux gives a huge page only to a mapping that
 * covers all of it.
 */
static uint64_t map_unit(const struct pmraid *vol, uint64_t align)
{
	for_each_zone (zone, vol->geometry)
		if (zone->group_count > 1 && bit(zone->chunk_shift) < HUGE_PAGE_BYTES)
			return align;
	return max64(align, HUGE_PAGE_BYTES);
}

static int check_local(const struct pmraid *vol)
{
	for_each_group (group, vol->geometry)
		if (group_members(group)->live && !group_members(group)->local)
			return refuse(-ENOTSUP,
				      "some of the volume has only remote copies, which cannot "
				      "be mapped; use pmraid_read()");
	return 0;
}

/* One call of pmraid_map(). */
struct map_call {
	struct map *map;
	size_t len;
	uint64_t offset;
	bool has_joiner; /* so a writable map was not allowed */
	int rc;
};

static int build(const struct pinned *pin, const struct map_call *call)
{
	struct pmraid *vol = pin->vol;
	struct map *map = call->map;
	uint64_t align;
	int rc = find_alignment(pin->membership, &align);

	if (!rc)
		rc = check_local(vol);
	if (rc)
		return rc;
	if (call->has_joiner)
		return refuse(-EBUSY,
			      "a member is being replaced, and stores through a map would miss its "
			      "successor; wait for that with pmraid_wait()");
	map->offset = round_down(call->offset, map_unit(vol, align));
	map->bytes =
		round_up(call->offset + max64(call->len, 1), map_unit(vol, align)) - map->offset;
	rc = check_mappings(vol, map);
	if (!rc)
		rc = reserve(map, max64(align, HUGE_PAGE_BYTES));
	if (rc)
		return rc;

	map->align = align;
	map->node = topology_here(&vol->topology);
	find_persistence(vol, map);
	rc = remap_all(pin, map);
	if (rc)
		return refuse(rc, "cannot map the members: %s", error_text(rc));
	map->addr = map->base + (call->offset - map->offset);
	atomic_store(&map->vol, vol);
	return 0;
}

static void build_pinned(const struct pinned *pin, void *arg)
{
	struct map_call *call = arg;

	call->rc = build(pin, call);
}

static void release_pinned(const struct pinned *pin, void *map)
{
	(void)pin;
	map_release(map);
}

static int check_map(struct pmraid *vol, size_t len, uint64_t offset, unsigned flags)
{
	int rc = meta_admit(vol, ALLOW_READS);

	if (rc)
		return rc;
	if (flags & ~PMRAID_MAP_WRITE)
		return refuse(-EINVAL, "unknown map flags %#x; use PMRAID_MAP_WRITE or none",
			      flags);
	if (vol->flags & PMRAID_OPEN_SALVAGE)
		return refuse(-ENOTSUP,
			      "a volume opened with PMRAID_OPEN_SALVAGE cannot be mapped; "
			      "use pmraid_read()");
	if (vol->geometry->page_bytes)
		return refuse(
			-ENOTSUP,
			"a volume with page strips cannot be mapped, since each page is spread "
			"over its members; use pmraid_read() and pmraid_write()");
	if (vol->geometry->groups->parities)
		return refuse(-ENOTSUP, "a parity volume cannot be mapped; "
					"use pmraid_read() and pmraid_write()");
	if (flags && vol->geometry->groups->tolerance)
		return refuse(-ENOTSUP,
			      "a mirror can only be mapped read-only, since a store would reach "
			      "one copy; write with pmraid_write()");
	if (flags && vol->access != MEMBER_WRITE)
		return volume_check_access(vol, ALLOW_WRITES);
	return volume_check_range(vol, offset, len);
}

/*
 * Prepares for stores through a map. Bounce pages left from a replacement are written back now, as
 * later they would land over the caller's stores.
 */
static int admit_stores(struct pmraid *vol)
{
	unsigned ticket = grace_enter(&vol->grace);
	int rc = meta_admit(vol, ALLOW_WRITES);

	for (unsigned i = 0; !rc && i < vol->geometry->group_count; i++)
		rc = write_back_group(vol, &vol->geometry->groups[i]);
	grace_leave(&vol->grace, ticket);
	return rc;
}

int pmraid_map(struct pmraid *vol, void **addr, size_t len, uint64_t offset, unsigned flags)
{
	DEFER_CANCELLATION();
	struct map_call call = { .len = len, .offset = offset, .rc = -EDEADLK };
	bool writable = flags & PMRAID_MAP_WRITE;
	int rc = addr ? check_map(vol, len, offset, flags)
		      : refuse(-EINVAL, "addr is NULL; pass where to put the address");

	if (rc)
		return rc;
	guard_unblock(); /* SIGBUS stays unblocked, for the caller's own loads */
	call.map = map_take();
	if (!call.map)
		return no_memory();
	call.map->writable = writable;
	call.has_joiner = writable && !meta_add_writable_map(vol);
	meta_pin(vol, build_pinned, &call);
	rc = !call.rc && writable ? admit_stores(vol) : call.rc;
	if (!rc) {
		*addr = call.map->addr;
		return 0;
	}
	meta_pin(vol, release_pinned, call.map);
	if (writable && !call.has_joiner)
		meta_remove_writable_map(vol, false);
	return rc;
}

/* One call of pmraid_unmap(); or, with no address, the unmapping of every map at a close. */
struct unmap_call {
	const void *addr;
	unsigned count, writable_count;
};

static void unmap_pinned(const struct pinned *pin, void *arg)
{
	struct unmap_call *call = arg;

	for_each_map (map, pin->vol) {
		if (call->addr && map->addr != call->addr)
			continue;
		call->count++;
		call->writable_count += map->writable;
		map_release(map);
	}
}

/* Return: how many maps there were. */
static unsigned unmap(struct pmraid *vol, const void *addr)
{
	struct unmap_call call = { .addr = addr };

	/* Pinned, as a signal for another handle's map of the same bytes may be moving these. */
	meta_pin(vol, unmap_pinned, &call);
	while (call.writable_count--)
		meta_remove_writable_map(vol, true);
	return call.count;
}

int pmraid_unmap(struct pmraid *vol, void *addr)
{
	DEFER_CANCELLATION();
	int rc = volume_check_handle(vol);

	if (!rc && !(addr && unmap(vol, addr)))
		rc = refuse(-EINVAL, "%p is not an address that pmraid_map() returned", addr);
	return rc;
}

void maps_unmap_all(struct pmraid *vol)
{
	if (!volume_is_inherited(vol)) {
		unmap(vol, NULL);
		return;
	}
	/* A forked child did not inherit the mappings, and may have put something else there. */
	for_each_map (map, vol) {
		map->base = NULL;
		map_release(map);
	}
}

int maps_open(struct pmraid *vol)
{
	static const struct meta_observer observer = { remap_group, remap_range };

	meta_observe(vol, &observer);
	return poison_watch(vol);
}

void maps_close(struct pmraid *vol)
{
	address_table_close(vol);
}
