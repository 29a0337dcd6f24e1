/* SPDX-License-Identifier: BSD-3-Clause */
/* Crashing the renames of a volume with a spare, whose superblock no epoch writes. */
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "errands.h"
#include "members.h"

/* The device is the spare. */
static const struct errand_variant variants[] = {
	{ { PMRAID_LEVEL_1, 2, 0, 0, 0 }, false, 0x4 },
	{ { PMRAID_LEVEL_1, 2, 0, 0x2, 0 }, true, 0x4 },
	{ { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 }, false, 0x8 },
};

static const char *const names[] = { "", "first", "the second name", "third" };
static size_t earlier, later; /* they differ while a rename is under way */
static bool after_a_kill;

static void use_the_spare(struct errand *errand, struct pmraid *vol)
{
	unsigned spare = lowest_bit(errand->variant->devices);

	if (!errand_expect(errand, pmraid_fail(vol, 0), "a fail") ||
	    !errand_expect(errand, pmraid_wait(vol, -1), "the rebuild"))
		return;
	if (!member_on(vol, spare) || member_on(vol, spare)->slot != 0)
		world_fail(errand, "the spare has not taken the failed member's slot");
	errand_check_head(errand, vol);
}

static bool attaches(const struct errand *errand)
{
	return after_a_kill && errand->variant == &variants[0];
}

/* The killed process may have left the spare's superblock in the caches. */
static void overwrite_the_other_copy(struct errand *errand, struct pmraid *vol)
{
	const char *spare = device_name(lowest_bit(errand->variant->devices), false);

	after_a_kill = true;
	errand_crashes_again(errand, true);
	if (attaches(errand))
		errand_expect(errand, pmraid_attach(vol, spare, 0), "an attach after a kill");
	else
		errand_expect(errand, pmraid_rename(vol, names[later], 0), "a rename after a kill");
	errand_crashes_again(errand, false);
	after_a_kill = false;
}

static bool is_attached(const struct errand *errand, struct pmraid *vol)
{
	const struct member *member = member_on(vol, lowest_bit(errand->variant->devices));

	return attaches(errand) && member && member->slot == errand->variant->layout.members;
}

static void check(struct errand *errand)
{
	struct pmraid_info info = { .sz = sizeof(info) };
	bool goes_on = errand->killed && !after_a_kill && later == 1 && earlier != later;
	struct pmraid *vol = NULL;

	if (errand_open(errand, &vol) &&
	    errand_expect(errand, pmraid_get_info(vol, &info), "the description")) {
		if (strcmp(info.name, names[earlier]) != 0 && strcmp(info.name, names[later]) != 0)
			world_fail(errand, "the name is '%s'", info.name);
		else if (info.spare_count != 1 && !is_attached(errand, vol))
			world_fail(errand, "the spare is gone");
		else if (errand_check_head(errand, vol) && goes_on)
			overwrite_the_other_copy(errand, vol);
		else if (!errand->broken[0] && info.spare_count && !rng_below(&errand->rng, 32))
			use_the_spare(errand, vol);
	}
	handle_discard(vol);
}

static void run(struct errand *errand)
{
	const char *spare = device_name(lowest_bit(errand->variant->devices), false);

	if (!errand_create(errand) ||
	    !errand_expect(errand, pmraid_spare_add(errand->vol, spare, 0), "adding a spare"))
		return;
	errand->named |= errand->variant->devices;
	for (earlier = 0, later = 1; later < COUNT_OF(names) && !errand->broken[0]; later++) {
		errand_crashes(errand, true);
		errand_expect(errand, pmraid_rename(errand->vol, names[later], 0), "a rename");
		earlier = later;
		errand_point(errand);
	}
}

void a_spare_survives_a_rename(void **state)
{
	(void)state;
	errands_test(&(struct errand_kind){ variants, COUNT_OF(variants), run, check, FENCE_CREATED,
					    24 });
}
