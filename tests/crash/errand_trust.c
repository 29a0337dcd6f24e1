/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Crashing a scrub that repairs from trusted slots. The next open is not told of that trust, so its
 * recovery must not take the other members' side.
 */
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "errands.h"
#include "members.h"
#include "sectors.h"

#define HARMED_BLOCKS 3 /* so each position of a rotating parity is among them */

/* The devices are those that are wrong. No vote can show that. */
static const struct errand_variant variants[] = {
	{ { PMRAID_LEVEL_1, 2, 0, 0, 0 }, false, 0x1 },
	{ { PMRAID_LEVEL_1, 2, 0, 0, 0 }, false, 0x2 },
	{ { PMRAID_LEVEL_1, 2, 0, 0x2, 0 }, false, 0x1 },
	{ { PMRAID_LEVEL_1, 2, 0, 0x2, 0 }, false, 0x2 },
	{ { PMRAID_LEVEL_1, 2, 0, 0, 0 }, true, 0x1 },
	{ { PMRAID_LEVEL_1, 2, 0, 0x2, 0 }, true, 0x2 },
	{ { PMRAID_LEVEL_10, 4, 4 * KIB, 0, 0 }, false, 0x9 },
	{ { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 }, false, 0x1 },
	{ { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 }, true, 0x2 },
	{ { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 4 * KIB }, false, 0x4 },
	{ { PMRAID_LEVEL_5, 4, 4 * KIB, 0, 4 * KIB }, true, 0x1 },
	{ { PMRAID_LEVEL_6, 4, 4 * KIB, 0, 0 }, false, 0x3 },
	{ { PMRAID_LEVEL_6, 4, 4 * KIB, 0, 0 }, true, 0x6 },
};

static char right[DEVICES][HARMED_BLOCKS * BLOCK_BYTES];

static char *data_of(unsigned device)
{
	return device_base(device) + METADATA_BYTES;
}

static uint64_t trusted(const struct errand *errand)
{
	return errand->named & ~errand->variant->devices;
}

static bool are_right(struct errand *errand, uint64_t devices, const char *when)
{
	unsigned device;

	for_each_bit (device, devices)
		if (memcmp(data_of(device), right[device], sizeof(right[device])) != 0)
			world_fail(errand, "%s, device %u has wrong bytes", when, device);
	return !errand->broken[0];
}

static bool repair(struct errand *errand, struct pmraid *vol)
{
	const struct pmraid_scrub_opts opts = { .sz = sizeof(opts),
						.flags = PMRAID_SCRUB_REPAIR,
						.trusted_slots = trusted(errand) };

	return errand_expect(errand, pmraid_scrub_start(vol, &opts), "a scrub") &&
	       errand_expect(errand, pmraid_wait(vol, -1), "the scrub");
}

static void check_repaired(struct errand *errand, const void *when)
{
	struct pmraid *vol = NULL;

	if (errand_open(errand, &vol) && are_right(errand, errand->named, when))
		errand_check_head(errand, vol);
	handle_discard(vol);
}

static bool finished; /* the first repair has returned */

static void check(struct errand *errand)
{
	struct pmraid *vol = NULL;

	if (finished)
		check_repaired(errand, "after the repair");
	else if (errand_open(errand, &vol) &&
		 are_right(errand, trusted(errand), "after the recovery") &&
		 !rng_below(&errand->rng, 4) && repair(errand, vol))
		errand_cut(errand, check_repaired, "after a second repair");
	handle_discard(vol);
}

/* The wrong bytes fit their checksums, as after a write that went astray whole. */
static void harm(struct errand *errand, unsigned device)
{
	const struct member *member = member_on(errand->vol, device);
	const struct group *group = errand->vol->geometry->groups;

	for (uint64_t at = 0; at < sizeof(right[device]); at += BLOCK_BYTES) {
		device_scribble(data_of(device) + at + LINE_BYTES * rng_below(&errand->rng, 32),
				2 * LINE_BYTES, rng_next(&errand->rng));
	}
	if (errand->variant->checksums)
		for_each_sector (sector, group, ((struct span){ 0, sizeof(right[device]) }))
			sector_reseal(group, member, sector);
}

static void run(struct errand *errand)
{
	unsigned device;

	if (!errand_create(errand))
		return;
	for_each_bit (device, errand->named)
		memcpy(right[device], data_of(device), sizeof(right[device]));
	for_each_bit (device, errand->variant->devices)
		harm(errand, device);
	finished = false;
	errand_crashes(errand, true);
	finished = repair(errand, errand->vol);
	errand_point(errand);
}

const struct errand_kind trusted_repairs = { variants, COUNT_OF(variants), run,
					     check,    FENCE_REPAIR_DATA,  8 };

void a_repair_keeps_to_the_trusted_slots(void **state)
{
	(void)state;
	errands_test(&trusted_repairs);
}
