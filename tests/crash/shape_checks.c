/* SPDX-License-Identifier: BSD-3-Clause */
/* What must hold after a change of shape, and after any crash of one. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/handle.h"
#include "format/bytes.h"
#include "images.h"
#include "members.h"
#include "sectors.h"
#include "shape_story.h"

#define WORD_BYTES 8
#define STEP_BYTES (64 * KIB)

bool story_expect(struct shape_story *story, int rc, const char *what)
{
	if (rc)
		world_fail(story, "%s gave %d: %s", what, rc, pmraid_errormsg());
	return !story->broken[0];
}

size_t story_name_devices(const struct shape_story *story, uint64_t devices, const char *names[])
{
	size_t count = 0;
	unsigned device;

	for_each_bit (device, devices)
		names[count++] = device_name(device, story->variant->layout.remote & bit(device));
	return count;
}

/* With every member there, none may be taken for stale. */
int story_open(const struct shape_story *story, uint64_t absent, struct pmraid **vol)
{
	const struct pmraid_open_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD |
			 (absent | story->gone | story->away ? PMRAID_OPEN_DEGRADED : 0)
	};
	uint64_t named = (story->members | story->added) & ~absent & ~story->away;
	const char *names[DEVICES];

	return pmraid_open(vol, names, story_name_devices(story, named, names), &opts);
}

/* Whether the volume survives this loss in whichever shape it may have. */
bool story_tolerates(const struct shape_story *story, uint64_t lost)
{
	const struct layout_case *layout = &story->variant->layout;

	lost |= story->gone | story->away;
	if (story->variant->kind == CHANGE_ATTACH && story->done && !(lost & story->added))
		return true;
	return layout_tolerates(layout, (lost & story->members) | story->leaving) &&
	       (story->variant->kind != CHANGE_APPEND ||
		layout_tolerates(layout, lost >> layout->members));
}

static uint64_t choose_loss(struct shape_story *story, uint64_t lost)
{
	for (unsigned tries = 0; tries < 8; tries++) {
		uint64_t more = rng_next(&story->rng) & (story->members | story->added);

		if (story_tolerates(story, lost | more))
			return lost | more;
	}
	return lost;
}

bool story_has_changed(struct shape_story *story, struct pmraid *vol)
{
	enum change_kind kind = story->variant->kind;
	struct pmraid_info info = { .sz = sizeof(info) };
	unsigned slots = count_bits((story->members | story->added) & ~story->leaving);
	bool grown, renamed, reborn, changed;

	if (!story_expect(story, pmraid_get_info(vol, &info), "the description"))
		return false;
	grown = info.size_bytes != story->before.size_bytes;
	renamed = !strcmp(info.name, NEW_NAME);
	reborn = memcmp(info.uuid, story->before.uuid, sizeof(info.uuid)) != 0;
	changed = grown || renamed || reborn || info.member_count != story->before.member_count;
	if (grown && !story->new_size)
		story->new_size = info.size_bytes;
	if ((!renamed && strcmp(info.name, OLD_NAME) != 0) ||
	    (grown &&
	     (info.size_bytes != story->new_size || info.size_bytes < story->before.size_bytes)) ||
	    (changed && (grown != (kind <= CHANGE_APPEND) || renamed != (kind >= CHANGE_NAME) ||
			 reborn != (kind == CHANGE_UUID) || info.member_count != slots)))
		world_fail(story, "the shape is neither old nor new");
	if (!changed && story->done)
		world_fail(story, "a change that was reported has been undone");
	if (info.lost_bytes)
		world_fail(story, "bytes are lost");
	return changed;
}

static uint64_t spot_offset(const struct shape_story *story, unsigned spot)
{
	uint64_t end = story->before.size_bytes;

	return spot == 0 ? 0 : spot == 1 ? end - SPOT_BYTES : end + 96 * KIB;
}

static unsigned spot_count(const struct shape_story *story, const struct pmraid *vol)
{
	return pmraid_size(vol) > story->before.size_bytes ? SPOTS : SPOTS - 1;
}

bool story_write(struct shape_story *story, struct pmraid *vol, struct spots *spots)
{
	unsigned spot = (unsigned)rng_below(&story->rng, spot_count(story, vol));
	size_t len = WORD_BYTES * (1 + rng_below(&story->rng, 40));
	size_t at = WORD_BYTES * (1 + rng_below(&story->rng, (SPOT_BYTES - len) / WORD_BYTES));
	/* Without a log, a word that a kill left new could still go back. */
	bool atomic = !layout_tolerates(&story->variant->layout, 1) || !rng_below(&story->rng, 4);

	rng_fill(&story->rng, spots->at[spot] + at, len);
	return story_expect(story,
			    pmraid_write(vol, spots->at[spot] + at, len,
					 spot_offset(story, spot) + at,
					 atomic ? PMRAID_WRITE_ATOMIC : 0),
			    "a write");
}

/* Each word must be as in `old` or `new`. The loose one is given back as in `old`. */
static void read_spots(struct shape_story *story, struct pmraid *vol, const struct spots *old,
		       const struct spots *new, uint64_t lost, struct spots *found)
{
	memset(found, 0, sizeof(*found));
	for (unsigned spot = 0; spot < spot_count(story, vol); spot++)
		story_expect(
			story,
			pmraid_read(vol, found->at[spot], SPOT_BYTES, spot_offset(story, spot)),
			"a read");
	if (story->primary && get64(found->at[0]) == story->loose_word)
		memcpy(found->at[0], old->at[0], WORD_BYTES);
	else if (story->primary & ~(lost | story->gone | story->leaving))
		world_fail(story, "a read under a map record passed over the primary");
	for (unsigned spot = 0; memcmp(found, old, sizeof(*old)) != 0 && spot < SPOTS; spot++)
		for (size_t at = 0; at < SPOT_BYTES; at += WORD_BYTES)
			if (get64(found->at[spot] + at) != get64(old->at[spot] + at) &&
			    get64(found->at[spot] + at) != get64(new->at[spot] + at))
				world_fail(story,
					   "without devices %#" PRIx64 ", the word at %" PRIu64
					   " is wrong",
					   lost, spot_offset(story, spot) + at);
}

/* The rubbish lay at both ends of each MiB. The media are read directly, so that nothing heals. */
static void check_holder(struct shape_story *story, const struct group *group,
			 struct member *member)
{
	const char *data = device_base(device_of(member->path)) + group->data_offset;
	bool is_new = story->variant->kind == CHANGE_APPEND &&
		      story->added & bit(device_of(member->path));

	for (uint64_t end = 0; end < 2 * group->data_bytes / MIB; end++) {
		uint64_t at = (end + 1) / 2 * MIB - end % 2 * WORD_BYTES;

		if ((is_new || at >= story->old_data_bytes) && get64(data + at))
			world_fail(story, "slot %u has rubbish in the new space, at %" PRIu64,
				   member->slot, at);
		if (story->variant->checksums && !sector_fits(group, member, sector_at(group, at)))
			world_fail(story, "slot %u does not fit its checksum at %" PRIu64,
				   member->slot, at);
	}
	if (damage_errors(&member->damage).sectors)
		world_fail(story, "slot %u counts a false alarm", member->slot);
}

static void check_members(struct shape_story *story, struct pmraid *vol, uint64_t lost)
{
	bool changed = story_has_changed(story, vol);
	uint64_t allowed =
		changed ? (story->members | story->added) & ~story->leaving : story->members;
	uint64_t present = 0, missed;
	unsigned position;

	for_each_group (group, vol->geometry) {
		const struct member_set *set = group_members(group);

		for (unsigned i = 0; i < set->count; i++)
			present |= bit(device_of(set->all[i]->path));
		for_each_bit (position, set->live)
			check_holder(story, group, set->holder[position]);
	}
	missed = allowed & ~present & ~(lost | story->gone | story->away);
	if (present & ~allowed)
		world_fail(story, "devices %#" PRIx64 " are used, and have no slot",
			   present & ~allowed);
	if (missed)
		world_fail(story, "devices %#" PRIx64 " were passed over for no reason", missed);
}

void story_check_all(struct shape_story *story, struct pmraid *vol, const struct spots *spots)
{
	static char bytes[STEP_BYTES];
	static const char blank[STEP_BYTES];
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	unsigned spot = 0;

	for (uint64_t at = 0, len; at < pmraid_size(vol) && !story->broken[0]; at += len) {
		uint64_t end =
			spot < spot_count(story, vol) ? spot_offset(story, spot) : pmraid_size(vol);
		/* Its first word may be the loose one. */
		size_t skip = !at && story->primary ? WORD_BYTES : 0;
		const char *right = at == end ? spots->at[spot++] : blank;

		len = at == end ? SPOT_BYTES : min64(STEP_BYTES, end - at);
		if (story_expect(story, pmraid_read(vol, bytes, len, at), "a read") &&
		    memcmp(bytes + skip, right + skip, len - skip) != 0)
			world_fail(story, "the bytes after %" PRIu64 " are wrong", at);
	}
	if (!layout_tolerates(&story->variant->layout, 1) || story->gone || story->away ||
	    !story_expect(story, pmraid_scrub(vol, 0), "a scrub") ||
	    !story_expect(story, pmraid_wait(vol, -1), "the scrub") ||
	    !story_expect(story, pmraid_get_progress(vol, &progress), "the progress"))
		return;
	story->counts->scrubs++;
	if (progress.mismatched_bytes || progress.wrong_slots)
		world_fail(story, "the members disagree");
}

/* The shape and the bytes stay, whichever members are lost next, or come back. */
static void check_after_a_cut(struct shape_story *story, const struct spots *spots, uint64_t lost,
			      bool changed)
{
	bool *kept = image_choose(recorder_run(), &story->rng, rng_below(&story->rng, 3));
	bool unused = !changed && story->added;
	uint64_t later = choose_loss(story, unused ? lost & ~story->added : lost);
	/* One that missed a change of UUID, or its undoing, belongs to another volume. */
	bool returns = story->variant->kind != CHANGE_UUID && rng_below(&story->rng, 2);
	uint64_t absent = returns ? later & ~lost : later;
	struct pmraid *vol = NULL;
	struct spots found;
	struct run run;
	uint64_t gone = story->gone;

	run_begin(&run, kept, 0);
	run.listing = false;
	story->gone |= lost;
	if (story->variant->kind == CHANGE_UUID)
		absent |= story->gone;
	if (story_expect(story, story_open(story, absent, &vol), "an open after a later cut")) {
		if (story_has_changed(story, vol) != changed)
			world_fail(story, "the shape changed at a later power cut");
		read_spots(story, vol, spots, spots, later, &found);
		check_members(story, vol, later);
	}
	story->gone = gone;
	handle_discard(vol);
	run_undo(&run);
	free(kept);
}

static void finish_the_change(struct shape_story *story, struct pmraid *vol,
			      const struct spots *spots, bool changed)
{
	story->counts->redone += !changed;
	if (!changed)
		story_expect(story, story_start_change(story, vol), "the change, done again,");
	if (!story_expect(story, pmraid_wait(vol, -1), "the rest of the change"))
		return;
	if (!story_has_changed(story, vol))
		world_fail(story, "the change had no effect when it was done again");
	check_members(story, vol, 0);
	story_check_all(story, vol, spots);
}

static void recover(struct shape_story *story, uint64_t lost)
{
	uint64_t dead = rng_below(&story->rng, 2) ? story->gone : 0;
	/* An appended zone is slow to zero and to read. */
	unsigned rarity = story->variant->kind == CHANGE_APPEND ? 40 : 6;
	struct pmraid *vol = NULL;
	struct spots found;
	int rc = story_open(
		story, lost | (story->variant->kind == CHANGE_UUID ? story->gone : dead), &vol);
	bool changed;

	/* A volume that has its new zone does not open without it. */
	if (rc == -EIO && !story_tolerates(story, lost)) {
		lost = 0;
		rc = story_open(story, dead, &vol);
		if (!rc && !story_has_changed(story, vol))
			world_fail(story, "the old volume needs the new members");
	}
	if (story_expect(story, rc, "an open")) {
		changed = story_has_changed(story, vol);
		++*(changed ? &story->counts->new_states : &story->counts->old_states);
		read_spots(story, vol, &story->old, &story->new, lost, &found);
		check_members(story, vol, lost);
		if (!story->broken[0] && story_write(story, vol, &found))
			check_after_a_cut(story, &found, lost, changed);
		if (!story->broken[0] && !lost && !(story->gone & ~story->leaving) &&
		    !rng_below(&story->rng, rarity))
			finish_the_change(story, vol, &found, changed);
	}
	handle_discard(vol);
}

static void check_the_leaver_alone(struct shape_story *story)
{
	struct pmraid *vol = NULL;

	if (!story_open(story, ~story->leaving, &vol))
		world_fail(story, "the detached member opens as the volume");
	handle_discard(vol);
}

void story_crash(struct shape_story *story, uint64_t image)
{
	uint64_t way = rng_below(&story->rng, 6);
	uint64_t powered = way == 0 ? UINT64_MAX : way == 1 ? story->variant->layout.remote : 0;
	bool *kept = way ? image_choose(recorder_run(), &story->rng, image) : NULL;
	uint64_t unnamed = story->added | story->leaving;
	const uint64_t losses[] = { 0, choose_loss(story, 0), unnamed };

	for (size_t i = 0; i < COUNT_OF(losses) && !story->broken[0]; i++) {
		struct run run;

		if (i && !losses[i])
			continue;
		story->counts->kills += !way;
		story->counts->without_the_new += losses[i] && losses[i] == unnamed;
		run_begin(&run, kept, powered);
		if (!i && story->done && story->leaving & ~story->gone)
			check_the_leaver_alone(story);
		recover(story, losses[i]);
		run_undo(&run);
	}
	free(kept);
}
