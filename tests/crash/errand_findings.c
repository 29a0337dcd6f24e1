/* SPDX-License-Identifier: BSD-3-Clause */
/* Crashing the epochs that record what a scrub found, and the members' counts of errors. */
#include <errno.h>
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "errands.h"
#include "members.h"
#include "meta/findings.h"

#define MOST_MEMBERS 4
#define FIRST_BAD (256 * KIB) /* far from the head, and in a scrub's first slice */

/* The device is the one that is harmed. A vote or a checksum proves it wrong. */
static const struct errand_variant variants[] = {
	{ { PMRAID_LEVEL_1, 3, 0, 0, 0 }, false, 0x1 },
	{ { PMRAID_LEVEL_6, 4, 4 * KIB, 0, 0 }, false, 0x4 },
	{ { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 }, true, 0x2 },
	{ { PMRAID_LEVEL_1, 2, 0, 0x2, 0 }, true, 0x1 },
};

struct findings {
	uint64_t scrubbed; /* 1 for any time */
	uint64_t mismatched_bytes, unrepaired_bytes;
	struct {
		uint64_t checksum_errors, poison_repaired_bytes, wrong_bytes;
	} slots[MOST_MEMBERS];
};

static struct findings earlier, later; /* they differ while an epoch is under way */

static struct findings findings_of(struct errand *errand, struct pmraid *vol)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	struct findings found = { 0 };

	errand_expect(errand, pmraid_get_info(vol, &info), "the description");
	found.scrubbed = info.scrubbed != 0;
	found.mismatched_bytes = info.scrub_mismatched_bytes;
	found.unrepaired_bytes = info.unrepaired_bytes;
	for (unsigned slot = 0; slot < errand->variant->layout.members; slot++) {
		struct pmraid_member_info member = { .sz = sizeof(member) };

		errand_expect(errand, pmraid_member_get_info(vol, slot, &member), "a member");
		found.slots[slot].checksum_errors = member.checksum_errors;
		found.slots[slot].poison_repaired_bytes = member.poison_repaired_bytes;
		found.slots[slot].wrong_bytes = member.wrong_bytes;
	}
	return found;
}

static bool same(const struct findings *a, const struct findings *b)
{
	return !memcmp(a, b, sizeof(*a));
}

static void check_they_stay(struct errand *errand, const void *seen)
{
	struct pmraid *vol = NULL;

	if (errand_open(errand, &vol)) {
		struct findings found = findings_of(errand, vol);

		if (!same(&found, seen))
			world_fail(errand, "the findings changed at a later power cut");
	}
	handle_discard(vol);
}

static void check(struct errand *errand)
{
	struct pmraid *vol = NULL;

	if (errand_open(errand, &vol)) {
		struct findings found = findings_of(errand, vol);

		if (!same(&found, &earlier) && !same(&found, &later))
			world_fail(errand, "the findings are %s",
				   same(&earlier, &later) ? "not those that were recorded"
							  : "neither old nor new");
		/* The last epoch of a killed close calls for no recovery, so nothing flushes it. */
		if (errand_check_head(errand, vol) && !(errand->killed && !errand->vol))
			errand_cut(errand, check_they_stay, &found);
	}
	handle_discard(vol);
}

static unsigned victim(const struct errand *errand)
{
	return lowest_bit(errand->variant->devices);
}

static void expect_news(struct errand *errand)
{
	if (same(&earlier, &later))
		world_fail(errand, "there is nothing to record");
	errand_crashes(errand, true);
}

static bool recorded(struct errand *errand, int rc, const char *what)
{
	earlier = later;
	if (errand_expect(errand, rc, what))
		errand_point(errand);
	errand_crashes(errand, false);
	return !errand->broken[0];
}

/* Leaves a scrub that has met so many bad blocks, and has yet to end. */
static bool start_a_scrub(struct errand *errand, unsigned blocks, unsigned flags)
{
	for (uint64_t at = FIRST_BAD; blocks--; at += BLOCK_BYTES)
		device_scribble(device_base(victim(errand)) + METADATA_BYTES + at, LINE_BYTES,
				rng_next(&errand->rng));
	if (errand_expect(errand, pmraid_scrub(errand->vol, flags), "a scrub") &&
	    pmraid_wait(errand->vol, 0) != -ETIMEDOUT)
		world_fail(errand, "the scrub ended in its first slice");
	later = findings_of(errand, errand->vol);
	return !errand->broken[0];
}

static bool scrub(struct errand *errand, unsigned blocks, unsigned flags)
{
	if (!start_a_scrub(errand, blocks, flags))
		return false;
	later.scrubbed = 1;
	later.mismatched_bytes = blocks * BLOCK_BYTES;
	later.unrepaired_bytes = flags & PMRAID_SCRUB_REPAIR ? 0 : later.mismatched_bytes;
	expect_news(errand);
	return recorded(errand, pmraid_wait(errand->vol, -1), "the scrub");
}

/* It is recorded only because it has found more than the last one left. */
static bool cancel_a_scrub(struct errand *errand, unsigned blocks)
{
	if (!start_a_scrub(errand, blocks, 0))
		return false;
	later.unrepaired_bytes = blocks * BLOCK_BYTES;
	expect_news(errand);
	return recorded(errand, pmraid_scrub_cancel(errand->vol), "the cancel");
}

/* A read repairs it. The service thread would record that later, and so does the close. */
static bool heal_poison(struct errand *errand, bool closes)
{
	struct pmraid *vol = errand->vol;
	uint64_t offset = METADATA_BYTES + BLOCK_BYTES;

	member_poison(victim(errand), offset);
	damage_add(&member_on(vol, victim(errand))->damage, offset, BLOCK_BYTES);
	if (!errand_check_head(errand, vol))
		return false;
	later.slots[victim(errand)].poison_repaired_bytes += BLOCK_BYTES;
	expect_news(errand);
	if (!closes)
		return recorded(errand, meta_record_errors(vol), "recording the errors");
	errand->vol = NULL;
	return recorded(errand, pmraid_close(vol), "a close");
}

/* The first findings lengthen the superblocks, and are of either kind by turns. */
static void run(struct errand *errand)
{
	bool errors_first = errand->number / COUNT_OF(variants) % 2;

	earlier = later = (struct findings){ 0 };
	if (errand_create(errand) && (!errors_first || heal_poison(errand, false)) &&
	    scrub(errand, 1, 0) && cancel_a_scrub(errand, 2) &&
	    scrub(errand, 3, PMRAID_SCRUB_REPAIR) && (errors_first || heal_poison(errand, false)))
		heal_poison(errand, true);
}

void findings_are_old_or_new(void **state)
{
	(void)state;
	errands_test(&(struct errand_kind){ variants, COUNT_OF(variants), run, check,
					    FENCE_EPOCH_COMMITTED, 12 });
}
