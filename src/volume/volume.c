/* SPDX-License-Identifier: BSD-3-Clause */
#include "volume/volume.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/fork.h"
#include "member/sigbus.h"
#include "member/space.h"

int volume_new(enum member_access access, uint64_t flags, uint64_t timeout_ms, struct pmraid **made)
{
	static _Atomic uint64_t handles_made;
	const struct kernel *kernel;
	struct pmraid *vol;
	int rc = kernel_select(&kernel);

	if (!rc)
		rc = check_timeout(&timeout_ms);
	if (rc)
		return rc;
	vol = calloc(1, sizeof(*vol));
	if (!vol)
		return no_memory();
	watch_forks();
	if (!(flags & PMRAID_OPEN_NO_SIGBUS_HANDLER))
		sigbus_install();
	vol->generation = fork_generation;
	vol->serial = atomic_fetch_add(&handles_made, 1);
	vol->kernel = kernel;
	vol->access = access;
	vol->flags = flags;
	vol->timeout_ms = timeout_ms;
	events_init(&vol->events);
	topology_read(&vol->topology);
	*made = vol;
	return 0;
}

int check_remote_level(const char *path, enum pmraid_level level)
{
	if (member_caps_of(path) & MEMBER_MAPPED || level_rules(level)->layout == LAYOUT_MIRROR)
		return 0;
	return refuse(
		-EINVAL,
		"%.768s is remote, which only a member of level 1 or 10 can be; for level %s, "
		"name a file or a device",
		path, level_rules(level)->name);
}

void volume_adopt_into(const struct pmraid *vol, const struct geometry *geometry,
		       struct member *member, unsigned slot)
{
	const struct group *group = geometry_group(geometry, slot);

	member->kernel = vol->kernel;
	member->slot = slot;
	member->home =
		member->caps & MEMBER_MAPPED ? topology_home(&vol->topology, member->node) : -1;
	member->data_offset = group->data_offset;
	member->data_end = group->data_offset + group->data_bytes;
	member->rows_share_pages = group->parities && bit(group->row_shift) < member_page_bytes();
	if (member->base)
		member_read_health(member, &member->health);
}

void volume_adopt(const struct pmraid *vol, struct member *member, unsigned slot)
{
	volume_adopt_into(vol, vol->geometry, member, slot);
}

int volume_set_geometry(struct pmraid *vol, const struct state *state)
{
	struct geometry *geometry = NULL;
	int rc = geometry_build(state, vol->kernel, vol->access == MEMBER_WRITE, &geometry);

	vol->geometry = geometry;
	return rc ? rc : traffic_init(&vol->traffic, state->slot_count);
}

void volume_list_members(const struct pmraid *vol, struct member_list *list)
{
	list->count = 0;
	for_each_group (group, vol->geometry) {
		const struct member_set *set = group_members(group);

		for (unsigned i = 0; i < set->count; i++)
			list->at[list->count++] = set->all[i];
	}
}

void volume_free(struct pmraid *vol)
{
	events_destroy(&vol->events);
	traffic_destroy(&vol->traffic);
	geometry_free(vol->geometry);
	free((void *)vol->changes.words);
	free(vol);
}

int volume_check_handle(const struct pmraid *vol)
{
	if (!vol)
		return refuse(-EINVAL, "the handle is NULL; pass one from pmraid_open()");
	if (volume_is_inherited(vol))
		return refuse(-EBADF, "the handle belongs to the parent process; "
				      "open the volume after fork()");
	return 0;
}

int volume_check_range(const struct pmraid *vol, uint64_t offset, uint64_t len)
{
	if (fits(offset, len, vol->geometry->size))
		return 0;
	return refuse(-ERANGE,
		      "%" PRIu64 " bytes at offset %" PRIu64
		      " reach past the end; the volume holds %" PRIu64 " bytes",
		      len, offset, vol->geometry->size);
}

int volume_refuse_extent(const struct pmraid *vol, size_t index, uint64_t offset, uint64_t len)
{
	return refuse(-ERANGE,
		      "extent %zu, of %" PRIu64 " bytes at offset %" PRIu64
		      ", reaches past the end; the volume holds %" PRIu64 " bytes",
		      index, len, offset, vol->geometry->size);
}

int volume_check_slot(const struct pmraid *vol, unsigned slot)
{
	if (slot < vol->geometry->slot_count)
		return 0;
	return refuse(-ERANGE, "there is no slot %u; the volume has slots 0 to %u", slot,
		      vol->geometry->slot_count - 1);
}

int volume_check_access(const struct pmraid *vol, unsigned need)
{
	int rc = volume_check_handle(vol);

	if (rc)
		return rc;
	if (vol->client && vol->flags & PMRAID_OPEN_CONTROL)
		return refuse(-EBADF,
			      "another handle holds the volume, and one opened with "
			      "PMRAID_OPEN_CONTROL only controls it; read, write and map through "
			      "that one, or close it first");
	if (vol->access == MEMBER_INSPECT)
		return refuse(-EBADF,
			      "this handle only describes the volume; open it without "
			      "PMRAID_OPEN_INSPECT, PMRAID_OPEN_CONTROL or PMRAID_CREATE_DRY_RUN");
	if (need == ALLOW_WRITES && vol->access != MEMBER_WRITE)
		return refuse(-EROFS, "the volume is open read-only; open it without "
				      "PMRAID_OPEN_READONLY to change it");
	return 0;
}
