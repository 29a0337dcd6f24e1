/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * A volume is written while some members are away, and its writer may crash. Then members die or
 * are wiped, and it is rescued. Each crash of that rescue must leave a volume that opens, or can be
 * rescued again, loses no more than the first plan said, and reads right everywhere else.
 */
#include "rescues.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "explore.h"
#include "images.h"
#include "members.h"

#define WINDOW_BYTES (448 * KIB)
#define WORD_BYTES 8
#define ALL_POWERED UINT64_MAX

#ifdef CRASH_SANITIZED
#define STORIES 40
#else
#define STORIES 260
#endif

static const struct variant {
	struct layout_case layout;
	bool checksums;
} variants[] = {
	{ { PMRAID_LEVEL_5, 3, BLOCK_BYTES, 0, 0 }, false },
	{ { PMRAID_LEVEL_1, 2, 0, 0, 0 }, false },
	{ { PMRAID_LEVEL_6, 4, BLOCK_BYTES, 0, 0 }, false },
	{ { PMRAID_LEVEL_5, 4, 2 * BLOCK_BYTES, 0, 0 }, true },
	{ { PMRAID_LEVEL_10, 4, 4 * BLOCK_BYTES, 0, 0 }, false },
	{ { PMRAID_LEVEL_5, 3, BLOCK_BYTES, 0, 4096 }, false },
	{ { PMRAID_LEVEL_1, 2, 0, 0x2, 0 }, false },
	{ { PMRAID_LEVEL_6, 5, BLOCK_BYTES, 0, 0 }, false },
	{ { PMRAID_LEVEL_1, 3, 0, 0, 0 }, true },
	{ { PMRAID_LEVEL_4, 4, BLOCK_BYTES, 0, 0 }, false },
	{ { PMRAID_LEVEL_6, 4, 2 * BLOCK_BYTES, 0, 4096 }, true },
};

struct counts {
	uint64_t rescues, states, rescued_again, opened, after_a_crash, with_doubt, rebuilds;
};

struct story {
	const struct variant *variant;
	enum medium medium;
	struct omission omission; /* of the rescue */
	struct rng rng;
	uint64_t stale, dead, wiped; /* masks of devices */
	bool crashes;		     /* the last writer does */
	bool opened_before;	     /* the rescue, if only with PMRAID_OPEN_DEGRADED */
	bool atomic;		     /* the write in flight is */
	bool saw_old, saw_new;	     /* words of that write */
	struct ranges planned;
	bool record_lost; /* of the atomic write, perhaps, and the plan has said so */
	/* A killed writer left stores that a cut can undo, so another plan may be due. */
	bool unsettled;
	void (*after_the_writer)(struct story *story); /* has crashed */
	struct counts *counts;
	char broken[1536];
	uint8_t old[WINDOW_BYTES], new[WINDOW_BYTES]; /* they differ in the write in flight */
	uint8_t found[WINDOW_BYTES], again[WINDOW_BYTES];
};

static bool expect(struct story *story, int rc, const char *what)
{
	if (rc)
		world_fail(story, "%s: %s", what, pmraid_errormsg());
	return !story->broken[0];
}

static size_t name_devices(const struct story *story, uint64_t absent, const char *names[DEVICES])
{
	const struct layout_case *layout = &story->variant->layout;
	size_t count = 0;

	for (unsigned device = 0; device < layout->members; device++)
		if (!(absent & bit(device)))
			names[count++] = device_name(device, layout->remote & bit(device));
	return count;
}

static int open_without(struct story *story, uint64_t absent, uint64_t flags, struct pmraid **vol)
{
	const struct pmraid_open_opts opts = { .sz = sizeof(opts),
					       .flags = flags | PMRAID_OPEN_NO_THREAD };
	const char *names[DEVICES];

	return pmraid_open(vol, names, name_devices(story, absent, names), &opts);
}

static void check_word(struct story *story, const uint8_t *found, uint64_t at)
{
	bool is_old = !memcmp(found + at, story->old + at, WORD_BYTES);
	bool is_new = !memcmp(found + at, story->new + at, WORD_BYTES);

	story->saw_old |= !is_new;
	story->saw_new |= !is_old;
	if (!is_old && !is_new)
		world_fail(story, "the word at %" PRIu64 " is wrong", at);
	if (story->atomic && !story->record_lost && story->saw_old && story->saw_new)
		world_fail(story, "an atomic write is half done at %" PRIu64, at);
}

static void check_range(struct story *story, struct pmraid *vol, uint8_t *found, struct range range)
{
	if (!expect(story,
		    pmraid_read(vol, found + range.start, range.end - range.start, range.start),
		    "a read outside the lost ranges"))
		return;
	for (uint64_t at = range.start, len; at < range.end; at += len) {
		len = clip_to_unit(at, range.end - at, BLOCK_BYTES);
		if (!memcmp(found + at, story->old + at, len) &&
		    !memcmp(found + at, story->new + at, len))
			continue;
		for (uint64_t word = at; word < at + len; word += WORD_BYTES)
			check_word(story, found, word);
	}
}

/* Lost bytes are left as zeros in `found`. */
static void check_contents(struct story *story, struct pmraid *vol, uint8_t *found)
{
	memset(found, 0, WINDOW_BYTES);
	story->saw_old = story->saw_new = false;
	for (uint64_t at = 0; at < WINDOW_BYTES && !story->broken[0];) {
		struct pmraid_extent lost = { .sz = sizeof(lost) };
		const struct range *planned;

		if (pmraid_next_lost(vol, at, &lost) || lost.offset >= WINDOW_BYTES) {
			check_range(story, vol, found, (struct range){ at, WINDOW_BYTES });
			return;
		}
		planned = ranges_next(&story->planned, lost.offset);
		if (!story->unsettled && (!planned || planned->start > lost.offset ||
					  planned->end < lost.offset + lost.len))
			world_fail(story,
				   "the range at %" PRIu64 " is lost, and was not in the plan",
				   lost.offset);
		check_range(story, vol, found, (struct range){ at, max64(at, lost.offset) });
		at = lost.offset + lost.len;
	}
}

static int plan_rescue(struct story *story, struct pmraid_rescue **plan,
		       struct pmraid_rescue_info *info)
{
	const char *names[DEVICES];
	int rc = pmraid_rescue_plan(plan, names, name_devices(story, story->dead, names), NULL);

	info->sz = sizeof(*info);
	return rc ? rc : pmraid_rescue_get_info(*plan, info);
}

static bool warns_of_a_batch(const struct pmraid_rescue *plan)
{
	struct pmraid_rescue_member member = { .sz = sizeof(member) };

	for (unsigned index = 0; !pmraid_rescue_get_member(plan, index, &member); index++)
		if (strstr(member.message, "a batch is half done"))
			return true;
	return false;
}

/* Return: whether a rescue was needed. */
static bool rescue_if_needed(struct story *story)
{
	struct pmraid_rescue_info info = { 0 };
	struct pmraid_rescue *plan;
	bool ok = expect(story, plan_rescue(story, &plan, &info), "a further plan") &&
		  expect(story, pmraid_rescue_apply(plan), "a further rescue");

	if (ok && info.needed && story->record_lost && !story->unsettled && !warns_of_a_batch(plan))
		world_fail(story, "a further plan has dropped the warning of a batch");
	pmraid_rescue_free(plan);
	return ok && info.needed;
}

/* A rescue that was killed at its very end looks done, but only one that returned is `durable`. */
static void check_after_a_cut(struct story *story, bool durable)
{
	bool *kept = image_choose(recorder_run(), &story->rng, IMAGE_NONE);
	struct pmraid *vol;
	struct run run;

	run_begin(&run, kept, 0);
	run.listing = false;
	if (!durable)
		(void)rescue_if_needed(story);
	if (!story->broken[0] &&
	    expect(story, open_without(story, story->dead, 0, &vol), "an open after a later cut")) {
		check_contents(story, vol, story->again);
		if (memcmp(story->found, story->again, WINDOW_BYTES) != 0)
			world_fail(story, "bytes that were read changed at a later power cut");
		handle_discard(vol);
	}
	run_undo(&run);
	free(kept);
}

/* Finishes the rebuilds that the rescue began, after which the members must agree. */
static void check_consistency(struct story *story, struct pmraid *vol)
{
	struct pmraid_progress progress = { .sz = sizeof(progress) };
	struct pmraid_info info = { .sz = sizeof(info) };

	if (!expect(story, pmraid_wait(vol, -1), "a rebuild") ||
	    !expect(story, pmraid_get_progress(vol, &progress), "the progress") ||
	    !expect(story, pmraid_get_info(vol, &info), "the description"))
		return;
	story->counts->rebuilds += progress.copied_bytes != 0;
	check_contents(story, vol, story->again);
	if ((story->dead | story->stale) || !expect(story, pmraid_scrub(vol, 0), "a scrub") ||
	    !expect(story, pmraid_wait(vol, -1), "the scrub") ||
	    !expect(story, pmraid_get_progress(vol, &progress), "the progress"))
		return;
	if (progress.mismatched_bytes)
		world_fail(story, "the members disagree after the rescue");
}

static void check_rescued(struct story *story, bool durable, bool thoroughly)
{
	struct pmraid *vol;

	if (!expect(story, open_without(story, story->dead, 0, &vol), "an open after the rescue"))
		return;
	check_contents(story, vol, story->found);
	if (!story->broken[0])
		check_after_a_cut(story, durable);
	if (thoroughly && !story->broken[0])
		check_consistency(story, vol);
	handle_discard(vol);
}

/* Return: whether an ordinary open works. What it changes is undone. */
static bool try_ordinary_open(struct story *story, bool with_the_dead, bool check)
{
	struct pmraid *vol;
	struct run run;
	bool opens;

	run_begin(&run, NULL, 0);
	run.listing = false;
	opens = !open_without(story, with_the_dead ? 0 : story->dead, PMRAID_OPEN_DEGRADED, &vol);
	if (opens && check)
		check_contents(story, vol, story->found);
	handle_discard(vol);
	run_undo(&run);
	return opens;
}

static void rescue_again(struct story *story)
{
	bool needed;

	story->counts->states++;
	/* An open that worked before may have had only stale members, and known no better. */
	if (!story->opened_before)
		story->counts->opened += try_ordinary_open(story, false, true);
	if (story->dead && !story->wiped)
		(void)try_ordinary_open(story, true, true);
	needed = rescue_if_needed(story);
	story->counts->rescued_again += needed;
	if (!story->broken[0])
		check_rescued(story, needed, false);
}

/* Runs `then` after a crash, which is a kill one time in three. */
static void crash(struct story *story, uint64_t image, void (*then)(struct story *story))
{
	bool killed = !rng_below(&story->rng, 3);
	bool *kept = killed ? NULL : image_choose(recorder_run(), &story->rng, image);
	struct run run;

	run_begin(&run, kept, killed ? ALL_POWERED : story->variant->layout.remote);
	then(story);
	run_undo(&run);
	free(kept);
}

static void crash_the_rescue(void *arg, bool at_fence)
{
	struct story *story = arg;

	if (!story->broken[0] && (at_fence || !rng_below(&story->rng, 2)))
		crash(story, IMAGE_RANDOM, rescue_again);
	((struct run *)recorder_run())->countdown = 1 + rng_below(&story->rng, 60);
}

static void note_plan(struct story *story, const struct pmraid_rescue *plan)
{
	struct pmraid_extent lost = { .sz = sizeof(lost) };

	/* No wipe here reaches the lanes, so only a stale member can lack a dead one's record. */
	story->record_lost = story->dead && story->stale && warns_of_a_batch(plan);
	story->planned.count = 0;
	while (!pmraid_rescue_next_lost(plan, lost.offset + lost.len, &lost))
		ranges_add(&story->planned, lost.offset, lost.offset + lost.len);
	story->counts->rescues++;
	story->counts->after_a_crash += story->crashes;
	story->counts->with_doubt += story->planned.count != 0;
}

static void harm_and_rescue(struct story *story)
{
	const uint64_t remote = story->variant->layout.remote;
	struct run *run = (struct run *)recorder_run();
	struct pmraid_rescue_info info;
	struct pmraid_rescue *plan;
	unsigned device;
	bool ok;

	/* Half of the wipes take the whole write log, so that its rows are often in flight. */
	for_each_bit (device, story->wiped)
		device_scribble(device_base(device),
				rng_below(&story->rng, 2) ? MIB : default_areas[AREA_LANES].offset,
				0);
	story->unsettled = run->count;
	story->opened_before = try_ordinary_open(story, false, false);
	ok = expect(story, plan_rescue(story, &plan, &info), "the plan");
	if (ok && !info.needed)
		world_fail(story, "the plan says that no rescue is needed");
	if (ok) {
		note_plan(story, plan);
		recorder_reset(story->medium, remote, story->omission);
		run->on_point = crash_the_rescue;
		run->arg = story;
		run->countdown = 1 + rng_below(&story->rng, 20);
		ok = expect(story, pmraid_rescue_apply(plan), "the rescue");
		run->on_point = NULL;
		recorder_reset(story->medium, remote, (struct omission){ 0 });
	}
	pmraid_rescue_free(plan);
	story->unsettled = false;
	if (ok)
		check_rescued(story, true, true);
}

static void crash_the_writer(void *arg, bool at_fence)
{
	struct story *story = arg;

	if (!at_fence || rng_below(&story->rng, 2))
		return;
	((struct run *)recorder_run())->on_point = NULL;
	crash(story, IMAGE_RANDOM, story->after_the_writer);
}

/* The writes keep to a part of the window, so that some regions stay clean. */
static bool write_some(struct story *story, struct pmraid *vol, bool may_crash)
{
	struct run *run = (struct run *)recorder_run();
	size_t len = WORD_BYTES * (1 + rng_below(&story->rng, 2048));
	uint64_t at = WORD_BYTES * rng_below(&story->rng, WINDOW_BYTES / 2 / WORD_BYTES);
	unsigned flags = rng_below(&story->rng, 3) ? 0 : PMRAID_WRITE_ATOMIC;
	bool crashed;

	if (!rng_below(&story->rng, 3)) {
		at = round_down(at, 6 * BLOCK_BYTES);
		len = 6 * BLOCK_BYTES;
	}
	rng_fill(&story->rng, story->new + at, len);
	story->atomic = flags;
	run->on_point = may_crash ? crash_the_writer : NULL;
	run->arg = story;
	expect(story, pmraid_write(vol, story->new + at, len, at, flags), "a write");
	crashed = may_crash && !run->on_point;
	run->on_point = NULL;
	memcpy(story->old + at, story->new + at, len);
	return crashed;
}

static bool create(struct story *story, struct pmraid **vol)
{
	const struct layout_case *layout = &story->variant->layout;
	const struct pmraid_create_opts opts = {
		.sz = sizeof(opts),
		.flags = PMRAID_OPEN_NO_THREAD |
			 (story->variant->checksums ? PMRAID_CREATE_CHECKSUMS : 0),
		.level = layout->level,
		.chunk_bytes = layout->chunk_bytes,
		.member_bytes = DEVICE_BYTES,
		.page_bytes = layout->page_bytes
	};
	const char *names[DEVICES];

	rng_fill(&story->rng, story->old, WINDOW_BYTES);
	memcpy(story->new, story->old, WINDOW_BYTES);
	return expect(story, pmraid_create(vol, names, name_devices(story, 0, names), &opts),
		      "create") &&
	       expect(story, pmraid_write(*vol, story->old, WINDOW_BYTES, 0, 0), "the first write");
}

static void write_until_a_crash(struct story *story, struct pmraid *vol,
				void (*then)(struct story *story))
{
	story->after_the_writer = then;
	while (!story->broken[0] && !write_some(story, vol, true))
		continue;
	handle_discard(vol);
}

static void go_on_without_the_stale(struct story *story)
{
	struct pmraid *vol;

	if (!expect(story, open_without(story, story->stale, PMRAID_OPEN_DEGRADED, &vol),
		    "an open"))
		return;
	expect(story, pmraid_read(vol, story->old, WINDOW_BYTES, 0), "a read");
	memcpy(story->new, story->old, WINDOW_BYTES);
	for (uint64_t left = 1 + rng_below(&story->rng, 4); left; left--)
		(void)write_some(story, vol, false);
	if (story->crashes)
		write_until_a_crash(story, vol, harm_and_rescue);
	else if (expect(story, pmraid_close(vol), "a close"))
		harm_and_rescue(story);
}

/* Members leave on request, or are absent after a close, or after a crash with their logs full. */
static void tell(struct story *story)
{
	/* A mirror's copy that was only absent would take itself for the newest. */
	uint64_t way =
		story->variant->layout.level == PMRAID_LEVEL_1 ? 0 : rng_below(&story->rng, 4);
	struct pmraid *vol = NULL;
	unsigned slot;
	bool ok = create(story, &vol);

	if (ok && way >= 2) {
		write_until_a_crash(story, vol, go_on_without_the_stale);
		return;
	}
	for_each_bit (slot, ok && !way ? story->stale : 0)
		expect(story, pmraid_fail(vol, slot), "failing a member");
	if (expect(story, pmraid_close(vol), "a close"))
		go_on_without_the_stale(story);
}

/* Each group keeps enough members, and some survivor knows the last epoch. */
static void choose_harm(struct story *story)
{
	const struct layout_case *layout = &story->variant->layout;
	uint64_t all = low_bits(layout->members);

	for (;;) {
		story->stale = rng_below(&story->rng, 3) ? rng_next(&story->rng) & all : 0;
		story->dead = rng_next(&story->rng) & all & ~story->stale;
		story->wiped = rng_next(&story->rng) & all & ~story->stale & ~story->dead;
		if (!rng_below(&story->rng, 4))
			story->wiped = all & ~story->stale & ~story->dead;
		if (layout_tolerates(layout, story->stale) &&
		    layout_tolerates(layout, story->dead) &&
		    (story->wiped || !layout_tolerates(layout, story->stale | story->dead)) &&
		    (all & ~story->stale & ~story->dead || layout->level == PMRAID_LEVEL_1))
			return;
	}
}

/* Return: NULL, or what went wrong. */
static const char *run_story(uint64_t number, struct omission omission, struct counts *counts)
{
	static struct story story;
	static char report[2 * sizeof(story.broken)];
	struct run run;

	story.variant = &variants[number % COUNT_OF(variants)];
	story.rng = rng_stream(2 * number);
	story.medium = (enum medium)rng_below(&story.rng, MEDIUM_COUNT);
	story.omission = omission;
	story.counts = counts;
	story.broken[0] = '\0';
	story.crashes = rng_below(&story.rng, 3);
	choose_harm(&story);
	recorder_reset(story.medium, story.variant->layout.remote, (struct omission){ 0 });
	members_reset(story.variant->layout.remote, METADATA_BYTES + HUGE_PAGE_BYTES,
		      2 * number + 1);
	run_begin(&run, NULL, 0);
	tell(&story);
	run_undo(&run);
	(void)snprintf(report, sizeof(report),
		       "story %" PRIu64 " (stale %#" PRIx64 ", dead %#" PRIx64 ", wiped %#" PRIx64
		       "%s): %s",
		       number, story.stale, story.dead, story.wiped,
		       story.crashes ? ", crashed" : "", story.broken);
	return story.broken[0] ? report : NULL;
}

static void a_rescue_survives_any_crash(void **state)
{
	struct counts counts = { 0 };

	(void)state;
	for (uint64_t number = 0; number < STORIES * (test_is_long() ? 30U : 1U); number++) {
		const char *broken = run_story(number, (struct omission){ 0 }, &counts);

		if (broken)
			fail_test("%s", broken);
	}
	print_message("%" PRIu64 " rescues (%" PRIu64 " after a crash, %" PRIu64
		      " with ranges in doubt, %" PRIu64 " with a rebuild); of %" PRIu64
		      " crashed states, %" PRIu64 " were rescued again and %" PRIu64 " opened\n",
		      counts.rescues, counts.after_a_crash, counts.with_doubt, counts.rebuilds,
		      counts.states, counts.rescued_again, counts.opened);
	assert_true(counts.after_a_crash && counts.with_doubt && counts.rebuilds &&
		    counts.rescued_again && counts.opened);
}

static void a_rescue_needs_each_fence(void **state)
{
	static const enum fence_site sites[] = { FENCE_EPOCH_FOUND, FENCE_EPOCH_PROPOSED,
						 FENCE_EPOCH_COMMITTED };

	(void)state;
	for (size_t i = 0; i < COUNT_OF(sites); i++) {
		struct counts counts = { 0 };
		const char *broken = NULL;
		uint64_t number = 0;

		while (!broken && number < 1000)
			broken = run_story(number++, (struct omission){ sites[i], OMIT_BOTH },
					   &counts);
		assert_non_null(broken);
		print_message("without fence %zu: %s\n", i, broken);
		assert_null(run_story(number - 1, (struct omission){ 0 }, &counts));
	}
}

int run_rescue_tests(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(a_rescue_survives_any_crash),
					    cmocka_unit_test(a_rescue_needs_each_fence) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
