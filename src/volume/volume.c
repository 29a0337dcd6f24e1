/* SPDX-License-Identifier: BSD-3-Clause */
/* The making and freeing of a handle, and what it may do. */
#include "volume/volume.h"

#include <inttypes.h>
#include <stdlib.h>

#include "member/sigbus.h"
#include "member/space.h"
#include "meta/epoch.h"
#include "meta/lost.h"
#include "meta/publish.h"

#define MOST_TIMEOUT_MS (UINT64_C(24) * 60 * 60 * 1000)

int volume_new(enum member_access access, uint64_t flags, uint64_t timeout_ms, struct pmraid **made)
{
	const struct kernel *kernel;
	struct pmraid *vol;
	int rc = kernel_select(&kernel);

	if (rc)
		return rc;
	if (timeout_ms > MOST_TIMEOUT_MS)
		return refuse(-EINVAL,
			      "a timeout of %" PRIu64 " ms is more than a day; give a shorter one",
			      timeout_ms);
	vol = calloc(1, sizeof(*vol));
	if (!vol)
		return no_memory();
	watch_forks();
	if (!(flags & PMRAID_OPEN_NO_SIGBUS_HANDLER))
		sigbus_install();
	vol->generation = fork_generation;
	vol->kernel = kernel;
	vol->access = access;
	vol->flags = flags;
	vol->timeout_ms = timeout_ms ? timeout_ms : DEFAULT_TIMEOUT_MS;
	/* A SIGBUS handler learns from EDEADLK that the thread that it interrupted holds it. */
	vol->membership = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	events_init(&vol->events);
	topology_read(&vol->topology);
	*made = vol;
	return 0;
}

int check_remote_level(const char *path, enum pmraid_level level)
{
	if (!is_uri(path) || level_rules(level)->layout == LAYOUT_MIRROR)
		return 0;
	return refuse(
		-EINVAL,
		"%.768s is remote, which only a member of level 1 or 10 can be; for level %s, "
		"name a file or a device",
		path, level_rules(level)->name);
}

void volume_adopt(struct pmraid *vol, struct member *member, unsigned slot)
{
	const struct zone_shape *zone = &vol->state.zones[zone_of_slot(&vol->state, slot)];

	member->kernel = vol->kernel;
	member->slot = slot;
	member->home = member->link ? -1 : topology_home(&vol->topology, member->node);
	member->data_offset = zone->data_offset;
	member->rows_share_pages =
		level_rules(vol->state.level)->parities && zone->chunk_bytes < member_page_bytes();
	if (member->base)
		member_read_health(member, &member->health);
	if (vol->token)
		(void)member_advertise(member, vol->token); /* any one of the members will do */
}

struct group *group_of_slot(const struct pmraid *vol, unsigned slot)
{
	struct group *group = vol->groups;

	while (slot >= group->first_slot + group->width)
		group++;
	return group;
}

uint64_t volume_offset(const struct pmraid *vol, const struct group *group, uint64_t offset)
{
	const struct zone *zone = vol->zones;
	uint64_t chunk;

	while (group >= zone->groups + zone->group_count)
		zone++;
	if (zone->group_count == 1)
		return zone->offset + offset;
	chunk = (offset >> zone->chunk_shift) * zone->group_count +
		(uint64_t)(group - zone->groups);
	return zone->offset + (chunk << zone->chunk_shift) +
	       (offset & (bit(zone->chunk_shift) - 1));
}

static int build_zone(struct pmraid *vol, const struct zone_shape *shape, unsigned *slot)
{
	struct zone *zone = &vol->zones[vol->zone_count++];

	*zone = (struct zone){ .offset = vol->size,
			       .end = vol->size + zone_bytes(&vol->state, shape),
			       .groups = &vol->groups[vol->group_count],
			       .group_count = shape->groups,
			       .chunk_shift =
				       shape->chunk_bytes ? lowest_bit(shape->chunk_bytes) : 0,
			       .by_groups = divisor_of(shape->groups) };
	vol->size = zone->end;
	for (unsigned i = 0; i < shape->groups; i++, *slot += shape->width)
		if (group_init(&vol->groups[vol->group_count++], &vol->state, shape, *slot,
			       vol->kernel))
			return no_memory();
	return 0;
}

int volume_build(struct pmraid *vol)
{
	const struct state *state = &vol->state;
	size_t groups = state->zones[0].groups;
	unsigned slot = 0;
	int rc = 0;

	for (unsigned zone = 1; zone < state->zone_count; zone++)
		groups += state->zones[zone].groups;
	vol->groups = aligned_alloc(LINE_BYTES, groups * sizeof(*vol->groups));
	if (!vol->groups)
		return no_memory();
	for (unsigned zone = 0; !rc && zone < state->zone_count; zone++)
		rc = build_zone(vol, &state->zones[zone], &slot);
	if (!rc)
		rc = rosters_reserve(vol);
	if (!rc)
		rc = traffic_init(&vol->traffic, slot);
	if (rc)
		return rc;
	vol->slot_count = slot;
	lost_init(vol);
	rosters_publish(vol, false);
	if (vol->access == MEMBER_INSPECT)
		return 0;
	atomic_store(&vol->allows, ALLOW_READS);
	for (slot = 0; vol->flags & PMRAID_OPEN_PREFAULT && slot < state->slot_count; slot++)
		if (vol->seats[slot].holder)
			member_prefault(vol->seats[slot].holder);
	return 0;
}

void volume_free(struct pmraid *vol)
{
	if (!vol)
		return;
	for (unsigned slot = 0; slot < MAX_SLOTS; slot++) {
		member_close(vol->seats[slot].holder);
		member_close(vol->seats[slot].joiner);
		free(vol->seats[slot].last_path);
		free(vol->seats[slot].rejoin_path);
		free(vol->reserves[slot]);
	}
	while (vol->departed) {
		struct member *member = vol->departed;

		vol->departed = member->next_departed;
		member_close(member);
	}
	for (unsigned i = 0; i < vol->spare_count; i++)
		member_close(vol->spares[i]);
	events_destroy(&vol->events);
	traffic_destroy(&vol->traffic);
	for (unsigned i = 0; i < vol->group_count; i++)
		group_destroy(&vol->groups[i]);
	if (vol->generation == fork_generation)
		pthread_mutex_destroy(&vol->membership);
	free(vol->groups);
	free(vol);
}

void meta_release_departed(struct pmraid *vol)
{
	struct member *newest;

	pthread_mutex_lock(&vol->membership);
	newest = vol->departed && !vol->departed->released ? vol->departed : NULL;
	pthread_mutex_unlock(&vol->membership);
	/* A write with an older member set must still land on them, and its reads must be true. */
	for (unsigned i = 0; newest && i < vol->group_count; i++)
		group_drain(&vol->groups[i]);
	pthread_mutex_lock(&vol->membership);
	for (struct member *member = newest; member && !member->released;
	     member = member->next_departed) {
		member_release(member);
		member->released = true;
	}
	pthread_mutex_unlock(&vol->membership);
}

int volume_check_handle(const struct pmraid *vol)
{
	if (!vol)
		return refuse(-EINVAL, "the handle is NULL; pass one from pmraid_open()");
	if (vol->generation != fork_generation)
		return refuse(-EBADF, "the handle belongs to the parent process; "
				      "open the volume after fork()");
	return 0;
}

int volume_check_range(const struct pmraid *vol, uint64_t offset, uint64_t len)
{
	if (fits(offset, len, vol->size))
		return 0;
	return refuse(-ERANGE,
		      "%" PRIu64 " bytes at offset %" PRIu64
		      " reach past the end; the volume holds %" PRIu64 " bytes",
		      len, offset, vol->size);
}

int volume_check_slot(const struct pmraid *vol, unsigned slot)
{
	if (slot < vol->slot_count)
		return 0;
	return refuse(-ERANGE, "there is no slot %u; the volume has slots 0 to %u", slot,
		      vol->slot_count - 1);
}

int volume_check_access(const struct pmraid *vol, unsigned need)
{
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	if (vol->access == MEMBER_INSPECT)
		return refuse(-EBADF,
			      "this handle only describes the volume; open it without "
			      "PMRAID_OPEN_INSPECT, PMRAID_OPEN_CONTROL or PMRAID_CREATE_DRY_RUN");
	if (need == ALLOW_WRITES && vol->access != MEMBER_WRITE)
		return refuse(-EROFS, "the volume is open read-only; open it without "
				      "PMRAID_OPEN_READONLY to change it");
	return 0;
}

int meta_admit_slowly(struct pmraid *vol, unsigned need)
{
	DEFER_CANCELLATION();
	int rc = volume_check_access(vol, need);

	if (rc)
		return rc;
	pthread_mutex_lock(&vol->membership);
	if (vol->waiting_batches && !vol->beyond_resuming)
		rc = refuse(-ENOSPC,
			    "an atomic write is half done, as there is no space on a member's "
			    "file system; free some, and the next read or write finishes it");
	else if (atomic_load(&vol->interrupted))
		rc = refuse(-EIO, "an atomic write could not be finished; close the volume, bring "
				  "its members back and open it again");
	else if (!(atomic_load(&vol->allows) & need))
		rc = epoch_commit(vol, NULL, NULL);
	pthread_mutex_unlock(&vol->membership);
	return rc;
}

uint64_t pmraid_size(const struct pmraid *vol)
{
	return vol ? vol->size : 0;
}
