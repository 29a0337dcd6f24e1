/* SPDX-License-Identifier: BSD-3-Clause */
/*
 * Crashing a second rescue of a wiped member. The first one's commit lacks one word there, and the
 * second one's has the same word.
 */
#include <stdio.h>

#include "api/handle.h"
#include "check.h"
#include "errands.h"
#include "format/superblock.h"
#include "members.h"

enum {
	CURRENT,
	WIPED,
	DEAD
};

static const struct errand_variant variants[] = {
	{ { PMRAID_LEVEL_5, 3, 4 * KIB, 0, 0 }, false, 0 },
};

/* The superblocks that are all that the first rescue has changed by its first commit. */
static uint64_t committed[DEAD][2 * SUPERBLOCK_BYTES / sizeof(uint64_t)];

static void rescue(struct errand *errand)
{
	struct pmraid_rescue_info info = { .sz = sizeof(info) };
	struct pmraid_rescue *plan = NULL;
	const char *names[DEVICES];
	size_t count = errand_name_devices(errand, names);

	if (errand_expect(errand, pmraid_rescue_plan(&plan, names, count, NULL), "a plan") &&
	    errand_expect(errand, pmraid_rescue_get_info(plan, &info), "its description")) {
		if (info.lost_bytes)
			world_fail(errand, "a commit that was torn has come back, and lost data");
		else
			errand_expect(errand, pmraid_rescue_apply(plan), "a rescue");
	}
	pmraid_rescue_free(plan);
}

static void check(struct errand *errand)
{
	struct pmraid *vol = NULL;

	rescue(errand);
	if (!errand->broken[0] && errand_open(errand, &vol))
		errand_check_head(errand, vol);
	handle_discard(vol);
}

static void keep_the_first_commit(void *arg, bool at_fence)
{
	(void)arg;
	for (unsigned copy = 0; at_fence && copy < 2; copy++) {
		uint64_t at = superblock_offset(copy) + SUPERBLOCK_MEMBER_UUID_OFFSET;

		if (!memcmp(device_base(WIPED) + at, zeros, UUID_BYTES))
			continue;
		for (unsigned device = 0; device < DEAD; device++)
			memcpy(committed[device], device_base(device), sizeof(committed[device]));
		committed[WIPED][at / sizeof(uint64_t)] = 0;
		recorder_run()->on_point = NULL;
	}
}

static void leave_a_torn_rescue(struct errand *errand)
{
	struct run run;

	run_begin(&run, NULL, 0);
	run.on_point = keep_the_first_commit;
	rescue(errand);
	assert_true(errand->broken[0] || !run.on_point);
	run_undo(&run);
	for (unsigned device = 0; device < DEAD; device++) {
		for (size_t i = 0; i < COUNT_OF(committed[device]); i++) {
			char *word = device_base(device) + i * sizeof(uint64_t);

			if (memcmp(word, &committed[device][i], sizeof(uint64_t)) != 0)
				device_scribble(word, sizeof(uint64_t), committed[device][i]);
		}
	}
}

static void run(struct errand *errand)
{
	if (!errand_create(errand))
		return;
	errand_expect(errand, pmraid_close(errand->vol), "a close");
	errand->vol = NULL;
	errand->named &= ~bit(DEAD);
	device_scribble(device_base(WIPED), MIB, 0);
	leave_a_torn_rescue(errand);
	errand_crashes(errand, true);
	if (!errand->broken[0])
		rescue(errand);
}

void a_torn_rescue_stays_torn(void **state)
{
	(void)state;
	errands_test(&(struct errand_kind){ variants, COUNT_OF(variants), run, check,
					    FENCE_EPOCH_FOUND, 512 });
}
