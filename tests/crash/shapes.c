/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A volume grows, gains or loses a copy, or is renamed, with writes between the slices of that
 * work. It is crashed at the fences and between them, and a member may die at one of the fences.
 */
#include "shapes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "empty_slots.h"
#include "images.h"
#include "links.h"
#include "members.h"
#include "shape_story.h"

static const struct shape_variant variants[] = {
	{ CHANGE_LENGTHEN, false, { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 } },
	{ CHANGE_LENGTHEN, false, { PMRAID_LEVEL_0, 2, 4 * KIB, 0, 0 } },
	{ CHANGE_LENGTHEN, false, { PMRAID_LEVEL_1, 2, 0, 0x2, 0 } },
	{ CHANGE_LENGTHEN, true, { PMRAID_LEVEL_10, 4, 4 * KIB, 0, 0 } },
	{ CHANGE_LENGTHEN, true, { PMRAID_LEVEL_6, 4, 8 * KIB, 0, 0 } },
	{ CHANGE_LENGTHEN, false, { PMRAID_LEVEL_5, 4, 8 * KIB, 0, 4 * KIB } },
	{ CHANGE_MOVE_TABLE, true, { PMRAID_LEVEL_1, 2, 0, 0, 0 } },
	{ CHANGE_MOVE_TABLE, true, { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 4 * KIB } },
	{ CHANGE_MOVE_AGAIN, true, { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 } },
	{ CHANGE_MOVE_AGAIN, true, { PMRAID_LEVEL_1, 2, 0, 0x2, 0 } },
	{ CHANGE_APPEND, false, { PMRAID_LEVEL_1, 2, 0, 0x8, 0 } },
	{ CHANGE_APPEND, true, { PMRAID_LEVEL_5, 3, 64 * KIB, 0, 0 } },
	{ CHANGE_ATTACH, false, { PMRAID_LEVEL_1, 2, 0, 0, 0 } },
	{ CHANGE_ATTACH, true, { PMRAID_LEVEL_1, 2, 0, 0x4, 0 } },
	{ CHANGE_ATTACH, false, { PMRAID_LEVEL_1, 2, 0, 0x6, 0 } },
	{ CHANGE_DETACH, false, { PMRAID_LEVEL_1, 3, 0, 0, 0 } },
	{ CHANGE_DETACH, true, { PMRAID_LEVEL_1, 3, 0, 0x2, 0 } },
	{ CHANGE_DETACH_FAILED, false, { PMRAID_LEVEL_1, 3, 0, 0, 0 } },
	{ CHANGE_DETACH_DEGRADED, false, { PMRAID_LEVEL_1, 4, 0, 0, 0 } },
	{ CHANGE_DETACH_MAPPED, false, { PMRAID_LEVEL_1, 3, 0, 0, 0 } },
	{ CHANGE_DETACH_MAPPED, false, { PMRAID_LEVEL_1, 3, 0, 0x1, 0 } },
	{ CHANGE_NAME, false, { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 } },
	{ CHANGE_UUID, true, { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 } },
	{ CHANGE_UUID, false, { PMRAID_LEVEL_1, 2, 0, 0x2, 0 } },
};

/* The story that is being told, and what is to go wrong in it. */
static struct {
	struct shape_story story;
	struct run run;
	unsigned victim;
	uint64_t fences_left;  /* until the victim dies; 0 for never */
	uint64_t plain_fences; /* that it has passed, outside epochs */
	bool far_victim;
	unsigned images; /* at a fence of an epoch */
} now;

int story_start_change(const struct shape_story *story, struct pmraid *vol)
{
	enum change_kind kind = story->variant->kind;
	const char *names[DEVICES] = { NULL };
	const struct pmraid_grow_opts opts = { .sz = sizeof(opts),
					       .flags = story->force ? PMRAID_JOIN_FORCE : 0,
					       .members = story->added ? names : NULL,
					       .member_count = story_name_devices(
						       story, story->added, names) };

	if (kind <= CHANGE_APPEND)
		return pmraid_grow(vol, &opts);
	if (kind == CHANGE_ATTACH)
		return pmraid_attach(vol, names[0], (unsigned)opts.flags);
	if (story->leaving)
		return pmraid_detach(vol, lowest_bit(story->leaving));
	return pmraid_rename(vol, NEW_NAME, kind == CHANGE_UUID ? PMRAID_RENAME_NEW_UUID : 0);
}

static bool is_in_an_epoch(const struct run *run)
{
	for (size_t i = 0; i < run->count; i++)
		if (area_of(run->pending[i].word) % DEVICE_AREAS <= 1)
			return true;
	return false;
}

/* The many slices of a large member are much alike, so only some are crashed. */
static void crash_here(void *arg, bool at_fence)
{
	struct shape_story *story = arg;
	bool epoch = at_fence && is_in_an_epoch(&now.run);
	unsigned rarity = story->added ? 24 : 4;
	unsigned images = epoch ? now.images : !rng_below(&story->rng, rarity);

	if (now.fences_left || (now.victim < DEVICES && !story->gone))
		images = 0;
	for (unsigned image = 0; image < images && !story->broken[0]; image++)
		story_crash(story, IMAGE_RANDOM);
	now.run.countdown = 1 + rng_below(&story->rng, 400);
}

/*
 * Only its own msync can fail. At any other fence, it is another thread that finds it dead. The
 * usual run has every fence of an epoch, and some of the rest.
 */
static int die_at_a_fence(const char *media)
{
	struct member *victim = member_last_opened(now.victim);
	bool is_its_own = media && device_at(media) == now.victim;
	bool counts = is_in_an_epoch(&now.run) || test_is_long() || ++now.plain_fences % 5 == 0;

	if (victim && counts && runs_out(&now.fences_left)) {
		bool *kept = image_choose(&now.run, &now.story.rng,
					  is_its_own ? rng_below(&now.story.rng, 4) : IMAGE_ALL);

		server_cut(now.victim, kept);
		free(kept);
		now.story.gone |= bit(now.victim);
		damage_kill(&victim->damage, "went away");
	}
	return is_its_own && now.story.gone & bit(now.victim) ? -EIO : 0;
}

static bool write_a_little(struct shape_story *story, struct pmraid *vol)
{
	now.run.thread++;
	story_write(story, vol, &story->new);
	story->old = story->new;
	now.run.thread++;
	return !story->broken[0];
}

static void doom_a_member(struct shape_story *story, uint64_t fence)
{
	uint64_t devices = (story->members | story->added) & ~story->gone & ~story->away;
	uint64_t remote = story->variant->layout.remote;

	devices &= now.far_victim ? remote : ~remote;
	do
		now.victim = (unsigned)rng_below(&story->rng, DEVICES);
	while (!(devices & bit(now.victim)));
	if (now.far_victim) {
		links_doom((struct doom){ now.victim, fence,
					  (enum link_end)rng_below(&story->rng, END_LATE),
					  &story->rng, &story->gone });
	} else {
		now.fences_left = fence;
		now.plain_fences = test_seed();
		now.run.before_fence = die_at_a_fence;
	}
}

/* Each slice and each write comes from another thread, whose fence does nothing for the last. */
static void change(struct shape_story *story, struct pmraid *vol)
{
	uint64_t gone = story->gone;
	int rc = story_start_change(story, vol);

	story->done = !rc && story->variant->kind >= CHANGE_DETACH;
	for (bool more = !rc; more && !story->broken[0]; more = rc == -ETIMEDOUT) {
		if (!story->added || !rng_below(&story->rng, 8) ||
		    story->variant->kind == CHANGE_ATTACH)
			write_a_little(story, vol);
		now.run.thread++;
		rc = pmraid_wait(vol, 0);
	}
	now.run.before_fence = NULL;
	now.fences_left = 0;
	links_doom((struct doom){ 0 });
	story->counts->changes++;
	story->counts->deaths += story->gone != gone;
	story->counts->called_off += rc != 0;
	if (story->gone == gone)
		story_expect(story, rc, "the change");
	story->done |= !rc && (story->variant->kind != CHANGE_ATTACH || story->gone == gone);
	if (!story->broken[0])
		story_crash(story, IMAGE_NONE);
	for (unsigned i = 0; i < 2 && write_a_little(story, vol); i++)
		story_crash(story, IMAGE_RANDOM);
	now.run.on_point = NULL;
	if (!story->broken[0] && (now.victim == DEVICES || !rng_below(&story->rng, 8)))
		story_check_all(story, vol, &story->old);
}

static void cast(struct shape_story *story)
{
	enum change_kind kind = story->variant->kind;
	unsigned count = story->variant->layout.members;

	story->members = bit(count) - 1;
	if (kind == CHANGE_APPEND || kind == CHANGE_ATTACH) {
		story->added = kind == CHANGE_APPEND ? story->members << count : bit(count);
		story->force = rng_below(&story->rng, 2);
	} else if (kind >= CHANGE_DETACH && kind < CHANGE_NAME) {
		story->leaving = bit((unsigned)rng_below(&story->rng, count));
	}
}

/* A member dies at the `fatal_fence`, unless that is 0. Return: NULL, or what went wrong. */
static const char *run_story(uint64_t number, struct omission omission, uint64_t fatal_fence,
			     struct shape_counts *counts)
{
	static char report[2 * sizeof(now.story.broken)];
	struct shape_story *story = &now.story;
	const struct shape_variant *variant = &variants[number % COUNT_OF(variants)];
	enum medium medium = (enum medium)((number / COUNT_OF(variants) + number) % MEDIUM_COUNT);
	struct pmraid *vol = NULL;

	*story = (struct shape_story){ .variant = variant,
				       .rng = rng_stream(2 * (number + (fatal_fence << 32))),
				       .counts = counts };
	now.victim = DEVICES;
	now.images = fatal_fence || SANITIZED ? 1 : 6;
	cast(story);
	recorder_reset(medium, variant->layout.remote, (struct omission){ 0 });
	members_reset(variant->layout.remote | (story->force ? story->added : 0),
		      METADATA_BYTES + DATA_BYTES, 2 * number + 1);
	run_begin(&now.run, NULL, 0);
	if (story_prepare(story, &vol)) {
		recorder_reset(medium, variant->layout.remote, omission);
		if (fatal_fence)
			doom_a_member(story, fatal_fence);
		now.run.on_point = crash_here;
		now.run.arg = story;
		change(story, vol);
	}
	handle_discard(vol);
	run_undo(&now.run);
	(void)snprintf(report, sizeof(report),
		       "story %" PRIu64 " of seed %" PRIu64
		       " (variant %td, medium %d, devices %#" PRIx64 " leaving and %#" PRIx64
		       " gone, fatal fence %" PRIu64 "): %s",
		       number, test_seed(), variant - variants, medium, story->leaving, story->gone,
		       fatal_fence, story->broken);
	return story->broken[0] ? report : NULL;
}

static void run_or_fail(uint64_t number, uint64_t fatal_fence, struct shape_counts *counts)
{
	const char *broken = run_story(number, (struct omission){ 0 }, fatal_fence, counts);

	if (broken)
		fail_test("%s", broken);
}

static void print_counts(const struct shape_counts *counts)
{
	print_message("%" PRIu64 " changes (%" PRIu64 " with a death, %" PRIu64
		      " called off); %" PRIu64 " states old and %" PRIu64 " new (%" PRIu64
		      " after a kill, %" PRIu64 " without the new or detached members); %" PRIu64
		      " done again, %" PRIu64 " scrubs\n",
		      counts->changes, counts->deaths, counts->called_off, counts->old_states,
		      counts->new_states, counts->kills, counts->without_the_new, counts->redone,
		      counts->scrubs);
	assert_true(counts->old_states && counts->new_states && counts->kills &&
		    counts->without_the_new);
}

static void a_crash_leaves_the_old_shape_or_the_new(void **state)
{
	uint64_t rounds = test_is_long() ? 10 * MEDIUM_COUNT : SANITIZED ? 1 : MEDIUM_COUNT;
	struct shape_counts counts = { 0 };

	(void)state;
	for (uint64_t number = 0; number < rounds * COUNT_OF(variants); number++)
		run_or_fail(number, 0, &counts);
	print_counts(&counts);
	assert_true(counts.redone && counts.scrubs);
}

/* A link dies at a write too. There are many of those, so the usual run skips more and more. */
static void die_at_each_fence(uint64_t number, bool far_victim, struct shape_counts *counts)
{
	uint64_t deaths = UINT64_MAX;

	now.far_victim = far_victim;
	for (uint64_t fence = 1; deaths != counts->deaths; fence++) {
		deaths = counts->deaths;
		run_or_fail(number, fence, counts);
		if (!test_is_long())
			fence += SANITIZED ? 4 * fence : far_victim ? fence / 8 : 0;
	}
}

static void a_member_may_die_at_any_fence(void **state)
{
	uint64_t rounds = test_is_long() ? 2 * MEDIUM_COUNT : 1;
	struct shape_counts counts = { 0 };

	(void)state;
	for (uint64_t number = 0; number < rounds * COUNT_OF(variants); number++) {
		const struct layout_case *layout = &variants[number % COUNT_OF(variants)].layout;

		if (layout_tolerates(layout, 1))
			die_at_each_fence(number, false, &counts);
		if (layout->remote)
			die_at_each_fence(number, true, &counts);
	}
	print_counts(&counts);
	assert_true(counts.called_off && counts.deaths > counts.called_off);
}

static void a_change_needs_each_fence(void **state)
{
	static const struct {
		enum change_kind kind;
		enum fence_site site;
	} proofs[] = {
		{ CHANGE_LENGTHEN, FENCE_ZERO_MEMBER },
		{ CHANGE_APPEND, FENCE_ZERO_MEMBER },
		{ CHANGE_MOVE_TABLE, FENCE_ZERO_SUMS },
		{ CHANGE_MOVE_AGAIN, FENCE_EPOCH_COMMITTED },
		{ CHANGE_APPEND, FENCE_EPOCH_PROPOSED },
		{ CHANGE_ATTACH, FENCE_EPOCH_PROPOSED },
		{ CHANGE_DETACH, FENCE_EPOCH_COMMITTED },
		{ CHANGE_UUID, FENCE_EPOCH_PROPOSED },
	};

	(void)state;
	for (size_t i = 0; i < COUNT_OF(proofs); i++) {
		struct omission omission = { proofs[i].site, OMIT_LOCAL };
		struct shape_counts counts = { 0 };
		const char *broken = NULL;
		uint64_t number = 0;

		for (; !broken && number < 100 * COUNT_OF(variants); number++)
			if (variants[number % COUNT_OF(variants)].kind == proofs[i].kind)
				broken = run_story(number, omission, 0, &counts);
		assert_non_null(broken);
		print_message("without fence %zu: %s\n", i, broken);
		run_or_fail(number - 1, 0,
			    &counts); /* so it is the fence that makes the difference */
	}
}

int run_shape_tests(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_crash_leaves_the_old_shape_or_the_new),
		cmocka_unit_test(a_member_may_die_at_any_fence),
		cmocka_unit_test(a_change_needs_each_fence),
		cmocka_unit_test(a_create_with_an_empty_slot_is_whole_or_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
