/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/map.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "io/full_member.h"
#include "map/remap.h"
#include "platform/map_count.h"

static _Atomic(struct map *) maps;

struct map *maps_first(void)
{
	return atomic_load(&maps);
}

static struct map *map_take(void)
{
	struct map *map;

	for (map = atomic_load(&maps); map; map = map->next)
		if (!atomic_exchange(&map->taken, true))
			return map;
	map = calloc(1, sizeof(*map));
	if (!map)
		return NULL;
	map->taken = true;
	map->next = atomic_load(&maps);
	while (!atomic_compare_exchange_weak(&maps, &map->next, map))
		;
	return map;
}

static void map_release(struct map *map)
{
	atomic_store(&map->vol, NULL);
	if (map->base)
		munmap(map->base, map->bytes);
	map->base = NULL;
	atomic_store(&map->taken, false);
}

/* The alignment that suits every copy that a map may come to show. */
static int find_alignment(const struct pmraid *vol, uint64_t *align)
{
	*align = (uint64_t)sysconf(_SC_PAGESIZE);
	for (unsigned slot = 0; slot < vol->state.slot_count; slot++) {
		const struct zone_shape *zone = &vol->state.zones[zone_of_slot(&vol->state, slot)];
		const struct member *member = vol->seats[slot].holder;

		if (!member || member->link)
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
	uint64_t chunk = vol->state.zones[0].chunk_bytes;
	uint64_t needed = 1;
	uint64_t limit;
	uint64_t left;

	for (const struct zone *zone = vol->zones; zone < vol->zones + vol->zone_count; zone++) {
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
	for (const struct group *group = vol->groups; group < vol->groups + vol->group_count;
	     group++) {
		map->flush |= group_members(group)->flush;
		map->sync |= group_members(group)->sync;
	}
}

/* Addresses that agree with the volume's offsets in their low bits let the kernel use huge pages.
 */
static int reserve(struct map *map, uint64_t align)
{
	size_t bytes = map->bytes;
	char *room = mmap(NULL, bytes + align, PROT_NONE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	size_t lead;

	if (room == MAP_FAILED)
		return refuse(-ENOMEM,
			      "there is no room for %zu bytes in the address space; "
			      "map a smaller window",
			      bytes);
	lead = (map->offset - (uintptr_t)room) & (align - 1);
	if (lead)
		munmap(room, lead);
	munmap(room + lead + bytes, align - lead);
	map->base = room + lead;
	return 0;
}

/* The kernel gives a huge page only to a mapping that covers all of it, so the ends round out. */
static uint64_t map_unit(const struct pmraid *vol, uint64_t align)
{
	for (const struct zone *zone = vol->zones; zone < vol->zones + vol->zone_count; zone++)
		if (zone->group_count > 1 && bit(zone->chunk_shift) < HUGE_PAGE_BYTES)
			return align;
	return max64(align, HUGE_PAGE_BYTES);
}

static bool is_being_replaced(const struct pmraid *vol)
{
	for (unsigned slot = 0; slot < vol->slot_count; slot++)
		if (vol->seats[slot].joiner)
			return true;
	return false;
}

static int check_local(const struct pmraid *vol)
{
	for (const struct group *group = vol->groups; group < vol->groups + vol->group_count;
	     group++)
		if (group_members(group)->live && !group_members(group)->local)
			return refuse(-ENOTSUP,
				      "some of the volume has only remote copies, which cannot "
				      "be mapped; use pmraid_read()");
	return 0;
}

static int build(struct pmraid *vol, struct map *map, size_t len, uint64_t offset)
{
	uint64_t align;
	int rc = find_alignment(vol, &align);

	if (!rc)
		rc = check_local(vol);
	if (rc)
		return rc;
	if (map->writable && is_being_replaced(vol))
		return refuse(-EBUSY,
			      "a member is being replaced, and stores through a map would miss its "
			      "successor; wait for that with pmraid_wait()");
	map->offset = round_down(offset, map_unit(vol, align));
	map->bytes = round_up(offset + max64(len, 1), map_unit(vol, align)) - map->offset;
	rc = check_mappings(vol, map);
	if (!rc)
		rc = reserve(map, max64(align, HUGE_PAGE_BYTES));
	if (rc)
		return rc;
	map->align = align;
	map->node = topology_here(&vol->topology);
	find_persistence(vol, map);
	rc = remap_all(vol, map);
	if (rc)
		return refuse(rc, "cannot map the members: %s", error_text(rc));
	map->addr = map->base + (offset - map->offset);
	vol->heartbeat.mapped |= map->writable;
	atomic_store(&map->vol, vol);
	return 0;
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
	if (vol->groups->parities)
		return refuse(-ENOTSUP, "a parity volume cannot be mapped; "
					"use pmraid_read() and pmraid_write()");
	if (flags && vol->groups->tolerance)
		return refuse(-ENOTSUP,
			      "a mirror can only be mapped read-only, since a store would reach "
			      "one copy; write with pmraid_write()");
	if (flags && vol->access != MEMBER_WRITE)
		return volume_check_access(vol, ALLOW_WRITES);
	return volume_check_range(vol, offset, len);
}

/* A bounce page left from a replacement must not be written back over the caller's stores. */
static int admit_stores(struct pmraid *vol)
{
	unsigned ticket = grace_enter(&vol->grace);
	int rc = meta_admit(vol, ALLOW_WRITES);

	for (unsigned i = 0; !rc && i < vol->group_count; i++)
		rc = write_back_group(vol, &vol->groups[i]);
	grace_leave(&vol->grace, ticket);
	return rc;
}

int pmraid_map(struct pmraid *vol, void **addr, size_t len, uint64_t offset, unsigned flags)
{
	DEFER_CANCELLATION();
	struct map *map;
	int rc = addr ? check_map(vol, len, offset, flags)
		      : refuse(-EINVAL, "addr is NULL; pass where to put the address");

	if (rc)
		return rc;
	guard_unblock(); /* and it stays so, for the caller's own loads */
	map = map_take();
	if (!map)
		return no_memory();
	map->writable = flags & PMRAID_MAP_WRITE;
	pthread_mutex_lock(&vol->membership);
	rc = build(vol, map, len, offset);
	pthread_mutex_unlock(&vol->membership);
	if (!rc && map->writable)
		rc = admit_stores(vol);
	if (!rc) {
		*addr = map->addr;
		return 0;
	}
	pthread_mutex_lock(&vol->membership);
	map_release(map);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

int pmraid_unmap(struct pmraid *vol, void *addr)
{
	DEFER_CANCELLATION();
	struct map *map;
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	pthread_mutex_lock(&vol->membership);
	for (map = atomic_load(&maps); map; map = map->next)
		if (atomic_load(&map->vol) == vol && map->addr == addr)
			break;
	if (map)
		map_release(map);
	pthread_mutex_unlock(&vol->membership);
	return map ? 0 : refuse(-EINVAL, "%p is not an address that pmraid_map() returned", addr);
}

void maps_close(struct pmraid *vol)
{
	bool forked = vol->generation != fork_generation;

	/* A signal for another handle's map of the same bytes may be moving these. */
	if (!forked)
		pthread_mutex_lock(&vol->membership);
	for (struct map *map = atomic_load(&maps); map; map = map->next) {
		if (atomic_load(&map->vol) != vol)
			continue;
		/* A forked child did not inherit the range, and may have put something else there.
		 */
		if (forked)
			map->base = NULL;
		map_release(map);
	}
	if (!forked)
		pthread_mutex_unlock(&vol->membership);
}
