/* SPDX-License-Identifier: BSD-3-Clause */
#include "map/stand_ins.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "group/span.h"
#include "io/stand_in.h"
#include "map/cover.h"
#include "map/remap.h"

/* Return: the memfd, or -errno. Going past the limit on a file's size would raise SIGXFSZ. */
static int make_memory(char **bytes)
{
	struct rlimit limit;
	int fd, error;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < ALL_STAND_IN_BYTES)
		return -EFBIG;
	fd = fd_above_stdio(memfd_create("pmraid-stand-ins", MFD_CLOEXEC));
	if (fd < 0)
		return fd;
	*bytes =
		ftruncate(fd, ALL_STAND_IN_BYTES)
			? MAP_FAILED
			: mmap(NULL, ALL_STAND_IN_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (*bytes != MAP_FAILED) {
		(void)madvise(*bytes, ALL_STAND_IN_BYTES, MADV_DONTFORK);
		return fd;
	}
	error = errno;
	close(fd);
	return -error;
}

int stand_ins_open(const struct pinned *pin)
{
	struct stand_ins *all;
	char *bytes = NULL;
	int fd;

	if (atomic_load(&pin->vol->stand_ins))
		return 0;
	all = calloc(1, sizeof(*all));
	fd = all ? make_memory(&bytes) : -ENOMEM;
	if (fd < 0) {
		free(all);
		return refuse(
			fd,
			"a map of a parity volume needs a descriptor and a memory file of %" PRIu64
			" MiB, to stand in for a lost member: %s; raise the limit, or use "
			"pmraid_read()",
			ALL_STAND_IN_BYTES / MIB, error_text(fd));
	}
	all->fd = fd;
	for (unsigned i = 0; i < MOST_STAND_INS; i++)
		all->at[i].bytes = bytes + i * STAND_IN_BYTES;
	atomic_store(&pin->vol->stand_ins, all);
	return 0;
}

void stand_ins_close(struct pmraid *vol)
{
	struct stand_ins *all = atomic_exchange(&vol->stand_ins, NULL);

	if (!all)
		return;
	if (!volume_is_inherited(vol))
		munmap(all->at->bytes, ALL_STAND_IN_BYTES);
	close(all->fd);
	free(all);
}

struct eviction {
	struct range range;
	bool done;
};

static void take_out_of_maps(const struct pinned *pin, void *arg)
{
	struct eviction *eviction = arg;

	eviction->done = true;
	for_each_map (map, pin->vol)
		eviction->done &= remap_units(pin, map, eviction->range);
}

/* Needs the owner's lock, and leaves `owner` set. Return: false if a map may still show it. */
static bool evict(struct pmraid *vol, struct stand_in *stand_in)
{
	struct eviction eviction = { stand_in->range, false };
	struct stand_in **link = &atomic_load(&stand_in->owner)->stand_ins;

	meta_pin(vol, take_out_of_maps, &eviction);
	if (!eviction.done)
		return false;
	while (*link != stand_in)
		link = &(*link)->next;
	*link = stand_in->next;
	/* Linux may still hold the pages, as for vmsplice(), so the next bytes get new ones. */
	(void)madvise(stand_in->bytes, STAND_IN_BYTES, MADV_REMOVE);
	return true;
}

/* The caller holds the lock of `row`, and so only tries that of another owner. */
static bool take_over(struct pmraid *vol, struct stand_in *stand_in, struct row_lock *row)
{
	struct row_lock *owner = NULL;
	bool taken;

	if (atomic_compare_exchange_strong(&stand_in->owner, &owner, row)) {
		atomic_fetch_add(&vol->stand_ins->used, 1);
		return true;
	}
	if (owner != row && !lock_try(&owner->lock))
		return false;
	taken = atomic_load(&stand_in->owner) == owner && evict(vol, stand_in);
	if (taken)
		atomic_store(&stand_in->owner, row);
	if (owner != row)
		lock_drop(&owner->lock);
	return taken;
}

/* The stand-in for a unit, which may be out of date. Return: NULL if none can be had. */
static struct stand_in *find_or_take(struct pmraid *vol, struct row_lock *row, struct range unit)
{
	struct stand_ins *all = vol->stand_ins;

	for (struct stand_in *stand_in = row->stand_ins; stand_in; stand_in = stand_in->next)
		if (stand_in->range.start == unit.start)
			return stand_in;
	for (unsigned tries = 0; tries < 2 * MOST_STAND_INS; tries++) {
		struct stand_in *stand_in =
			&all->at[atomic_fetch_add(&all->hand, 1) % MOST_STAND_INS];

		if (!take_over(vol, stand_in, row))
			continue;
		stand_in->range = unit;
		stand_in->next = row->stand_ins;
		row->stand_ins = stand_in;
		return stand_in;
	}
	return NULL;
}

/*
 * Whether loads from a unit's own member would work. That is mapped in units of its own, which may
 * be larger. Needs the row's lock.
 */
static bool can_show_member(const struct pmraid *vol, struct range unit)
{
	struct place place = volume_place(vol, unit.start);
	const struct member_set *set = group_members(place.group);
	struct spot spot = group_spot(place.group, set, 0, place.offset);
	struct member *member = set->holder[spot.position];
	uint64_t start = place.group->data_offset + spot.span.offset;
	uint64_t end = start + (unit.end - unit.start);

	if (!member || bounce_next(member, start) < end ||
	    damage_touches(&member->damage, round_down(start, member->align),
			   max64(end - start, member->align)))
		return false;
	for (uint64_t at = start; at < end; at += BLOCK_BYTES)
		if (member_faults_at(member, at))
			return false;
	return true;
}

/* One fault. */
struct service {
	const void *address;
	struct range unit;
	const struct stand_in *stand_in; /* NULL to show the member */
	uint64_t missing;		 /* the stand-in's blocks that could not be filled */
	bool served;
};

/* Whether a page of a stand-in has the volume's bytes. */
static bool is_whole(const struct pinned *pin, const struct service *service, struct range page)
{
	unsigned first = (unsigned)((page.start - service->unit.start) / BLOCK_BYTES);

	return !(service->missing >> first &
		 low_bits((unsigned)((page.end - page.start) / BLOCK_BYTES))) &&
	       !ranges_overlap(&pin->membership->state.lost, page.start, page.end);
}

/* The most of a stand-in that a map can show round a byte, which may be nothing. */
static struct range whole_around(const struct pinned *pin, const struct service *service,
				 struct range limits, uint64_t offset)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
	struct range part = { round_down(offset, page), round_down(offset, page) };

	while (part.end < limits.end &&
	       is_whole(pin, service, (struct range){ part.end, part.end + page }))
		part.end += page;
	while (!range_is_empty(part) && part.start > limits.start &&
	       is_whole(pin, service, (struct range){ part.start - page, part.start }))
		part.start -= page;
	return part;
}

static bool show_stand_in(const struct pinned *pin, const struct map *map,
			  const struct service *service, uint64_t offset)
{
	const struct stand_ins *all = pin->vol->stand_ins;
	struct range part = whole_around(
		pin, service, range_overlap(service->unit, map_range(pin->vol, map)), offset);
	uint64_t from = (uint64_t)(service->stand_in->bytes - all->at->bytes) +
			(part.start - service->unit.start);
	uint64_t start = round_down(offset, map->align);

	/* Linux does not split a dax device's huge page, so that may have to be covered first. */
	return !range_is_empty(part) &&
	       (map_memfd(map, part, all->fd, from) ||
		(!map_cover(pin->vol, map, (struct range){ start, start + map->align }) &&
		 map_memfd(map, part, all->fd, from)));
}

static void show(const struct pinned *pin, void *arg)
{
	struct service *service = arg;
	uint64_t offset, start;
	const struct map *map = maps_find(pin->vol, service->address, &offset);

	if (!map)
		return;
	start = round_down(offset, map->align);
	service->served = service->stand_in ? show_stand_in(pin, map, service, offset)
					    : !ranges_overlap(&pin->membership->state.lost, start,
							      start + map->align) &&
						      remap_units(pin, map, service->unit);
}

static void cover_the_dead(const struct pinned *pin, void *group)
{
	for_each_map (map, pin->vol)
		remap_group_of(pin, map, group);
}

bool stand_ins_serve(struct pmraid *vol, const void *address, uint64_t offset)
{
	struct place place = volume_place(vol, offset);
	struct group *group = place.group;
	uint64_t row = row_of(group, place.offset);
	struct row_lock *lock = &group->locks[cell_of(row)];
	uint64_t start = round_down(offset, stand_in_unit(group));
	struct service service = { .address = address,
				   .unit = { start, start + stand_in_unit(group) } };
	bool had_dead;

	lock_take(&lock->lock);
	had_dead = member_set_has_dead(group_members(group));
	if (can_show_member(vol, service.unit))
		meta_pin(vol, show, &service);
	if (!service.served)
		service.stand_in = find_or_take(vol, lock, service.unit);
	if (service.stand_in) {
		service.missing = stand_in_fill(vol, service.stand_in, service.unit);
		(void)row_write_back_bounced(group, group_members(group), row_offset(group, row));
		/* Its failure is yet to be recorded, and until then it may give zeros without a
		 * fault. */
		if (!had_dead && member_set_has_dead(group_members(group)))
			meta_pin(vol, cover_the_dead, group);
		meta_pin(vol, show, &service);
	}
	if (has_faults(fault_seq_read(&group->fault_seq)))
		events_wake(&vol->events);
	lock_drop(&lock->lock);
	return service.served;
}

static bool is_in_a_map(const struct pmraid *vol, struct range range)
{
	for_each_map (map, vol)
		if (!range_is_empty(range_overlap(map_range(vol, map), range)))
			return true;
	return false;
}

void stand_ins_trim(struct pmraid *vol)
{
	struct stand_ins *all = atomic_load(&vol->stand_ins);

	for (unsigned i = 0; all && atomic_load(&all->used) && i < MOST_STAND_INS; i++) {
		struct stand_in *stand_in = &all->at[i];
		struct row_lock *owner = atomic_load(&stand_in->owner);

		if (!owner)
			continue;
		lock_take(&owner->lock);
		if (atomic_load(&stand_in->owner) == owner &&
		    (!is_in_a_map(vol, stand_in->range) || can_show_member(vol, stand_in->range)) &&
		    evict(vol, stand_in)) {
			atomic_fetch_sub(&all->used, 1);
			atomic_store(&stand_in->owner, NULL);
		}
		lock_drop(&owner->lock);
	}
}
