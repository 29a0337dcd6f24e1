/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/map.h"

#include "io/heal.h"
#include "map/address_table.h"
#include "map/flushes.h"
#include "map/place.h"
#include "map/poison.h"
#include "map/remap.h"
#include "map/revoke.h"
#include "map/stand_ins.h"

/* One call of pmraid_map(). */
struct map_call {
	struct map *map;
	size_t len;
	uint64_t offset;
	bool held;
	int rc;
};

static void place_pinned(const struct pinned *pin, void *arg)
{
	struct map_call *call = arg;

	call->rc = map_place(pin, call->map, call->offset, call->len);
	if (!call->rc && pin->vol->geometry->groups->parities)
		call->rc = stand_ins_open(pin);
}

static int show(const struct pinned *pin, struct map *map)
{
	int rc = map_check_local(pin->vol);

	if (rc)
		return rc;
	map->flush = map->sync = false;
	for_each_group (group, pin->vol->geometry) {
		map->flush |= group_members(group)->flush;
		map->sync |= group_members(group)->sync;
	}
	rc = remap_all(pin, map);
	if (rc)
		return refuse(rc, "cannot map the members: %s", error_text(rc));
	map_enlist(map, pin->vol);
	return 0;
}

static void show_pinned(const struct pinned *pin, void *arg)
{
	struct map_call *call = arg;

	call->rc = show(pin, call->map);
}

static void abandon_pinned(const struct pinned *pin, void *arg)
{
	struct map_call *call = arg;

	if (call->held)
		meta_drop_hold(pin, &call->map->hold, false);
	map_release(call->map);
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
	if (flags && vol->geometry->groups->parities)
		return refuse(
			-ENOTSUP,
			"a parity volume can only be mapped read-only, since a store would "
			"leave its parity behind; write with pmraid_write(), or use a mirror");
	if (flags && vol->geometry->has_sums)
		return refuse(-ENOTSUP,
			      "a volume with checksums can only be mapped read-only, since a store "
			      "would fail its checksum; write with pmraid_write()");
	if (flags && vol->access != MEMBER_WRITE)
		return volume_check_access(vol, ALLOW_WRITES);
	return volume_check_range(vol, offset, len);
}

/*
 * Finishes all that could later land over the caller's stores: a scrub or a repair that began
 * before there was a map record, and bounce pages.
 */
static int settle_group(struct pmraid *vol, struct group *group)
{
	if (group->tolerance) {
		group_drain(group);
		(void)heal_group(vol, group); /* a block that stays bad gives SIGBUS */
	}
	return group_members(group)->blocked && group->tolerance ? meta_record_failures(vol, group)
								 : heal_unfinished(vol, group);
}

static int admit_stores(struct pmraid *vol, struct map_call *call)
{
	struct map *map = call->map;
	unsigned ticket;
	int rc;

	map->hold.range = map_range(vol, map);
	rc = meta_add_hold(vol, map);
	call->held = !rc;
	ticket = grace_enter(&vol->grace);
	if (!rc)
		rc = meta_admit(vol, ALLOW_WRITES);
	for (unsigned i = 0; !rc && i < vol->geometry->group_count; i++)
		rc = settle_group(vol, &vol->geometry->groups[i]);
	grace_leave(&vol->grace, ticket);
	return rc;
}

int pmraid_map(struct pmraid *vol, void **addr, size_t len, uint64_t offset, unsigned flags)
{
	DEFER_CANCELLATION();
	struct map_call call = { .len = len, .offset = offset, .rc = -EDEADLK };
	int rc = addr ? check_map(vol, len, offset, flags)
		      : refuse(-EINVAL, "addr is NULL; pass where to put the address");
	struct map *map;

	if (rc)
		return rc;
	guard_unblock(); /* SIGBUS stays unblocked, for the caller's own loads */
	map = call.map = map_take();
	if (!map)
		return no_memory();
	map->node = topology_here(&vol->topology);
	map->writable = flags & PMRAID_MAP_WRITE;
	map->has_primary = map->writable && vol->geometry->has_redundancy;
	map->fragile = map->has_primary || vol->geometry->groups->parities;
	map->revocation_told = false;
	atomic_store(&map->hold.revoked, false);
	meta_pin(vol, place_pinned, &call);
	if (!call.rc && map->writable)
		call.rc = admit_stores(vol, &call);
	if (!call.rc)
		meta_pin(vol, show_pinned, &call);
	if (call.rc)
		meta_pin(vol, abandon_pinned, &call);
	else
		*addr = map->addr;
	return call.rc;
}

/* One call of pmraid_unmap(); or, with no address, the unmapping of every map at a close. */
struct unmap_call {
	const void *addr;
	unsigned count;
};

/* Pinned, as a signal for another handle's map of the same bytes may be moving these. */
static void unmap_pinned(const struct pinned *pin, void *arg)
{
	struct unmap_call *call = arg;

	revocations_announce(pin);
	for_each_map (map, pin->vol) {
		if (call->addr && map->addr != call->addr)
			continue;
		call->count++;
		if (map->writable)
			meta_drop_hold(pin, &map->hold, true);
		map_release(map);
	}
}

static bool is_mapped_at(const struct pmraid *vol, const void *addr)
{
	for_each_map (map, vol)
		if (map->addr == addr)
			return true;
	return false;
}

int pmraid_unmap(struct pmraid *vol, void *addr)
{
	DEFER_CANCELLATION();
	struct unmap_call call = { .addr = addr };
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	if (is_mapped_at(vol, addr)) {
		rc = flushes_drain(vol);
		meta_pin(vol, unmap_pinned, &call);
		stand_ins_trim(vol);
	}
	return call.count
		       ? rc
		       : refuse(-EINVAL, "%p is not an address that pmraid_map() returned", addr);
}

int maps_unmap_all(struct pmraid *vol)
{
	if (!volume_is_inherited(vol)) {
		int rc = flushes_drain(vol);

		meta_pin(vol, unmap_pinned, &(struct unmap_call){ .addr = NULL });
		return rc;
	}
	/* A forked child did not inherit the mappings, and may have put something else there. */
	for_each_map (map, vol) {
		map->base = NULL;
		map_release(map);
	}
	return 0;
}

int maps_open(struct pmraid *vol)
{
	static const struct meta_observer observer = { remap_group, remap_range, revoke_range };

	meta_observe(vol, &observer);
	return poison_watch(vol);
}

void maps_close(struct pmraid *vol)
{
	address_table_close(vol);
	stand_ins_close(vol);
}
