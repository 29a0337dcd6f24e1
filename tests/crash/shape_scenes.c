/* SPDX-License-Identifier: BSD-3-Clause */
/* Making the volume that a change of shape starts from. */
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "format/bytes.h"
#include "format/sum.h"
#include "members.h"
#include "meta/reshape.h"
#include "repair/pause.h"
#include "shape_story.h"

#define RUBBISH UINT64_C(0x5ca1ab1e0ddba115)

static void scatter_rubbish(uint64_t devices, uint64_t from, uint64_t to)
{
	unsigned device;

	for_each_bit (device, devices) {
		for (uint64_t at = round_up(from, MIB); at < to; at += MIB) {
			device_scribble(device_base(device) + at, 16, RUBBISH);
			device_scribble(device_base(device) + at + MIB - 16, 16, RUBBISH);
		}
	}
}

/* Leaves the table no room to lengthen, as on a member of 700 MiB, which would be too slow. */
static bool corner_the_table(struct shape_story *story, struct pmraid *vol)
{
	struct state *state = malloc(sizeof(*state));
	struct shape_change change;
	uint64_t bytes, to;
	unsigned device;

	assert_non_null(state);
	meta_copy_state(vol, state);
	bytes = zone_sums_bytes(state, state->zones);
	to = METADATA_BYTES - SUPERBLOCK_BYTES - bytes;
	shape_change_init(&change, state);
	free(state);
	for_each_bit (device, story->members)
		for (uint64_t at = 0; at < bytes; at += SUM_BYTES)
			device_scribble(device_base(device) + to + at, SUM_BYTES,
					get64(device_base(device) + SUMS_OFFSET + at));
	change.zones[0].sums_offset = to;
	if (!story_expect(story, pause_begin(vol->repair), "a pause"))
		return false;
	story_expect(story, pause_reshape(vol->repair, &change, NULL), "moving the table");
	pause_end(vol->repair);
	return !story->broken[0];
}

/* Reopens the volume on members with room for more data, and for a table behind it. */
static bool enlarge(struct shape_story *story, struct pmraid **vol)
{
	const struct group *group = (*vol)->geometry->groups;
	uint64_t bytes = group->data_offset + group->data_bytes + DATA_BYTES + MIB;

	scatter_rubbish(story->members, group->member_bytes, bytes);
	story_expect(story, pmraid_close(*vol), "a close");
	members_resize(bytes);
	return story_expect(story, story_open(story, 0, vol), "an open");
}

static bool create(struct shape_story *story, struct pmraid **vol)
{
	const struct shape_variant *variant = story->variant;
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD | (variant->checksums ? PMRAID_CREATE_CHECKSUMS : 0),
		.name = OLD_NAME,
		.level = variant->layout.level,
		.chunk_bytes = variant->layout.chunk_bytes,
		.member_bytes = DEVICE_BYTES,
		.page_bytes = variant->layout.page_bytes
	};
	const char *names[DEVICES];
	size_t count = story_name_devices(story, story->members, names);

	if (!story_expect(story, pmraid_create(vol, names, count, &opts), "create") ||
	    ((variant->kind == CHANGE_MOVE_TABLE || variant->kind == CHANGE_MOVE_AGAIN) &&
	     !corner_the_table(story, *vol)) ||
	    (variant->kind == CHANGE_MOVE_AGAIN &&
	     !(enlarge(story, vol) &&
	       story_expect(story, pmraid_grow(*vol, NULL), "a first grow") &&
	       story_expect(story, pmraid_wait(*vol, -1), "the first grow"))))
		return false;
	story->before.sz = sizeof(story->before);
	story->old_data_bytes = (*vol)->geometry->groups->data_bytes;
	rng_fill(&story->rng, story->old.at, 2 * SPOT_BYTES);
	story->new = story->old;
	return story_expect(story, pmraid_get_info(*vol, &story->before), "the description") &&
	       story_expect(story, pmraid_write(*vol, story->old.at[0], SPOT_BYTES, 0, 0),
			    "a write") &&
	       story_expect(story,
			    pmraid_write(*vol, story->old.at[1], SPOT_BYTES,
					 pmraid_size(*vol) - SPOT_BYTES, 0),
			    "a write");
}

/* A store that was never persisted has reached the primary's media, and awaits the resync. */
static bool leave_a_map_record(struct shape_story *story, struct pmraid *vol)
{
	unsigned primary = lowest_bit(story->members & ~story->variant->layout.remote);
	void *map;

	if (!story_expect(story, pmraid_map(vol, &map, BLOCK_BYTES, 0, PMRAID_MAP_WRITE), "a map"))
		return false;
	story->primary = bit(primary);
	story->loose_word = rng_next(&story->rng);
	device_scribble(device_base(primary) + METADATA_BYTES, 8, story->loose_word);
	if (get64(map) != story->loose_word)
		world_fail(story, "the primary is not the first local copy");
	return story_expect(story, pmraid_unmap(vol, map), "an unmap");
}

static bool set_the_scene(struct shape_story *story, struct pmraid **vol)
{
	enum change_kind kind = story->variant->kind;

	if (kind < CHANGE_APPEND)
		return enlarge(story, vol);
	if (kind == CHANGE_APPEND)
		members_resize(DEVICE_BYTES);
	if (story->force)
		scatter_rubbish(story->added, METADATA_BYTES,
				kind == CHANGE_APPEND ? DEVICE_BYTES : METADATA_BYTES + DATA_BYTES);
	if (kind == CHANGE_DETACH_MAPPED)
		return leave_a_map_record(story, *vol);
	if (kind == CHANGE_DETACH_FAILED) {
		story->gone = story->leaving;
		return story_expect(story, pmraid_fail(*vol, lowest_bit(story->leaving)), "a fail");
	}
	if (kind == CHANGE_DETACH_DEGRADED)
		story->away = bit((lowest_bit(story->leaving) + 1 + rng_below(&story->rng, 3)) % 4);
	if (!story->away && rng_below(&story->rng, 2))
		return true;
	return story_expect(story, pmraid_close(*vol), "a close") &&
	       story_expect(story, story_open(story, 0, vol), "an open");
}

bool story_prepare(struct shape_story *story, struct pmraid **vol)
{
	return create(story, vol) && set_the_scene(story, vol);
}
